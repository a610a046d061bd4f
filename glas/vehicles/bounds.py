"""What each vehicle's `error_bounds` returns, and what they all assume of positioning."""

from typing import NamedTuple

from glas.vehicles.parameters import EXACTLY
from glas.world.settings import Settings

NOISE_CUT = 3.0  # standard deviations; no noise vector is longer
VELOCITY_NOISE = 2.0  # of an integrator: times the position's, per second
BIAS_TIME = 10.0  # s in which a bias may drift from one extreme to the other


class ErrorBounds(NamedTuple):
    """A reference's limits, and how far [m] a robot can be from it."""

    speed: float
    acceleration: float
    tau: float
    kind: int = EXACTLY
    error: float = 0.0
    sag: float = 0.0  # more error, in height only
    measured: float = 0.0  # the most that a robot can measure of those
    max_correction: float = 0.0
    error_lead: float = 0.0
    stacking: float = 0.0  # the least height between references, for the wakes that are allowed for
    cancels: bool = False  # whether these rest on the tracker cancelling a vehicle's residual


def sensing_error(settings: Settings) -> float:
    """Return the most [m] by which a measured position is off."""
    return NOISE_CUT * settings.position_noise + settings.position_bias
