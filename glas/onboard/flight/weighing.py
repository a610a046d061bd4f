"""Learns the thrust command that holds the drone up, which the Mellinger controller must know."""

from glas.onboard.flight.app import TAKE_OFF, TESTING, TOUCHING_DOWN, AppState
from glas.onboard.flight.health import Senses
from glas.onboard.flight.upload import TICK_TIME
from glas.portable import Vec, portable
from glas.portable.vector import level, norm
from glas.vehicles.quadrotor.motors import DRAG, GRAVITY
from glas.vehicles.reference import past_velocity

FIRST_AVERAGE = 1.0  # over which it is taken at take-off [s]
LATER_AVERAGE = 8.0  # and in flight, as the battery drains [s]
MAX_COMMAND = 65535.0
RESERVE = 1.0  # of thrust, for turning and wakes [m/s^2]
STEADY_TICKS = 10.0
MAX_CHANGE = 0.2  # of the reference's velocity in those, in steady flight [m/s]
WAKE_RADIUS = 0.6  # within which a drone overhead would be weighed too [m]


@portable
def is_steady(app: AppState) -> bool:
    """Return whether the thrust has only the drone's own weight to carry."""
    tracker = app.robot.tracker
    beliefs = app.robot.beliefs
    for slot in range(beliefs.count):
        offset = beliefs.messages[slot].position - tracker.position
        if offset.z > 0.0 and norm(level(offset)) < WAKE_RADIUS:
            return False
    return norm(tracker.velocity - past_velocity(tracker, STEADY_TICKS)) < MAX_CHANGE


@portable
def is_too_heavy(app: AppState) -> bool:
    """Return whether the motors are too weak for the course's acceleration, against drag."""
    parameters = app.setup.parameters
    push = parameters.max_acceleration + DRAG * parameters.max_speed
    needed = GRAVITY + parameters.max_acceleration
    if parameters.planar:
        needed = norm(Vec(push, 0.0, GRAVITY))
    return app.pilot.hover_command * (needed + RESERVE) > MAX_COMMAND * GRAVITY


@portable
def weigh(app: AppState, senses: Senses) -> None:
    pilot = app.pilot
    if not (senses.thrust > senses.least_thrust and senses.thrust < MAX_COMMAND):
        return
    share = 0.0
    if pilot.phase == TESTING:
        share = TICK_TIME / FIRST_AVERAGE if pilot.heading.phase > 0.0 else 1.0
    elif pilot.phase != TOUCHING_DOWN and is_steady(app):
        share = TICK_TIME / (FIRST_AVERAGE if pilot.state == TAKE_OFF else LATER_AVERAGE)
    carried = 1.0 - app.robot.tracker.push.z / GRAVITY  # of the weight, by the motors
    pilot.hover_command += (senses.thrust / carried - pilot.hover_command) * share
