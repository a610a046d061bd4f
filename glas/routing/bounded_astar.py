"""Finds a route with no roadmap, in fixed memory and a little at a time.

It is A* over corners that it discovers as it goes. From each corner it looks at the target. An
obstacle in the way offers the corners of its outline that a line from here only grazes, and an
obstacle in the way of those offers its own in turn.
"""

from typing import Annotated

from glas.geometry.grid import cell_at
from glas.geometry.map import (
    CORNER_CLEARANCE,
    Map,
    Ray,
    aim_ray,
    cast_ray,
    toll_along,
    within_walls,
)
from glas.geometry.shapes import extent_along, is_near, offset_to_shape
from glas.portable import Array, Int16, Record, Vec, portable, record
from glas.portable.vector import TINY, clamp, dot, norm, unit
from glas.routing.outline import InflatedEdge, edge_count, find_edge
from glas.routing.route import CLOSE_RANGE, Route, put_waypoint

MAX_NODES = 176
MAX_BLOCKERS = 24  # obstacles that are looked round from one corner
EDGE_SPACING = 2.0  # radii between the points of an edge at which a route may cross it
TOUCHING = 1.3  # radii from a corner to the obstacles that it rounds
LOOKAHEAD = 60.0  # radii past a corner
SPATIAL_WEIGHT = 1.1  # weight of the heuristic in 3-D, where many routes are nearly as short

# The effort of each part of the work, in units of about 15 instructions
EDGE_EFFORT = 35
SHAPE_EFFORT = 3  # passing over an obstacle
CLOSE_EFFORT = 25  # and following a ray past one


@record
class Node(Record):
    """A corner that the search has reached."""

    position: Vec  # [m]
    cost: float  # length from the start, with tolls [m]
    parent: Int16  # -1 for the start
    closed: bool


@record
class BoundedAStar(Record):
    """A search in progress."""

    busy: bool
    overflowed: bool  # some corner found no room
    effort: int  # spent in the last slice of work
    target: Vec  # [m]
    current: int  # the corner being looked from; in the end the route's last, or -1 for no route
    arrived: bool  # that corner sees the target
    blocker_count: int
    blocker: int  # the one being looked round
    edge: int  # of its outline, to try next
    blockers: Annotated[Array[int], MAX_BLOCKERS]
    count: int
    nodes: Annotated[Array[Node], MAX_NODES]


@portable
def f_cost(world: Map, astar: BoundedAStar, position: Vec, cost: float) -> float:
    return cost + norm(astar.target - position) * (1.0 if world.planar else SPATIAL_WEIGHT)


@portable
def open_extreme(world: Map, astar: BoundedAStar, sign: float) -> int:
    """Return the most promising open corner, or with a `sign` of -1 the least; -1 for none."""
    best = -1
    least = 1e30
    for index in range(astar.count):
        node = astar.nodes[index]
        if not node.closed and sign * f_cost(world, astar, node.position, node.cost) < least:
            least = sign * f_cost(world, astar, node.position, node.cost)
            best = index
    astar.effort += 2 * astar.count
    return best


@portable
def note_blocker(astar: BoundedAStar, shape: int) -> None:
    for index in range(astar.blocker_count):
        if astar.blockers[index] == shape:
            return
    if astar.blocker_count < MAX_BLOCKERS:
        astar.blockers[astar.blocker_count] = shape
        astar.blocker_count += 1


@portable
def first_in_way(world: Map, astar: BoundedAStar, point: Vec) -> int:
    """Return, and note, the obstacle that hides a point from the current corner; or else -1."""
    ray = Ray()
    aim_ray(world, astar.nodes[astar.current].position, point, ray)
    cast_ray(world, ray)
    astar.effort += EDGE_EFFORT + SHAPE_EFFORT * ray.passed + CLOSE_EFFORT * ray.followed
    if ray.hit >= 0:
        note_blocker(astar, ray.hit)
    return ray.hit


@portable
def offer_corner(world: Map, astar: BoundedAStar, point: Vec) -> None:
    """Reach a corner from the current one, unless it is hidden or a way as short is known."""
    if first_in_way(world, astar, point) >= 0:
        return
    here = astar.nodes[astar.current]
    cost = here.cost + norm(point - here.position) + toll_along(world, here.position, point)
    astar.effort += 2 * world.toll_count
    slot = 0
    same = 0.0001 * world.radius * world.radius
    while slot < astar.count:
        offset = astar.nodes[slot].position - point
        if dot(offset, offset) < same:
            break
        slot += 1
    astar.effort += slot + (slot >> 1)
    if slot < astar.count and (astar.nodes[slot].closed or astar.nodes[slot].cost <= cost):
        return
    if slot == MAX_NODES:
        astar.overflowed = True
        slot = open_extreme(world, astar, -1.0)
        if slot < 0:
            return
        worst = f_cost(world, astar, astar.nodes[slot].position, astar.nodes[slot].cost)
        if worst <= f_cost(world, astar, point, cost):
            return
    node = astar.nodes[slot]
    node.position = point
    node.cost = cost
    node.parent = astar.current
    node.closed = False
    astar.count = max(astar.count, slot + 1)


@portable
def crossing_on(world: Map, edge: InflatedEdge, start: Vec, end: Vec) -> Vec:
    """Return about where the shortest line between two points would cross an edge."""
    length = norm(edge.span)
    if length == 0.0:
        return edge.start
    along = unit(edge.span)
    first = dot(start - edge.start, along)
    last = dot(end - edge.start, along)
    near = norm(start - edge.start - along * first)
    far = norm(end - edge.start - along * last)
    best = clamp(first + (last - first) * near / max(near + far, TINY), 0.0, length)
    spacing = length / float(1 + int(length / (EDGE_SPACING * world.radius)))
    return edge.start + along * (spacing * float(int(best / spacing + 0.5)))


@portable
def touching(world: Map, astar: BoundedAStar, point: Vec, spared: int) -> int:
    """Note every obstacle that a point is in or against. Return one besides `spared`, or -1."""
    grid = world.shape_grid
    cell = cell_at(grid, point)
    other = -1
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = world.shapes[grid.items[entry]]
        astar.effort += SHAPE_EFFORT
        if is_near(shape, point, TOUCHING * world.radius):
            astar.effort += CLOSE_EFFORT >> 1
            if norm(offset_to_shape(shape, shape.center - point)) < TOUCHING * world.radius:
                note_blocker(astar, grid.items[entry])
                other = other if grid.items[entry] == spared else grid.items[entry]
    return other


@portable
def slide_along(
    world: Map, astar: BoundedAStar, edge: InflatedEdge, point: Vec, past: int, way: Vec
) -> None:
    """Offer the point of an edge just past an obstacle that covers it, as at a window's frame."""
    clearance = CORNER_CLEARANCE * world.radius
    shape = world.shapes[past]
    point += way * (dot(shape.center - point, way) + extent_along(shape, way) + clearance)
    share = dot(point - edge.start, edge.span) / dot(edge.span, edge.span)
    if share >= 0.0 and share <= 1.0 and norm(within_walls(world, point, clearance) - point) == 0.0:
        offer_corner(world, astar, point)


@portable
def try_edge(world: Map, astar: BoundedAStar, edge: InflatedEdge) -> None:
    """Offer a corner on an edge, if a line from the current corner would only graze it there."""
    here = astar.nodes[astar.current].position
    along = unit(edge.span)
    offset = here - edge.start
    distance = norm(offset - along * dot(offset, along))
    hugging = astar.current == 0 and distance < CLOSE_RANGE * world.radius
    if abs(dot(offset, edge.normal)) > edge.slant * distance and not hugging:
        return
    crossing = crossing_on(world, edge, here, astar.target)
    point = within_walls(world, crossing, CORNER_CLEARANCE * world.radius)
    moved = point - crossing
    if norm(moved - along * dot(moved, along)) > 0.5 * world.radius:
        return
    offer_corner(world, astar, point)
    if norm(along) > 0.0:
        cover = touching(world, astar, point, astar.blockers[astar.blocker])
        if cover >= 0:
            slide_along(world, astar, edge, point, cover, along)
            slide_along(world, astar, edge, point, cover, along * -1.0)


@portable
def give_up(astar: BoundedAStar) -> None:
    """End the search. If only its memory ran out, settle for the corner nearest the target."""
    astar.busy = False
    astar.current = -1
    least = norm(astar.target - astar.nodes[0].position)
    for index in range(astar.count if astar.overflowed else 0):
        if norm(astar.target - astar.nodes[index].position) < least:
            least = norm(astar.target - astar.nodes[index].position)
            astar.current = index


@portable
def next_corner(world: Map, astar: BoundedAStar) -> None:
    """Move on to the most promising corner, and list the obstacles to look round from it."""
    astar.current = open_extreme(world, astar, 1.0)
    if astar.current < 0:
        give_up(astar)
        return
    node = astar.nodes[astar.current]
    node.closed = True
    astar.blocker_count = 0
    astar.blocker = 0
    astar.edge = 0
    astar.arrived = first_in_way(world, astar, astar.target) < 0
    astar.busy = not astar.arrived
    if astar.busy:
        # The way out of a maze may lead away from the target: round the obstacle at hand, or
        # round the one that it was hiding.
        touching(world, astar, node.position, -1)
        if node.parent >= 0:
            onward = unit(node.position - astar.nodes[node.parent].position)
            first_in_way(world, astar, node.position + onward * (LOOKAHEAD * world.radius))


@portable
def begin_astar(astar: BoundedAStar, start: Vec, target: Vec) -> None:
    """Start a search between two points that are clear of obstacles [m]."""
    astar.busy = True
    astar.overflowed = False
    astar.effort = 0
    astar.target = target
    astar.blocker_count = 0
    astar.blocker = 0
    astar.count = 1
    first = astar.nodes[0]
    first.position = start
    first.cost = 0.0
    first.parent = -1
    first.closed = False


@portable
def continue_astar(world: Map, astar: BoundedAStar, effort: int) -> None:
    """Work until the search is over, or has had about this much more effort."""
    clearance = CORNER_CLEARANCE * world.radius
    edge = InflatedEdge()
    astar.effort = 0
    while astar.busy and astar.effort < effort:
        if astar.blocker == astar.blocker_count:
            next_corner(world, astar)
            continue
        index = astar.blockers[astar.blocker]
        if index < world.shape_count + world.extra_count:  # or the map has changed meanwhile
            if index < world.shape_count:
                shape = world.shapes[index]
            else:
                shape = world.extras[index - world.shape_count]
            if astar.edge < edge_count(shape, clearance, world.planar):
                find_edge(shape, clearance, world.planar, astar.edge, edge)
                try_edge(world, astar, edge)
                astar.edge += 1
                astar.effort += EDGE_EFFORT
                continue
        astar.blocker += 1
        astar.edge = 0


@portable
def found_count(astar: BoundedAStar) -> int:
    """Return the points of the route found, its start included. There may be more than fit."""
    count = 1 if astar.arrived else 0
    index = astar.current
    while index >= 0:
        count += 1
        index = astar.nodes[index].parent
    return count


@portable
def write_found_route(astar: BoundedAStar, beyond: float, route: Route) -> None:
    """Make those the first points of a route, for a target that is `beyond` [m] from the goal."""
    slot = found_count(astar) - 1
    if astar.arrived:
        put_waypoint(route, slot, astar.target, beyond)
        slot -= 1
    point = astar.target
    index = astar.current
    while index >= 0:
        beyond += norm(astar.nodes[index].position - point)
        point = astar.nodes[index].position
        put_waypoint(route, slot, point, beyond)
        index = astar.nodes[index].parent
        slot -= 1
