"""The places that one search can use: points along the route, and others found as it goes.

From a place it tries eight level directions, and up and down. A move slides along what it meets,
as the barrier would make it, so a lane of any width and heading becomes a chain of places.
"""

from typing import Annotated

from glas.geometry.frame import Frame, align_frame
from glas.geometry.map import Map
from glas.onboard.comms.intent import Intent
from glas.onboard.comms.message import STEPS
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.sliding import SPOKES, Touched, gather_touched, sliding_end, spoke_of
from glas.portable import Array, Int8, Record, Vec, portable, record
from glas.portable.vector import dot, level, norm
from glas.vehicles.parameters import Parameters

MAX_PLACES = 30
MAX_LINKS = 11
SAME_PLACE = 0.5  # steps
BESIDE_ROUTE = 1.14  # steps from a point of the route, within which no wall can be between
UNLINKED = -1
UNREACHED = 1e9


@record
class Place(Record):
    position: Vec  # [m]
    to_go: float  # by the shortest way known [m]
    link_count: Int8
    links: Annotated[Array[Int8], MAX_LINKS]


@record
class Graph(Record):
    """The robot is at place 0. The first `route_count` places are its route, a step apart."""

    count: int
    route_count: int
    places: Annotated[Array[Place], MAX_PLACES]


@portable
def add_place(graph: Graph, position: Vec, to_go: float) -> None:
    place = graph.places[graph.count]
    place.position = position
    place.to_go = to_go
    place.link_count = UNLINKED
    graph.count += 1


@portable
def begin_graph(route: Intent, to_go: float, step: float, graph: Graph) -> None:
    """Start from the points of a route, which is `to_go` [m] long, at a step [m] apart."""
    graph.count = 0
    for index in range(STEPS + 1):
        if to_go > float(index - 1) * step:
            add_place(graph, route.points[index], max(to_go - float(index) * step, 0.0))
    graph.route_count = graph.count


@portable
def find_place(graph: Graph, position: Vec, step: float) -> int:
    """Return the place at about a position, which may be new; or -1 if there is no room for it."""
    found = -1
    least = SAME_PLACE * SAME_PLACE * step * step
    for index in range(graph.count):
        offset = graph.places[index].position - position
        if dot(offset, offset) < least:
            least = dot(offset, offset)
            found = index
    if found >= 0 or graph.count == MAX_PLACES:
        return found
    to_go = UNREACHED
    for index in range(graph.route_count):
        offset = graph.places[index].position - position
        if dot(offset, offset) < BESIDE_ROUTE * BESIDE_ROUTE * step * step:
            to_go = min(to_go, graph.places[index].to_go + norm(offset))
    add_place(graph, position, to_go)
    return graph.count - 1


@portable
def add_link(place: Place, other: int) -> None:
    for link in range(place.link_count):
        if place.links[link] == other:
            return
    if other >= 0 and place.link_count < MAX_LINKS:
        place.links[place.link_count] = other
        place.link_count += 1


@portable
def share_ways(graph: Graph, index: int) -> None:
    """Shorten the way to go of a place by its links, and theirs by it. The route's is exact."""
    place = graph.places[index]
    for link in range(place.link_count if index >= graph.route_count else 0):
        other = graph.places[place.links[link]]
        place.to_go = min(place.to_go, other.to_go + norm(other.position - place.position))
    for link in range(place.link_count):
        other = graph.places[place.links[link]]
        if place.links[link] >= graph.route_count:
            other.to_go = min(other.to_go, place.to_go + norm(other.position - place.position))


@portable
def link_along_route(graph: Graph, index: int) -> None:
    """Let a robot stay at a place, or go on if that is on its route."""
    place = graph.places[index]
    place.link_count = 0
    add_link(place, index)
    if index + 1 < graph.route_count:
        add_link(place, index + 1)


@portable
def link_place(
    parameters: Parameters, constants: Constants, world: Map, graph: Graph, index: int
) -> int:
    """Find where a robot can be one step after it is at a place. Return the obstacles there."""
    place = graph.places[index]
    step = constants.step * parameters.radius
    length = constants.stride * step
    link_along_route(graph, index)
    touched = Touched()
    gather_touched(world, place.position, length, touched)
    heading = graph.places[min(1, graph.route_count - 1)].position - graph.places[0].position
    frame = Frame()
    align_frame(frame, level(touched.nearest if touched.count > 0 else heading))
    for which in range(SPOKES if parameters.planar else SPOKES + 2):
        end = sliding_end(world, touched, place.position, spoke_of(frame, which) * length)
        add_link(place, find_place(graph, end, step))
    share_ways(graph, index)
    return touched.count
