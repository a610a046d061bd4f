"""Choosing clear floor to land on, in 3-D.

Drones that hear each other announce their spots, and the lowest has first choice. Those that do not
each keep to their Voronoi cell: the floor that was nearer to them than to any other when they last
did. Cells do not overlap, so drones that stay in theirs cannot meet.
"""

import math

from glas.geometry.map import CORNER_CLEARANCE, Map, free_length, nudged_clear, within_walls
from glas.onboard.comms.beliefs import Beliefs
from glas.onboard.comms.message import ADRIFT, HALTED, Message, aim_of, padding_of, stop_point_of
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import dot, level, norm, unit
from glas.vehicles.parameters import Parameters

SPOT_SPACING = 2.6  # radii between drones on the floor
LAST_SPACING = 2.2  # when there is no room for that
SPIRAL_PITCH = 0.8  # radii; the n-th spot tried lies this times the root of n from the first
SPIRAL_SPOTS = 200
REFINEMENT = 0.5  # radii
SAME_HEIGHT = 0.5  # radii
TIE_BREAK = 0.2  # radii by which drones right above each other are taken to differ
LEAST_MARGIN = 0.1  # times `apart`; the top of an obstacle beats floor that is less far inside
AMPLE_MARGIN = 2.0  # past which a spot is no better
SITE_ERROR = 0.05  # by which two drones may disagree on a site, after lost messages [m]
MAX_TWIST = 0.5  # slope by which that is taken to turn the border between them, at most
BETTER = 0.01  # margin for which a farther spot is worth the way [m]
BENDS = 16  # tried on the way to a spot
GOLDEN_ANGLE = 2.3999632  # [rad]


@record
class SpotSearch(Record):
    """A search along a sunflower's spiral, which tries the floor evenly and nearest first."""

    center: Vec  # where it began [m]
    tried: int
    crowded: bool  # a whole spiral held no spot
    pursued: float  # time for which the spot has been the drone's goal [s]
    spot: Vec  # the point above it at the height where the search began [m]
    best: Vec  # of those tried, for a drone that cannot hear the others [m]
    bend: Vec  # on the way there [m]
    best_margin: float  # [m]


@portable
def sunflower(index: int) -> Vec:
    """Return a level direction that is far from those of nearby indices."""
    angle = GOLDEN_ANGLE * float(index & 255)
    return Vec(math.cos(angle), math.sin(angle), 0.0)


@portable
def spiral_point(parameters: Parameters, index: int) -> Vec:
    return sunflower(index) * (SPIRAL_PITCH * parameters.radius * math.sqrt(float(index)))


@portable
def try_next_spot(parameters: Parameters, world: Map, search: SpotSearch) -> None:
    point = search.center + spiral_point(parameters, search.tried)
    search.spot = within_walls(world, point, CORNER_CLEARANCE * world.radius)
    search.pursued = 0.0
    search.crowded = search.crowded or search.tried == SPIRAL_SPOTS
    search.tried = search.tried + 1 if search.tried < SPIRAL_SPOTS else 0


@portable
def begin_spot_search(parameters: Parameters, world: Map, search: SpotSearch, center: Vec) -> None:
    search.center = center
    search.tried = 0
    search.crowded = False
    search.best = center
    search.bend = center
    search.best_margin = -norm(world.high - world.low)
    try_next_spot(parameters, world, search)


@portable
def is_way_open(world: Map, start: Vec, end: Vec) -> bool:
    length = norm(end - start)
    return free_length(world, start, unit(end - start), length, world.radius) >= length


@portable
def is_under_open_air(world: Map, point: Vec, floor: float) -> bool:
    """Return whether no obstacle is in the way from a point [m] down to the floor's z [m]."""
    clear = norm(level(nudged_clear(world, point) - point)) == 0.0
    return clear and is_way_open(world, point, Vec(point.x, point.y, floor))


@portable
def chooses_first(parameters: Parameters, own: Message, other: Message) -> bool:
    below = (own.position.z - other.position.z) / parameters.radius
    if other.role == ADRIFT or abs(below) > SAME_HEIGHT:
        return other.role == ADRIFT or below > 0.0
    return other.sender < own.sender


@portable
def is_taken(parameters: Parameters, search: SpotSearch, own: Message, beliefs: Beliefs) -> bool:
    """Return whether a drone with first choice is at the spot, or bound for a place above it."""
    for slot in range(beliefs.count):
        other = beliefs.messages[slot]
        spacing = (LAST_SPACING if search.crowded else SPOT_SPACING) * parameters.radius
        if other.role >= HALTED and not search.crowded:
            spacing += padding_of(parameters, other)  # by which it is unsure of its place
        aim = other.position + aim_of(parameters, other)
        if norm(level(aim - search.spot)) < spacing and chooses_first(parameters, own, other):
            return True
    return False


@portable
def cell_site(parameters: Parameters, sender: int, stop: Vec) -> Vec:
    """Return the point [m] round which a drone's cell lies, from its last stop point heard of."""
    return level(stop) + sunflower(sender) * (TIE_BREAK * parameters.radius)


@portable
def cell_margin(parameters: Parameters, beliefs: Beliefs, site: Vec, point: Vec) -> float:
    """Return how far [m] a point lies within the cell of our site, up to a limit."""
    margin = AMPLE_MARGIN * parameters.margins.apart
    for slot in range(beliefs.count):
        other = beliefs.messages[slot]
        stop = stop_point_of(parameters, other)
        theirs = cell_site(parameters, other.sender, stop)
        offset = point - (site + theirs) * 0.5
        normal = unit(site - theirs)
        inward = dot(offset, normal)
        twist = SITE_ERROR / max(norm(site - theirs), SITE_ERROR / MAX_TWIST)
        margin = min(margin, inward - twist * norm(level(offset) - normal * inward))
    return margin


@portable
def rate_spot(
    parameters: Parameters,
    world: Map,
    beliefs: Beliefs,
    site: Vec,
    floor: float,
    search: SpotSearch,
) -> None:
    """Keep the spot if it is the best yet for its margin, and that of a level way with one bend."""
    margin = cell_margin(parameters, beliefs, site, search.spot)
    if not is_under_open_air(world, search.spot, floor):
        # On an obstacle, too, drones must end up well inside their cells.
        margin = min(margin, LEAST_MARGIN * min(2.0 * margin, parameters.margins.apart))
    start = nudged_clear(world, search.center)
    enough = min(cell_margin(parameters, beliefs, site, start), 0.5 * parameters.margins.apart)
    for index in range(BENDS):
        if margin < search.best_margin + BETTER:
            return
        bend = nudged_clear(world, start + spiral_point(parameters, index))
        passing = enough if index == 0 else cell_margin(parameters, beliefs, site, bend)
        rating = margin if passing >= enough else min(margin, passing)
        better = rating >= search.best_margin + BETTER
        if better and is_way_open(world, bend, search.spot) and is_way_open(world, start, bend):
            search.best = search.spot
            search.bend = bend
            search.best_margin = rating


@portable
def try_beside_best(parameters: Parameters, world: Map, search: SpotSearch) -> None:
    """Make the spot one close to the best yet. The spiral is too coarse for a cell in a crowd."""
    point = search.best + sunflower(search.tried) * (REFINEMENT * parameters.radius)
    search.spot = within_walls(world, point, CORNER_CLEARANCE * world.radius)
