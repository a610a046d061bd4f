"""Quadrotors that take off from a floor and land on it, under setpoints from outside."""

import math

import numpy as np

from glas.portable import Array, Double, Record, Vec, kernel, record
from glas.portable.vector import dot, get_row, narrowed, zero
from glas.sim.room import Room, positioning_error, wind_on
from glas.vehicles.bounds import BIAS_TIME, NOISE_CUT
from glas.vehicles.quadrotor.airframe import OUTER_STEP, Quadrotor, wake_acceleration
from glas.vehicles.quadrotor.estimator import MAX_VARIANCE, Estimator
from glas.vehicles.quadrotor.motors import GRAVITY, scaled
from glas.vehicles.quadrotor.stabilizer import fly
from glas.vehicles.reference import Setpoint

STEPS_PER_FIX = 2  # of a positioning deck
STEPS_PER_NOISE = 5  # for which one draw of noise lasts, as it does in a simulated run
GIVEN_DEVIATION = 0.01  # m; to which the firmware trusts a position from the radio


@record
class BoardSenses(Record):
    """What a drone's firmware reports. World axes, SI units."""

    position: Vec
    velocity: Vec
    variance: Vec  # of the position
    acceleration: float  # upright [g]
    thrust: float  # the controller's command
    battery: float


@record
class BoardDrive(Record):
    """What its firmware does."""

    motors: float  # a mode of `glas.vehicles.quadrotor.motors`
    setpoint: Setpoint
    hover_command: float  # the thrust command that its controller takes to hold it up
    assumed_drag: float  # by the estimator [1/s]
    restart: float  # above zero when the estimator is to start afresh
    initial_yaw: float  # that it then assumes [rad]


@record
class Airframe(Record):
    """One drone, but for its position."""

    quadrotor: Quadrotor
    senses: BoardSenses
    drive: BoardDrive
    floor: Double  # z [m]
    heading: float  # the true one [rad]
    deck_deviation: float  # to which it trusts 100 positions a second from its deck [m]; 0 for none
    stated_bias: Vec  # of its positions, beyond the room's; its variance owns up to it [m]
    inflation: float  # of that variance, which does so
    has_given: bool  # a position has come by radio since the last step
    given: Vec  # [m]
    running: bool  # its motors
    highest_stop: float  # of them, above the floor [m]


@record
class Ground(Record):
    step: int
    room: Room
    airframes: Array[Airframe]
    wake_strength: float  # as a multiple of the model's
    wake_width: float  # likewise


@kernel
def _restart_estimator(airframe: Airframe, here: Vec) -> None:
    """Have a drone believe itself at rest at the origin, with no confidence in that."""
    fresh = Estimator()
    fresh.error = zero() - here
    fresh.position_variance = Vec(MAX_VARIANCE, MAX_VARIANCE, MAX_VARIANCE)
    airframe.quadrotor.estimator = fresh
    airframe.quadrotor.heading_error = airframe.heading - airframe.drive.initial_yaw
    airframe.drive.restart = 0.0


@kernel
def _offer_position(ground: Ground, index: int, here: Vec) -> None:
    airframe, step = ground.airframes[index], ground.step
    body = airframe.quadrotor
    body.fix_deviation = 0.0
    if airframe.has_given:
        body.fix_error, body.fix_deviation = airframe.given - here, GIVEN_DEVIATION
    elif step % STEPS_PER_FIX == 0:
        time = BIAS_TIME + step * OUTER_STEP  # by when a bias has its full size
        body.fix_error = positioning_error(ground.room, False, step // STEPS_PER_NOISE, time, index)
        body.fix_deviation = airframe.deck_deviation / math.sqrt(STEPS_PER_FIX)
    body.fix_error += airframe.stated_bias
    airframe.has_given = False


@kernel
def _report(airframe: Airframe, here: Vec) -> None:
    body, senses = airframe.quadrotor, airframe.senses
    variance = body.estimator.position_variance
    if body.fix_deviation > 0:
        stated = dot(airframe.stated_bias, airframe.stated_bias) / NOISE_CUT**2
        airframe.inflation = stated / variance.x
    senses.position = here + body.estimator.error
    senses.velocity = body.estimator.velocity
    senses.variance = variance + Vec(1.0, 1.0, 0.0) * (variance.x * airframe.inflation)
    senses.acceleration = body.lift * body.up.z / GRAVITY - 1
    senses.thrust = body.thrust_command


@kernel
def move_drones(ground: Ground, positions: np.ndarray) -> None:
    """Advance positions (N, 3) [m] by `OUTER_STEP`."""
    for index in range(len(positions)):
        airframe, here = ground.airframes[index], get_row(positions, index)
        body, drive = airframe.quadrotor, airframe.drive
        if drive.restart > 0:
            _restart_estimator(airframe, here)
        body.assumed_drag, body.hover_command = drive.assumed_drag, drive.hover_command
        _offer_position(ground, index, here)
        push = wind_on(ground.room, False, ground.step * OUTER_STEP, index)
        for other in range(len(positions)):
            if ground.airframes[other].drive.motors:
                offset = scaled(
                    get_row(positions, other) - here, narrowed(1 / ground.wake_width), narrowed(1.0)
                )
                push -= Vec(0.0, 0.0, ground.wake_strength * wake_acceleration(offset))
        height = narrowed(positions[index, 2] - airframe.floor)
        if airframe.running and not drive.motors:
            airframe.highest_stop = max(airframe.highest_stop, height)
        airframe.running = drive.motors > 0
        motors, floor = int(drive.motors), narrowed(airframe.floor)
        moved = fly(body, drive.setpoint, motors, push, here, floor, narrowed(OUTER_STEP))
        positions[index, 0] += moved.x
        positions[index, 1] += moved.y
        positions[index, 2] = airframe.floor + max(height + moved.z, 0.0)
        _report(airframe, get_row(positions, index))
    ground.step += 1
