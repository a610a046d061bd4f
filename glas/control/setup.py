"""What each robot of a scenario is given to carry."""

import numpy as np

from glas.control.motion import Motion
from glas.geometry.map import Map, bare_map, nudged_clear
from glas.geometry.shapes import Shape, raise_top
from glas.onboard.policy.storage import GUIDE, Policy, shipped_policy
from glas.onboard.robot import Setup
from glas.portable import allocate, kernel
from glas.portable.vector import get_row
from glas.routing.bounded_astar import BoundedAStar, begin_astar, continue_astar
from glas.routing.obstacle_list import MAX_SHAPES, ObstacleList, use_obstacle_list
from glas.routing.roadmap import build_map, fewest_shapes
from glas.routing.route import route_lengths
from glas.vehicles.braking import longest_hull
from glas.vehicles.parameters import MARGIN, Parameters
from glas.world.scenario import LOOKOUT, Scenario


def padded_radius(scenario: Scenario, parameters: Parameters) -> float:
    """Return the robots' radius [m] plus their tracking error."""
    radius = scenario.settings.radius
    return parameters.margins.clearance - MARGIN * radius if parameters.tracking.kind else radius


def _reach(parameters: Parameters) -> float:
    motion = longest_hull(parameters)
    return max(
        LOOKOUT * parameters.radius, parameters.margins.clearance + parameters.radius + motion
    )


def _raised(scenario: Scenario, sag: float) -> tuple[np.ndarray, list[Shape]]:
    """Return the world's low corner and its obstacles, with floor and tops raised by a sag [m]."""
    shapes = [obstacle.shape() for obstacle in scenario.obstacles]
    for shape in shapes if sag else ():
        raise_top(shape, sag, shape)
    return scenario.low + [0, 0, sag][: scenario.dimensions], shapes


def _roadmap(scenario: Scenario, parameters: Parameters) -> Map:
    low, shapes = _raised(scenario, parameters.margins.sag)
    radius = padded_radius(scenario, parameters)
    return build_map(low, scenario.high, shapes, radius, _reach(parameters))


def padded_map(scenario: Scenario, motion: Motion) -> Map:
    """Return the map for robots as large as their tracking error makes them, with its roadmap."""
    return _roadmap(scenario, motion.parameters(scenario))


def listed_map(scenario: Scenario, parameters: Parameters) -> Map | None:
    """Return the map as a drone would carry it, unless it is too large or intricate for that."""
    low, shapes = _raised(scenario, parameters.margins.sag)
    shapes = fewest_shapes(shapes, parameters.radius) if scenario.settings.map == "known" else []
    if (count := len(shapes)) > MAX_SHAPES:
        return None
    world = bare_map(low, scenario.high, padded_radius(scenario, parameters), _reach(parameters))
    obstacles = allocate(ObstacleList, 1)
    for index in range(count):
        obstacles[0].shapes[index] = shapes[index]
    world.shapes = obstacles[0].shapes  # so that the map keeps the obstacle list alive
    use_obstacle_list(world, obstacles[0], count)
    starts, ends = scenario.legs.starts, scenario.legs.ends
    missed = ~_astar_finds(world, starts, ends)
    if missed.any():  # which is no fault of the bounded A*'s where the margins leave no way at all
        lengths = route_lengths(_roadmap(scenario, parameters), starts[missed], ends[missed])
        return None if np.isfinite(lengths).any() else world
    return world


@kernel
def _astar_finds(world: Map, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    astar, found = BoundedAStar(), np.zeros(len(starts), np.bool_)
    for leg in range(len(starts)):
        start, end = get_row(starts, leg), get_row(ends, leg)
        begin_astar(astar, nudged_clear(world, start), nudged_clear(world, end))
        continue_astar(world, astar, 2**30)
        found[leg] = astar.current >= 0 and astar.arrived
    return found


def new_setup(scenario: Scenario, motion: Motion, policy: Policy | None) -> Setup:
    """Return what each robot carries. Without a policy, the guide proposes.

    A map that fits a drone is carried as a drone carries it, and any other with its roadmap.
    """
    parameters = motion.parameters(scenario)
    world = listed_map(scenario, parameters)
    if world is None:
        alike = not parameters.tracking.kind and _reach(parameters) <= 1.001 * scenario.world.reach
        world = scenario.world if alike else _roadmap(scenario, parameters)
    weights = (policy or shipped_policy(GUIDE)).for_vehicle(scenario.settings.vehicle).weights()
    return Setup(parameters, world, policy is not None, weights)
