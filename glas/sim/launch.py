"""Makes the state of a swarm that stands at a scenario's starts."""

import math

import numpy as np

from glas.control.motion import stays_in_touch
from glas.cores import share_out
from glas.onboard.comms.message import Bodies, Inbox, Message, TrackedBody
from glas.onboard.coordination.stage import RANKS
from glas.onboard.robot import Robot, Setup, Workspace, start_robot
from glas.portable import Vec, adopt, allocate, kernel, view
from glas.portable.vector import get_row, narrowed
from glas.routing.obstacle_list import SensedMap, use_obstacle_list
from glas.routing.roadmap import indexed_map
from glas.routing.route import new_search
from glas.sim.radio import new_radio, slot_of
from glas.sim.room import Room, draw_drag
from glas.sim.run import SETTLE_TIME
from glas.sim.scanner import scan
from glas.sim.state import Snapshot, Steering, SwarmState, Worker, setup_of
from glas.vehicles.parameters import AS_QUADROTOR
from glas.vehicles.plant import start_plant
from glas.vehicles.quadrotor.allowance import SPREAD
from glas.vehicles.state import Plant, position_of
from glas.world.scenario import Scenario, spatial
from glas.world.vehicle import Vehicle

ROBOTS_PER_THREAD = 100  # at least, or meeting after each step costs more than it saves


def draw_ranks(rng: np.random.Generator, count: int) -> np.ndarray:
    """Return at least `count` numbers that break ties in coordination, one for each robot."""
    return rng.permutation(max(count, RANKS))


def new_worker(scenario: Scenario, setup: Setup) -> Worker:
    seen = Bodies(0, allocate(TrackedBody, len(scenario.bodies)))
    inbox = Inbox(0, allocate(Message, scenario.robot_count), seen)
    return Worker(Workspace(new_search(setup.known_map)), inbox)


def launch(scenario: Scenario, setup: Setup, dt: float, rng: np.random.Generator) -> SwarmState:
    """Return the robots at rest, each with a route to its first goal."""
    count, settings, parameters = scenario.robot_count, scenario.settings, setup.parameters
    ranks, plants = draw_ranks(rng, count), allocate(Plant, count)
    table = view(plants)
    table["position"] = spatial(scenario.starts)
    table["phase"] = rng.random(count) * dt * settings.asynchronous
    table["fails_at"] = math.inf
    table["fails_at"][list(settings.failures)] = list(settings.failures.values())
    seed, mapless = int(rng.integers(2**31)), settings.map == "sensed"
    floor = scenario.low[2] if scenario.dimensions == 3 else -settings.height
    walk = min(max((body.walking_time for body in scenario.bodies), default=0), 1e6)
    swarm = SwarmState(
        settling=math.ceil(SETTLE_TIME / dt) + 1,
        walking=math.ceil(walk / dt),
        tolerance=settings.goal_tolerance * (1 - 1e-6),
        mapless=mapless,
        has_wakes=parameters.tracking.kind == AS_QUADROTOR and not parameters.planar,
        setups=adopt(
            Setup, np.tile(np.frombuffer(bytes(setup), np.uint8), count if mapless else 1)
        ),
        robots=allocate(Robot, count),
        plants=plants,
        snapshots=allocate(Snapshot, count),
        places=allocate(Vec, count),
        velocities=allocate(Vec, count),
        room=Room(seed, settings.position_noise, settings.position_bias, settings.wind, floor),
        radio=new_radio(parameters, settings, count, seed),
        bodies=Bodies(len(scenario.bodies), allocate(TrackedBody, len(scenario.bodies))),
        steering=Steering(velocities=allocate(Vec, count)),
    )
    for index, body in enumerate(scenario.bodies):
        swarm.bodies.items[index] = TrackedBody(radius=body.radius, max_speed=body.max_speed)
    if mapless:
        shapes = [obstacle.shape() for obstacle in scenario.obstacles]
        sizes = settings.radius, parameters.sensing_radius
        swarm.world = indexed_map(scenario.low, scenario.high, shapes, *sizes)
        swarm.sensed_maps = allocate(SensedMap, count)
    goals = scenario.legs.ends[scenario.legs.first[:-1]]
    size = count * stays_in_touch(scenario, parameters)
    given = ranks, goals, size, settings.positioning_system.deviation

    def start(part: slice) -> None:
        _start(swarm, new_worker(scenario, setup), part.start, part.stop, *given)

    share_out(start, count, ROBOTS_PER_THREAD)
    if settings.vehicle and parameters.tracking.kind == AS_QUADROTOR:
        _become(settings.vehicle, swarm, count, rng)
    return swarm


def _become(vehicle: Vehicle, swarm: SwarmState, count: int, rng: np.random.Generator) -> None:
    """Give quadrotors a vehicle's airframe, each a little unlike it, and its residual forces."""
    swarm.is_calibrated, swarm.has_learned_wakes = True, vehicle.min_gap is not None
    bodies = view(swarm.plants, count)["quadrotor"]
    bodies["ground_radius"], bodies["assumed_drag"] = 0, vehicle.drag
    for name in ("drag", "motor_lag"):
        bodies[name] = getattr(vehicle, name) * rng.uniform(1 - SPREAD, 1 + SPREAD, count)


@kernel
def _start(
    swarm: SwarmState,
    worker: Worker,
    first: int,
    last: int,
    ranks: np.ndarray,
    goals: np.ndarray,
    swarm_size: int,
    deviation: float,
) -> None:
    for index in range(first, last):
        setup, robot, plant = setup_of(swarm, index), swarm.robots[index], swarm.plants[index]
        robot.beliefs.swarm_size = swarm_size
        start_plant(setup.parameters, plant, draw_drag(swarm.room, index), narrowed(deviation))
        here = robot.message.position = plant.scanned_from = position_of(plant)
        if swarm.mapless:
            use_obstacle_list(setup.known_map, swarm.sensed_maps[index].obstacle_list, 0)
            scan(swarm.world, setup, robot, swarm.sensed_maps[index], here)
        start_robot(setup, robot, worker.work, index, ranks[index], here, get_row(goals, index))
        swarm.radio.sent[slot_of(swarm.radio, -1, index)] = robot.message
