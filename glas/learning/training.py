"""Runs a recipe's stages in order. Repeating an interrupted call carries on where it stopped."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from glas.errors import InputError
from glas.learning.curriculum import Curriculum
from glas.learning.dagger import Dagger
from glas.learning.demonstrations import find_shards
from glas.learning.evolution import Evolution
from glas.learning.imitation import Imitation
from glas.learning.lifting import Lifting
from glas.learning.reinforcement import Reinforcement
from glas.learning.stage import Stage, TrainingContext
from glas.onboard.policy.storage import Policy
from glas.portable.jit import source_digest
from glas.world.formats import load, native
from glas.world.vehicle import load_vehicle

STAGES: dict[str, type[Stage]] = {
    "imitation": Imitation,
    "dagger": Dagger,
    "reinforcement": Reinforcement,
    "lifting": Lifting,
    "evolution": Evolution,
}
ASSESSMENTS = 10  # in a stage, at most


class StageResult(NamedTuple):
    name: str
    policy: Policy
    log: list[dict[str, Any]]  # from round 0: its `loss`, and now and then the `stretch` assessed


def train(
    context: TrainingContext,
    start: Policy | None,
    assessor: Callable[[Curriculum], Callable[[Policy], float]],
) -> Iterator[StageResult]:
    """Yield the outcome of each stage.

    Args:
        start: The policy to improve. Without one, training starts from the guide.
        assessor: Gives the function that finds a policy's stretch, on scenarios of a curriculum
            that training does not draw.
    """
    _check_device(context.device)
    torch.set_num_threads(1)  # batches this small gain nothing from more
    recipe, policy = context.recipe, start
    provenance = recipe.model_dump(mode="json") | {"start": start and start.digest}
    provenance["courses"] = [Path(course).name for course in recipe.courses]
    provenance["vehicle"] = recipe.vehicle and Path(recipe.vehicle).name
    for name in recipe.stages:
        if name == "lifting" and len(recipe.stages) > 1 and (recipe.courses or recipe.families):
            continue  # the other stages have taught it the heights that those need
        torch.manual_seed(recipe.seed)
        stage = STAGES[name](context, policy, _identity(context, name, policy))
        log = _run_stage(stage, name, assessor(stage.curriculum))
        network = stage.best if stage.keeps_best else stage.model
        policy = network.to_policy(provenance, recipe.seed)
        del stage  # and its samples, before the next stage loads its own
        yield StageResult(name, policy, log)


def _run_stage(stage: Stage, name: str, assess: Callable[[Policy], float]) -> list[dict[str, Any]]:
    """Do the rounds that the stage's checkpoint lacks. Return its log, which starts at round 0."""
    checkpoint = stage.context.folder / f"{name}-{stage.identity}.checkpoint"
    if checkpoint.exists():
        log = stage.restore(checkpoint)
    else:
        log = [{"stretch": assess(stage.model.to_policy({}, 0))}]
    for index in range(len(log) - 1, stage.rounds):
        stretches = [entry["stretch"] for entry in log if "stretch" in entry]
        rng = np.random.default_rng([stage.recipe.seed, list(STAGES).index(name), index])
        log.append(entry := {"loss": stage.run_round(index, rng)})
        if not np.isfinite(entry["loss"]):
            raise InputError(f"{name}: training diverged; lower its learning_rate")
        if (index + 1) * ASSESSMENTS // stage.rounds > index * ASSESSMENTS // stage.rounds:
            candidate = stage.preview()
            entry["stretch"] = assess(candidate.to_policy({}, 0))
            if entry["stretch"] < min(stretches):
                stage.best.load_state_dict(candidate.state_dict())
        stage.save(checkpoint, log)
        remark = f"loss {entry['loss']:.3f}, stretch {entry.get('stretch', stretches[-1]):.3f}"
        stage.context.report(name, (index + 1) / stage.rounds, remark)
    return log


def _identity(context: TrainingContext, name: str, start: Policy | None) -> str:
    """Return a hash of all that decides a stage's outcome, so that no stale checkpoint is used."""
    recipe = context.recipe
    others = {"stages", *STAGES} - {name} - ({"imitation"} if name == "dagger" else set())
    facts = (
        recipe.model_dump_json(exclude=others),
        [native.dumps(load(course, None, **recipe.settings)) for course in recipe.courses],
        context.demonstrations and [shard.name for shard in find_shards(context.demonstrations)],
        recipe.vehicle and load_vehicle(recipe.vehicle).model_dump_json(),
        start and start.digest,
        source_digest("learning"),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError):
        raise InputError(f"device: torch cannot use '{device}' here; try cpu") from None
