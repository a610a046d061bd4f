"""Runs a recipe's stages in order. Repeating an interrupted call carries on where it stopped."""

import hashlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from glas.errors import InputError
from glas.learning.dagger import Dagger
from glas.learning.demonstrations import find_shards
from glas.learning.imitation import Imitation
from glas.learning.reinforcement import Reinforcement
from glas.learning.stage import Setting, Stage
from glas.onboard.policy import Policy
from glas.portable.jit import source_digest
from glas.world.formats import load, native

STAGES: dict[str, type[Stage]] = {
    "imitation": Imitation,
    "dagger": Dagger,
    "reinforcement": Reinforcement,
}
ASSESSMENTS = 10  # in a stage, at most


class StageResult(NamedTuple):
    name: str
    policy: Policy
    log: list[dict[str, Any]]  # by round: its `loss`, and now and then the `stretch` assessed


def train(
    setting: Setting, start: Policy | None, assess: Callable[[Policy], float]
) -> Iterator[StageResult]:
    """Yield the outcome of each stage.

    Args:
        start: The policy to improve. Without one, training starts from the guide.
        assess: Gives a policy's stretch on held-out scenarios, for the learning curve.
    """
    _check_device(setting.device)
    torch.set_num_threads(1)  # batches this small gain nothing from more
    recipe, policy = setting.recipe, start
    provenance = recipe.model_dump(mode="json") | {"start": start and start.digest}
    provenance["courses"] = [Path(course).name for course in recipe.courses]
    for name in recipe.stages:
        number, identity = list(STAGES).index(name), _identity(setting, name, policy)
        torch.manual_seed(recipe.seed + number)
        stage = STAGES[name](setting, policy, identity)
        checkpoint = setting.folder / f"{name}-{identity}.checkpoint"
        log = stage.restore(checkpoint) if checkpoint.exists() else []
        for index in range(len(log), stage.rounds):
            log.append(
                {
                    "loss": stage.run_round(
                        index, np.random.default_rng([recipe.seed, number, index])
                    )
                }
            )
            if not np.isfinite(log[-1]["loss"]):
                raise InputError(f"{name}: training diverged; lower its learning_rate")
            if (index + 1) * ASSESSMENTS // stage.rounds > index * ASSESSMENTS // stage.rounds:
                log[-1]["stretch"] = assess(stage.preview().to_policy({}, 0))
            stage.save(checkpoint, log)
            latest = [entry["stretch"] for entry in log if "stretch" in entry][-1:]
            remark = f"loss {log[-1]['loss']:.3f}" + "".join(
                f", stretch {value:.3f}" for value in latest
            )
            setting.report(name, (index + 1) / stage.rounds, remark)
        policy = stage.model.to_policy(provenance, recipe.seed)
        del stage  # and its samples, before the next stage loads its own
        yield StageResult(name, policy, log)


def _identity(setting: Setting, name: str, start: Policy | None) -> str:
    """Return a hash of all that decides a stage's outcome, so that no stale checkpoint is used."""
    recipe = setting.recipe
    others = {"stages", *STAGES} - {name} - ({"imitation"} if name == "dagger" else set())
    facts = (
        recipe.model_dump_json(exclude=others),
        [native.dumps(load(course, None, **recipe.settings)) for course in recipe.courses],
        setting.demonstrations and [shard.name for shard in find_shards(setting.demonstrations)],
        start and start.digest,
        source_digest("learning"),
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:12]


def _check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except (AssertionError, ImportError, RuntimeError):
        raise InputError(f"device: torch cannot use '{device}' here; try cpu") from None
