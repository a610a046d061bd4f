"""Virtual drones that are unlike the model, which a calibration must find out from their logs."""

from typing import NamedTuple, Self

import numpy as np

from glas.vehicles.quadrotor.airframe import Quadrotor

LEAST = (0.85, 0.7, 1.2, 1.2, 1.1, 0.8)
MOST = (1.0, 1.5, 2.0, 1.6, 1.4, 1.4)


class Build(NamedTuple):
    """Each figure as a multiple of the model's."""

    mass: float = 1.0
    drag: float = 1.0
    motor_lag: float = 1.0
    ground_radius: float = 1.0
    wake_strength: float = 1.0
    wake_width: float = 1.0

    @classmethod
    def drawn(cls, seed: int) -> Self:
        return cls(*np.random.default_rng(seed).uniform(LEAST, MOST).tolist())

    @property
    def wakes(self) -> tuple[float, float]:
        return self.wake_strength, self.wake_width

    def apply(self, body: Quadrotor) -> None:
        for name in ("mass", "drag", "motor_lag", "ground_radius"):
            setattr(body, name, getattr(body, name) * getattr(self, name))


AS_MODELLED = Build()
