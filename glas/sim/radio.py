"""A perfect radio: each robot hears the last message of every robot within its sensing radius."""

import math

import numpy as np

from glas.onboard.message import Inbox, Message, is_heard
from glas.onboard.parameters import Parameters
from glas.onboard.tick import Robot
from glas.portable import Array, Record, allocate, kernel, record
from glas.portable.vector import set_row
from glas.world.grid import BLOCK, Grid, cell_around, fill_grid, new_grid


@record
class Radio(Record):
    """The messages on the air during one step."""

    sent: Array[Message]  # by robot
    grid: Grid
    inbox: Inbox  # of the robot that last listened


def new_radio(parameters: Parameters, count: int) -> Radio:
    grid = new_grid(1.001 * parameters.sensing_radius, math.sqrt(count), count)
    return Radio(allocate(Message, count), grid, Inbox(messages=allocate(Message, count)))


@kernel
def broadcast(radio: Radio, robots: Array[Robot], places: np.ndarray) -> None:
    """Put every robot's message on the air. `places` (N, 3) is scratch."""
    for index in range(len(places)):
        radio.sent[index] = robots[index].message
        set_row(places, index, radio.sent[index].position)
    fill_grid(radio.grid, places, places)


@kernel
def listen(radio: Radio, parameters: Parameters, index: int) -> Inbox:
    """Return the messages that one robot hears."""
    grid, inbox, own = radio.grid, radio.inbox, radio.sent[index]
    count = 0
    for which in range(BLOCK):
        cell = cell_around(grid, own.position, which)
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            other = radio.sent[grid.items[entry]]
            if is_heard(parameters, own, other):
                inbox.messages[count] = other
                count += 1
    inbox.count = count
    return inbox
