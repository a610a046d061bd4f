"""A training recipe: everything that decides a policy. Its file is YAML with these keys."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from glas.control.motion import Dynamics
from glas.errors import blaming
from glas.files import read_text
from glas.learning.curriculum import Curriculum
from glas.world.formats.plain_yaml import parse_yaml
from glas.world.schema import Document, LowerCase, Number, Positive, Section, validate
from glas.world.vehicle import load_vehicle

StageName = Annotated[
    Literal["imitation", "dagger", "reinforcement", "evolution", "lifting"], LowerCase
]
Count = Annotated[int, Field(ge=1, le=1_000_000)]
Weight = Annotated[Number, Field(ge=0, le=100)]
Share = Annotated[Number, Field(ge=0, le=1)]


class ImitationRecipe(Section):
    demonstrations: Count = 900  # expert plans
    rounds: Count = 20
    steps: Count = 1000  # of the optimizer, in each round
    learning_rate: Positive = 5e-3


class DaggerRecipe(Section):
    rounds: Count = 4
    queries: Count = 300  # to the expert, in each round
    steps: Count = 4000
    learning_rate: Positive = 2e-3


class ReinforcementRecipe(Section):
    rounds: Count = 100
    decisions: Count = 30_000  # collected in each round
    steps: Count = 100
    learning_rate: Positive = 2e-4
    noise: Positive = 0.2  # of exploration, in top speeds
    prior_weight: Weight = 1.0  # lambda in u = (u_learned + lambda u_prior) / (1 + lambda)
    eikonal_weight: Weight = 0.0  # it made policies slower
    pessimistic: bool = True  # TD3's fix: bootstrap from the worse of the two critics
    residual_weight: Weight = 1.0  # Q-Prop's correction for the critic's errors; 0 is plain DDPG
    keep_best: bool = True  # end with the best policy assessed, which may be the one it began with
    sociability: Weight = 0.7  # how much nearby robots' mean delay counts, against one's own
    discount: Share = 0.96  # for each decision
    trace: Share = 0.8  # TD(lambda)'s


class EvolutionRecipe(Section):
    rounds: Count = 30
    steps: Count = 10
    scenarios: Count = 16  # for each step; each is flown four times
    learning_rate: Weight = 4e-3
    noise: Weight = 0.04  # added to every weight
    constant_rate: Weight = 0.15
    constant_noise: Share = 0.1  # of each constant's range, on a logarithmic scale


class LiftingRecipe(ReinforcementRecipe):
    rounds: Count = 60
    learning_rate: Positive = 2e-3


class Recipe(Document):
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    stages: Annotated[tuple[StageName, ...], Field(min_length=1)] = (
        "imitation",
        "dagger",
        "reinforcement",
        "evolution",
    )
    courses: tuple[str, ...] = ()
    families: tuple[Annotated[str, LowerCase], ...] = ()
    settings: dict[str, Number] = Field(default_factory=dict)
    dynamics: Annotated[Dynamics, LowerCase] | None = None
    vehicle: str | None = None  # its file
    dt: Number = 0.05
    imitation: ImitationRecipe = ImitationRecipe()
    dagger: DaggerRecipe = DaggerRecipe()
    reinforcement: ReinforcementRecipe = ReinforcementRecipe()
    evolution: EvolutionRecipe = EvolutionRecipe()
    lifting: LiftingRecipe = LiftingRecipe()

    def curriculum(self, scale: float = 1.0, ideal: bool = True) -> Curriculum:
        settings = dict[str, float | None](self.settings)
        vehicle = load_vehicle(self.vehicle) if self.vehicle else None
        return Curriculum(
            self.courses, self.families, settings, self.dynamics, self.dt, scale, ideal, vehicle
        )


QUICK: dict[str, Any] = {
    "stages": ["imitation", "dagger"],
    "imitation": {"demonstrations": 120, "rounds": 6, "steps": 500},
    "dagger": {"rounds": 1, "queries": 40, "steps": 500},
    "reinforcement": {"rounds": 40, "decisions": 15_000, "steps": 60},
    "evolution": {"rounds": 10, "steps": 4},
    "lifting": {"rounds": 20, "decisions": 15_000, "steps": 60},
}


def make_recipe(*layers: dict[str, Any]) -> Recipe:
    """Return the default recipe changed by each layer in turn, such as a file and then flags."""
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both else value
    return validate(Recipe, merged)


def read_layer(path: Path) -> dict[str, Any]:
    """Return the changes that a recipe file makes. Its paths are relative to the file."""
    with blaming(path):
        layer = validate(Recipe, parse_yaml(read_text(path)) or {}).model_dump(exclude_unset=True)
    if "vehicle" in layer:
        layer["vehicle"] = str(path.parent / layer["vehicle"])
    if "courses" in layer:
        beside = [path.parent / course for course in layer["courses"]]
        layer["courses"] = [
            str(file if file.exists() else name)
            for file, name in zip(beside, layer["courses"], strict=True)
        ]
    return layer
