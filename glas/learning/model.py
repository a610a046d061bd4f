"""The onboard network in torch, for training. A test holds the two to the same outputs."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from glas.learning.samples import features
from glas.onboard.policy.storage import CONSTANTS, LAYERS, Policy, shipped_policy


class Batch(NamedTuple):
    """The `features` of B samples, as tensors."""

    own: torch.Tensor  # (B, features)
    neighbors: torch.Tensor  # (B, slots, features)
    neighbor_weights: torch.Tensor  # (B, slots, 1)
    obstacles: torch.Tensor
    obstacle_weights: torch.Tensor
    frame: torch.Tensor  # (B, 3, 3); rows are forward, left and up
    guide: torch.Tensor  # (B, 3) [m/s]
    gain: torch.Tensor  # (B, 1) [m/s]: what a correction of one adds to the guide
    max_speed: torch.Tensor  # (B, 1) [m/s]
    command: torch.Tensor  # (B, 3) [m/s]
    headway: torch.Tensor  # (B,)

    def pooled(self, neighbors: torch.Tensor, obstacles: torch.Tensor) -> torch.Tensor:
        """Return own features beside the weighted sums of encodings (B, slots, width)."""
        neighbors = (neighbors * self.neighbor_weights).sum(dim=1)
        obstacles = (obstacles * self.obstacle_weights).sum(dim=1)
        return torch.cat([self.own, neighbors, obstacles], dim=1)


def to_batch(samples: np.ndarray, device: str = "cpu") -> Batch:
    """Return an array of `Sample` records as tensors."""
    arrays = {name: np.ascontiguousarray(array) for name, array in features(samples).items()}
    return Batch(**{name: torch.from_numpy(array).to(device) for name, array in arrays.items()})


class DeepSet(nn.ModuleDict):
    """Mirrors `glas.onboard.policy.network`. A new one leaves the guide's velocity unchanged."""

    def __init__(self, policy: Policy | None = None) -> None:
        super().__init__({name: nn.Linear(*sizes) for name, sizes in LAYERS.items()})
        constants = shipped_policy().tensors[CONSTANTS]
        self.register_buffer(CONSTANTS, torch.tensor(constants))  # only evolution fits them
        if policy is None:
            for parameter in (*self["head"].parameters(), *self["priority"].parameters()):
                nn.init.zeros_(parameter)
        else:
            self.load_state_dict({name: torch.tensor(t) for name, t in policy.tensors.items()})

    def forward(self, batch: Batch) -> torch.Tensor:
        """Return the proposed velocities (B, 3) [m/s] in world axes."""
        return self.outputs(batch)[0]

    def outputs(self, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        """Return those, and the priorities (B,)."""
        neighbors = self["neighbor_out"](self["neighbor_in"](batch.neighbors).relu()).relu()
        obstacles = self["obstacle"](batch.obstacles).relu()
        pooled = batch.pooled(neighbors, obstacles)
        hidden = self["trunk_out"](self["trunk_in"](pooled).relu()).relu()
        correction = (self["head"](hidden)[:, :, None] * batch.frame).sum(dim=1)
        return batch.guide + batch.gain * correction, self["priority"](hidden)[:, 0]

    @torch.no_grad()
    def ignore_unseen(self, batch: Batch) -> None:
        """Zero the weights of features that never vary from zero here, such as heights in 2-D.

        They get no gradient, and would otherwise act at random wherever they do occur.
        """
        inputs = {
            "neighbor_in": batch.neighbors,
            "obstacle": batch.obstacles,
            "trunk_in": batch.own,
        }
        for name, values in inputs.items():
            unseen = (values.flatten(end_dim=-2) == 0).all(dim=0).nonzero()[:, 0]
            self.get_parameter(f"{name}.weight")[:, unseen] = 0

    def to_policy(self, recipe: dict[str, Any], seed: int) -> Policy:
        tensors = {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}
        return Policy(tensors, recipe, seed)
