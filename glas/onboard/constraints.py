"""The barrier's first half: the linear constraints that keep a command safe.

A robot at p with velocity v can brake along the segment from p to its stop point q = p + tau v,
and a command w moves q by w dt. Keeping that segment behind a plane that separates it from each
neighbor and obstacle keeps the robot from touching either. docs/safety.md has the argument.
"""

from glas.onboard.message import Inbox, Message, is_heard
from glas.onboard.parameters import Parameters, squashed
from glas.onboard.projection import MAX_PLANES, Polytope
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import dot, norm, unit
from glas.world.course import Course, wall_count, wall_distance, wall_normal
from glas.world.geometry import extent_along, segment_to_segment, segment_to_shape
from glas.world.grid import cell_at

CUSHION = 0.01  # radii by which the projection stays short of each constraint
EXACT = 0.0001  # radii; a plane that separates within this of the true distance is the best one


@record
class Constraints(Record):
    """The safe commands [m/s]: those in `planes` that are no faster than `speed_limit`."""

    planes: Polytope  # tightest first
    speed_limit: float  # zero orders the robot to brake


@portable
def add_plane(parameters: Parameters, constraints: Constraints, normal: Vec, room: float) -> None:
    """Let the stop point advance by at most `room` [m] along a unit normal in this step."""
    planes = constraints.planes
    bound = max(room, 0.0) / parameters.dt
    if bound >= parameters.max_speed + CUSHION * parameters.radius / parameters.dt:
        return
    slot = planes.count
    if slot == MAX_PLANES:
        # No room for the loosest plane. A speed limit at its bound implies it.
        slot -= 1
        constraints.speed_limit = min(constraints.speed_limit, max(bound, planes.bounds[slot]))
        if bound >= planes.bounds[slot]:
            return
    planes.count = slot + 1
    while slot > 0 and planes.bounds[slot - 1] > bound:
        planes.normals[slot] = planes.normals[slot - 1]
        planes.bounds[slot] = planes.bounds[slot - 1]
        slot -= 1
    planes.normals[slot] = normal
    planes.bounds[slot] = bound


@portable
def is_proven(parameters: Parameters, shortest: Vec, separation: float, needed: float) -> bool:
    """Return whether a plane can be relied on: it leaves the margin, or none could leave more."""
    return separation >= needed or separation > max(norm(shortest) - EXACT * parameters.radius, 0.0)


@portable
def avoid_robot(
    parameters: Parameters, own: Message, other: Message, constraints: Constraints
) -> None:
    """Keep to our half of the gap between two robots' segments, as both broadcast them."""
    offset = squashed(parameters, other.position - own.position)
    span = squashed(parameters, own.velocity * parameters.tau)
    other_span = squashed(parameters, other.velocity * parameters.tau)
    # Both robots do the very same sum, so that they find the very same plane.
    if own.sender < other.sender:
        shortest = segment_to_segment(span, offset, other_span)
    else:
        shortest = segment_to_segment(other_span, offset * -1.0, span) * -1.0
    normal = unit(shortest)
    lead = dot(normal, span)
    separation = dot(normal, offset) + min(dot(normal, other_span), 0.0) - max(lead, 0.0)
    needed = 2.0 * parameters.radius + parameters.margin
    if not is_proven(parameters, shortest, separation, needed):
        constraints.speed_limit = 0.0
        return
    room = 0.5 * max(separation - needed, 0.0) + max(-lead, 0.0)
    normal = squashed(parameters, normal)
    add_plane(parameters, constraints, unit(normal), room / norm(normal))


@portable
def avoid_robots(
    parameters: Parameters, own: Message, inbox: Inbox, constraints: Constraints
) -> None:
    reach = 2.0 * parameters.radius + parameters.margin + 2.0 * CUSHION * parameters.radius
    reach += 2.0 * parameters.max_speed * (parameters.tau + parameters.dt)
    for index in range(inbox.count):
        other = inbox.messages[index]
        offset = squashed(parameters, other.position - own.position)
        if dot(offset, offset) <= reach * reach and is_heard(parameters, own, other):
            avoid_robot(parameters, own, other, constraints)


@portable
def avoid_world(
    parameters: Parameters, course: Course, position: Vec, velocity: Vec, constraints: Constraints
) -> None:
    """Take the whole gap to each wall and obstacle."""
    span = velocity * parameters.tau
    needed = parameters.radius + parameters.margin
    for wall in range(wall_count(course)):
        normal = wall_normal(wall)
        lead = dot(normal, span)
        separation = wall_distance(course, wall, position) - max(lead, 0.0)
        add_plane(parameters, constraints, normal, max(separation - needed, 0.0) + max(-lead, 0.0))
    grid = course.shape_grid
    cell = cell_at(grid, position)
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = course.shapes[grid.items[entry]]
        shortest = segment_to_shape(shape, position, span)
        normal = unit(shortest)
        lead = dot(normal, span)
        separation = dot(normal, shape.center - position) - extent_along(shape, normal)
        separation -= max(lead, 0.0)
        if not is_proven(parameters, shortest, separation, needed):
            constraints.speed_limit = 0.0
        add_plane(parameters, constraints, normal, max(separation - needed, 0.0) + max(-lead, 0.0))


@portable
def clear_constraints(parameters: Parameters, constraints: Constraints) -> None:
    constraints.planes.count = 0
    constraints.speed_limit = parameters.max_speed
