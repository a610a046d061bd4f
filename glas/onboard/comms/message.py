"""What robots tell each other, and whom each of them attends to."""

from typing import Annotated

from glas.portable import Array, Int8, Int16, Record, Vec, portable, record
from glas.portable.vector import clamp, dot, norm, shortened
from glas.vehicles.braking import braking_span
from glas.vehicles.parameters import Parameters, downwash_scaled

STEPS = 10  # of an intent
AIM_RANGE = 42.0  # radii that a message can express
ORDER_ZOOM = 2.0  # times finer that an order is
ORDER_REACH = 10.0  # radii
PADDING_UNIT = 0.1  # radii
MAX_NEAREST = 12
LONGEST_GUESS = 0.75  # time for which a silent robot is taken to have kept its velocity [s]

# A sender's role
CRUISING = 0
CLAIMING = 1  # robots of lower priority should keep out of its intent
INSISTING = 2  # they must
DIRECTING = 3  # it insists, and leads a group; its aim and remoteness are an order for one member
HALTED = 4  # it has failed or landed, and will not make way
ADRIFT = 5  # the barrier does not steer it: it is somewhere in a column round its aim


@record
class Message(Record):
    """One robot's broadcast, 56 bytes. It gives its reference after the command just chosen."""

    position: Vec  # [m]
    velocity: Vec  # [m/s]
    sender: int  # unique within the swarm
    moves: Annotated[Array[Int16], STEPS]  # its intent
    priority: Int16  # zero while it is parked
    remoteness: Int8  # from the robot whose priority that is
    role: Int8
    aim: Annotated[Array[Int8], 3]  # its goal
    padding: Int8  # room that others should leave it, or the radius of its column


@record
class TrackedBody(Record):
    """A tracked upright column that does not cooperate. Its heights are not used."""

    position: Vec  # [m]
    velocity: Vec  # [m/s]
    radius: float  # [m]
    max_speed: float  # [m/s]


@record
class Bodies(Record):
    count: int
    items: Array[TrackedBody]


@record
class Inbox(Record):
    """The messages that have arrived since the last tick, and the latest sighting of each body."""

    count: int
    messages: Array[Message]
    bodies: Bodies


@record
class Neighbors(Record):
    """The latest message of every other robot that has been heard, in any order."""

    count: int
    messages: Array[Message]
    silences: Array[int]  # ticks since each arrived; unused in lockstep


@record
class Nearest(Record):
    """The closest few senders, closest first. The barrier does not rely on it."""

    count: int
    messages: Annotated[Array[Message], MAX_NEAREST]
    squares: Annotated[Array[float], MAX_NEAREST]  # squared distance, downwash-scaled [m^2]


@portable
def stand_down(message: Message, role: int) -> None:
    """Make a message say that its sender is going nowhere."""
    message.role = role
    message.priority = 0
    message.padding = 0
    for step in range(STEPS):
        message.moves[step] = 0
    for axis in range(3):
        message.aim[axis] = 0


@portable
def is_claim(message: Message) -> bool:
    return message.role >= CLAIMING and message.role <= DIRECTING


@portable
def stop_point_of(parameters: Parameters, message: Message) -> Vec:
    return message.position + braking_span(parameters, message.velocity)


@portable
def silence_of(parameters: Parameters, neighbors: Neighbors, index: int) -> int:
    return neighbors.silences[index] if parameters.radio.lag > 0 else 0


@portable
def set_aim(parameters: Parameters, message: Message, offset: Vec) -> None:
    """Store the aim, as an offset [m] from the sender; shortened if out of range."""
    counts = shortened(offset * (127.0 / (AIM_RANGE * parameters.radius)), 127.0)
    message.aim[0] = int(counts.x + 128.5) - 128  # rounds, and faster than floorf
    message.aim[1] = int(counts.y + 128.5) - 128
    message.aim[2] = int(counts.z + 128.5) - 128


@portable
def aim_of(parameters: Parameters, message: Message) -> Vec:
    """Return the aim, as an offset [m] from the sender."""
    counts = Vec(float(message.aim[0]), float(message.aim[1]), float(message.aim[2]))
    return counts * (AIM_RANGE * parameters.radius / 127.0)


@portable
def set_order(parameters: Parameters, message: Message, member: int, offset: Vec) -> None:
    """Make a message send a robot to a point, at an offset [m] from the sender."""
    message.role = DIRECTING
    message.remoteness = member & 127
    set_aim(parameters, message, offset * ORDER_ZOOM)


@portable
def order_of(parameters: Parameters, message: Message) -> Vec:
    """Return the offset [m] from the sender of the point in its order."""
    return aim_of(parameters, message) * (1.0 / ORDER_ZOOM)


@portable
def is_order_for(parameters: Parameters, message: Message, own: Message) -> bool:
    """Numbers are cut short in an order, so it is only for a robot that is near its point."""
    offset = message.position + order_of(parameters, message) - own.position
    return message.remoteness == own.sender & 127 and norm(offset) < ORDER_REACH * parameters.radius


@portable
def padding_of(parameters: Parameters, message: Message) -> float:
    """Return the padding [m]."""
    return float(message.padding) * PADDING_UNIT * parameters.radius


@portable
def announce_drift(parameters: Parameters, message: Message, offset: Vec, radius: float) -> None:
    """Make a message say that its sender is in a column of a radius [m], at an offset [m]."""
    stand_down(message, ADRIFT)
    set_aim(parameters, message, offset)
    message.padding = int(clamp(radius / (PADDING_UNIT * parameters.radius), 0.0, 127.0) + 0.5)


@portable
def read_column(parameters: Parameters, message: Message, column: TrackedBody) -> None:
    """Write the column in which a robot is adrift."""
    column.position = message.position + aim_of(parameters, message)
    column.velocity = message.velocity
    column.radius = padding_of(parameters, message)


@portable
def is_within(limit: float, own: Message, other: Message) -> bool:
    """Return whether a message comes from another robot within a distance [m]."""
    offset = other.position - own.position
    return dot(offset, offset) <= (limit * limit if other.sender != own.sender else -1.0)


@portable
def is_heard(parameters: Parameters, own: Message, other: Message) -> bool:
    """Return whether a message comes from another robot within the sensing radius."""
    return is_within(parameters.sensing_radius, own, other)


@record
class Ranking(Record):
    """Indices of neighbors, closest first."""

    indices: Annotated[Array[int], MAX_NEAREST]


@portable
def find_nearest(
    parameters: Parameters, own: Message, neighbors: Neighbors, nearest: Nearest
) -> None:
    """Copy the closest messages, each moved on to where its sender most likely is by now."""
    ranking = Ranking()
    count = 0
    for index in range(neighbors.count):
        other = neighbors.messages[index]
        if not is_heard(parameters, own, other):
            continue
        offset = downwash_scaled(parameters, other.position - own.position)
        square = dot(offset, offset)
        slot = count
        while slot > 0 and square <= nearest.squares[slot - 1]:
            tied = square == nearest.squares[slot - 1]  # ties go by sender, not by arrival
            if tied and other.sender > neighbors.messages[ranking.indices[slot - 1]].sender:
                break
            if slot < MAX_NEAREST:
                ranking.indices[slot] = ranking.indices[slot - 1]
                nearest.squares[slot] = nearest.squares[slot - 1]
            slot -= 1
        if slot < MAX_NEAREST:
            ranking.indices[slot] = index
            nearest.squares[slot] = square
            count = min(count + 1, MAX_NEAREST)
    nearest.count = count
    for rank in range(count):
        nearest.messages[rank] = neighbors.messages[ranking.indices[rank]]
        copy = nearest.messages[rank]
        if parameters.radio.lag > 0:
            ticks = parameters.radio.lag - 1 + neighbors.silences[ranking.indices[rank]]
            copy.position += copy.velocity * min(parameters.dt * float(ticks), LONGEST_GUESS)
