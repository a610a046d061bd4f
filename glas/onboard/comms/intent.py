"""Timed intent: where a robot means to be after each of its next few steps.

A message holds each step's move in 15 bits: 7 for each axis in the plane, and 5 in space.
"""

from typing import Annotated

from glas.onboard.comms.message import STEPS, Message, stop_point_of
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import clamp
from glas.vehicles.parameters import Parameters

LONGEST_MOVE = 3.0  # radii along an axis in one step; the rest is made up in the next


@record
class Intent(Record):
    """A stop point now, and after each step [m]."""

    points: Annotated[Array[Vec], STEPS + 1]


@portable
def stay_at(point: Vec, intent: Intent) -> None:
    for index in range(STEPS + 1):
        intent.points[index] = point


@portable
def point_at(intent: Intent, steps: float) -> Vec:
    """Return the point [m] after any number of steps. Past the last one, it stays."""
    whole = min(int(steps), STEPS - 1)
    move = intent.points[whole + 1] - intent.points[whole]
    return intent.points[whole] + move * min(steps - float(whole), 1.0)


@portable
def axis_bits(parameters: Parameters) -> int:
    return 7 if parameters.planar else 5


@portable
def move_unit(parameters: Parameters) -> float:
    """Return the length [m] of one count."""
    return LONGEST_MOVE * parameters.radius / float((1 << (axis_bits(parameters) - 1)) - 1)


@portable
def packed_axis(counts: float, bits: int) -> int:
    """Return a number rounded, in two's complement."""
    most = float((1 << (bits - 1)) - 1)
    return (int(clamp(counts, -most, most) + 128.5) - 128) & ((1 << bits) - 1)


@portable
def unpacked_axis(packed: int, bits: int) -> float:
    return float((packed & ((1 << (bits - 1)) - 1)) - (packed & (1 << (bits - 1))))


@portable
def unpacked_move(packed: int, bits: int) -> Vec:
    """Return a move in counts."""
    height = unpacked_axis(packed >> (2 * bits), bits)
    return Vec(unpacked_axis(packed, bits), unpacked_axis(packed >> bits, bits), height)


@portable
def announce_intent(
    parameters: Parameters, intent: Intent, steps: float, start: Vec, message: Message
) -> None:
    """Put in a message what is left of an intent after some steps, from a stop point [m]."""
    bits = axis_bits(parameters)
    length = move_unit(parameters)
    for step in range(STEPS):
        move = (point_at(intent, steps + float(step + 1)) - start) * (1.0 / length)
        packed = packed_axis(move.x, bits) + (packed_axis(move.y, bits) << bits)
        if not parameters.planar:
            packed += packed_axis(move.z, bits) << (2 * bits)
        message.moves[step] = packed
        start += unpacked_move(packed, bits) * length  # so that rounding does not add up


@portable
def read_intent(parameters: Parameters, message: Message, steps: int, intent: Intent) -> None:
    """Write the sender's stop point, and where it will be after each of the first steps."""
    bits = axis_bits(parameters)
    length = move_unit(parameters)
    intent.points[0] = stop_point_of(parameters, message)
    for step in range(steps):
        move = unpacked_move(message.moves[step], bits) * length
        intent.points[step + 1] = intent.points[step] + move
