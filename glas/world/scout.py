"""Finds a route with no roadmap, in fixed memory and a little at a time.

It is A* over corners that it discovers as it goes. From each corner it looks at the target. An
obstacle in the way offers the corners of its outline that a line from here only grazes, and an
obstacle in the way of those offers its own in turn.
"""

from typing import Annotated

from glas.portable import Array, Int16, Record, Vec, portable, record
from glas.portable.vector import TINY, clamp, dot, norm, unit
from glas.world.course import CORNER_CLEARANCE, Course, Ray, aim_ray, cast_ray, within_walls
from glas.world.geometry import extent_along, is_near, offset_to_shape
from glas.world.grid import cell_at
from glas.world.outline import Rail, find_rail, rail_count
from glas.world.route import CLOSE_RANGE, Route, put_waypoint

MAX_NODES = 176
MAX_BLOCKERS = 24  # obstacles that are looked round from one corner
RAIL_SPACING = 2.0  # radii between the points of an edge at which a route may cross it
TOUCHING = 1.3  # radii from a corner to the obstacles that it rounds
LOOK_ON = 60.0  # radii past a corner
SPATIAL_GREED = 1.1  # weight of the heuristic in 3-D, where many routes are nearly as short

# The effort of each part of the work, in units of about 15 instructions
RAIL_EFFORT = 35
SHAPE_EFFORT = 3  # passing over an obstacle
CLOSE_EFFORT = 25  # and following a ray past one


@record
class Node(Record):
    """A corner that the search has reached."""

    position: Vec  # [m]
    cost: float  # length from the start [m]
    parent: Int16  # -1 for the start
    closed: bool


@record
class Scout(Record):
    """A search in progress."""

    busy: bool
    cramped: bool  # some corner found no room
    effort: int  # spent in the last slice of work
    target: Vec  # [m]
    current: int  # the corner being looked from; in the end the route's last, or -1 for no route
    arrived: bool  # that corner sees the target
    blocker_count: int
    blocker: int  # the one being looked round
    rail: int  # of its outline, to try next
    blockers: Annotated[Array[int], MAX_BLOCKERS]
    count: int
    nodes: Annotated[Array[Node], MAX_NODES]


@portable
def promise(course: Course, scout: Scout, position: Vec, cost: float) -> float:
    return cost + norm(scout.target - position) * (1.0 if course.planar else SPATIAL_GREED)


@portable
def open_extreme(course: Course, scout: Scout, sign: float) -> int:
    """Return the most promising open corner, or with a `sign` of -1 the least; -1 for none."""
    best = -1
    least = 1e30
    for index in range(scout.count):
        node = scout.nodes[index]
        if not node.closed and sign * promise(course, scout, node.position, node.cost) < least:
            least = sign * promise(course, scout, node.position, node.cost)
            best = index
    scout.effort += 2 * scout.count
    return best


@portable
def note_blocker(scout: Scout, shape: int) -> None:
    for index in range(scout.blocker_count):
        if scout.blockers[index] == shape:
            return
    if scout.blocker_count < MAX_BLOCKERS:
        scout.blockers[scout.blocker_count] = shape
        scout.blocker_count += 1


@portable
def first_in_way(course: Course, scout: Scout, point: Vec) -> int:
    """Return, and note, the obstacle that hides a point from the current corner; or else -1."""
    ray = Ray()
    aim_ray(course, scout.nodes[scout.current].position, point, ray)
    cast_ray(course, ray)
    scout.effort += RAIL_EFFORT + SHAPE_EFFORT * ray.passed + CLOSE_EFFORT * ray.followed
    if ray.hit >= 0:
        note_blocker(scout, ray.hit)
    return ray.hit


@portable
def offer_corner(course: Course, scout: Scout, point: Vec) -> None:
    """Reach a corner from the current one, unless it is hidden or a way as short is known."""
    if first_in_way(course, scout, point) >= 0:
        return
    here = scout.nodes[scout.current]
    cost = here.cost + norm(point - here.position)
    slot = 0
    same = 0.0001 * course.radius * course.radius
    while slot < scout.count:
        offset = scout.nodes[slot].position - point
        if dot(offset, offset) < same:
            break
        slot += 1
    scout.effort += slot + (slot >> 1)
    if slot < scout.count and (scout.nodes[slot].closed or scout.nodes[slot].cost <= cost):
        return
    if slot == MAX_NODES:
        scout.cramped = True
        slot = open_extreme(course, scout, -1.0)
        if slot < 0:
            return
        worst = promise(course, scout, scout.nodes[slot].position, scout.nodes[slot].cost)
        if worst <= promise(course, scout, point, cost):
            return
    node = scout.nodes[slot]
    node.position = point
    node.cost = cost
    node.parent = scout.current
    node.closed = False
    scout.count = max(scout.count, slot + 1)


@portable
def crossing_on(course: Course, rail: Rail, start: Vec, end: Vec) -> Vec:
    """Return about where the shortest line between two points would cross a rail."""
    length = norm(rail.span)
    if length == 0.0:
        return rail.start
    along = unit(rail.span)
    first = dot(start - rail.start, along)
    last = dot(end - rail.start, along)
    near = norm(start - rail.start - along * first)
    far = norm(end - rail.start - along * last)
    best = clamp(first + (last - first) * near / max(near + far, TINY), 0.0, length)
    spacing = length / float(1 + int(length / (RAIL_SPACING * course.radius)))
    return rail.start + along * (spacing * float(int(best / spacing + 0.5)))


@portable
def touching(course: Course, scout: Scout, point: Vec, spared: int) -> int:
    """Note every obstacle that a point is in or against. Return one besides `spared`, or -1."""
    grid = course.shape_grid
    cell = cell_at(grid, point)
    other = -1
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = course.shapes[grid.items[entry]]
        scout.effort += SHAPE_EFFORT
        if is_near(shape, point, TOUCHING * course.radius):
            scout.effort += CLOSE_EFFORT >> 1
            if norm(offset_to_shape(shape, shape.center - point)) < TOUCHING * course.radius:
                note_blocker(scout, grid.items[entry])
                other = other if grid.items[entry] == spared else grid.items[entry]
    return other


@portable
def slide_along(course: Course, scout: Scout, rail: Rail, point: Vec, past: int, way: Vec) -> None:
    """Offer the point of a rail just past an obstacle that covers it, as at a window's frame."""
    clearance = CORNER_CLEARANCE * course.radius
    shape = course.shapes[past]
    point += way * (dot(shape.center - point, way) + extent_along(shape, way) + clearance)
    share = dot(point - rail.start, rail.span) / dot(rail.span, rail.span)
    if (
        share >= 0.0
        and share <= 1.0
        and norm(within_walls(course, point, clearance) - point) == 0.0
    ):
        offer_corner(course, scout, point)


@portable
def try_rail(course: Course, scout: Scout, rail: Rail) -> None:
    """Offer a corner on a rail, if a line from the current corner would only graze it there."""
    here = scout.nodes[scout.current].position
    along = unit(rail.span)
    offset = here - rail.start
    distance = norm(offset - along * dot(offset, along))
    hugging = scout.current == 0 and distance < CLOSE_RANGE * course.radius
    if abs(dot(offset, rail.normal)) > rail.slant * distance and not hugging:
        return
    crossing = crossing_on(course, rail, here, scout.target)
    point = within_walls(course, crossing, CORNER_CLEARANCE * course.radius)
    moved = point - crossing
    if norm(moved - along * dot(moved, along)) > 0.5 * course.radius:
        return
    offer_corner(course, scout, point)
    if norm(along) > 0.0:
        cover = touching(course, scout, point, scout.blockers[scout.blocker])
        if cover >= 0:
            slide_along(course, scout, rail, point, cover, along)
            slide_along(course, scout, rail, point, cover, along * -1.0)


@portable
def give_up(scout: Scout) -> None:
    """End the search. If only its memory ran out, settle for the corner nearest the target."""
    scout.busy = False
    scout.current = -1
    least = norm(scout.target - scout.nodes[0].position)
    for index in range(scout.count if scout.cramped else 0):
        if norm(scout.target - scout.nodes[index].position) < least:
            least = norm(scout.target - scout.nodes[index].position)
            scout.current = index


@portable
def next_corner(course: Course, scout: Scout) -> None:
    """Move on to the most promising corner, and list the obstacles to look round from it."""
    scout.current = open_extreme(course, scout, 1.0)
    if scout.current < 0:
        give_up(scout)
        return
    node = scout.nodes[scout.current]
    node.closed = True
    scout.blocker_count = 0
    scout.blocker = 0
    scout.rail = 0
    scout.arrived = first_in_way(course, scout, scout.target) < 0
    scout.busy = not scout.arrived
    if scout.busy:
        # The way out of a maze may lead away from the target: round the obstacle at hand, or
        # round the one that it was hiding.
        touching(course, scout, node.position, -1)
        if node.parent >= 0:
            onward = unit(node.position - scout.nodes[node.parent].position)
            first_in_way(course, scout, node.position + onward * (LOOK_ON * course.radius))


@portable
def begin_scouting(scout: Scout, start: Vec, target: Vec) -> None:
    """Start a search between two points that are clear of obstacles [m]."""
    scout.busy = True
    scout.cramped = False
    scout.effort = 0
    scout.target = target
    scout.blocker_count = 0
    scout.blocker = 0
    scout.count = 1
    first = scout.nodes[0]
    first.position = start
    first.cost = 0.0
    first.parent = -1
    first.closed = False


@portable
def keep_scouting(course: Course, scout: Scout, effort: int) -> None:
    """Work until the search is over, or has had about this much more effort."""
    clearance = CORNER_CLEARANCE * course.radius
    rail = Rail()
    scout.effort = 0
    while scout.busy and scout.effort < effort:
        if scout.blocker == scout.blocker_count:
            next_corner(course, scout)
            continue
        index = scout.blockers[scout.blocker]
        if index < course.shape_count + course.extra_count:  # or the map has changed meanwhile
            if index < course.shape_count:
                shape = course.shapes[index]
            else:
                shape = course.extras[index - course.shape_count]
            if scout.rail < rail_count(shape, clearance, course.planar):
                find_rail(shape, clearance, course.planar, scout.rail, rail)
                try_rail(course, scout, rail)
                scout.rail += 1
                scout.effort += RAIL_EFFORT
                continue
        scout.blocker += 1
        scout.rail = 0


@portable
def scouted_count(scout: Scout) -> int:
    """Return the points of the route found, its start included. There may be more than fit."""
    count = 1 if scout.arrived else 0
    index = scout.current
    while index >= 0:
        count += 1
        index = scout.nodes[index].parent
    return count


@portable
def write_scouted(scout: Scout, beyond: float, route: Route) -> None:
    """Make those the first points of a route, for a target that is `beyond` [m] from the goal."""
    slot = scouted_count(scout) - 1
    if scout.arrived:
        put_waypoint(route, slot, scout.target, beyond)
        slot -= 1
    last = scout.nodes[scout.current]
    total = last.cost + norm(scout.target - last.position) + beyond
    index = scout.current
    while index >= 0:
        put_waypoint(route, slot, scout.nodes[index].position, total - scout.nodes[index].cost)
        index = scout.nodes[index].parent
        slot -= 1
