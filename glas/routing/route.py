"""Shortest routes round obstacles: A* search over the map's roadmap."""

from typing import Annotated

import numpy as np

from glas.cores import share_out
from glas.geometry.grid import BLOCK, cell_around
from glas.geometry.map import Corner, Map, in_sight, nudged_clear, toll_along
from glas.portable import Array, Record, Vec, allocate, kernel, portable, record
from glas.portable.heap import Heap, heap_lower, heap_pop, heap_push, new_heap
from glas.portable.vector import dot, get_row, norm

MAX_WAYPOINTS = 32
MAX_SLANT = 0.45  # sine of the angle to an obstacle's face; a little over an octagon's
CLOSE_RANGE = 3.0  # radii; corners this near link at any angle
LARGE_ROADMAP = 10_000  # corners; with more, an exact search would cost the square of its length
LARGE_INFLATION = 0.05
ROUTES_PER_THREAD = 200  # at least


@record
class Route(Record):
    """The first waypoints of a shortest route. The last is the goal if its `to_go` is zero."""

    count: int
    points: Annotated[Array[Vec], MAX_WAYPOINTS]
    to_go: Annotated[Array[float], MAX_WAYPOINTS]  # length from each point to the goal [m]


@record
class Visit(Record):
    """What a search knows of one corner."""

    search: int  # number of the last search to get here, which saves clearing between them
    parent: int  # the corner before, or -1 for the start
    cost: float  # length from the start [m]
    settled: bool


@record
class RoadmapSearch(Record):
    """Scratch memory for finding routes, sized for one map. Robots can take turns with it."""

    number: int
    inflation: float  # the heuristic's weight, less one
    visits: Array[Visit]
    frontier: Heap


@portable
def put_waypoint(route: Route, slot: int, point: Vec, to_go: float) -> None:
    """Set one waypoint, if the route has room for it."""
    if slot < MAX_WAYPOINTS:
        route.points[slot] = point
        route.to_go[slot] = to_go
        route.count = max(route.count, slot + 1)


@portable
def may_link(world: Map, corner: Corner, point: Vec) -> bool:
    """Return whether a taut route could run from a corner to a point, obstacles apart."""
    offset = point - corner.position
    length = norm(offset)
    tangent = abs(dot(offset, corner.normal)) <= MAX_SLANT * length
    return length <= world.link_range and (tangent or length <= CLOSE_RANGE * world.radius)


@portable
def reach_corner(
    search: RoadmapSearch, corner: int, parent: int, cost: float, estimate: float
) -> None:
    """Record a way to a corner, unless one as short is known."""
    visit = search.visits[corner]
    estimate += search.inflation * estimate
    if visit.search != search.number:
        heap_push(search.frontier, corner, cost + estimate)
    elif cost < visit.cost and not visit.settled:
        heap_lower(search.frontier, corner, cost + estimate)
    else:
        return
    visit.search = search.number
    visit.parent = parent
    visit.cost = cost
    visit.settled = False


@portable
def begin_search(world: Map, search: RoadmapSearch, start: Vec, goal: Vec) -> None:
    """Queue the corners that can be seen from the start."""
    search.number += 1
    search.frontier.count = 0
    grid = world.corner_grid
    for which in range(BLOCK):
        cell = cell_around(grid, start, which)
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            index = grid.items[entry]
            point = world.corners[index].position
            if may_link(world, world.corners[index], start) and in_sight(world, start, point):
                reach_corner(
                    search,
                    index,
                    -1,
                    norm(point - start) + toll_along(world, start, point),
                    norm(goal - point),
                )


@portable
def settle_next(world: Map, search: RoadmapSearch, goal: Vec) -> int:
    """Settle the most promising corner, queue those that it links to, and return it."""
    index = heap_pop(search.frontier)
    visit = search.visits[index]
    visit.settled = True
    here = world.corners[index].position
    for link in range(world.first_link[index], world.first_link[index + 1]):
        there = world.corners[world.links[link]].position
        cost = visit.cost + norm(there - here) + toll_along(world, here, there)
        reach_corner(search, world.links[link], index, cost, norm(goal - there))
    return index


@portable
def trace_route(world: Map, search: RoadmapSearch, last: int, goal: Vec, route: Route) -> None:
    """Write the route that ends at `goal` after corner `last`, or after none if that is -1."""
    corners = 0
    index = last
    while index >= 0:
        corners += 1
        index = search.visits[index].parent
    route.count = 0
    point = goal
    to_go = 0.0
    for slot in range(corners, -1, -1):
        put_waypoint(route, slot, point, to_go)
        if last >= 0:
            to_go += norm(world.corners[last].position - point)
            point = world.corners[last].position
            last = search.visits[last].parent


@portable
def find_route(world: Map, search: RoadmapSearch, start: Vec, goal: Vec, route: Route) -> bool:
    """Write the shortest route between two points clear of obstacles, if there is one."""
    if in_sight(world, start, goal):
        trace_route(world, search, -1, goal, route)
        return True
    begin_search(world, search, start, goal)
    while search.frontier.count > 0:
        index = settle_next(world, search, goal)
        corner = world.corners[index]
        if may_link(world, corner, goal) and in_sight(world, corner.position, goal):
            trace_route(world, search, index, goal, route)
            return True
    return False


@kernel
def _measure_routes(
    world: Map, search: RoadmapSearch, starts: np.ndarray, goals: np.ndarray, lengths: np.ndarray
) -> None:
    route = Route()
    for robot in range(len(starts)):
        start = nudged_clear(world, get_row(starts, robot))
        goal = nudged_clear(world, get_row(goals, robot))
        found = find_route(world, search, start, goal, route)
        lengths[robot] = norm(route.points[0] - start) + route.to_go[0] if found else np.inf


def new_search(world: Map) -> RoadmapSearch:
    count = world.corner_count
    inflation = LARGE_INFLATION if count > LARGE_ROADMAP else 0.0
    return RoadmapSearch(
        inflation=inflation, visits=allocate(Visit, count), frontier=new_heap(count)
    )


def route_lengths(world: Map, starts: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Return the route's length (N,) [m] from each start to its goal (N, 3); infinite if none."""
    lengths = np.zeros(len(starts))

    def measure(part: slice) -> None:
        _measure_routes(world, new_search(world), starts[part], goals[part], lengths[part])

    share_out(measure, len(starts), ROUTES_PER_THREAD)
    return lengths
