"""The app's states. Every one in the air but sinking steers through the barrier.

idle -> take-off -> hold <-> navigate
  ^         any of those -> land -> idle
  +---- sink, when the drone no longer knows where it is
"""

from glas.onboard.flight.health import (
    BAD_ESTIMATE,
    NO_FAULT,
    NOT_ARMED,
    OUT_OF_BOUNDS,
    Health,
    Senses,
    find_fault,
    is_in_bounds,
    knows_position,
    track_health,
)
from glas.onboard.flight.landing import Landing, begin_landing, is_spot_clear, try_next_spot
from glas.onboard.flight.upload import TICK_TIME, Upload, load_upload
from glas.onboard.guide import homing_velocity
from glas.onboard.message import HALTED, SINKING, Inbox, Message, stand_down
from glas.onboard.right_of_way.standing import is_home
from glas.onboard.robot import (
    Controller,
    Robot,
    Workspace,
    change_goal,
    hear,
    set_mission,
    start_robot,
)
from glas.onboard.tick import commit, perceive, tick
from glas.onboard.tracking import expected_position
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import is_finite, level, norm, shortened, zero

# States, which but for the first and last are also the commands that lead to them
IDLE = 0
TAKE_OFF = 1
NAVIGATE = 2
HOLD = 3
LAND = 4
SINK = 5

# What the motors do
STOPPED = 0
AT_VELOCITY = 1
LEVEL_BLIND = 2  # hold the airframe level, at a little under hovering thrust

CLIMB_SPEED = 0.4  # [m/s]
DESCENT_SPEED = 0.3
HEIGHT_GAIN = 2.0  # on a planar course [1/s]
TOUCHDOWN = 0.03  # above the floor, where the motors stop [m]
UNDERSHOOT = 0.08  # or when the reference is this far below it [m]
CLIMB_TIME = 15.0  # at most [s]
LANDING_TIME = 45.0  # at most, before sinking in place [s]
SINKING_SPARE = 1.5  # more than the descent should take [s]
MAX_JUMP = 0.5  # of the estimate from where the drone should be [m]
MAX_BELIEVABLE = 3.0  # speed [m/s]


@record
class Pilot(Record):
    """A flight's memory, and the setpoint of its last tick."""

    motors: int
    velocity: Vec  # [m/s]
    state: int
    fault: int  # why it last refused to take off, or landed by itself
    home: bool  # resting at its last goal
    time_left: float  # for this state [s]
    floor: float  # z at take-off [m]
    height: float  # z of the reference on a planar course, and the last trusted z otherwise [m]
    reached: int  # goals of the upload that it has visited
    aimed: bool  # at the landing spot
    descending: bool  # the last, straight part of a landing
    health: Health
    landing: Landing


@record
class Drone(Record):
    """All that the app holds."""

    pilot: Pilot
    upload: Upload
    controller: Controller
    robot: Robot
    work: Workspace


@portable
def in_course_axes(drone: Drone, a: Vec) -> Vec:
    return level(a) if drone.controller.course.planar else a


@portable
def hear_peer(drone: Drone, message: Message) -> None:
    """Take in a message from the radio, which may hold anything."""
    if drone.pilot.state != IDLE:
        message.position = in_course_axes(drone, message.position)
        message.velocity = in_course_axes(drone, message.velocity)
        hear(drone.controller, drone.robot, message)


@portable
def stop_point(drone: Drone) -> Vec:
    tracker = drone.robot.tracker
    return tracker.position + tracker.velocity * drone.controller.parameters.tau


@portable
def enter(drone: Drone, state: int) -> None:
    """Change to a state in the air."""
    pilot = drone.pilot
    controller = drone.controller
    upload = drone.upload
    if pilot.state == NAVIGATE:
        pilot.reached = drone.robot.mission.next - 1
    pilot.state = state
    if state == NAVIGATE:
        change_goal(controller, drone.robot, drone.work, upload.goals[pilot.reached])
        set_mission(drone.robot, upload.goals, upload.goal_count)
        drone.robot.mission.next = pilot.reached + 1
    elif state == SINK:
        pilot.time_left = max(pilot.height - pilot.floor, 0.0) / DESCENT_SPEED + SINKING_SPARE
        drone.robot.message.position = stop_point(drone)
        drone.robot.message.velocity = zero()
        stand_down(drone.robot.message, SINKING)
    else:
        change_goal(controller, drone.robot, drone.work, stop_point(drone))
    if state == LAND:
        pilot.time_left = LANDING_TIME
        pilot.aimed = False
        pilot.descending = controller.course.planar  # there every column is clear
        begin_landing(controller.parameters, controller.course, pilot.landing, stop_point(drone))


@portable
def redirect(drone: Drone, goal: Vec) -> bool:
    """Replace the uploaded goals with one [m], unless it is outside the world."""
    goal = in_course_axes(drone, goal)
    course = drone.controller.course
    if not (is_finite(goal) and is_in_bounds(course, goal) and goal.z >= course.low.z):
        return False
    drone.upload.goals[0] = goal
    drone.upload.goal_count = 1
    drone.pilot.reached = 0
    drone.pilot.home = False
    if drone.pilot.state == NAVIGATE:
        drone.robot.mission.next = 1
        enter(drone, NAVIGATE)
    return True


@portable
def wait_on_ground(drone: Drone, senses: Senses, command: int, sender: int) -> None:
    """Say where we stand, and take off if told to and fit to. `drone.robot` must be zeroed."""
    pilot = drone.pilot
    message = drone.robot.message
    message.sender = sender
    message.position = senses.position
    stand_down(message, HALTED)
    if command != TAKE_OFF:
        return
    if senses.loaded:
        load_upload(drone.controller, drone.upload)
    pilot.fault = find_fault(drone.controller.course, pilot.health, senses, False)
    if pilot.fault == NO_FAULT:
        pilot.state = TAKE_OFF
        pilot.time_left = CLIMB_TIME
        pilot.floor = senses.position.z
        pilot.height = pilot.floor
        pilot.reached = 0
        here = in_course_axes(drone, senses.position)
        above = in_course_axes(drone, level(here) + Vec(0.0, 0.0, drone.upload.height))
        start_robot(
            drone.controller, drone.robot, drone.work, sender, drone.upload.rank, here, above
        )


@portable
def move_upright(drone: Drone, senses: Senses, goal_height: float, speed: float) -> Vec:
    """Go straight up or down toward a z [m], with no say for the network. Return the setpoint."""
    pilot = drone.pilot
    controller = drone.controller
    robot = drone.robot
    nothing = Inbox()
    position = in_course_axes(drone, senses.position)
    perceive(
        controller, robot, drone.work, nothing, position, in_course_axes(drone, senses.velocity)
    )
    stand_down(robot.message, HALTED)  # it will not make way, so others should go round
    if controller.course.planar:
        climb = shortened(Vec(0.0, 0.0, (goal_height - pilot.height) / TICK_TIME), speed)
        pilot.height += climb.z * TICK_TIME
        return commit(controller, robot, drone.work, zero()) + climb
    offset = Vec(0.0, 0.0, goal_height - stop_point(drone).z)
    climb = shortened(homing_velocity(controller.parameters, offset), speed)
    return commit(controller, robot, drone.work, climb)


@portable
def navigate(drone: Drone, senses: Senses) -> Vec:
    nothing = Inbox()
    position = in_course_axes(drone, senses.position)
    velocity = in_course_axes(drone, senses.velocity)
    return tick(drone.controller, drone.robot, drone.work, nothing, position, velocity)


@portable
def take_off(drone: Drone, senses: Senses) -> Vec:
    pilot = drone.pilot
    planar = drone.controller.course.planar
    goal_height = drone.upload.height + pilot.floor if planar else drone.robot.guide.goal.z
    if drone.robot.beliefs.wary > 0 and pilot.motors == STOPPED:  # still listening
        return move_upright(drone, senses, pilot.floor, 0.0)
    pilot.motors = AT_VELOCITY
    setpoint = move_upright(drone, senses, goal_height, CLIMB_SPEED)
    if abs(senses.position.z - goal_height) < 2.0 * TOUCHDOWN or pilot.time_left < 0.0:
        pilot.height = goal_height
        enter(drone, HOLD)
    return setpoint


@portable
def seek_spot(drone: Drone) -> None:
    """Keep a clear landing spot for a goal, and begin the descent once above it."""
    pilot = drone.pilot
    parameters = drone.controller.parameters
    course = drone.controller.course
    robot = drone.robot
    landing = pilot.landing
    if not is_spot_clear(
        parameters, course, landing, pilot.floor, robot.message, drone.work.nearest
    ):
        pilot.aimed = False
        try_next_spot(parameters, course, landing)
    elif not pilot.aimed:
        pilot.aimed = True
        change_goal(drone.controller, robot, drone.work, landing.spot)
    elif norm(stop_point(drone) - landing.spot) < 0.5 * parameters.goal_tolerance:
        pilot.descending = True
        below = pilot.floor - parameters.clearance - 4.0 * UNDERSHOOT
        course.low = Vec(course.low.x, course.low.y, below)  # or the barrier would keep us off it


@portable
def land(drone: Drone, senses: Senses) -> Vec:
    pilot = drone.pilot
    if not pilot.descending:
        setpoint = navigate(drone, senses)
        seek_spot(drone)
        return setpoint
    reference = pilot.height if drone.controller.course.planar else drone.robot.tracker.position.z
    if senses.position.z < pilot.floor + TOUCHDOWN or reference < pilot.floor - UNDERSHOOT:
        pilot.state = IDLE
    return move_upright(drone, senses, pilot.floor - 3.0 * UNDERSHOOT, DESCENT_SPEED)


@portable
def heed(drone: Drone, senses: Senses, command: int) -> None:
    """Change state in the air, for a fault or else for a command."""
    pilot = drone.pilot
    controller = drone.controller
    fault = find_fault(controller.course, pilot.health, senses, True)
    expected = expected_position(controller.parameters, drone.robot.tracker)
    if (
        fault != OUT_OF_BOUNDS
        and not norm(in_course_axes(drone, senses.position) - expected) < MAX_JUMP
    ):
        fault = BAD_ESTIMATE
    astray = fault == BAD_ESTIMATE or fault == OUT_OF_BOUNDS
    if not astray and not controller.course.planar:
        pilot.height = senses.position.z
    if astray or pilot.fault == NO_FAULT:
        pilot.fault = fault
    if pilot.motors == STOPPED and (fault != NO_FAULT or command == LAND):
        pilot.state = IDLE
    elif astray or (pilot.state == LAND and pilot.time_left < 0.0):
        enter(drone, SINK)
    elif pilot.state != LAND and (fault != NO_FAULT or command == LAND):
        enter(drone, LAND)
    elif (command == NAVIGATE or command == HOLD) and pilot.state == NAVIGATE + HOLD - command:
        enter(drone, command)


@portable
def pilot_tick(drone: Drone, senses: Senses, command: int, sender: int) -> bool:
    """Work out the setpoint. Return whether `drone.robot.message` says where the drone is.

    While the drone is idle, zero `drone.robot` before each call.
    """
    pilot = drone.pilot
    robot = drone.robot
    track_health(pilot.health, senses, TICK_TIME)
    pilot.time_left -= TICK_TIME
    if pilot.state == IDLE:
        wait_on_ground(drone, senses, command, sender)
        return knows_position(senses)
    if pilot.state != SINK:
        heed(drone, senses, command)

    if pilot.state == SINK:
        believable = norm(senses.velocity) < MAX_BELIEVABLE
        pilot.motors = AT_VELOCITY if believable else LEVEL_BLIND
        pilot.velocity = Vec(0.0, 0.0, -DESCENT_SPEED)
        pilot.state = SINK if pilot.time_left > 0.0 else IDLE
    elif pilot.state != IDLE:
        if pilot.state == TAKE_OFF:
            pilot.velocity = take_off(drone, senses)
        else:
            pilot.velocity = land(drone, senses) if pilot.state == LAND else navigate(drone, senses)
        if drone.controller.course.planar:
            pilot.velocity += Vec(0.0, 0.0, HEIGHT_GAIN * (pilot.height - senses.position.z))
    if pilot.motors != STOPPED and not senses.armed:  # the firmware has stopped the motors
        pilot.fault = NOT_ARMED
        pilot.state = IDLE
    if pilot.state == IDLE:
        pilot.motors = STOPPED
    done = pilot.state == NAVIGATE and robot.mission.next >= robot.mission.count
    pilot.home = done and is_home(drone.controller.parameters, robot.guide)
    return True
