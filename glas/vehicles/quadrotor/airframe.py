"""A Crazyflie 2.1 as a rigid body with four motors, and all that its firmware remembers.

Mass, arm and thrust are the firmware's defaults for the cf2 platform. SI units and world axes,
except that the motors take 16-bit commands.
"""

import math

from glas.portable import Record, Vec, portable, record
from glas.portable.vector import clamp, cross, dot, unit, zero
from glas.vehicles.quadrotor.estimator import Estimator, correct, predict
from glas.vehicles.quadrotor.motors import DRAG, GRAVITY, MASS, scaled

ROLL_INERTIA = 1.66e-5  # [kg m^2]; pitch has the same
YAW_INERTIA = 2.93e-5
LEVER = 0.0325  # from the center to each motor, along a body axis [m]
TORQUE_PER_THRUST = 0.007  # [m]
MAX_THRUST = 0.12  # of one motor [N]
MOTOR_LAG = 0.04  # [s]
MOTOR_LAG_RANGE = (0.04, 0.12)  # that the error bound covers
DRAG_RANGE = (0.3, 0.5)  # in the rotors' plane [1/s]
MAX_TILT = 20.0  # that the PID controller asks for, by default [degrees]
UPRIGHT_DRAG = 0.2
GROUND_RADIUS = 0.09  # of the one rotor that has the same ground effect [m]

WAKE_FORCE = 0.0785  # 8 gram-force, straight below a robot at WAKE_DEPTH [N]
WAKE_DEPTH = 0.3  # [m]
WAKE_DECAY = 0.75  # [m]; leaves 7 gram-force at 0.4 m
WAKE_WIDTH = 0.07  # at the rotors [m]
WAKE_SPREAD = 0.08  # more width for each metre of depth
WAKE_RANGE = 3.0  # [m]; 3% of the force is left there

OUTER_STEP = 0.01  # of the position or velocity loop, and of the estimator [s]
SETTLING_ROUNDS = 500
FULL = 65535.0  # the largest motor command


@record
class Quadrotor(Record):
    """Everything of a flying Crazyflie but its position."""

    velocity: Vec
    forward: Vec  # the body's axes, were its heading the one that it assumes
    left: Vec
    up: Vec
    spin: Vec  # about those axes [rad/s]
    thrust: float  # of all motors, which lag their commands [N]
    torque: Vec  # likewise [N m]
    hover_command: float  # the thrust command that the controllers take to hold it up
    max_tilt: float  # of the PID controller [degrees]
    position_sum: Vec  # the controllers' integrals
    velocity_sum: Vec
    angle_sum: Vec
    rate_sum: Vec
    last_spin: Vec
    thrust_command: float
    turn_command: Vec  # roll, pitch and yaw
    felt_rise: float  # upright acceleration, behind the accelerometer's filter [m/s^2]
    lift: float  # what the accelerometer reads along the body's up axis [m/s^2]
    mass: float  # [kg]
    drag: float  # [1/s]
    motor_lag: float  # [s]
    ground_radius: float  # [m]
    heading_error: float  # true minus assumed [rad]
    gyro_drift: Vec  # as the level acceleration that a second of it would give [m/s^3]
    lift_bias: float  # of the accelerometer [m/s^2]
    estimator: Estimator
    assumed_drag: float  # by the estimator [1/s]
    fix_error: Vec  # of the positions that it is given [m]
    fix_deviation: float  # to which it trusts each of 100 a second [m]; zero while there are none


@portable
def set_level(quadrotor: Quadrotor) -> None:
    quadrotor.forward = Vec(1.0, 0.0, 0.0)
    quadrotor.left = Vec(0.0, 1.0, 0.0)
    quadrotor.up = Vec(0.0, 0.0, 1.0)
    quadrotor.spin = zero()


@portable
def build(quadrotor: Quadrotor, mass: float, drag: float) -> None:
    """Make a zeroed quadrotor one of some mass [kg] and drag [1/s], level and at rest."""
    set_level(quadrotor)
    quadrotor.mass = mass
    quadrotor.drag = drag
    quadrotor.motor_lag = MOTOR_LAG
    quadrotor.ground_radius = GROUND_RADIUS
    quadrotor.max_tilt = MAX_TILT


@portable
def start_hovering(quadrotor: Quadrotor, drag: float, fix_deviation: float) -> None:
    """Put a zeroed quadrotor at rest in the air, weighed, and with its estimator settled."""
    build(quadrotor, MASS, drag)
    quadrotor.thrust = MASS * GRAVITY
    quadrotor.hover_command = 0.25 * FULL * quadrotor.thrust / MAX_THRUST
    quadrotor.assumed_drag = DRAG
    quadrotor.fix_deviation = fix_deviation
    for _round in range(SETTLING_ROUNDS):
        predict(quadrotor.estimator, zero(), zero(), OUTER_STEP)
        correct(quadrotor.estimator, zero(), fix_deviation)


@portable
def wake_acceleration(offset: Vec) -> float:
    """Return how hard [m/s^2] a robot at an offset [m] pushes us down."""
    if offset.z <= 0.0 or offset.z > WAKE_RANGE:
        return 0.0
    width = WAKE_WIDTH + WAKE_SPREAD * offset.z
    aside = 0.5 * (offset.x * offset.x + offset.y * offset.y) / (width * width)
    return WAKE_FORCE / MASS * math.exp((WAKE_DEPTH - offset.z) / WAKE_DECAY - aside)


@portable
def bounded(a: Vec, sideways: float, upright: float) -> Vec:
    return Vec(
        clamp(a.x, -sideways, sideways),
        clamp(a.y, -sideways, sideways),
        clamp(a.z, -upright, upright),
    )


@portable
def drive_motors(quadrotor: Quadrotor, thrust: float, turn: Vec, step: float) -> None:
    """Mix commands into the four motors of the X frame, and let their forces follow."""
    highest = max(0.5 * abs(turn.x + turn.y) + turn.z, 0.5 * abs(turn.x - turn.y) - turn.z)
    thrust = min(thrust, FULL - highest)  # the firmware gives up thrust before torque
    force = 0.0
    torque = zero()
    for motor in range(4):
        roll = float(2 * (motor & 1) - 1)
        pitch = float((motor & 2) - 1)
        command = thrust + 0.5 * (roll * turn.x + pitch * turn.y) + roll * pitch * turn.z
        push = clamp(command, 0.0, FULL) * (MAX_THRUST / FULL)
        force += push
        torque += Vec(roll * LEVER, pitch * LEVER, roll * pitch * TORQUE_PER_THRUST) * push
    share = step / (quadrotor.motor_lag + 0.5 * step)
    quadrotor.thrust += (force - quadrotor.thrust) * share
    # Speeding a rotor up twists the body at once, so yaw is no slower with slow motors.
    quadrotor.torque += scaled(torque - quadrotor.torque, share, step / (MOTOR_LAG + 0.5 * step))


@portable
def turn_body(quadrotor: Quadrotor, step: float) -> None:
    """Advance Euler's equations and the body's axes."""
    spin = quadrotor.spin
    torque = quadrotor.torque - cross(spin, scaled(spin, ROLL_INERTIA, YAW_INERTIA))
    quadrotor.spin += scaled(torque, step / ROLL_INERTIA, step / YAW_INERTIA)
    turn = quadrotor.spin * step
    up = unit(quadrotor.up + quadrotor.forward * turn.y - quadrotor.left * turn.x)
    forward = quadrotor.forward + quadrotor.left * turn.z - quadrotor.up * turn.y
    quadrotor.forward = unit(forward - up * dot(up, forward))
    quadrotor.left = cross(up, quadrotor.forward)
    quadrotor.up = up
