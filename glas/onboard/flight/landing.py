"""Choosing clear floor to land on, in 3-D. The lowest drone has first choice."""

import math

from glas.onboard.message import AIM, HALTED, Message, Nearest, way_point
from glas.onboard.parameters import Parameters
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import level, norm
from glas.world.course import CORNER_CLEARANCE, Course, free_length, nudged_clear, within_walls

SPOT_SPACING = 2.6  # radii between drones on the floor
LAST_SPACING = 2.2  # when there is no room for that
SPIRAL_PITCH = 0.8  # radii; the n-th spot tried lies this times the root of n from the first
SPIRAL_SPOTS = 200
SAME_HEIGHT = 0.5  # radii
GOLDEN_COSINE = -0.7373689
GOLDEN_SINE = 0.6754903


@record
class Landing(Record):
    """A search along a sunflower's spiral, which tries the floor evenly and nearest first."""

    center: Vec  # where it began [m]
    bearing: Vec
    tried: int
    crowded: bool  # a whole spiral held no spot
    spot: Vec  # the lowest point of the course above the spot [m]


@portable
def try_next_spot(parameters: Parameters, course: Course, landing: Landing) -> None:
    bearing = landing.bearing
    x = GOLDEN_COSINE * bearing.x - GOLDEN_SINE * bearing.y
    landing.bearing = Vec(x, GOLDEN_SINE * bearing.x + GOLDEN_COSINE * bearing.y, 0.0)
    distance = SPIRAL_PITCH * parameters.radius * math.sqrt(float(landing.tried))
    point = level(landing.center + bearing * distance) + Vec(0.0, 0.0, course.low.z)
    landing.spot = within_walls(course, point, CORNER_CLEARANCE * course.radius)
    landing.crowded = landing.crowded or landing.tried == SPIRAL_SPOTS
    landing.tried = landing.tried + 1 if landing.tried < SPIRAL_SPOTS else 0


@portable
def begin_landing(parameters: Parameters, course: Course, landing: Landing, position: Vec) -> None:
    landing.center = position
    landing.bearing = Vec(1.0, 0.0, 0.0)
    landing.tried = 0
    landing.crowded = False
    try_next_spot(parameters, course, landing)


@portable
def chooses_first(parameters: Parameters, own: Message, other: Message) -> bool:
    below = (own.position.z - other.position.z) / parameters.radius
    if other.role >= HALTED or abs(below) > SAME_HEIGHT:
        return other.role >= HALTED or below > 0.0
    return other.sender < own.sender


@portable
def is_spot_clear(
    parameters: Parameters,
    course: Course,
    landing: Landing,
    floor: float,
    own: Message,
    nearest: Nearest,
) -> bool:
    """Return whether the spot has open air above it, and no drone with first choice wants it."""
    spacing = (LAST_SPACING if landing.crowded else SPOT_SPACING) * parameters.radius
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        aim = other.position + way_point(parameters, other, AIM)
        grounding = other.role >= HALTED or aim.z < landing.spot.z + parameters.radius
        wanted = grounding and norm(level(aim - landing.spot)) < spacing
        if wanted and chooses_first(parameters, own, other):
            return False
    height = max(own.position.z, landing.spot.z) - floor
    foot = Vec(landing.spot.x, landing.spot.y, floor)
    clearance = CORNER_CLEARANCE * course.radius
    free = free_length(course, foot + Vec(0.0, 0.0, height), Vec(0.0, 0.0, -1.0), height, clearance)
    return free >= height and norm(nudged_clear(course, landing.spot) - landing.spot) == 0.0
