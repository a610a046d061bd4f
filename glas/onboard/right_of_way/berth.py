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

# The stages of a survey, which takes a step each tick
UNSURVEYED = 0
LOOKING_AHEAD = 1
SURVEYED = 3  # after looking behind


@record
class Berth(Record):
    """The straight passage that a goal lies in."""

    inward: Vec  # along it, away from its nearer open end; zero if the goal is in the open
    outside: float  # from the goal back to that end [m]
    depth: float  # from the goal on to where the passage ends or widens [m]
    stage: int
    looking: Vec  # the direction being surveyed
    free: float  # to a wall that way [m]
    length: float  # found narrow so far [m]
    ahead: float  # the first direction's length; negated if a wall ends it before it widens [m]


@portable
def look_along(parameters: Parameters, course: Course, goal: Vec, berth: Berth, way: Vec) -> None:
    berth.stage += 1
    berth.looking = way
    berth.free = room_along(course, goal, way, MAX_BERTH_DEPTH * parameters.radius)
    berth.length = parameters.radius


@portable
def survey_berth(parameters: Parameters, course: Course, goal: Vec, berth: Berth) -> None:
    """Take one more step in finding the passage that a goal lies in, if it lies in one."""
    if berth.stage == SURVEYED:
        return
    if berth.stage == UNSURVEYED:
        normal = nearest_fixed(course, goal)
        axis = unit(Vec(-normal.y, normal.x, 0.0))
        berth.inward = Vec(0.0, 0.0, 0.0)
        if norm(axis) > 0.0 and is_narrow(parameters, course, goal, axis):
            look_along(parameters, course, goal, berth, axis)
        else:
            berth.stage = SURVEYED
        return
    # Nearer the end than this, the wall across the passage would be the nearest.
    ended = berth.length >= berth.free - 1.5 * parameters.radius
    way = berth.looking
    if not ended and is_narrow(parameters, course, goal + way * berth.length, way):
        berth.length += parameters.radius
        return
    length = -berth.free if ended else berth.length
    if berth.stage == LOOKING_AHEAD:
        berth.ahead = length
        look_along(parameters, course, goal, berth, way * -1.0)
        return
    berth.stage = SURVEYED
    turned = berth.ahead > 0.0 and (length <= 0.0 or berth.ahead < length)
    if max(berth.ahead, length) > 0.0:
        berth.inward = way * (1.0 if turned else -1.0)
        berth.outside = berth.ahead if turned else length
        berth.depth = abs(length if turned else berth.ahead)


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
