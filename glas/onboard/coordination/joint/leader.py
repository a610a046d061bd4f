"""The leader's part: enlist a group, search ever wider for a plan, and dispatch it."""

from glas.geometry.map import Map
from glas.onboard.comms.message import HALTED, Nearest, aim_of, stop_point_of
from glas.onboard.coordination.joint.dispatch import Dispatch, Whereabouts, advance_targets
from glas.onboard.coordination.joint.search import (
    MAX_MEMBERS,
    NOWHERE,
    Group,
    JointSearch,
    begin_joint_search,
    expand_node,
    first_move_toward,
)
from glas.onboard.coordination.joint.sites import (
    MAX_SITES,
    add_site,
    attach_site,
    grow_sites,
    nearest_site,
    site_for,
)
from glas.onboard.guide import Guide, route_ahead
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import norm
from glas.vehicles.braking import waiting_unit
from glas.vehicles.parameters import Parameters

IDLE = 0
FAILED = 1  # to find a plan
GROWING = 2
SEARCHING = 3
DISPATCHING = 4

FIRST_SITES = 14  # that are grown for the first search
MORE_SITES = 10  # and for each that follows a failure
WORK = 6  # sites grown or nodes expanded in one tick
STALL_TIME = 10.0  # waiting units without progress, after which a plan is given up
BESIDE = 1.2  # radii from a site, within which a route is still on the roadmap


@record
class Leader(Record):
    mode: int
    site_limit: int
    turn: int  # the member that had the last order
    stalled: float  # [waiting units]
    least_left: float  # of the first unfinished move [m]
    where: Whereabouts
    group: Group
    search: JointSearch
    dispatch: Dispatch


@portable
def is_leading(leader: Leader) -> bool:
    return leader.mode >= GROWING


@portable
def enlist(leader: Leader, sender: int, site: int, aim: Vec) -> None:
    group = leader.group
    member = group.members[group.count]
    member.sender = sender
    member.aim = aim
    group.start.sites[group.count] = site
    leader.dispatch.standing.sites[group.count] = site
    leader.dispatch.targets.sites[group.count] = site
    leader.where.points[group.count] = group.sites.items[site].position
    group.count += 1


@portable
def begin_leading(world: Map, guide: Guide, sender: int, leader: Leader) -> None:
    group = leader.group
    group.count = 0
    group.sites.count = 0
    group.sites.grown = 0
    add_site(world, group.sites, site_for(world, guide.origin))
    enlist(leader, sender, 0, guide.goal)
    leader.mode = GROWING
    leader.site_limit = FIRST_SITES


@portable
def find_member(group: Group, sender: int) -> int:
    for index in range(group.count):
        if group.members[index].sender == sender:
            return index
    return -1


@portable
def enlist_neighbors(parameters: Parameters, world: Map, nearest: Nearest, leader: Leader) -> None:
    """Take in the robots that the roadmap has reached. Any others must make way as usual."""
    group = leader.group
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        if (
            group.count < MAX_MEMBERS
            and other.role < HALTED
            and find_member(group, other.sender) < 0
        ):
            site = attach_site(
                world, group.sites, site_for(world, stop_point_of(parameters, other))
            )
            if site >= 0:
                enlist(leader, other.sender, site, other.position + aim_of(parameters, other))


@portable
def route_exit(world: Map, guide: Guide, group: Group) -> int:
    """Return the last site along the leader's route."""
    found = 0
    for step in range(1, int(guide.to_go / (BESIDE * world.radius)) + 1):
        point = guide.origin + route_ahead(guide, float(step) * BESIDE * world.radius)
        site = nearest_site(group.sites, point)
        if norm(group.sites.items[site].position - point) > BESIDE * world.radius:
            break
        found = site
    return found


@portable
def set_goals(world: Map, guide: Guide, group: Group) -> None:
    """A leader whose goal is off the roadmap must get to its edge, and so past all the others."""
    for index in range(group.count):
        group.members[index].goal = attach_site(world, group.sites, group.members[index].aim)
    if group.members[0].goal == NOWHERE:
        group.members[0].goal = route_exit(world, guide, group)


@portable
def work_on_plan(
    parameters: Parameters, world: Map, guide: Guide, nearest: Nearest, leader: Leader
) -> None:
    group = leader.group
    sites = group.sites
    exhausted = sites.grown == sites.count or sites.count == MAX_SITES
    if leader.mode == SEARCHING:
        first = expand_node(parameters, group, leader.search)
        if first < 0 and exhausted and leader.search.nearest > 0:  # there may be room further on
            first = first_move_toward(leader.search, leader.search.nearest)
        if first > 0:
            leader.mode = DISPATCHING
            leader.dispatch.move = first
            leader.stalled = 0.0
            leader.least_left = 1e9
        elif first < 0:
            leader.mode = FAILED if exhausted else GROWING
            leader.site_limit = sites.count + MORE_SITES
    elif sites.count < leader.site_limit and not exhausted:
        grow_sites(world, sites)
    else:
        enlist_neighbors(parameters, world, nearest, leader)
        set_goals(world, guide, group)
        begin_joint_search(parameters, group, leader.search)
        leader.mode = SEARCHING


@portable
def dispatch_plan(parameters: Parameters, guide: Guide, nearest: Nearest, leader: Leader) -> None:
    leader.where.points[0] = guide.origin
    for slot in range(nearest.count):
        index = find_member(leader.group, nearest.messages[slot].sender)
        if index >= 0:
            leader.where.points[index] = stop_point_of(parameters, nearest.messages[slot])
    move = leader.dispatch.move
    left = advance_targets(parameters, leader.group, leader.search, leader.where, leader.dispatch)
    leader.stalled += parameters.dt / waiting_unit(parameters)
    if move != leader.dispatch.move or left < leader.least_left:
        leader.least_left = left
        leader.stalled = 0.0
    if leader.dispatch.move == 0 or leader.stalled > STALL_TIME:
        leader.mode = IDLE


@portable
def lead(
    parameters: Parameters, world: Map, guide: Guide, nearest: Nearest, leader: Leader
) -> None:
    """Do one tick's share of the work."""
    if leader.mode == DISPATCHING:
        dispatch_plan(parameters, guide, nearest, leader)
    for _unit in range(WORK):
        if leader.mode == GROWING or leader.mode == SEARCHING:
            work_on_plan(parameters, world, guide, nearest, leader)


@portable
def target_of(leader: Leader, member: int) -> Vec:
    return leader.group.sites.items[leader.dispatch.targets.sites[member]].position
