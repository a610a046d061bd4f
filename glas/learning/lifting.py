"""Lifts a planar policy into 3-D, without changing one bit of what it does in the plane.

In the plane every height feature is zero and the vertical output is dropped. This stage imitates
the expert in 3-D with only the weights of those features and of that output.
"""

from dataclasses import replace

import torch

from glas.learning.curriculum import Curriculum
from glas.learning.imitation import Imitation
from glas.learning.stage import Setting
from glas.onboard.policy import Policy
from glas.world.airspaces import AIRSPACES

HEIGHTS = {  # the third feature of each vector
    "neighbor_in.weight": (slice(None), [2, 5, 8, 11, 14]),
    "obstacle.weight": (slice(None), [2]),
    "trunk_in.weight": (slice(None), [2, 5, 8]),
    "head.weight": (2,),
    "head.bias": (2,),
}


class Lifting(Imitation):
    def __init__(self, setting: Setting, start: Policy | None, identity: str) -> None:
        super().__init__(replace(setting, demonstrations=None), start, identity)
        self.options = self.recipe.lifting
        self.rounds = self.options.rounds
        self.optimizer.param_groups[0]["weight_decay"] = 0.0
        for name, parameter in self.model.named_parameters():
            free = torch.zeros_like(parameter)
            if name in HEIGHTS:
                free[HEIGHTS[name]] = 1
            parameter.register_hook(free.mul)

    def curriculum(self) -> Curriculum:
        return replace(super().curriculum(), families=tuple(AIRSPACES))
