"""What robots tell each other, and whom each of them attends to."""

import math
from typing import Annotated

from glas.onboard.parameters import Parameters, squashed
from glas.portable import Array, Int8, Int16, Record, Vec, portable, record
from glas.portable.vector import dot, shortened

BEND = 0  # the point of a way where its lane turns
END = 1  # where its lane ends
AIM = 2  # the goal
LANE_RANGE = 12.7  # radii that a message can express
AIM_RANGE = 42.0
MAX_NEAREST = 12


@record
class Message(Record):
    """One robot's broadcast, 40 bytes. It gives the state after the command just chosen."""

    position: Vec  # [m]
    velocity: Vec  # [m/s]
    sender: int  # unique within the swarm
    priority: Int16  # above zero while the sender claims its lane
    passing: bool  # that claim is for going through a one-lane passage
    way: Annotated[Array[Int8], 9]  # where it means to go: BEND, END and AIM


@record
class Inbox(Record):
    """The latest message from every other robot within the sensing radius, in any order."""

    count: int
    messages: Array[Message]


@record
class Nearest(Record):
    """The closest few senders, closest first. The barrier does not rely on it."""

    count: int
    messages: Annotated[Array[Message], MAX_NEAREST]
    squares: Annotated[Array[float], MAX_NEAREST]  # squared distance, heights squashed [m^2]


@portable
def way_unit(parameters: Parameters, which: int) -> float:
    return (AIM_RANGE if which == AIM else LANE_RANGE) * parameters.radius / 127.0


@portable
def set_way_point(parameters: Parameters, message: Message, which: int, offset: Vec) -> None:
    """Store one point of the way, as an offset [m] from the sender; shortened if out of range."""
    counts = shortened(offset * (1.0 / way_unit(parameters, which)), 127.0)
    message.way[3 * which] = math.floor(counts.x + 0.5)
    message.way[3 * which + 1] = math.floor(counts.y + 0.5)
    message.way[3 * which + 2] = math.floor(counts.z + 0.5)


@portable
def way_point(parameters: Parameters, message: Message, which: int) -> Vec:
    """Return one point of the way, as an offset [m] from the sender."""
    x = float(message.way[3 * which])
    y = float(message.way[3 * which + 1])
    z = float(message.way[3 * which + 2])
    return Vec(x, y, z) * way_unit(parameters, which)


@portable
def is_heard(parameters: Parameters, own: Message, other: Message) -> bool:
    """Return whether a message comes from another robot within the sensing radius."""
    offset = other.position - own.position
    limit = parameters.sensing_radius
    return other.sender != own.sender and dot(offset, offset) <= limit * limit


@portable
def goes_before(nearest: Nearest, message: Message, square: float, slot: int) -> bool:
    """Return whether a message sorts ahead of a slot. Ties go by sender, not by arrival."""
    if square != nearest.squares[slot]:
        return square < nearest.squares[slot]
    return message.sender < nearest.messages[slot].sender


@portable
def find_nearest(parameters: Parameters, own: Message, inbox: Inbox, nearest: Nearest) -> None:
    nearest.count = 0
    for index in range(inbox.count):
        other = inbox.messages[index]
        if not is_heard(parameters, own, other):
            continue
        offset = squashed(parameters, other.position - own.position)
        square = dot(offset, offset)
        slot = nearest.count
        while slot > 0 and goes_before(nearest, other, square, slot - 1):
            if slot < MAX_NEAREST:
                nearest.messages[slot] = nearest.messages[slot - 1]
                nearest.squares[slot] = nearest.squares[slot - 1]
            slot -= 1
        if slot < MAX_NEAREST:
            nearest.messages[slot] = other
            nearest.squares[slot] = square
            nearest.count = min(nearest.count + 1, MAX_NEAREST)
