"""A group's orders. The leader sends one in each message, to its members in turn."""

from glas.onboard.comms.message import (
    DIRECTING,
    Message,
    Nearest,
    is_order_for,
    order_of,
    set_order,
)
from glas.onboard.coordination.joint.leader import Leader, target_of
from glas.portable import Record, Vec, portable, record
from glas.vehicles.parameters import Parameters

ORDER_LIFE = 20  # ticks; a member that hears nothing more is then on its own again


@record
class Order(Record):
    """What a member was last told."""

    leader: int  # its sender
    priority: int
    target: Vec  # [m]
    ticks_left: int


@portable
def give_order(parameters: Parameters, leader: Leader, own: Message) -> None:
    """Put an order in a message that will give the leader's state after this tick."""
    last = leader.group.count - 1
    leader.turn = leader.turn + 1 if leader.turn < last else min(1, last)
    offset = target_of(leader, leader.turn) - (own.position + own.velocity * parameters.dt)
    set_order(parameters, own, leader.group.members[leader.turn].sender, offset)


@portable
def take_order(parameters: Parameters, own: Message, nearest: Nearest, order: Order) -> int:
    """Heed the highest leader that addresses this robot. Return the highest priority of any."""
    order.ticks_left = max(order.ticks_left - 1, 0)
    highest = 0
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        if other.role != DIRECTING:
            order.ticks_left = 0 if other.sender == order.leader else order.ticks_left
            continue
        highest = max(highest, other.priority)
        heeded = order.ticks_left == 0 or other.priority >= order.priority
        if heeded and is_order_for(parameters, other, own):
            order.leader = other.sender
            order.priority = other.priority
            order.target = other.position + order_of(parameters, other)
            order.ticks_left = ORDER_LIFE
    return highest
