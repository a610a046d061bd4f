"""Keeps a real robot close to its reference, the ideal integrator that the barrier steers.

A robot knows its reference exactly, and broadcasts that rather than what it measures. Noise, wind
and the airframe then come down to one number, the tracking error, which the margins cover.
"""

from glas.onboard.parameters import AS_QUADROTOR, BY_CORRECTION, EXACTLY, Parameters
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import is_finite, norm, shortened, zero

# The quadrotor's gains minimize its worst-case error under the firmware's default controller.
MODEL_LAG = 0.107  # [s]; it follows a copy of the reference that is smoothed by this much
LEVEL_GAIN = 1.62  # on position [1/s]
LEVEL_DAMPING = 0.22
LEVEL_FORCE = 0.18  # setpoint for each unit of acceleration [s]
LEVEL_DRAG = 0.04
UPRIGHT_GAIN = 5.0
UPRIGHT_DAMPING = 1.15
UPRIGHT_FORCE = 0.085
ESTIMATE_LAG = 0.03  # of the measured velocity [s]


@record
class Tracker(Record):
    """The reference at this tick, and how far the robot is from it. World axes, SI units."""

    position: Vec
    velocity: Vec
    acceleration: Vec  # of the quadrotor's smoothed copy
    position_error: Vec  # measured
    velocity_error: Vec
    lost: bool  # there is no measurement
    upsets: int  # times that the error has broken the stated bounds


@portable
def expected_position(parameters: Parameters, tracker: Tracker) -> Vec:
    """Return where [m] the robot should be now."""
    if parameters.tracking != AS_QUADROTOR:
        return tracker.position
    return tracker.position - (tracker.velocity - tracker.acceleration * MODEL_LAG) * MODEL_LAG


@portable
def measure(parameters: Parameters, tracker: Tracker, position: Vec, velocity: Vec) -> bool:
    """Compare a measurement with the reference. Return whether the robot is where it claims.

    If it is not, the reference moves to the robot, so that neighbors learn the truth.
    """
    tracker.lost = not (is_finite(position) and is_finite(velocity))
    tracker.position_error = zero()
    tracker.velocity_error = zero()
    if tracker.lost:
        return False
    if parameters.tracking == EXACTLY:
        tracker.position = position
        tracker.velocity = velocity
        return True
    error = position - expected_position(parameters, tracker)
    if norm(error) > parameters.max_error:
        tracker.upsets += 1
        tracker.position = position
        tracker.velocity = shortened(velocity, parameters.max_speed)
        tracker.acceleration = zero()
        return False
    tracker.position_error = error
    expected = tracker.velocity - tracker.acceleration * (MODEL_LAG + ESTIMATE_LAG)
    tracker.velocity_error = velocity - expected
    return True


@portable
def quadrotor_setpoint(parameters: Parameters, tracker: Tracker, acceleration: Vec) -> Vec:
    """Return the velocity setpoint [m/s] while the reference has an acceleration [m/s^2]."""
    velocity = tracker.velocity - tracker.acceleration * MODEL_LAG
    share = parameters.dt / (MODEL_LAG + 0.5 * parameters.dt)
    tracker.acceleration += (acceleration - tracker.acceleration) * share
    # Tilting takes time, so level flight is asked early for what it will need.
    sideways = (
        velocity * (1.0 + LEVEL_DRAG) + (acceleration * 2.0 - tracker.acceleration) * LEVEL_FORCE
    )
    sideways -= tracker.position_error * LEVEL_GAIN + tracker.velocity_error * LEVEL_DAMPING
    upright = velocity.z + tracker.acceleration.z * UPRIGHT_FORCE
    upright -= tracker.position_error.z * UPRIGHT_GAIN + tracker.velocity_error.z * UPRIGHT_DAMPING
    return Vec(sideways.x, sideways.y, upright)


@portable
def follow(parameters: Parameters, tracker: Tracker, command: Vec) -> Vec:
    """Move the reference on by one step of a command [m/s]. Return the robot's own command."""
    change = (command - tracker.velocity) * parameters.response
    setpoint = command
    if parameters.tracking == AS_QUADROTOR:
        setpoint = quadrotor_setpoint(parameters, tracker, change * (1.0 / parameters.dt))
    elif parameters.tracking == BY_CORRECTION:
        astray = tracker.position_error + tracker.velocity_error * parameters.error_lead
        setpoint -= shortened(astray * (1.0 / parameters.dt), parameters.max_correction)
    tracker.position += command * parameters.dt - change * parameters.tau
    tracker.velocity += change
    return setpoint
