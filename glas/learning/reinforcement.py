"""Reinforcement fine-tuning: DDPG behind the barrier, so that exploring never collides.

It is control-regularized as in Cheng et al. 2019. Robots fly

    u = (u_learned + lambda u_prior) / (1 + lambda)

where the prior is the policy that the stage began with, and at the end one network is fitted to
that blend. From TD3 it takes twin critics and delayed actor updates. The critic's targets are
TD(lambda) returns, fixed when an episode is flown, which does the job of target networks.
"""

import copy
from collections import deque
from typing import NamedTuple

import numpy as np
import torch

from glas.errors import InputError
from glas.learning.critic import Critic
from glas.learning.experience import Episode, Prior, explore, shared_delays
from glas.learning.model import Batch, DeepSet, to_batch
from glas.learning.samples import join, pick
from glas.learning.stage import BATCH, Setting, Stage, descend
from glas.onboard.policy import Policy

CROWDING = 1.7  # times the robots that demonstrations have; the simulator can afford more
REMEMBERED_ROUNDS = 10
CRITIC_RATE = 1.5e-3
CRITIC_HEAD_START = 0.1  # share of the rounds before the actor learns
ACTOR_DELAY = 2  # critic steps for each of the actor's
OVERRULED_WEIGHT = 0.3  # right of way still leans on a proposal that it changes
SATURATION_WEIGHT = 0.05  # keeps proposals near top speed, past which they have no gradient
FOLD_STEPS = 20  # for each round of the stage
FOLD_RATE = 5e-4
MAX_IDLE_EPISODES = 1000
FIRST_INDEX = 10**9  # in the curriculum


class Experience(NamedTuple):
    samples: np.ndarray  # (S,)
    returns: np.ndarray  # (S,): discounted delay [beats]
    weights: np.ndarray  # (S,): in the actor's loss


class Reinforcement(Stage):
    def __init__(self, setting: Setting, start: Policy | None, identity: str) -> None:
        super().__init__(setting, start, identity)
        self._options = self.recipe.reinforcement
        self.rounds = self._options.rounds
        self._prior_network = copy.deepcopy(self.model).requires_grad_(False)
        share = self._options.prior_weight / (1 + self._options.prior_weight)
        self._prior = Prior(self.model.to_policy({}, 0).weights(), share)
        self._critic = Critic().to(setting.device)
        self._critic_optimizer = torch.optim.Adam(self._critic.parameters(), fused=True)
        self.parts |= {"critic": self._critic, "critic_optimizer": self._critic_optimizer}
        self._memory: deque[Experience] = deque(maxlen=REMEMBERED_ROUNDS)

    def run_round(self, index: int, rng: np.random.Generator) -> float:
        options, losses = self._options, []
        self._memory.append(self._collect(rng))
        for step in range(options.steps):
            progress = (index + (step + 0.5) / options.steps) / self.rounds
            batch, returns, weights = self._recall(rng)
            code = self._critic.encode(batch)
            loss = ((self._critic(code, batch, batch.command) - returns[:, None]) ** 2).mean()
            losses.append(loss.item())
            if options.eikonal_weight:
                few = Batch(*(part[: BATCH // 4] for part in batch))
                loss = loss + options.eikonal_weight * self._critic.eikonal_penalty(few)
            descend(self._critic_optimizer, loss, CRITIC_RATE, 0.8 * progress)
            if progress > CRITIC_HEAD_START and step % ACTOR_DELAY == 0:
                self._improve_actor(code.detach(), batch, weights, progress)
        if index + 1 == self.rounds and self._prior.share:
            self._fold(rng)
        return float(np.mean(losses))

    def preview(self) -> DeepSet:
        """Blend the weights. The two networks are close, so that nearly blends their outputs."""
        blended = copy.deepcopy(self.model)
        with torch.no_grad():
            for learned, prior in zip(
                blended.parameters(), self._prior_network.parameters(), strict=True
            ):
                learned.lerp_(prior, self._prior.share)
        return blended

    def _fold(self, rng: np.random.Generator) -> None:
        """Fit one network to the blend, and make it the model."""
        folded, steps = self.preview(), FOLD_STEPS * self.rounds
        optimizer = torch.optim.Adam(folded.parameters(), fused=True)
        for step in range(steps):
            batch = self._recall(rng)[0]
            with torch.no_grad():
                blend = self._blend(batch)
            loss = (((folded(batch) - blend) / batch.max_speed) ** 2).sum(dim=1).mean()
            descend(optimizer, loss, FOLD_RATE, (step + 0.5) / steps)
        self.model.load_state_dict(folded.state_dict())
        self._prior.share = 0.0

    def _blend(self, batch: Batch) -> torch.Tensor:
        learned, share = self.model(batch), self._prior.share
        return learned.lerp(self._prior_network(batch), share) if share else learned

    def _improve_actor(
        self, code: torch.Tensor, batch: Batch, weights: torch.Tensor, progress: float
    ) -> None:
        proposals = self._blend(batch)
        delays = self._critic(code, batch, proposals).mean(dim=1)
        excess = ((proposals / batch.max_speed).norm(dim=1) - 1.05).relu()
        loss = (weights * delays).mean() + SATURATION_WEIGHT * (excess**2).mean()
        progress = (progress - CRITIC_HEAD_START) / (1 - CRITIC_HEAD_START)
        descend(self.optimizer, loss, self._options.learning_rate, progress)

    def _collect(self, rng: np.random.Generator) -> Experience:
        policy, curriculum = self.model.to_policy({}, 0), self.recipe.curriculum(CROWDING)
        parts: list[Experience] = []
        decisions = 0
        while decisions < self._options.decisions:
            scenario, motion = curriculum.draw(
                self.recipe.seed, int(rng.integers(FIRST_INDEX, 2 * FIRST_INDEX))
            )
            parts.append(
                self._judge(
                    explore(scenario, motion, policy, self._prior, self._options.noise, rng)
                )
            )
            decisions += len(parts[-1].samples)
            if len(parts) >= MAX_IDLE_EPISODES and not decisions:
                raise InputError("no robot has anywhere to go; use a smaller goal_tolerance")
        samples, returns, weights = zip(*parts, strict=True)
        return Experience(join(list(samples)), np.concatenate(returns), np.concatenate(weights))

    @torch.no_grad()
    def _judge(self, episode: Episode) -> Experience:
        """Turn an episode's delays into returns, bootstrapping from the critic."""
        options, batch = self._options, to_batch(episode.samples, self.setting.device)
        twins = self._critic(self._critic.encode(batch), batch, self._blend(batch))
        values = twins.amax(dim=1) if options.pessimistic else twins.mean(dim=1)
        values = np.append(values.cpu().numpy(), 0)[episode.rows]  # row -1 is a robot at its goal
        delays = shared_delays(episode, options.sociability)
        returns = discounted(delays, values, episode.rows >= 0, options.discount, options.trace)
        acted = episode.rows[:-1] >= 0
        weights = np.where(episode.obeyed[:-1][acted], 1, OVERRULED_WEIGHT)
        samples = pick(episode.samples, episode.rows[:-1][acted])
        return Experience(samples, returns[acted].astype(np.float32), weights.astype(np.float32))

    def _recall(self, rng: np.random.Generator) -> tuple[Batch, torch.Tensor, torch.Tensor]:
        samples, returns, weights = self._memory[rng.integers(len(self._memory))]
        rows, device = rng.integers(len(samples), size=BATCH), self.setting.device
        labels = (torch.from_numpy(column[rows]).to(device) for column in (returns, weights))
        return to_batch(pick(samples, rows), device), next(labels), next(labels)


def discounted(
    delays: np.ndarray, values: np.ndarray, active: np.ndarray, discount: float, trace: float
) -> np.ndarray:
    """Return TD(lambda) returns (T - 1, N) of delays (T - 1, N), given values and flags (T, N)."""
    returns = values.copy()
    for step in range(len(delays) - 1, -1, -1):
        ahead = (1 - trace) * values[step + 1] + trace * returns[step + 1]
        returns[step] = delays[step] + discount * active[step + 1] * ahead
    return returns[:-1]
