"""What a robot believes of its neighbors when the radio is late and loses packets.

A belief is the sender's last message and the ticks of silence since. The barrier keeps clear of
wherever the sender can have got by then, which grows for as long as the silence lasts.
"""

import math
from typing import Annotated

from glas.onboard.comms.message import Message, is_within, stop_point_of
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import dot, norm, unit
from glas.vehicles.braking import message_age, reach_along, spread
from glas.vehicles.parameters import Parameters, downwash_scaled

MAX_BELIEFS = 64
DRONE_BELIEFS = 24  # in a Crazyflie, whose radio channel carries no more
LONGEST_SILENCE = 1000000000  # ticks; the count stops short of overflowing


@record
class FreeBall(Record):
    """A ball, downwash-scaled, that is safe from the robots which a full table had no room for."""

    bounded: bool  # there were any
    center: Vec  # [m]
    radius: float  # [m]


@record
class Beliefs(Record):
    """The nearest robots that have been heard, in any order."""

    swarm_size: int  # if all are in radio range and fit the table; otherwise zero
    count: int
    latest: int  # the slot last written
    hold_ticks: int  # ticks for which some robot or obstacle within reach may be unknown
    spell: int  # ticks since the newer free ball was begun
    free: Annotated[
        Array[FreeBall], 2
    ]  # older and newer; each robot left out has been heard in one
    silences: Annotated[Array[int], MAX_BELIEFS]
    messages: Annotated[Array[Message], MAX_BELIEFS]


@portable
def listening_ticks(parameters: Parameters) -> int:
    """Return how long it can take to hear from every robot within reach."""
    return parameters.radio.max_losses + parameters.radio.lag + 1


@portable
def is_listening(beliefs: Beliefs) -> bool:
    """Return whether something within reach may be unknown."""
    return beliefs.hold_ticks > 0 or beliefs.count + 1 < beliefs.swarm_size


@portable
def longest_silence(beliefs: Beliefs) -> int:
    longest = 0
    for slot in range(beliefs.count):
        longest = max(longest, beliefs.silences[slot])
    return longest


@portable
def squared_gap(parameters: Parameters, position: Vec, message: Message) -> float:
    offset = downwash_scaled(parameters, message.position - position)
    return dot(offset, offset)


@portable
def find_sender(beliefs: Beliefs, sender: int) -> int:
    """Return a sender's slot, or else the first free one. Senders tend to come in one order."""
    slot = beliefs.latest
    for _tried in range(beliefs.count):
        slot = slot + 1 if slot + 1 < beliefs.count else 0
        if beliefs.messages[slot].sender == sender:
            return slot
    return beliefs.count


@portable
def leave_out(parameters: Parameters, ball: FreeBall, own: Message, other: Message) -> None:
    """Shrink a ball to keep clear of wherever a robot can get before it is next heard."""
    heading = unit(other.velocity) if norm(other.velocity) > 0.0 else Vec(1.0, 0.0, 0.0)
    age = message_age(parameters, parameters.radio.max_losses)
    keep_off = parameters.margins.apart + reach_along(parameters, other.velocity, heading, age)
    if not ball.bounded:
        ball.bounded = True
        ball.center = own.position
        ball.radius = parameters.radio.reach
    gap = math.sqrt(squared_gap(parameters, ball.center, other))
    ball.radius = min(ball.radius, gap - keep_off)


@portable
def free_room(parameters: Parameters, beliefs: Beliefs, own: Message) -> float:
    """Return how far [m] the stop point may move, for all that is known of robots left out."""
    room = parameters.radio.reach
    for index in range(2):
        ball = beliefs.free[index]
        if ball.bounded:
            stop = stop_point_of(parameters, own)
            room = min(room, ball.radius - norm(downwash_scaled(parameters, stop - ball.center)))
            if squared_gap(parameters, ball.center, own) > ball.radius * ball.radius:
                return 0.0
    return max(room, 0.0)


@portable
def believe(parameters: Parameters, beliefs: Beliefs, own: Message, message: Message) -> None:
    """Take in one message. A full table keeps the nearest."""
    if not is_within(parameters.radio.reach, own, message):
        return
    if not norm(message.velocity) <= 2.0 * parameters.max_speed:  # no robot of ours sent that
        return
    slot = find_sender(beliefs, message.sender)
    if slot == MAX_BELIEFS:
        farthest = squared_gap(parameters, own.position, message)
        for index in range(MAX_BELIEFS):
            square = squared_gap(parameters, own.position, beliefs.messages[index])
            if square > farthest and beliefs.silences[index] <= parameters.radio.max_losses:
                farthest = square
                slot = index
        if slot < MAX_BELIEFS:
            leave_out(parameters, beliefs.free[1], own, beliefs.messages[slot])
        else:
            leave_out(parameters, beliefs.free[1], own, message)
    if slot < MAX_BELIEFS:
        beliefs.messages[slot] = message
        beliefs.silences[slot] = 0
        beliefs.count = max(beliefs.count, slot + 1)
        beliefs.latest = slot


@portable
def forget(beliefs: Beliefs, slot: int) -> None:
    beliefs.count -= 1
    beliefs.messages[slot] = beliefs.messages[beliefs.count]
    beliefs.silences[slot] = beliefs.silences[beliefs.count]


@portable
def age_beliefs(parameters: Parameters, beliefs: Beliefs, own: Message) -> None:
    """Count a tick of silence. Only a robot that fell silent at the radio's edge is forgotten."""
    beliefs.spell += 1
    if beliefs.spell >= listening_ticks(parameters):
        beliefs.spell = 0
        beliefs.free[0] = beliefs.free[1]
        beliefs.free[1].bounded = False
    edge = parameters.radio.reach - 3.0 * spread(parameters, parameters.radio.max_losses)
    for slot in range(beliefs.count - 1, -1, -1):
        overdue = beliefs.silences[slot] == parameters.radio.max_losses + 1
        beliefs.silences[slot] = min(beliefs.silences[slot] + 1, LONGEST_SILENCE)
        if overdue and norm(beliefs.messages[slot].position - own.position) > edge:
            forget(beliefs, slot)
