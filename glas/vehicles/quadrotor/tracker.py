"""The setpoints that make a Crazyflie follow its reference, under either of its controllers.

The drone trails the reference, so the reference's latest accelerations are a preview of what it
must do. A setpoint is a weighted sum of these terms:

    0, 1   the measured errors in position and velocity
    2, 3   their rates. They show a push that the estimator's own velocity is slow to admit.
    4      the velocity that the drone should have
    5...   the reference's mean acceleration in each `WINDOW`, the latest first. The last one is
           smoothed, so that it stands for all the earlier ones too.
"""

from typing import Annotated

from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import clamp, level, norm, shortened, zero
from glas.vehicles.parameters import TERMS, Parameters, TrackerWeights
from glas.vehicles.quadrotor.motors import (
    FIX_LATENCY,
    GRAVITY,
    LEVEL_DAMPING,
    LEVEL_STIFFNESS,
    MASS,
    UPRIGHT_DAMPING,
    UPRIGHT_STIFFNESS,
    scaled,
)
from glas.vehicles.reference import Setpoint, Tracker, past_position, past_velocity

WINDOW = 0.05  # over which a rate is taken [s]
TAIL_TIME = 0.075  # of that smoothing [s]
FEEDBACK_TERMS = 4
DRAG_TERM = 4  # the velocity's
MAX_CLIMB = 5.0  # up or down, so that the motors keep some range for turning [m/s^2]
MAX_SLOPE = 0.7  # of the thrust

# For a drone that cannot rely on its model
RETURN_GAIN = 1.62  # velocity for each unit of error [1/s]
RETURN_DAMPING = 0.22
VELOCITY_GAIN = 4.3  # acceleration for each unit of error, as the PID controller has it [1/s]
MAX_RETURN_ACCELERATION = 4.0  # [m/s^2]


@record
class Terms(Record):
    values: Annotated[Array[Vec], TERMS]


@portable
def trailing_position(parameters: Parameters, tracker: Tracker) -> Vec:
    return past_position(parameters, tracker, parameters.tracking.quadrotor.lag / parameters.dt)


@portable
def measure_quadrotor(
    parameters: Parameters, tracker: Tracker, position: Vec, velocity: Vec
) -> None:
    """Compare an estimate with the reference, which it trails by more than the drone does."""
    ticks = (parameters.tracking.quadrotor.lag + FIX_LATENCY) / parameters.dt
    tracker.position_error = position - past_position(parameters, tracker, ticks)
    tracker.velocity_error = velocity - past_velocity(tracker, ticks)


@portable
def gentle_correction(tracker: Tracker) -> Vec:
    """Return a velocity [m/s] that takes a drone slowly back to its reference."""
    return zero() - tracker.position_error * RETURN_GAIN - tracker.velocity_error * RETURN_DAMPING


@portable
def weighted(weights: TrackerWeights, terms: Terms) -> Vec:
    total = zero()
    for index in range(TERMS):
        total += scaled(terms.values[index], weights.level[index], weights.upright[index])
    return total


@portable
def gather_terms(parameters: Parameters, tracker: Tracker, terms: Terms) -> None:
    values = terms.values
    values[0] = tracker.position_error
    values[1] = tracker.velocity_error
    values[2] = (tracker.position_error - tracker.past_position_error) * (1.0 / WINDOW)
    values[3] = (tracker.velocity_error - tracker.past_velocity_error) * (1.0 / WINDOW)
    values[DRAG_TERM] = tracker.setpoint.velocity
    later = tracker.velocity
    for index in range(FEEDBACK_TERMS + 1, TERMS):
        earlier = past_velocity(tracker, float(index - FEEDBACK_TERMS) * WINDOW / parameters.dt)
        values[index] = (later - earlier) * (1.0 / WINDOW)
        later = earlier
    share = parameters.dt / (TAIL_TIME + 0.5 * parameters.dt)
    tracker.past_acceleration += (values[TERMS - 1] - tracker.past_acceleration) * share
    values[TERMS - 1] = tracker.past_acceleration
    tracker.past_position_error += values[2] * parameters.dt
    tracker.past_velocity_error += values[3] * parameters.dt


@portable
def limit_demand(setpoint: Setpoint, position_error: Vec, velocity_error: Vec) -> None:
    """Keep all that the Mellinger controller asks of the motors within limits, as it has none."""
    own = scaled(position_error, LEVEL_STIFFNESS, UPRIGHT_STIFFNESS)
    own = (own + scaled(velocity_error, LEVEL_DAMPING, UPRIGHT_DAMPING)) * (1.0 / MASS)
    demand = setpoint.acceleration - own
    climb = clamp(demand.z, -MAX_CLIMB, MAX_CLIMB)
    allowed = shortened(level(demand), MAX_SLOPE * (GRAVITY + climb)) + Vec(0.0, 0.0, climb)
    setpoint.acceleration = allowed + own


@portable
def await_reference(parameters: Parameters, tracker: Tracker) -> Vec:
    """Brake, since anything may lie between a drone and its reference, unless that is near."""
    setpoint = tracker.setpoint
    near = norm(tracker.position_error) < parameters.tracking.max_error + parameters.radius
    command = tracker.position_error * -RETURN_GAIN if near else zero()
    # The Mellinger controller has no limit on its tilt, so it is shown no error.
    setpoint.position += tracker.position_error
    setpoint.velocity += tracker.velocity_error
    wanted = (command - setpoint.velocity) * VELOCITY_GAIN
    setpoint.acceleration = shortened(wanted, MAX_RETURN_ACCELERATION)
    return command


@portable
def steer_quadrotor(parameters: Parameters, tracker: Tracker) -> Vec:
    """Set the full-state setpoint, and return a velocity [m/s] that could stand in for it.

    The reference has just taken its step, so the measurement is one tick behind it.
    """
    gains = parameters.tracking.quadrotor
    setpoint = tracker.setpoint
    ticks = (gains.lag + FIX_LATENCY) / parameters.dt + 1.0
    setpoint.position = past_position(parameters, tracker, ticks)
    setpoint.velocity = past_velocity(tracker, ticks)
    terms = Terms()
    gather_terms(parameters, tracker, terms)
    if tracker.violating:
        return await_reference(parameters, tracker)
    setpoint.acceleration = weighted(gains.full_state, terms) - tracker.push
    limit_demand(setpoint, tracker.position_error, tracker.velocity_error)
    return weighted(gains.velocity, terms)
