"""The firmware's loop, flying the airframe: estimate, control, drive the motors, move."""

import math

from glas.portable import Vec, portable
from glas.portable.vector import dot, level, zero
from glas.vehicles.quadrotor.airframe import (
    GROUND_RADIUS,
    OUTER_STEP,
    UPRIGHT_DRAG,
    Quadrotor,
    drive_motors,
    set_level,
    turn_body,
)
from glas.vehicles.quadrotor.estimator import correct, predict
from glas.vehicles.quadrotor.mellinger import mellinger_aim, mellinger_turn
from glas.vehicles.quadrotor.motors import AT_STATE, FIX_LATENCY, GRAVITY, STOPPED, scaled
from glas.vehicles.quadrotor.pid import pid_aim, pid_turn
from glas.vehicles.reference import Setpoint, advance_setpoint

FILTER_LAG = 0.008  # of the accelerometer [s]
INNER_STEPS = 5  # of the attitude loop in each outer one


@portable
def aim_for(
    quadrotor: Quadrotor, setpoint: Setpoint, motors: int, position: Vec, step: float
) -> Vec:
    """Take a step [s] of the outer loop. The controller that is not in use forgets its sums."""
    if motors == AT_STATE or motors == STOPPED:
        quadrotor.velocity_sum = quadrotor.angle_sum = quadrotor.rate_sum = zero()
    if motors == AT_STATE:
        aim = mellinger_aim(quadrotor, setpoint, position, step)
        advance_setpoint(setpoint, step)
        return aim
    quadrotor.position_sum = zero()
    return zero() if motors == STOPPED else pid_aim(quadrotor, setpoint.velocity, motors, step)


@portable
def control_attitude(quadrotor: Quadrotor, aim: Vec, motors: int, step: float) -> None:
    """Take a step [s] of the inner loop."""
    quadrotor.thrust_command = dot(aim, quadrotor.up) if motors == AT_STATE else aim.z
    turn = zero()
    if quadrotor.thrust_command > 0.0 and motors == AT_STATE:
        turn = mellinger_turn(quadrotor, aim, step)
    elif quadrotor.thrust_command > 0.0:
        turn = pid_turn(quadrotor, aim, step)
    quadrotor.last_spin = quadrotor.spin
    quadrotor.turn_command = turn
    drive_motors(quadrotor, quadrotor.thrust_command, turn, step)
    turn_body(quadrotor, step)


@portable
def estimate_state(quadrotor: Quadrotor, believed: Vec, moved: Vec, step: float) -> None:
    """Advance the estimator by a step [s], with the acceleration that the drone believes in."""
    estimator = quadrotor.estimator
    estimator.tilt += quadrotor.gyro_drift * step
    quadrotor.felt_rise += (believed.z - quadrotor.felt_rise) * (step / (step + FILTER_LAG))
    felt = Vec(believed.x, believed.y, quadrotor.felt_rise + quadrotor.lift_bias)
    predict(estimator, felt, moved, step)
    if quadrotor.fix_deviation > 0.0:
        error = quadrotor.fix_error - quadrotor.velocity * FIX_LATENCY
        correct(estimator, error, quadrotor.fix_deviation * math.sqrt(OUTER_STEP / step))


@portable
def outer_steps(duration: float) -> int:
    return max(math.ceil(duration / OUTER_STEP - 0.01), 1)


@portable
def fly(
    quadrotor: Quadrotor,
    setpoint: Setpoint,
    motors: int,
    push: Vec,
    position: Vec,
    floor: float,
    duration: float,
) -> Vec:
    """Fly from a position [m] for a while [s], and return the displacement [m].

    `push` [m/s^2] is wind and downwash. The floor, at a z [m], stops the drone dead. AT_STATE, the
    setpoint moves on in time. Otherwise only its velocity counts, whose z is a thrust command when
    `motors` is AT_THRUST.
    """
    height = position.z - floor
    rounds = outer_steps(duration)
    outer = duration / float(rounds)
    step = outer / float(INNER_STEPS)
    cosine = math.cos(quadrotor.heading_error)
    sine = math.sin(quadrotor.heading_error)
    moved = zero()
    for _round in range(rounds if duration > 0.0 else 0):
        aim = aim_for(quadrotor, setpoint, motors, position + moved, outer)
        cushion = 0.25 * quadrotor.ground_radius / max(height + moved.z, 0.7 * GROUND_RADIUS)
        lift = 1.0 / (quadrotor.mass * (1.0 - cushion * cushion))  # after Cheeseman and Bennett
        before = quadrotor.velocity
        shift = zero()
        thrust = zero()
        for _inner in range(INNER_STEPS):
            control_attitude(quadrotor, aim, motors, step)
            force = quadrotor.up * (quadrotor.thrust * lift)
            thrust += force * (1.0 / float(INNER_STEPS))
            force = Vec(
                cosine * force.x - sine * force.y, sine * force.x + cosine * force.y, force.z
            )
            drag = scaled(quadrotor.velocity, quadrotor.drag, UPRIGHT_DRAG)
            change = (force - drag + push - Vec(0.0, 0.0, GRAVITY)) * step
            shift += (quadrotor.velocity + change * 0.5) * step
            quadrotor.velocity += change
        believed = level(thrust - quadrotor.estimator.velocity * quadrotor.assumed_drag)
        if height + moved.z + shift.z <= 0.0:
            shift = Vec(0.0, 0.0, -height - moved.z)
            quadrotor.velocity = zero()
            set_level(quadrotor)
            believed = zero()
        rising = (quadrotor.velocity.z - before.z) / outer
        quadrotor.lift = (rising + GRAVITY) / quadrotor.up.z + quadrotor.lift_bias
        estimate_state(quadrotor, believed + Vec(0.0, 0.0, rising), shift, outer)
        moved += shift
    return moved
