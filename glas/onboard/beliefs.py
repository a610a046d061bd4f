"""What a robot believes of its neighbors when the radio is late and loses packets.

A belief is the sender's last message and the ticks of silence since. `spread` turns that into how
far the sender can have got.
"""

from typing import Annotated

from glas.onboard.message import HALTED, SINKING, Message, is_heard, stand_down
from glas.onboard.parameters import Parameters, barrier_reach, spread, squashed
from glas.portable import Array, Int16, Record, Vec, portable, record
from glas.portable.vector import dot, norm

MAX_BELIEFS = 32


@record
class Beliefs(Record):
    """The nearest robots that have been heard, in any order."""

    count: int
    wary: int  # ticks for which some robot or obstacle within reach may be unknown
    silences: Annotated[Array[Int16], MAX_BELIEFS]
    messages: Annotated[Array[Message], MAX_BELIEFS]


@portable
def listen_afresh(parameters: Parameters, beliefs: Beliefs) -> None:
    """Stay put for as long as it can take to hear from every robot within reach."""
    beliefs.wary = max(beliefs.wary, parameters.max_losses + parameters.lag + 1)


@portable
def squared_gap(parameters: Parameters, position: Vec, message: Message) -> float:
    offset = squashed(parameters, message.position - position)
    return dot(offset, offset)


@portable
def believe(parameters: Parameters, beliefs: Beliefs, own: Message, message: Message) -> None:
    """Take in one message. A full table keeps the nearest."""
    if not is_heard(parameters, own, message):
        return
    if not norm(message.velocity) <= 2.0 * parameters.max_speed:  # no robot of ours sent that
        return
    slot = 0
    while slot < beliefs.count and beliefs.messages[slot].sender != message.sender:
        slot += 1
    if slot == MAX_BELIEFS:
        farthest = squared_gap(parameters, own.position, message)
        for index in range(MAX_BELIEFS):
            square = squared_gap(parameters, own.position, beliefs.messages[index])
            if square > farthest:
                farthest = square
                slot = index
        # The one left out could come this near before it is next heard.
        safe = barrier_reach(parameters) + 2.0 * spread(parameters, parameters.max_losses)
        if farthest < safe * safe:
            listen_afresh(parameters, beliefs)
    if slot < MAX_BELIEFS:
        beliefs.messages[slot] = message
        beliefs.silences[slot] = 0
        beliefs.count = max(beliefs.count, slot + 1)


@portable
def age_beliefs(parameters: Parameters, beliefs: Beliefs, own: Message) -> None:
    """Count a tick of silence. A robot silent too long has left the radio's range, or stopped."""
    edge = parameters.sensing_radius - 3.0 * spread(parameters, parameters.max_losses)
    for slot in range(beliefs.count - 1, -1, -1):
        message = beliefs.messages[slot]
        if beliefs.silences[slot] <= parameters.max_losses:
            beliefs.silences[slot] += 1
        elif norm(message.position - own.position) > edge:
            beliefs.count -= 1
            beliefs.messages[slot] = beliefs.messages[beliefs.count]
            beliefs.silences[slot] = beliefs.silences[beliefs.count]
        else:
            stand_down(message, SINKING if message.role == SINKING else HALTED)
