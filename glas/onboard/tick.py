"""One robot's tick: perceive, propose, coordinate, filter, track.

A robot reads its own memory, the static map and its inbox, and nothing else. docs/method.md
describes the stages.
"""

from glas.onboard.aerodynamics import expected_push
from glas.onboard.blockages import note_stopped_robot
from glas.onboard.comms.beliefs import age_beliefs, believe, free_room, is_listening
from glas.onboard.comms.message import HALTED, Inbox, announce_drift, set_aim, stand_down
from glas.onboard.congestion import Tolls, is_congested, levy_tolls
from glas.onboard.coordination.stage import (
    coordinated_velocity,
    note_priority,
    time_stalled,
    time_waited,
)
from glas.onboard.detours import is_held_up, seek_detour
from glas.onboard.guide import Guide, check_route, guide_velocity, update_guide
from glas.onboard.policy.network import encode, network_correction, network_priority
from glas.onboard.policy.observation import observe
from glas.onboard.robot import Robot, Setup, Workspace, add_blockages, head_for
from glas.onboard.safety.barrier import safe_command
from glas.onboard.safety.constraints import (
    avoid_bodies,
    avoid_columns,
    avoid_robots,
    avoid_world,
    clear_constraints,
)
from glas.onboard.surroundings import gather_others
from glas.portable import Vec, portable
from glas.portable.dense import Units
from glas.portable.vector import clamp, norm, zero
from glas.routing.obstacle_list import gather_local
from glas.vehicles.parameters import Parameters
from glas.vehicles.tracker import follow, measure, rejoining_velocity

REPLAN_STALL = 8.0  # waiting units without progress, after which the route itself may be at fault
HOMING_RANGE = 1.3  # radii from the goal, at least, that the guide flies alone
FADE = 0.5  # radii before that, over which the network fades out
WAYPOINT_TOLERANCE = 0.7  # of the goal tolerance, for a goal that is not the robot's last


@portable
def look_around(setup: Setup, robot: Robot, work: Workspace, inbox: Inbox) -> None:
    """Gather a robot's surroundings. This changes nothing of its memory."""
    gather_others(setup.parameters, robot.message, robot.beliefs, inbox, work.around)
    gather_local(setup.known_map, robot.tracker.position, work.around.local)


@portable
def note_stopped_robots(setup: Setup, robot: Robot, work: Workspace) -> None:
    """Route round robots that have halted."""
    guide = robot.guide
    learning = not is_held_up(robot.detour)  # or a long row of them would keep the search busy
    for slot in range(work.around.nearest.count):
        other = work.around.nearest.messages[slot]
        halted = other.role == HALTED
        if (halted and learning) or (not halted and guide.blockages.count > 0):
            here = robot.message.position
            new = note_stopped_robot(
                setup.parameters, setup.known_map, guide.blockages, here, other
            )
            if new >= 0:
                check_route(setup.known_map, guide, guide.blockages.shapes[new])


@portable
def pursue_mission(setup: Setup, robot: Robot, work: Workspace) -> None:
    mission = robot.mission
    near = WAYPOINT_TOLERANCE * setup.parameters.goal_tolerance
    if mission.next < mission.count and norm(robot.guide.target - robot.tracker.position) < near:
        head_for(setup, robot, work, mission.goals[mission.next])
        mission.next += 1
    robot.guide.passing_through = mission.next < mission.count


@portable
def update_guide_in_traffic(setup: Setup, robot: Robot, work: Workspace, stalled: bool) -> None:
    """Update the guide with tolls on its map, and search again if they are high on the route."""
    parameters = setup.parameters
    constants = setup.weights[0].coordination
    world = work.routing_map
    tolls = Tolls()
    levy_tolls(parameters, constants, robot.message, work.around.neighbors, tolls, world)
    doubtful = stalled or is_congested(parameters, constants, world, robot.guide)
    update_guide(parameters, world, work.search, robot.guide, robot.tracker, doubtful)
    world.toll_count = 0
    robot.guide.toll_rest = constants.toll_interval


@portable
def update_route(setup: Setup, robot: Robot, work: Workspace) -> None:
    parameters = setup.parameters
    note_stopped_robots(setup, robot, work)
    pursue_mission(setup, robot, work)
    waited = time_waited(robot.coordination)
    seek_detour(parameters, setup.known_map, robot.guide, waited, work.around.bodies, robot.detour)
    add_blockages(setup, robot, work)
    stalled = time_stalled(robot.coordination) > REPLAN_STALL
    guide = robot.guide
    guide.toll_rest -= parameters.dt / parameters.time_unit
    # A roadmap knows nothing of blockages, and would lead back into them.
    if (guide.toll_rest <= 0.0 or guide.astar.busy or stalled) and guide.blockages.count == 0:
        update_guide_in_traffic(setup, robot, work, stalled)
    else:
        update_guide(parameters, work.routing_map, work.search, guide, robot.tracker, stalled)
    set_aim(parameters, robot.message, robot.guide.goal - robot.message.position)


@portable
def perceive(
    setup: Setup, robot: Robot, work: Workspace, inbox: Inbox, position: Vec, velocity: Vec
) -> bool:
    """Bring beliefs and guide up to date, and find the safe commands. Return whether to propose."""
    parameters = setup.parameters
    tracker = robot.tracker
    around = work.around
    on_track = measure(parameters, tracker, position, velocity)
    for index in range(inbox.count if parameters.radio.lag > 0 else 0):
        believe(parameters, robot.beliefs, robot.message, inbox.messages[index])
    look_around(setup, robot, work, inbox)
    if parameters.tracking.cancels:
        floor = setup.known_map.low.z - parameters.margins.sag
        residual = setup.weights[0].residual
        tracker.push = expected_push(parameters, residual, floor, tracker, around.nearest)
    clear_constraints(parameters, tracker.velocity, work.constraints)
    listening = is_listening(robot.beliefs)
    robot.beliefs.hold_ticks = max(robot.beliefs.hold_ticks - 1, 0)
    if robot.halted or tracker.lost:
        stand_down(robot.message, HALTED)
    if robot.halted or listening or tracker.lost:
        work.constraints.speed_limit = 0.0
        return False

    update_route(setup, robot, work)
    room = free_room(parameters, robot.beliefs, robot.message)
    work.constraints.speed_limit = min(work.constraints.speed_limit, room / parameters.dt)
    avoid_world(
        parameters, around.local.world, tracker.position, tracker.velocity, work.constraints
    )
    avoid_robots(parameters, robot.message, around.neighbors, work.constraints)
    avoid_bodies(parameters, robot.message, inbox.bodies, work.constraints)
    avoid_columns(parameters, robot.message, around.columns, work.constraints)
    return on_track


@portable
def network_share(parameters: Parameters, guide: Guide) -> float:
    """Return how much of the network's correction applies: none at the goal, so robots rest."""
    outside = guide.to_go - max(parameters.goal_tolerance, HOMING_RANGE * parameters.radius)
    return clamp(outside / (FADE * parameters.radius), 0.0, 1.0)


@portable
def fill_observation(setup: Setup, robot: Robot, work: Workspace) -> None:
    stalled = time_stalled(robot.coordination)
    observe(setup.parameters, robot.guide, stalled, robot.message, work.around, work.observation)


@portable
def propose(setup: Setup, robot: Robot, work: Workspace) -> Vec:
    """Return the policy's velocity [m/s], and tell coordination its priority."""
    parameters = setup.parameters
    proposal = guide_velocity(parameters, robot.guide)
    share = network_share(parameters, robot.guide)
    if setup.learned and share > 0.0:
        fill_observation(setup, robot, work)
        weights = setup.weights[0]
        encoded = Units()
        encode(weights, work.observation, encoded)
        priority = network_priority(weights, encoded)
        note_priority(parameters, weights.coordination, priority, robot.coordination)
        correction = network_correction(weights, work.observation.frame, encoded)
        proposal += correction * (share * parameters.max_speed)
    return Vec(proposal.x, proposal.y, 0.0 if parameters.planar else proposal.z)


@portable
def coordinate(setup: Setup, robot: Robot, work: Workspace, proposal: Vec) -> Vec:
    """Return the proposal [m/s], or what coordination puts in its place."""
    return coordinated_velocity(
        setup.parameters,
        setup.weights[0].coordination,
        setup.known_map,
        robot.guide,
        robot.message,
        work.around,
        work.plan_search,
        robot.coordination,
        proposal,
    )


@portable
def filter_command(setup: Setup, robot: Robot, work: Workspace, choice: Vec) -> Vec:
    """Return the safe command [m/s] for the reference that is nearest a choice."""
    parameters = setup.parameters
    tracker = robot.tracker
    work.choice = rejoining_velocity(parameters, tracker) if tracker.violating else choice
    return safe_command(parameters, work.constraints, tracker.velocity, work.choice, work.solution)


@portable
def track(setup: Setup, robot: Robot, command: Vec) -> Vec:
    """Return the robot's own command [m/s], and put its reference's next state in its message."""
    parameters = setup.parameters
    tracker = robot.tracker
    setpoint = follow(parameters, tracker, command)
    robot.message.position = tracker.position
    robot.message.velocity = tracker.velocity
    if tracker.violating:
        announce_drift(
            parameters, robot.message, tracker.position_error, parameters.margins.clearance
        )
    age_beliefs(parameters, robot.beliefs, robot.message)
    return setpoint


@portable
def tick(
    setup: Setup, robot: Robot, work: Workspace, inbox: Inbox, position: Vec, velocity: Vec
) -> Vec:
    """Return the velocity command [m/s] for a robot's measured position [m] and velocity [m/s]."""
    choice = zero()
    if perceive(setup, robot, work, inbox, position, velocity):
        choice = coordinate(setup, robot, work, propose(setup, robot, work))
    return track(setup, robot, filter_command(setup, robot, work, choice))
