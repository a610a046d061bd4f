"""Goals inside a one-lane passage, which robots must fill from the far end.

A robot whose goal is nearer the mouth than another's waits outside until that one has gone in. If
it is already inside and in the way, it leaves first, driving the others out ahead of it.
"""

from glas.onboard.message import AIM, Message, Nearest, way_point
from glas.onboard.parameters import Parameters
from glas.onboard.right_of_way.passages import SAME_TRACK, is_narrow
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import dot, norm, unit
from glas.world.course import Course, nearest_fixed, room_along

MAX_BERTH_DEPTH = 40.0  # radii either way from a goal
MOUTH = 2.0  # radii beyond the last narrow point, where a robot is out


@record
class Berth(Record):
    """The straight passage that a goal lies in."""

    inward: Vec  # along it, away from its nearer open end; zero if the goal is in the open
    outside: float  # from the goal back to that end [m]
    depth: float  # from the goal on to where the passage ends or widens [m]


@portable
def narrow_length(parameters: Parameters, course: Course, start: Vec, direction: Vec) -> float:
    """Return how far [m] a passage runs before it widens; negated if a wall ends it first."""
    free = room_along(course, start, direction, MAX_BERTH_DEPTH * parameters.radius)
    length = parameters.radius
    while length < free - 1.5 * parameters.radius:  # nearer the end, that wall would be the nearest
        if not is_narrow(parameters, course, start + direction * length, direction):
            return length
        length += parameters.radius
    return -free


@portable
def survey_berth(parameters: Parameters, course: Course, goal: Vec, berth: Berth) -> None:
    normal = nearest_fixed(course, goal)
    axis = unit(Vec(-normal.y, normal.x, 0.0))
    berth.inward = Vec(0.0, 0.0, 0.0)
    if norm(axis) > 0.0 and is_narrow(parameters, course, goal, axis):
        ahead = narrow_length(parameters, course, goal, axis)
        behind = narrow_length(parameters, course, goal, axis * -1.0)
        turned = ahead > 0.0 and (behind <= 0.0 or ahead < behind)
        if max(ahead, behind) > 0.0:
            berth.inward = axis * (-1.0 if turned else 1.0)
            berth.outside = ahead if turned else behind
            berth.depth = abs(behind if turned else ahead)


@portable
def is_on_axis(parameters: Parameters, berth: Berth, offset: Vec) -> bool:
    sideways = offset - berth.inward * dot(offset, berth.inward)
    return norm(sideways) < SAME_TRACK * parameters.radius


@portable
def is_in_berth(parameters: Parameters, berth: Berth, offset: Vec, mouth: float) -> bool:
    """Return whether an offset [m] from the goal is in its passage, or `mouth` radii outside."""
    along = dot(offset, berth.inward)
    inside = (
        along > -berth.outside - mouth * parameters.radius
        and along < berth.depth + parameters.radius
    )
    return inside and is_on_axis(parameters, berth, offset)


@portable
def must_let_in(
    parameters: Parameters, berth: Berth, goal: Vec, own: Message, nearest: Nearest
) -> bool:
    """Return whether a robot with a deeper goal in our passage has yet to get ahead of us."""
    if norm(berth.inward) == 0.0:
        return False
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        place = other.position - goal
        aim = place + way_point(parameters, other, AIM)
        if dot(aim, berth.inward) > parameters.radius and is_in_berth(parameters, berth, aim, 0.0):
            if is_in_berth(parameters, berth, place, 0.0):
                if dot(other.position - own.position, berth.inward) < 0.0 and is_in_berth(
                    parameters, berth, own.position - goal, 0.0
                ):
                    return True
            elif dot(place, berth.inward) < 0.0:
                return True
    return False
