"""A quadrotor's limits, and how far it can be from its reference within them."""

import functools
import math

import numpy as np

from glas.errors import InputError
from glas.vehicles.bounds import BIAS_TIME, ErrorBounds
from glas.vehicles.parameters import AS_QUADROTOR, QuadrotorGains
from glas.vehicles.quadrotor import airframe
from glas.vehicles.quadrotor.allowance import Allowance, allowance_for, stack_push
from glas.vehicles.quadrotor.gains import tuned_gains
from glas.vehicles.quadrotor.motors import AT_STATE, GRAVITY
from glas.vehicles.quadrotor.responses import (
    COMMAND,
    DRIFT,
    ERROR,
    MEASURED,
    NOISE,
    PUSH,
    WEIGHING_ERROR,
    Corner,
    Loop,
    corners_of,
    worst_output,
)
from glas.vehicles.quadrotor.tracker import MAX_CLIMB
from glas.world.settings import Settings
from glas.world.vehicle import Vehicle

QUADROTOR_STEPS = (0.01, 0.05)  # s
QUADROTOR_SPEED = 3.0  # m/s, at most
QUADROTOR_WIND = 1.0  # m/s^2, at most
QUADROTOR_ACCELERATION = 2.5  # m/s^2, at most; at 3, slow rotors can overshoot a tilt
GAP_STEP = 0.01  # m, by which stacked drones are moved apart until the thrust can carry the wakes
RISE_TIME = 0.15  # s to top speed, at least; a quicker reference is overshot
QUADROTOR_TAU = 0.4  # s; how slow the policy and coordination take a quadrotor to be
SETTLED = 0.5  # of its peak, below which a response must end
FIRM_SPEED, FIRM_ACCELERATION = 200, 400  # for each metre of noise; below, firm gains would jitter


def tracker_gains(settings: Settings, dt: float) -> QuadrotorGains:
    return tuned_gains(_is_firm(settings), dt, allowance_for(settings).assumed_drag)


def error_bounds(
    settings: Settings, dt: float, dimensions: int, motors: int = AT_STATE
) -> ErrorBounds:
    """Return the bounds under full-state setpoints, or AT_VELOCITY under velocity setpoints."""
    if not QUADROTOR_STEPS[0] <= dt <= QUADROTOR_STEPS[1]:
        raise InputError("dt: a quadrotor needs from {} to {} s".format(*QUADROTOR_STEPS))
    for name, most in (("max_speed", QUADROTOR_SPEED), ("wind", QUADROTOR_WIND)):
        if getattr(settings, name) > most:
            raise InputError(f"{name}: a quadrotor's margins hold up to {most:g}; lower it")
    allowance = allowance_for(settings)
    usual = _bounds_within(allowance, settings, dt, dimensions, motors, None)
    vehicle = settings.vehicle
    if dimensions == 2 or not (vehicle and allowance.cancels and vehicle.min_gap):
        return usual
    if vehicle.min_gap > usual.stacking:  # the logs say nothing of the closest passes
        return usual
    return _bounds_within(allowance, settings, dt, dimensions, motors, vehicle)


def _bounds_within(
    allowance: Allowance,
    settings: Settings,
    dt: float,
    dimensions: int,
    motors: int,
    vehicle: Vehicle | None,
) -> ErrorBounds:
    """Return the bounds with a vehicle's wakes, which are cancelled, or else with the model's."""
    speed = settings.max_speed
    acceleration = min(settings.max_acceleration, QUADROTOR_ACCELERATION, speed / RISE_TIME)
    level, upright = loop_responses(allowance, settings, dt, motors)
    sag = offset = gap = 0.0
    if dimensions == 3:
        level_error = sum(axis_error(level[:, ERROR], settings, dt, acceleration))
        spare = MAX_CLIMB - acceleration - airframe.UPRIGHT_DRAG * speed - settings.wind
        gap = 2 * settings.radius * settings.downwash
        while (wakes := stack_push(gap, gap + 2 * level_error, vehicle)) > spare:
            gap += GAP_STEP
        # Wakes only push down, so a drone rises only by the response's negative part.
        pushed, uncancelled = upright[PUSH, ERROR], 0.0 if vehicle else wakes
        sag, rise = (uncancelled * (sign * pushed).clip(0).sum(1).max() for sign in (1, -1))
        offset = (
            rise + allowance.upright_error + WEIGHING_ERROR * GRAVITY * abs(pushed.sum(1)).max()
        )
        sag = max(sag - rise, 0.0)

    def total(output: int) -> float:
        """Return the most error along any direction."""
        slope = np.linspace(0, math.pi / 2 if dimensions == 3 else 0, 46)
        worst, noise = np.transpose(
            [axis_error(axis[:, output], settings, dt, acceleration) for axis in (level, upright)]
        )
        shares = np.column_stack([np.cos(slope), np.sin(slope)])
        linear = shares @ (worst + np.array([allowance.level_error, offset])) + np.linalg.norm(
            shares * noise, axis=1
        )
        return linear.max()

    # Rounding up keeps the margins the same whatever a computer's library of functions.
    misplaced = settings.position_bias + allowance.lateness * speed
    lengths = misplaced + total(ERROR), sag, total(MEASURED) + sag
    error, sag, measured = (math.ceil(1000 * length) / 1000 for length in lengths)
    bounds = ErrorBounds(speed, acceleration, QUADROTOR_TAU, AS_QUADROTOR, error, sag, measured)
    seen = (vehicle and vehicle.min_gap) or 0.0  # no nearer than the logs show
    stacking = max(gap + 2 * error + sag, seen) if gap else 0.0
    return bounds._replace(stacking=stacking, cancels=allowance.cancels)


def loop_responses(
    allowance: Allowance, settings: Settings, dt: float, motors: int = AT_STATE
) -> list[np.ndarray]:
    """Return the level and the upright impulse responses (source, output, corner, T)."""
    corners = corners_of(allowance.drag, allowance.motor_lag)
    deviation = settings.positioning_system.deviation
    return _responses(_is_firm(settings), motors, dt, deviation, corners, allowance.assumed_drag)


def axis_error(
    responses: np.ndarray, settings: Settings, dt: float, acceleration: float
) -> tuple[float, float]:
    """Return the most that bounded inputs add to an output, and the most that noise does.

    Args:
        responses: Of that output, on one axis (source, corner, T).
    """
    speed, sizes = settings.max_speed, abs(responses).sum(-1)
    worst = np.array([worst_output(each, dt, speed, acceleration) for each in responses[COMMAND]])
    worst += sizes[PUSH] * settings.wind + sizes[DRIFT] * 2 * settings.position_bias / BIAS_TIME
    noise = np.linalg.norm(responses[NOISE], axis=-1) * settings.position_noise
    return worst.max(), noise.max() * math.sqrt(-2 * math.log(settings.risk))


def _is_firm(settings: Settings) -> bool:
    tolerated = min(settings.max_speed / FIRM_SPEED, settings.max_acceleration / FIRM_ACCELERATION)
    return settings.position_noise <= tolerated


@functools.lru_cache(16)
def _responses(
    firm: bool, motors: int, dt: float, deviation: float, corners: tuple[Corner, ...], drag: float
) -> list[np.ndarray]:
    loop = Loop(tuned_gains(firm, dt, drag), motors, dt, deviation, corners, drag)
    responses = [loop.impulse_responses(upright) for upright in (False, True)]
    for errors in (abs(axis[PUSH, ERROR]) for axis in responses):
        if not errors[:, -round(1 / dt) :].max() < SETTLED * errors.max():
            raise InputError("vehicle: the tracker would not be stable with its drag and motor lag")
    return responses
