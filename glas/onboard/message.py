"""What robots tell each other, and whom each of them attends to."""

from typing import Annotated

from glas.onboard.parameters import Parameters, squashed
from glas.portable import Array, Int8, Record, Vec, portable, record
from glas.portable.vector import clamp, dot

WAY_UNIT = 0.1  # radii; one count of a message's `way`
MAX_NEAREST = 12


@record
class Message(Record):
    """One robot's broadcast, 40 bytes. It gives the state after the command just chosen."""

    position: Vec  # [m]
    velocity: Vec  # [m/s]
    sender: int  # unique within the swarm
    priority: int  # above zero while the sender claims its way
    way: Annotated[Array[Int8], 6]  # a near and a far point of where it means to go


@record
class Inbox(Record):
    """The latest message from every other robot within the sensing radius, in any order."""

    count: int
    messages: Array[Message]


@record
class Nearest(Record):
    """The closest few senders, closest first. The barrier does not rely on it."""

    count: int
    indices: Annotated[Array[int], MAX_NEAREST]  # into the inbox
    squares: Annotated[Array[float], MAX_NEAREST]  # squared distance, heights squashed [m^2]


@portable
def set_way_point(parameters: Parameters, message: Message, which: int, offset: Vec) -> None:
    """Store the near (0) or far (1) point of the way, as an offset [m] from the sender."""
    counts = offset * (1.0 / (WAY_UNIT * parameters.radius))
    message.way[3 * which] = int(clamp(counts.x, -127.0, 127.0))
    message.way[3 * which + 1] = int(clamp(counts.y, -127.0, 127.0))
    message.way[3 * which + 2] = int(clamp(counts.z, -127.0, 127.0))


@portable
def way_point(parameters: Parameters, message: Message, which: int) -> Vec:
    """Return the near (0) or far (1) point of the way, as an offset [m] from the sender."""
    x = float(message.way[3 * which])
    y = float(message.way[3 * which + 1])
    z = float(message.way[3 * which + 2])
    return Vec(x, y, z) * (WAY_UNIT * parameters.radius)


@portable
def is_heard(parameters: Parameters, own: Message, other: Message) -> bool:
    """Return whether a message comes from another robot within the sensing radius."""
    offset = other.position - own.position
    limit = parameters.sensing_radius
    return other.sender != own.sender and dot(offset, offset) <= limit * limit


@portable
def goes_before(inbox: Inbox, nearest: Nearest, index: int, square: float, slot: int) -> bool:
    """Return whether a message sorts ahead of a slot. Ties go by sender, not by arrival."""
    if square != nearest.squares[slot]:
        return square < nearest.squares[slot]
    return inbox.messages[index].sender < inbox.messages[nearest.indices[slot]].sender


@portable
def find_nearest(parameters: Parameters, own: Message, inbox: Inbox, nearest: Nearest) -> None:
    nearest.count = 0
    for index in range(inbox.count):
        if not is_heard(parameters, own, inbox.messages[index]):
            continue
        offset = squashed(parameters, inbox.messages[index].position - own.position)
        square = dot(offset, offset)
        slot = nearest.count
        while slot > 0 and goes_before(inbox, nearest, index, square, slot - 1):
            if slot < MAX_NEAREST:
                nearest.indices[slot] = nearest.indices[slot - 1]
                nearest.squares[slot] = nearest.squares[slot - 1]
            slot -= 1
        if slot < MAX_NEAREST:
            nearest.indices[slot] = index
            nearest.squares[slot] = square
            nearest.count = min(nearest.count + 1, MAX_NEAREST)
