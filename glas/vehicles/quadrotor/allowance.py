"""What a quadrotor's error bound allows for: the cautious defaults, or what a calibration found."""

from typing import NamedTuple

import numpy as np

from glas.portable import Vec
from glas.vehicles.quadrotor import airframe
from glas.vehicles.quadrotor.motors import DRAG, FIX_LATENCY
from glas.vehicles.quadrotor.residual import Wakes, add_wake, residual_of, wakes_push
from glas.world.settings import Settings
from glas.world.vehicle import Vehicle

SPREAD = 0.25  # of a fitted drag or lag, either way, among drones and batteries
DRAG_MARGIN = airframe.DRAG_RANGE[1] - DRAG  # 1/s either way, at least

Range = tuple[float, float]


class Allowance(NamedTuple):
    """The airframes that are covered, and how far [m] forces that no model has can move them."""

    drag: Range = airframe.DRAG_RANGE
    motor_lag: Range = airframe.MOTOR_LAG_RANGE
    assumed_drag: float = DRAG  # by the tracker and the estimator
    level_error: float = 0.0
    upright_error: float = 0.0
    lateness: float = 0.0  # of a position, beyond what the tracker expects [s]
    cancels: bool = False  # the tracker cancels the vehicle's residual


def allowance_for(settings: Settings) -> Allowance:
    """Beyond the speed that a calibration covers, only its drag is relied on."""
    if not (vehicle := settings.vehicle):
        return Allowance()
    lateness = max((vehicle.estimator_lag or 0.0) - FIX_LATENCY, 0.0)
    fitted = fitted_allowance(vehicle.drag, vehicle.motor_lag)._replace(lateness=lateness)
    level, upright = vehicle.level_error, vehicle.upright_error
    if level is None or upright is None or settings.max_speed > vehicle.max_speed:
        return fitted._replace(motor_lag=_hull(fitted.motor_lag, airframe.MOTOR_LAG_RANGE))
    return fitted._replace(level_error=level, upright_error=upright, cancels=True)


def fitted_allowance(drag: float, motor_lag: float) -> Allowance:
    """Return that for airframes like one of a drag [1/s] and a motor lag [s]."""
    least = DRAG_MARGIN + SPREAD * max(drag - DRAG, 0.0)
    lags = motor_lag * (1 - SPREAD), motor_lag * (1 + SPREAD)
    return Allowance((max(drag - least, 0.0), drag + least), lags, drag)


def stack_push(gap: float, pitch: float, vehicle: Vehicle | None = None) -> float:
    """Return the push [m/s^2] of drones straight overhead: one at a gap [m], then at a pitch."""
    offsets = [Vec(0, 0, depth) for depth in np.arange(gap, airframe.WAKE_RANGE, pitch)]
    if not vehicle:
        return sum(map(airframe.wake_acceleration, offsets))
    residual, wakes = residual_of(vehicle), Wakes()
    for offset in offsets:
        add_wake(residual, offset, Vec(), wakes)
    return max(-wakes_push(residual, wakes), 0.0)


def _hull(first: Range, second: Range) -> Range:
    return min(first[0], second[0]), max(first[1], second[1])
