"""How robots move: their dynamics and the time between ticks."""

from dataclasses import dataclass
from typing import get_args

from glas.errors import InputError, suggest
from glas.onboard.parameters import Parameters
from glas.sim.margins import derive_parameters
from glas.world.scenario import Scenario
from glas.world.settings import LONGEST_STEP
from glas.world.settings import Dynamics as Dynamics

SHORTEST_STEP = 0.001  # s


@dataclass(frozen=True)
class Motion:
    """A single integrator, a double one or a quadrotor, commanded every `dt` seconds."""

    dynamics: Dynamics = "double"
    dt: float = 0.05

    def __post_init__(self) -> None:
        if self.dynamics not in get_args(Dynamics):
            advice = suggest(str(self.dynamics), get_args(Dynamics))
            raise InputError(f"dynamics: '{self.dynamics}' is not modelled; {advice}")
        if not SHORTEST_STEP <= self.dt <= LONGEST_STEP:
            raise InputError(f"dt: must be from {SHORTEST_STEP} to {LONGEST_STEP} s, not {self.dt}")

    @classmethod
    def of(cls, scenario: Scenario, dynamics: Dynamics | None = None, dt: float = 0.05) -> "Motion":
        """Return the motion with the dynamics given, or else with the scenario's own."""
        return cls(dynamics or scenario.settings.dynamics, dt)

    def parameters(self, scenario: Scenario) -> Parameters:
        """Return the tick's parameters for a scenario's robots."""
        return derive_parameters(scenario.settings, scenario.dimensions, self.dynamics, self.dt)
