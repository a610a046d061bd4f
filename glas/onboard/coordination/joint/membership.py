"""When a robot leads a group or obeys one, in place of negotiating for itself."""

from glas.geometry.map import Map
from glas.onboard.comms.message import STEPS, Bodies, Message, Nearest, aim_of
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.joint.leader import (
    FAILED,
    IDLE,
    Leader,
    begin_leading,
    is_leading,
    lead,
    target_of,
)
from glas.onboard.coordination.joint.orders import Order, take_order
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.coordination.priority import (
    chance,
    precedence,
    precedence_at,
    priority_of,
    raise_level,
)
from glas.onboard.guide import Guide
from glas.onboard.surroundings import Surroundings
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import level, norm, shortened
from glas.vehicles.braking import waiting_unit
from glas.vehicles.parameters import Parameters

GROUP_RANGE = 12.0  # radii


@record
class Membership(Record):
    rest: float  # waiting units until the robot may lead
    order: Order
    leader: Leader


@portable
def count_travellers(parameters: Parameters, nearest: Nearest) -> float:
    reach = GROUP_RANGE * parameters.radius
    count = 0.0
    for slot in range(nearest.count):
        near = nearest.squares[slot] < reach * reach
        count += (
            1.0
            if near and norm(aim_of(parameters, nearest.messages[slot])) > 1.5 * parameters.radius
            else 0.0
        )
    return count


@portable
def must_change_order(
    parameters: Parameters, constants: Constants, nearest: Nearest, state: Negotiator
) -> bool:
    """Return whether negotiation is getting a robot nowhere, for a reason other than a crowd.

    Robots that keep pushing each other off their goals are the surest sign.
    """
    progress = state.progress
    patience = constants.displaced_time if progress.has_been_home else constants.stuck_time
    stuck = progress.waited > patience or progress.stalled > constants.stall_time
    if progress.is_home or not stuck or nearest.count == 0:
        return False
    most = constants.group_size + constants.group_growth * progress.waited
    return count_travellers(parameters, nearest) <= most


@portable
def must_dodge(parameters: Parameters, here: Vec, bodies: Bodies) -> bool:
    """Return whether a body walks or is close. A joint plan knows nothing of it."""
    for index in range(bodies.count):
        body = bodies.items[index]
        gap = norm(level(body.position - here)) - body.radius
        if norm(body.velocity) > 0.0 or gap < GROUP_RANGE * parameters.radius:
            return True
    return False


@portable
def adopt_order(
    parameters: Parameters, constants: Constants, here: Vec, target: Vec, state: Negotiator
) -> None:
    """Insist on going straight to a target [m]."""
    for step in range(STEPS + 1):
        length = float(step) * constants.step * parameters.radius
        state.plan.points[step] = here + shortened(target - here, length)
    state.plan_age = 0.0
    state.cornered = 0.0
    state.claims = True
    state.insists = True


@portable
def work_in_group(
    parameters: Parameters,
    constants: Constants,
    world: Map,
    guide: Guide,
    own: Message,
    around: Surroundings,
    state: Negotiator,
    membership: Membership,
) -> bool:
    """Return whether the robot is in a group. If so, its plan leads to the target of its order."""
    nearest = around.nearest
    leader = membership.leader
    order = membership.order
    membership.rest -= parameters.dt / waiting_unit(parameters)
    if must_dodge(parameters, guide.origin, around.bodies):
        leader.mode = IDLE
        order.ticks_left = 0
        return False
    highest = take_order(parameters, own, nearest, order)
    if highest > priority_of(state.precedence):
        leader.mode = IDLE
    free = not is_leading(leader) and membership.rest <= 0.0 and highest == 0
    if free and must_change_order(parameters, constants, nearest, state):
        raise_level(state.precedence, state.seniority)
        state.precedence = precedence_at(state.seniority.takeover_level, state.seniority)
        begin_leading(world, guide, own.sender, leader)
    if is_leading(leader):
        lead(parameters, world, guide, nearest, leader)
        if leader.mode == FAILED:  # there is no room nearby, so push toward some
            state.seniority.takeover = constants.takeover_time * chance(state.seniority)
        order.target = target_of(leader, 0)
        order.ticks_left = 0
    elif order.ticks_left > 0:
        state.precedence = precedence(order.priority, 1)
    else:
        return False
    membership.rest = constants.group_rest * chance(state.seniority)
    adopt_order(parameters, constants, guide.origin, order.target, state)
    return True
