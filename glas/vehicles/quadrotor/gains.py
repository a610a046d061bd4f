"""The tracker's weights, as `tuning.py` finds them. `tracker.py` lists their terms."""

from typing import NamedTuple

from glas.vehicles.parameters import QuadrotorGains, TrackerWeights
from glas.vehicles.quadrotor.motors import AT_STATE, AT_VELOCITY, DRAG
from glas.vehicles.quadrotor.tracker import DRAG_TERM, WINDOW

LAG = 0.15  # s, with a tick in each window


class Tuning(NamedTuple):
    """Firm feedback suits fast flight. Gentle feedback passes less of the noise on."""

    gentle: tuple[float, ...]
    firm: tuple[float, ...]
    upright: tuple[float, ...]


TUNINGS = {
    AT_STATE: Tuning(
        gentle=(3.138, 1.658, -5.31, -0.296, 0.317, 0.248, 0.372, 0.454, 0.434, -0.013, -0.464),
        firm=(-21.864, 2.739, -7.421, -0.471, 0.219, 0.244, 0.401, 0.38, 0.514, -0.035, -0.369),
        upright=(-4.801, -7.184, 3.579, -0.356, 0.141, 0.384, 0.233, 0.512, 0.53, -0.253, -0.182),
    ),
    AT_VELOCITY: Tuning(
        gentle=(-2.215, -1.056, -1.133, -0.126, 1.066, 0.092, 0.105, 0.088, 0.141, -0.053, -0.115),
        firm=(-6.176, 0.133, -1.402, -0.15, 1.064, 0.086, 0.099, 0.094, 0.124, -0.046, -0.092),
        upright=(-4.323, -2.262, 0.539, -0.084, 0.973, 0.082, 0.037, 0.097, 0.087, -0.062, -0.059),
    ),
}


def lag_at(dt: float) -> float:
    """Return the lag [s]. Shorter ticks show less of the reference's future."""
    return LAG + (WINDOW - dt) / 2


def tuned_gains(firm: bool, dt: float, drag: float = DRAG) -> QuadrotorGains:
    """Return the weights for a drone of some drag [1/s], which its estimator must assume too."""
    full_state, velocity = (
        TrackerWeights(tuning.firm if firm else tuning.gentle, tuning.upright)
        for tuning in (TUNINGS[AT_STATE], TUNINGS[AT_VELOCITY])
    )
    full_state.level[DRAG_TERM] += drag - DRAG
    return QuadrotorGains(lag_at(dt), full_state, velocity)
