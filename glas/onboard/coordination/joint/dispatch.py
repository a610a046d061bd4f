"""Carrying out a joint plan. Its moves overlap, as far as none gets in an earlier one's way."""

from typing import Annotated

from glas.onboard.coordination.graph import UNREACHED
from glas.onboard.coordination.joint.search import (
    MAX_MEMBERS,
    Configuration,
    Group,
    JointSearch,
    are_too_close,
    flood_round_others,
)
from glas.onboard.coordination.joint.sites import MAX_SITES, Flood, Sites
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import dot, norm
from glas.vehicles.parameters import Parameters

SITES_AHEAD = 2  # sites past the nearest, to which a member is sent
ARRIVED = 0.5  # radii from the end of a move


@record
class Whereabouts(Record):
    """The stop point of each member [m]."""

    points: Annotated[Array[Vec], MAX_MEMBERS]


@record
class Reservations(Record):
    """The sites that earlier moves have yet to pass."""

    held: Annotated[Array[bool], MAX_SITES]


@record
class Dispatch(Record):
    move: int  # the first that is unfinished; zero at the end
    standing: Configuration  # before that
    targets: Configuration  # where each member is sent now


@portable
def nearest_reached(sites: Sites, flood: Flood, point: Vec) -> int:
    found = 0
    least = UNREACHED
    for turn in range(flood.count):
        offset = sites.items[flood.reached[turn]].position - point
        if dot(offset, offset) < least:
            least = dot(offset, offset)
            found = flood.reached[turn]
    return found


@portable
def is_reserved(parameters: Parameters, sites: Sites, reserved: Reservations, site: int) -> bool:
    for other in range(sites.count):
        if reserved.held[other] and are_too_close(parameters, sites, site, other):
            return True
    return False


@portable
def finish_moves(
    parameters: Parameters,
    group: Group,
    search: JointSearch,
    where: Whereabouts,
    dispatch: Dispatch,
) -> None:
    while dispatch.move > 0:
        move = search.moves[dispatch.move]
        left = norm(group.sites.items[move.site].position - where.points[move.member])
        if left > ARRIVED * parameters.radius:
            return
        dispatch.standing.sites[move.member] = move.site
        dispatch.targets.sites[move.member] = move.site
        dispatch.move = move.link


@portable
def advance_targets(
    parameters: Parameters,
    group: Group,
    search: JointSearch,
    where: Whereabouts,
    dispatch: Dispatch,
) -> float:
    """Send on each member whose turn has come. Return the way [m] that the first has left."""
    finish_moves(parameters, group, search, where, dispatch)
    standing = Configuration()
    for index in range(group.count):
        standing.sites[index] = dispatch.standing.sites[index]
    reserved = Reservations()
    flood = Flood()
    left = 0.0
    moving = 0
    node = dispatch.move
    while node > 0 and moving & (1 << search.moves[node].member) == 0:
        move = search.moves[node]
        flood_round_others(parameters, group, standing, move.member, move.site, flood)
        nearest = nearest_reached(group.sites, flood, where.points[move.member])
        left = flood.lengths[nearest] if moving == 0 else left
        site = nearest
        for _step in range(SITES_AHEAD):
            site = flood.parents[site]
            if is_reserved(parameters, group.sites, reserved, site):
                break
            dispatch.targets.sites[move.member] = site
        while not reserved.held[move.site] or nearest != move.site:
            reserved.held[nearest] = True
            nearest = flood.parents[nearest]
        reserved.held[move.site] = True
        standing.sites[move.member] = move.site
        moving += 1 << move.member
        node = move.link
    return left
