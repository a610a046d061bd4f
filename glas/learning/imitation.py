"""Imitation of the expert, end to end through the barrier."""

from functools import cached_property

import numpy as np
import torch

from glas.errors import InputError
from glas.learning.barrier_layer import through_barrier
from glas.learning.demonstrations import Teacher, find_shards, load_samples, make_demonstrations
from glas.learning.model import Batch, to_batch
from glas.learning.samples import pick
from glas.learning.stage import BATCH, Stage, TrainingContext, gradient_step
from glas.onboard.policy.observation import OWN_VELOCITY
from glas.onboard.policy.storage import Policy

MAX_SAMPLES = 900_000  # about 1 GB
SOFTENING = 0.1  # top speeds; errors below it count as squares
PROPOSAL_WEIGHT = 0.5  # where the barrier blocks a proposal, no gradient passes through it
PRIORITY_WEIGHT = 0.2


def imitation_loss(commands: torch.Tensor, batch: Batch) -> torch.Tensor:
    """Return the mean distance from the expert's commands, in top speeds.

    The expert goes left in one plan and right, or waits, in another. A squared error is least at
    the mean of such choices, which stands still. A plain distance is least at the commonest.
    """
    squares = (((commands - batch.command) / batch.max_speed) ** 2).sum(dim=1)
    return (squares + SOFTENING**2).sqrt().mean()


def draw(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return pick(samples, rng.integers(len(samples), size=count))


class Imitation(Stage):
    def __init__(self, context: TrainingContext, start: Policy | None, identity: str) -> None:
        super().__init__(context, start, identity)
        self.rounds, self._fresh = self.recipe.imitation.rounds, start is None

    @cached_property
    def samples(self) -> np.ndarray:
        """The demonstrations, made first if need be."""
        context, count = self.context, self.recipe.imitation.demonstrations
        shards = find_shards(context.demonstrations) if context.demonstrations else []
        if not shards:
            folder, curriculum = context.folder / "demos", self.recipe.curriculum()
            seed, jobs = self.recipe.seed, context.jobs
            made = make_demonstrations(folder, curriculum, Teacher(), count, seed, jobs)
            for done, shard in enumerate(made, 1):
                shards += [shard.path] if shard.status != "unsolved" else []
                context.report("demonstrating", done / count, "")
        samples = load_samples(
            shards, MAX_SAMPLES, lambda share: context.report("cutting", share, "")
        )
        if not len(samples):
            raise InputError("the demonstrations hold no robot on its way; use other scenarios")
        return samples

    def run_round(self, index: int, rng: np.random.Generator) -> float:
        if index == 0 and self._fresh:
            self.model.ignore_unseen(self._without_velocity(draw(self.samples, 20_000, rng)))
        steps, rate = self.recipe.imitation.steps, self.recipe.imitation.learning_rate
        losses = []
        for step in range(index * steps, (index + 1) * steps):
            samples = draw(self.samples, BATCH, rng)
            losses.append(self.imitate(samples, rate, (step + 0.5) / (self.rounds * steps)))
        return float(np.mean(losses))

    def imitate(self, samples: np.ndarray, rate: float, progress: float) -> float:
        """Take one step of the optimizer on a batch."""
        batch = self._without_velocity(samples)
        proposals, priorities = self.model.outputs(batch)
        loss = imitation_loss(through_barrier(proposals, samples), batch)
        loss = loss + PROPOSAL_WEIGHT * imitation_loss(proposals, batch)
        loss = loss + PRIORITY_WEIGHT * ((priorities - batch.headway) ** 2).mean()
        return gradient_step(self.optimizer, loss, rate, progress)

    def _without_velocity(self, samples: np.ndarray) -> Batch:
        """Hide each robot's own velocity, which only reinforcement gets to see.

        The expert's next velocity is nearly its last. A network that is shown it just copies it,
        and never learns to steer.
        """
        batch = to_batch(samples, self.context.device)
        batch.own[:, OWN_VELOCITY : OWN_VELOCITY + 3] = 0
        return batch
