"""The residual network in torch, and its training. A test holds it to the one on board."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import nn

from glas.calibration.tracks import Track, is_overhead
from glas.vehicles.quadrotor.residual import (
    ASIDE_SCALE,
    DEPTH_SCALE,
    FLOOR_SCALE,
    LAYERS,
    MAX_WAKES,
    SPEED_SCALE,
)

STEPS = 3000
BATCH = 512
LEARNING_RATE = 6e-3
ROBUST_ABOVE = 0.5  # m/s^2; larger errors count less than their squares
WAKE_SHARE = 0.5  # of each batch has a drone overhead, since close passes are rare
NORMALIZED = ("flight_hidden", "wake_hidden", "wakes_hidden")
MAX_LOOP_GAIN = 0.9  # under one, the loop is stable


class Situations(NamedTuple):
    """What the network is asked about, B times. SI units and world axes."""

    height: torch.Tensor  # (B,)
    velocity: torch.Tensor  # (B, 3)
    offsets: torch.Tensor  # (B, MAX_WAKES, 3): to the drones overhead; zero for none
    closing: torch.Tensor  # (B, MAX_WAKES, 3): their velocities less its own

    @classmethod
    def of(cls, track: Track, position: np.ndarray) -> Self:
        """Return those of each sample, were the log's drones at positions (S, N, 3) [m]."""
        offsets = position - track.own(position)[:, None]
        closing = track.log.velocity - track.own(track.log.velocity)[:, None]
        pairs = np.where(is_overhead(offsets)[..., None], np.dstack([offsets, closing]), 0)
        pairs = np.pad(pairs, ((0, 0), (0, MAX_WAKES), (0, 0)))
        nearest = np.argsort(np.where(pairs[..., 2] > 0, pairs[..., 2], np.inf))[:, :MAX_WAKES]
        pairs = np.take_along_axis(pairs, nearest[..., None], axis=1)
        height, velocity = track.own(position)[:, 2] - track.floor, track.own(track.log.velocity)
        parts = height, velocity, pairs[..., :3], pairs[..., 3:]
        return cls(*(torch.tensor(np.nan_to_num(part), dtype=torch.float32) for part in parts))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(torch.cat, zip(*parts, strict=True)))

    def pick(self, rows: np.ndarray | torch.Tensor) -> Self:
        return type(self)(*(part[rows] for part in self))


class ResidualNetwork(nn.ModuleDict):
    """Mirrors `glas.vehicles.quadrotor.residual`, up to a speed [m/s] and down to a height [m]."""

    def __init__(self, max_speed: float, min_height: float) -> None:
        super().__init__({name: nn.Linear(*sizes) for name, sizes in LAYERS.items()})
        self.max_speed, self.min_height = max_speed, min_height
        for name in ("flight_out", "wakes_out"):
            nn.init.zeros_(self.get_parameter(f"{name}.weight"))
        for name in ("flight_out", "wakes_hidden", "wakes_out"):
            nn.init.zeros_(self.get_parameter(f"{name}.bias"))
        for name in ("wakes_hidden", "wakes_out"):  # so that a wake can fade to nothing
            self.get_parameter(f"{name}.bias").requires_grad_(False)

    def forward(self, asked: Situations) -> torch.Tensor:
        """Return the accelerations (B, 3) [m/s^2]."""
        nearness = 4 / (1 + asked.height.clamp(min=self.min_height) / FLOOR_SCALE)
        velocity = asked.velocity.renorm(2, 0, self.max_speed) / SPEED_SCALE
        flight = torch.cat([nearness[:, None], velocity], dim=1)
        flight = self["flight_out"](self["flight_hidden"](self["flight_in"](flight).relu()).relu())
        level, depth = asked.offsets[..., :2] / ASIDE_SCALE, asked.offsets[..., 2:] / DEPTH_SCALE
        wakes = torch.cat(
            [level.norm(dim=2, keepdim=True), level, depth, asked.closing / SPEED_SCALE], 2
        )
        codes = self["wake_hidden"](self["wake_in"](wakes).relu()).relu() * (depth > 0)
        push = self["wakes_out"](self["wakes_hidden"](codes.sum(dim=1)).relu())
        return flight + nn.functional.pad(push, (2, 0))

    @torch.no_grad()
    def normalize(self) -> None:
        """Bring the hidden layers' spectral norms down to one."""
        for name in NORMALIZED:
            weight = self.get_parameter(f"{name}.weight")
            weight.div_(torch.linalg.matrix_norm(weight, 2).clamp(min=1))

    def loop_gain(self, compliance: np.ndarray) -> torch.Tensor:
        """Return a bound on the gain round the loop from force to motion, and by this to force.

        Args:
            compliance: (2, 2): the most position [m] and velocity [m/s] that a force of 1 m/s^2
                can cause, in a row for a level force and one for an upright one.
        """

        def norm(
            name: str, rows: slice = slice(None), columns: slice = slice(None)
        ) -> torch.Tensor:
            return torch.linalg.matrix_norm(self.get_parameter(f"{name}.weight")[rows, columns], 2)

        def flight_in(first: int, last: int) -> torch.Tensor:
            return norm("flight_in", columns=slice(first, last))

        def wake_in(first: int, last: int) -> torch.Tensor:
            return norm("wake_in", columns=slice(first, last))

        (shift, drift), (sink, fall) = compliance / (1, SPEED_SCALE)
        steepest = 4 * FLOOR_SCALE / (FLOOR_SCALE + self.min_height) ** 2  # of the nearness
        by_flight = torch.stack(
            [flight_in(1, 3) * drift, flight_in(0, 1) * steepest * sink + flight_in(3, 4) * fall]
        )
        aside = wake_in(0, 3) * math.sqrt(2) * shift / ASIDE_SCALE + wake_in(4, 6) * drift
        by_wakes = torch.stack([aside, wake_in(3, 4) * sink / DEPTH_SCALE + wake_in(6, 7) * fall])
        level = norm("flight_out", slice(0, 2)) * by_flight
        upright = (
            norm("flight_out", slice(2, 3)) * by_flight + MAX_WAKES * norm("wakes_out") * by_wakes
        )
        # The spectral radius of the matrix whose rows those are
        mean, half = (level[0] + upright[1]) / 2, (level[0] - upright[1]) / 2
        return mean + (half**2 + level[1] * upright[0] + 1e-12).sqrt()


def train_residual(
    network: ResidualNetwork,
    asked: Situations,
    pushes: torch.Tensor,
    compliance: np.ndarray,
    steps: int,
) -> None:
    """Fit the network to pushes (B, 3) [m/s^2], within the loop's stability condition."""
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    in_wake = (asked.offsets[:, 0, 2] > 0).nonzero()[:, 0]
    count = round(WAKE_SHARE * BATCH) if len(in_wake) else 0
    for _step in range(steps):
        rows = torch.randint(len(pushes), (BATCH,))
        rows[:count] = in_wake[torch.randint(max(len(in_wake), 1), (count,))]
        turn = _random_turn()  # the air knows no heading
        height, *vectors = asked.pick(rows)
        predicted = network(Situations(height, *(vector @ turn for vector in vectors)))
        loss = nn.functional.huber_loss(predicted, pushes[rows] @ turn, delta=ROBUST_ABOVE)
        loss = loss + 0.1 * (network.loop_gain(compliance) - 0.95 * MAX_LOOP_GAIN).relu() ** 2
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        network.normalize()
    with torch.no_grad():
        excess = (network.loop_gain(compliance) / MAX_LOOP_GAIN).clamp(min=1)
        for name in ("flight_out", "wakes_out"):
            network.get_parameter(f"{name}.weight").div_(excess)


def _random_turn() -> torch.Tensor:
    angle = 2 * math.pi * float(torch.rand(()))
    cosine, sine = math.cos(angle), math.sin(angle)
    return torch.tensor([(cosine, sine, 0), (-sine, cosine, 0), (0, 0, 1)])
