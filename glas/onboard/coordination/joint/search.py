"""The joint search: weighted A* over where the members of a small group stand.

One member moves at a time, to its goal or as far as it can go along a branch. Members thus stand
packed in the lanes, and configurations differ only in their order (as in Ryan 2008).
"""

from typing import Annotated

from glas.onboard.coordination.graph import UNREACHED
from glas.onboard.coordination.joint.sites import MAX_SITES, Flood, Sites, flood_from, is_farthest
from glas.portable import Array, Int8, Int16, Record, Vec, portable, record
from glas.portable.vector import dot
from glas.vehicles.parameters import Parameters, downwash_scaled

MAX_MEMBERS = 6
MAX_MOVES = 176
NOWHERE = -1
PASSING_GAP = 2.2  # radii from a standing member to the sites that others may use
LEAST_GAIN = 2  # sites, that make part of a plan worth carrying out
MOVE_COST = 2.0  # radii of travel that setting off is worth
SITE_COST = 1.0  # and each site that a member has yet to pass
BLOCKER_COST = 12.0  # and each member in another's way
JOINT_GREED = 2.0  # the heuristic's weight


@record
class Member(Record):
    sender: int
    aim: Vec  # its goal [m]
    goal: Int8  # the site there; without one, it may end anywhere
    homeward: Annotated[Array[Int8], MAX_SITES]  # from each site, the next toward that


@record
class Configuration(Record):
    """The site of each member."""

    sites: Annotated[Array[Int8], MAX_MEMBERS]


@record
class Group(Record):
    """The robots that move together. The first is the leader."""

    count: int
    members: Annotated[Array[Member], MAX_MEMBERS]
    start: Configuration
    sites: Sites


@record
class Move(Record):
    """A node of the search: the configuration after one member has moved to a site."""

    link: Int16  # the move before; once a plan is found, the move after. Zero for none.
    member: Int8
    site: Int8
    signature: Int16  # a hash of the configuration
    estimate: Int16  # of a whole plan's cost [radii]; negative once expanded


@record
class JointSearch(Record):
    count: int
    nearest: int  # the node at which the leader is nearest its goal
    least_left: int  # and how many sites it has left there
    moves: Annotated[Array[Move], MAX_MOVES]  # the first stands for the start


@portable
def squared_spacing(parameters: Parameters, sites: Sites, first: int, second: int) -> float:
    """Return the square of the distance [radii] between two sites, downwash-scaled."""
    offset = sites.items[first].position - sites.items[second].position
    offset = downwash_scaled(parameters, offset) * (1.0 / parameters.radius)
    return dot(offset, offset)


@portable
def are_too_close(parameters: Parameters, sites: Sites, first: int, second: int) -> bool:
    return squared_spacing(parameters, sites, first, second) < PASSING_GAP * PASSING_GAP


@portable
def flood_round_others(
    parameters: Parameters,
    group: Group,
    standing: Configuration,
    mover: int,
    source: int,
    flood: Flood,
) -> None:
    """Flood from a site for one member, which comes no nearer to any other than it may, or is."""
    sites = group.sites
    for site in range(sites.count):
        flood.closed[site] = False
    for other in range(group.count):
        there = standing.sites[other]
        least = min(
            squared_spacing(parameters, sites, standing.sites[mover], there),
            PASSING_GAP * PASSING_GAP,
        )
        for site in range(sites.count if other != mover else 0):
            flood.closed[site] = (
                flood.closed[site] or squared_spacing(parameters, sites, site, there) < least
            )
    flood_from(sites, source, flood)


@portable
def member_cost(parameters: Parameters, group: Group, standing: Configuration, index: int) -> float:
    """Return a guess [radii] at the cost of one member's way to its goal.

    Another on that way blocks it, unless it is going the same way, and will not stop on it.
    """
    member = group.members[index]
    site = standing.sites[index]
    cost = 0.0
    met = 1 << index
    leading = 0
    while member.goal != NOWHERE and site != member.goal:
        site = member.homeward[site]
        cost += SITE_COST
        for which in range(group.count):
            other = group.members[which]
            bit = 1 << which
            if met & bit == 0 and are_too_close(
                parameters, group.sites, site, standing.sites[which]
            ):
                met += bit
                ahead = other.goal != NOWHERE and other.homeward[site] == member.homeward[site]
                leading += bit if ahead else 0
                cost += 0.0 if ahead else BLOCKER_COST
            if leading & bit != 0 and are_too_close(parameters, group.sites, site, other.goal):
                leading -= bit
                cost += BLOCKER_COST
    return cost


@portable
def cost_to_go(parameters: Parameters, group: Group, standing: Configuration) -> float:
    """Return the members' costs [radii] together; zero if all are at their goals."""
    cost = 0.0
    for index in range(group.count):
        cost += member_cost(parameters, group, standing, index)
    return cost


@portable
def sites_left(member: Member, site: int) -> int:
    """Return the sites between one and a member's goal, were nobody in the way."""
    count = 0
    while member.goal != NOWHERE and site != member.goal:
        site = member.homeward[site]
        count += 1
    return count


@portable
def signature_of(group: Group, standing: Configuration) -> int:
    signature = 0
    for index in range(group.count):
        signature = (signature * 1237 + standing.sites[index] * 19 + 7) & 0x7FFF
    return signature


@portable
def configuration_after(
    group: Group, search: JointSearch, node: int, standing: Configuration
) -> None:
    for index in range(group.count):
        standing.sites[index] = NOWHERE
    while node > 0:
        move = search.moves[node]
        if standing.sites[move.member] == NOWHERE:
            standing.sites[move.member] = move.site
        node = move.link
    for index in range(group.count):
        if standing.sites[index] == NOWHERE:
            standing.sites[index] = group.start.sites[index]


@portable
def begin_joint_search(parameters: Parameters, group: Group, search: JointSearch) -> None:
    """Find each member's way to its goal alone, and open the start."""
    flood = Flood()
    for index in range(group.count):
        member = group.members[index]
        if member.goal != NOWHERE:
            flood_from(group.sites, member.goal, flood)
            for turn in range(flood.count):
                member.homeward[flood.reached[turn]] = flood.parents[flood.reached[turn]]
            if flood.lengths[group.start.sites[index]] == UNREACHED:
                member.goal = NOWHERE
    search.count = 1
    search.nearest = 0
    search.least_left = sites_left(group.members[0], group.start.sites[0]) - LEAST_GAIN
    first = search.moves[0]
    first.member = NOWHERE
    first.signature = signature_of(group, group.start)
    first.estimate = int(JOINT_GREED * cost_to_go(parameters, group, group.start))


@portable
def extreme_move(search: JointSearch, sign: int) -> int:
    """Return the most promising open node, or with a `sign` of -1 the least; -1 for none."""
    best = -1
    for node in range(search.count):
        estimate = search.moves[node].estimate
        if estimate >= 0 and (best < 0 or sign * estimate < sign * search.moves[best].estimate):
            best = node
    return best


@portable
def free_node(search: JointSearch, estimate: int) -> int:
    """Return a node for a new move, if need be in place of a worse one; or else -1."""
    if search.count < MAX_MOVES:
        search.count += 1
        return search.count - 1
    worst = extreme_move(search, -1)
    return worst if worst >= 0 and search.moves[worst].estimate > estimate else -1


@portable
def is_known(search: JointSearch, signature: int) -> bool:
    for node in range(search.count):  # noqa: SIM110
        if search.moves[node].signature == signature:
            return True
    return False


@portable
def first_move_toward(search: JointSearch, node: int) -> int:
    """Link the moves that lead to a node from first to last, and return the first."""
    after = 0
    while node > 0:
        before = search.moves[node].link
        search.moves[node].link = after
        after = node
        node = before
    return after


@portable
def expand_node(parameters: Parameters, group: Group, search: JointSearch) -> int:
    """Take one step. Return a plan's first move; or zero for none yet, or -1 for none at all."""
    node = extreme_move(search, 1)
    if node < 0:
        return -1
    standing = Configuration()
    configuration_after(group, search, node, standing)
    to_go = cost_to_go(parameters, group, standing)
    if to_go == 0.0:
        return first_move_toward(search, node) if node > 0 else -1
    left = sites_left(group.members[0], standing.sites[0])
    if left < search.least_left:
        search.least_left = left
        search.nearest = node
    spent = float(search.moves[node].estimate) - JOINT_GREED * to_go
    search.moves[node].estimate = -1
    flood = Flood()
    for mover in range(group.count):
        if mover == search.moves[node].member:
            continue
        source = standing.sites[mover]
        flood_round_others(parameters, group, standing, mover, source, flood)
        for turn in range(1, flood.count):
            site = flood.reached[turn]
            standing.sites[mover] = site
            worthwhile = site == group.members[mover].goal or is_farthest(group.sites, flood, site)
            if worthwhile and not is_known(search, signature_of(group, standing)):
                cost = spent + MOVE_COST + flood.lengths[site] / parameters.radius
                estimate = int(cost + JOINT_GREED * cost_to_go(parameters, group, standing))
                slot = free_node(search, estimate)
                if slot >= 0:
                    move = search.moves[slot]
                    move.link = node
                    move.member = mover
                    move.site = site
                    move.signature = signature_of(group, standing)
                    move.estimate = estimate
        standing.sites[mover] = source
    return 0
