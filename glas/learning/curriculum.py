"""The scenarios that demonstrations and training draw from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from glas.control.margins import derive_parameters
from glas.control.motion import Dynamics, Motion
from glas.errors import InputError, suggest
from glas.world.airspaces import AIRSPACES
from glas.world.formats import load
from glas.world.generators import generate, reshuffle
from glas.world.grids import GRIDS
from glas.world.scenario import Scenario
from glas.world.settings import layered_settings
from glas.world.vehicle import Vehicle

MIXTURE = {  # family: its share, and the fewest and the most robots
    "forest": (0.6, 6, 56),
    "rooms": (0.06, 8, 32),
    "circle": (0.06, 2, 32),
    "maze": (0.04, 4, 20),
    "door": (0.07, 2, 14),
    "corridor": (0.06, 2, 8),
    "densemaze": (0.12, 4, 10),
    "puzzle": (0.35, 2, 4),
    "grid": (0.14, 10, 38),
    "gridrooms": (0.12, 10, 30),
    "widemaze": (0.07, 10, 36),
    "gridmaze": (0.06, 3, 8),
    "warehouse": (0.04, 8, 24),
    "pillars": (0.2, 12, 44),
    "window": (0.1, 4, 10),
}
SIZES = dict.fromkeys(AIRSPACES, 5) | dict.fromkeys(GRIDS, 13) | {"puzzle": 5, "densemaze": None}
VEHICLES: dict[Dynamics, float] = {"single": 0.2, "double": 0.45, "quadrotor": 0.35}  # and shares
FAST_SHARE = 0.45  # of scenarios; the others have the default limits
SPEEDS = (0.6, 2.4)  # m/s
ACCELERATIONS = (1.5, 3.5)  # m/s^2
PADDED_SIZES = (1.0, 1.35)  # of a robot with its margins, over the radius that its layout is for
MAX_SHRINKAGE = 0.7  # of the radius, to that end
DISTURBED_SHARE = 0.15  # of integrators; quadrotors always have the `lab` preset
WORST_DISTURBANCES = {"position_noise": 0.01, "delay": 0.15, "packet_loss": 0.25, "wind": 0.05}
SPARSER = 0.7  # times the robots, where margins make them larger
FIRST_SEED = 2**32  # keeps clear of the seeds that people type

Key = TypeVar("Key")


@dataclass(frozen=True)
class Curriculum:
    """An endless, seeded supply of scenarios.

    Attributes:
        courses: The user's scenario files or named courses. The first draws are these as they
            are; later ones place as many robots anew in the same worlds.
        families: Generators to draw from when there are no courses; by default, all.
        settings: Values that replace each scenario's own. Without any, and at the default `dt`,
            generated scenarios vary in speed, acceleration, vehicle and disturbances.
        dynamics: By default, a mixture.
        robot_scale: Multiplies the robots in generated scenarios.
        ideal: Draw only what the expert can plan: integrators, without disturbances.
        vehicle: The calibrated drone that flies every scenario, unless that is to be ideal.
    """

    courses: Sequence[str] = ()
    families: Sequence[str] = ()
    settings: dict[str, float | None] = field(default_factory=dict)
    dynamics: Dynamics | None = None
    dt: float = 0.05
    robot_scale: float = 1.0
    ideal: bool = True
    vehicle: Vehicle | None = None

    def __post_init__(self) -> None:
        for family in set(self.families) - set(MIXTURE):
            raise InputError(f"family: '{family}' is not for training; {suggest(family, MIXTURE)}")
        if self.courses and self.families:
            raise InputError("give either scenarios or families, not both")

    def draw(self, seed: int, index: int) -> tuple[Scenario, Motion]:
        """Return one scenario of the supply that a seed gives, and how its robots move."""
        rng = np.random.default_rng([seed, index])
        varied = not (self.courses or any(self.settings.values())) and self.dt == Motion().dt
        dynamics = self.dynamics or _choose(VEHICLES, rng)
        if dynamics == "quadrotor" and not self.dynamics and (self.ideal or not varied):
            dynamics = "double"
        flown = {} if self.ideal or not self.vehicle else {"preset": "lab", "vehicle": self.vehicle}
        dynamics = "quadrotor" if flown else dynamics
        motion = Motion(dynamics, self.dt)
        layout_seed = int(rng.integers(FIRST_SEED, 2**62))
        if self.courses:
            scenario = load(self.courses[index % len(self.courses)], None, **self.settings)
            scenario = scenario.undisturbed()
            if flown:
                scenario = replace(
                    scenario, settings=layered_settings(dict(scenario.settings), flown)
                )
            if index >= len(self.courses):
                scenario = reshuffle(scenario, layout_seed)
            return scenario, motion
        family = _choose({name: MIXTURE[name][0] for name in self.families or MIXTURE}, rng)
        conditions = _conditions(dynamics, self.ideal, rng) if varied else {}
        conditions |= flown
        scale = self.robot_scale * (SPARSER if layered_settings(conditions).disturbances else 1)
        robots = max(round(scale * rng.integers(*MIXTURE[family][1:], endpoint=True)), 1)
        size, density = SIZES.get(family, 8), rng.uniform(0.05, 0.22)
        scenario = generate(family, robots, layout_seed, size, density, 1, **self.settings)
        if not conditions:
            return scenario, motion
        conditions = scenario.settings.model_dump(exclude_unset=True) | conditions
        settings = layered_settings(conditions)
        if settings.disturbances:  # smaller robots, or the margins could close a passage
            margins = derive_parameters(settings, scenario.dimensions, dynamics, self.dt).margins
            excess = margins.clearance - rng.uniform(*PADDED_SIZES) * settings.radius
            radius = settings.radius - float(np.clip(excess, 0, MAX_SHRINKAGE * settings.radius))
            settings = layered_settings(conditions, {"radius": radius})
        return replace(scenario, settings=settings), motion


def _choose(shares: dict[Key, float], rng: np.random.Generator) -> Key:
    chances = np.array(list(shares.values()))
    return list(shares)[rng.choice(len(shares), p=chances / chances.sum())]


def _conditions(dynamics: Dynamics, ideal: bool, rng: np.random.Generator) -> dict[str, Any]:
    """Return random settings for a vehicle."""
    conditions: dict[str, Any] = {}
    if rng.random() < FAST_SHARE:
        conditions["max_speed"] = round(float(np.exp(rng.uniform(*np.log(SPEEDS)))), 2)
        conditions["max_acceleration"] = round(rng.uniform(*ACCELERATIONS), 2)
    if ideal:
        return conditions
    if dynamics == "quadrotor":
        return conditions | {"preset": "lab"}
    if rng.random() < DISTURBED_SHARE:
        conditions |= {name: rng.uniform(0, most) for name, most in WORST_DISTURBANCES.items()}
    return conditions
