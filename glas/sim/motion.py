"""How robots move: their dynamics and the length of a step."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from glas.errors import InputError, suggest
from glas.onboard.parameters import Parameters, derive_parameters
from glas.portable import Vec, kernel
from glas.world.scenario import Scenario
from glas.world.settings import LONGEST_STEP

Dynamics = Literal["single", "double"]
SHORTEST_STEP = 0.001  # s
MAX_STRIDE = 20  # radii in one step


@dataclass(frozen=True)
class Motion:
    """A single or a double integrator, commanded every `dt` seconds."""

    dynamics: Dynamics = "double"
    dt: float = 0.05

    def __post_init__(self) -> None:
        if self.dynamics not in get_args(Dynamics):
            advice = suggest(str(self.dynamics), get_args(Dynamics))
            raise InputError(f"dynamics: '{self.dynamics}' is not modelled; {advice}")
        if not SHORTEST_STEP <= self.dt <= LONGEST_STEP:
            raise InputError(f"dt: must be from {SHORTEST_STEP} to {LONGEST_STEP} s, not {self.dt}")

    def parameters(self, scenario: Scenario) -> Parameters:
        """Return the tick's parameters for a scenario's robots."""
        settings = scenario.settings
        if self.dt > (longest := MAX_STRIDE * settings.radius / settings.max_speed):
            raise InputError(f"dt: robots this small and fast need at most {longest:.3g} s")
        parameters = Parameters(
            radius=settings.radius,
            max_speed=settings.max_speed,
            max_acceleration=settings.max_acceleration,
            downwash=settings.downwash if scenario.dimensions == 3 else 1.0,
            goal_tolerance=settings.goal_tolerance,
            dt=self.dt,
            inertial=self.dynamics == "double",
        )
        derive_parameters(parameters)
        return parameters


@kernel
def integrate(
    parameters: Parameters, position: np.ndarray, velocity: np.ndarray, command: Vec
) -> None:
    """Advance one robot's position (3,) [m] and velocity (3,) [m/s] by a step, exactly.

    A double integrator holds the acceleration (command - velocity) / (tau + dt / 2).
    """
    for axis, wanted in enumerate((command.x, command.y, command.z)):
        before = velocity[axis]
        velocity[axis] += (wanted - before) * parameters.response
        mean = (before + velocity[axis]) / 2 if parameters.inertial else velocity[axis]
        position[axis] += mean * parameters.dt
