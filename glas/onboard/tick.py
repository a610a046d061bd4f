"""One robot's tick.

    own state, goal, map, neighbors' messages
      -> guide          the route round static obstacles
      -> network        proposes a velocity
      -> right of way   overrides the proposal when robots are stuck
      -> barrier        the nearest safe command
      -> command, and one message to broadcast

A robot reads its own memory, the static course and its inbox, and nothing else.
"""

from glas.onboard.barrier import Verdict, safe_command
from glas.onboard.constraints import Constraints, avoid_robots, avoid_world, clear_constraints
from glas.onboard.guide import Guide, guide_velocity, set_goal, update_guide
from glas.onboard.lanes import announce_route
from glas.onboard.message import Inbox, Message, Nearest, find_nearest
from glas.onboard.network import Weights, network_correction
from glas.onboard.observation import Observation, observe
from glas.onboard.parameters import Parameters
from glas.onboard.right_of_way.rule import give_way
from glas.onboard.right_of_way.standing import Standing, begin_trip
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import clamp, is_finite, zero
from glas.world.course import Course
from glas.world.route import Search

DOUBT_TIME = 8.0  # beats without progress, after which the route itself may be at fault
HOMING_RANGE = 1.3  # radii from the goal, at least, that the guide flies alone
FADE = 0.5  # radii before that, over which the network fades out


@record
class Controller(Record):
    """What every robot of a swarm carries alike. A tick never changes it."""

    parameters: Parameters
    course: Course
    learned: bool  # without the network, the guide proposes
    weights: Array[Weights]  # points at one


@record
class Robot(Record):
    """One robot's memory."""

    message: Message  # broadcast this after `start_robot` and after every tick
    guide: Guide
    standing: Standing


@record
class Workspace(Record):
    """Scratch memory. It carries nothing between ticks, and shows the working of the last one."""

    search: Search
    nearest: Nearest
    observation: Observation
    constraints: Constraints
    verdict: Verdict


@portable
def change_goal(controller: Controller, robot: Robot, work: Workspace, goal: Vec) -> None:
    """Send a robot to a new goal [m]."""
    set_goal(controller.course, work.search, robot.guide, robot.message.position, goal)
    begin_trip(controller.parameters, controller.course, robot.guide, robot.standing)


@portable
def start_robot(
    controller: Controller,
    robot: Robot,
    work: Workspace,
    sender: int,
    rank: int,
    position: Vec,
    goal: Vec,
) -> None:
    """Ready a zeroed robot that is at rest. `sender` is its unique number; `rank` breaks ties."""
    robot.message.sender = sender
    robot.message.position = position
    robot.standing.rank = rank
    change_goal(controller, robot, work, goal)


@portable
def perceive(
    controller: Controller,
    robot: Robot,
    work: Workspace,
    inbox: Inbox,
    position: Vec,
    velocity: Vec,
) -> None:
    """Bring the guide up to date, and find the nearest robots and the safe commands."""
    parameters = controller.parameters
    guide = robot.guide
    stop = position + velocity * parameters.tau
    doubtful = robot.standing.stalled > DOUBT_TIME
    update_guide(parameters, controller.course, work.search, guide, stop, doubtful)
    announce_route(parameters, guide, robot.message)
    find_nearest(parameters, robot.message, inbox, work.nearest)
    clear_constraints(parameters, work.constraints)
    avoid_world(parameters, controller.course, position, velocity, work.constraints)
    avoid_robots(parameters, robot.message, inbox, work.constraints)


@portable
def network_share(parameters: Parameters, guide: Guide) -> float:
    """Return how much of the network's correction applies: none at the goal, so robots rest."""
    outside = guide.to_go - max(parameters.goal_tolerance, HOMING_RANGE * parameters.radius)
    return clamp(outside / (FADE * parameters.radius), 0.0, 1.0)


@portable
def look(controller: Controller, robot: Robot, work: Workspace) -> None:
    """Fill in the network's observation."""
    stalled = robot.standing.stalled
    observe(
        controller.parameters,
        controller.course,
        robot.guide,
        stalled,
        robot.message,
        work.nearest,
        work.observation,
    )


@portable
def propose(controller: Controller, robot: Robot, work: Workspace) -> Vec:
    """Return the policy's velocity [m/s]."""
    parameters = controller.parameters
    proposal = guide_velocity(parameters, robot.guide)
    share = network_share(parameters, robot.guide)
    if controller.learned and share > 0.0:
        look(controller, robot, work)
        correction = network_correction(controller.weights[0], work.observation)
        proposal += correction * (share * parameters.max_speed)
    return Vec(proposal.x, proposal.y, 0.0 if controller.course.planar else proposal.z)


@portable
def defer(
    controller: Controller, robot: Robot, work: Workspace, inbox: Inbox, proposal: Vec
) -> Vec:
    """Return the proposal [m/s], or what right of way puts in its place."""
    parameters = controller.parameters
    return give_way(
        parameters,
        controller.course,
        robot.guide,
        robot.message,
        inbox,
        work.nearest,
        robot.standing,
        proposal,
    )


@portable
def commit(
    controller: Controller,
    robot: Robot,
    work: Workspace,
    position: Vec,
    velocity: Vec,
    proposal: Vec,
) -> Vec:
    """Return the safe command [m/s], and put the state that it leads to in the robot's message."""
    parameters = controller.parameters
    command = safe_command(parameters, work.constraints, velocity, proposal, work.verdict)
    change = (command - velocity) * parameters.response
    robot.message.velocity = velocity + change
    robot.message.position = position + (command * parameters.dt - change * parameters.tau)
    return command


@portable
def tick(
    controller: Controller,
    robot: Robot,
    work: Workspace,
    inbox: Inbox,
    position: Vec,
    velocity: Vec,
) -> Vec:
    """Return the velocity command [m/s] for a robot's position [m] and velocity [m/s]."""
    if not (is_finite(position) and is_finite(velocity)):
        return zero()
    perceive(controller, robot, work, inbox, position, velocity)
    proposal = propose(controller, robot, work)
    proposal = defer(controller, robot, work, inbox, proposal)
    return commit(controller, robot, work, position, velocity, proposal)
