"""A local roadmap for the joint search: sites where a robot can stand, grown from the leader.

Two sites are linked if they are too close for a wall to lie between them.
"""

from typing import Annotated

from glas.geometry.frame import Frame, align_frame
from glas.geometry.map import Map
from glas.onboard.coordination.graph import UNREACHED
from glas.onboard.coordination.sliding import (
    SPOKES,
    Touched,
    centered,
    gather_touched,
    sliding_end,
    spoke_of,
)
from glas.portable import Array, Int8, Record, Vec, portable, record
from glas.portable.vector import dot, level, norm

MAX_SITES = 48
SITE_LINKS = 7

# In radii
SITE_STRIDE = 1.25  # of the moves that find new sites
SITE_SPACING = 1.0  # from a new site to any other
CORNER_SPACING = 0.6  # likewise where a wall cut the move short, so that dead ends are used in full
LINK_RANGE = 2.0
SITE_ROOM = 1.45  # from walls; a lane that is too narrow for two becomes one chain of sites
SAME_SITE = 0.35


@record
class Site(Record):
    position: Vec  # [m]
    link_count: Int8
    links: Annotated[Array[Int8], SITE_LINKS]


@record
class Sites(Record):
    count: int
    grown: int  # the sites from which new ones have been sought
    items: Annotated[Array[Site], MAX_SITES]


@record
class Flood(Record):
    """The ways from one site to all that can be reached."""

    count: int
    reached: Annotated[Array[Int8], MAX_SITES]  # in the order found
    parents: Annotated[Array[Int8], MAX_SITES]  # the next site toward the source
    closed: Annotated[Array[bool], MAX_SITES]  # set these before flooding
    lengths: Annotated[Array[float], MAX_SITES]  # [m]


@portable
def nearest_site(sites: Sites, point: Vec) -> int:
    found = 0
    least = UNREACHED
    for index in range(sites.count):
        offset = sites.items[index].position - point
        if dot(offset, offset) < least:
            least = dot(offset, offset)
            found = index
    return found


@portable
def add_site(world: Map, sites: Sites, position: Vec) -> None:
    site = sites.items[sites.count]
    site.position = position
    site.link_count = 0
    reach = LINK_RANGE * world.radius
    for index in range(sites.count - 1, -1, -1):
        other = sites.items[index]
        offset = other.position - position
        has_room = max(site.link_count, other.link_count) < SITE_LINKS
        if has_room and dot(offset, offset) < reach * reach:
            site.links[site.link_count] = index
            site.link_count += 1
            other.links[other.link_count] = sites.count
            other.link_count += 1
    sites.count += 1


@portable
def attach_site(world: Map, sites: Sites, point: Vec) -> int:
    """Return the site at a point, which may be new; or -1 if the roadmap does not reach there."""
    nearest = nearest_site(sites, point)
    distance = norm(sites.items[nearest].position - point)
    if distance >= LINK_RANGE * world.radius:
        return -1
    if distance < SAME_SITE * world.radius or sites.count == MAX_SITES:
        return nearest
    add_site(world, sites, point)
    return sites.count - 1


@portable
def site_for(world: Map, position: Vec) -> Vec:
    """Return where [m] a robot counts as standing. Off center, it might have no move to make."""
    touched = Touched()
    gather_touched(world, position, SITE_ROOM * world.radius, touched)
    return centered(world, touched, position, SITE_ROOM * world.radius)


@portable
def is_new(world: Map, sites: Sites, start: Vec, end: Vec) -> bool:
    """Return whether a move ends well away from the sites that its start is linked to."""
    cut_short = norm(end - start) < 0.65 * SITE_STRIDE * world.radius
    spacing = (CORNER_SPACING if cut_short else SITE_SPACING) * world.radius
    for index in range(sites.count):
        offset = sites.items[index].position - end
        linked = norm(sites.items[index].position - start) < LINK_RANGE * world.radius
        if norm(offset) < (spacing if linked else SAME_SITE * world.radius):
            return False
    return True


@portable
def grow_sites(world: Map, sites: Sites) -> None:
    """Add the sites that are one move from the next in turn."""
    start = sites.items[sites.grown].position
    sites.grown += 1
    stride = SITE_STRIDE * world.radius
    touched = Touched()
    gather_touched(world, start, stride + 0.5 * world.radius, touched)
    frame = Frame()
    align_frame(frame, level(touched.nearest))
    for which in range(SPOKES if world.planar else SPOKES + 2):
        end = sliding_end(world, touched, start, spoke_of(frame, which) * stride)
        end = centered(world, touched, end, SITE_ROOM * world.radius)
        if sites.count < MAX_SITES and is_new(world, sites, start, end):
            add_site(world, sites, end)


@portable
def flood_from(sites: Sites, source: int, flood: Flood) -> None:
    """Find short ways from a site, breadth first, that avoid the closed ones."""
    for index in range(sites.count):
        flood.lengths[index] = UNREACHED
    flood.lengths[source] = 0.0
    flood.parents[source] = source
    flood.reached[0] = source
    flood.count = 1
    turn = 0
    while turn < flood.count:
        here = flood.reached[turn]
        site = sites.items[here]
        turn += 1
        for link in range(site.link_count):
            there = site.links[link]
            if flood.closed[there] or flood.lengths[there] <= flood.lengths[here]:
                continue
            length = flood.lengths[here] + norm(sites.items[there].position - site.position)
            if flood.lengths[there] == UNREACHED:
                flood.reached[flood.count] = there
                flood.count += 1
            if length < flood.lengths[there]:
                flood.lengths[there] = length
                flood.parents[there] = here


@portable
def is_farthest(sites: Sites, flood: Flood, index: int) -> bool:
    """Return whether a flood ends at a site: at the end of a branch, or against a robot."""
    site = sites.items[index]
    for link in range(site.link_count):
        length = flood.lengths[site.links[link]]
        if length > flood.lengths[index] and length < UNREACHED:
            return False
    return True
