"""What a drone reports, as it arrives."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from firmware_export.ground import blocks
from firmware_export.ground.blocks import BLOCKS, MILLI, MOTION, POSITION_SPAN, Block
from firmware_export.protocol import Fault, State

CLOCK_WRAP = 2**24  # ms


class Status(NamedTuple):
    """The latest that is known of a drone."""

    state: State
    fault: Fault
    position: np.ndarray  # (3,) [m]
    velocity: np.ndarray  # (3,) [m/s]
    uncertainty: float  # m; the position's largest standard deviation
    battery: float  # V
    course: int  # the checksum of the upload that it accepted
    heard: int  # other drones, in the last second
    home: bool  # it rests at its last goal
    goal_id: int  # of the last goal that it took from the ground station
    violations: int  # times that it has left its tracking error since taking off
    supervisor: int  # the bits of the firmware's supervisor.info


class Telemetry:
    """One drone's reports. cflib's thread writes them, and any other may read.

    Attributes:
        arrived_at: When the last word of its motion came [s], by the ground station's clock.
        clock_offset: That clock minus the drone's [s], going by the quickest report.
        center: Of the course (3,) [m]. Positions wrap round, and are taken to be near it.
    """

    def __init__(self) -> None:
        self.arrived_at, self.clock_offset = -math.inf, math.inf
        self.center = np.zeros(3)
        self._milliseconds = 0
        # Each row is a time [s] by the drone's clock, and then the block's variables.
        self._rows: dict[Block, list[tuple[float, ...]]] = {block: [] for block in BLOCKS}
        self._values: dict[str, Any] = {}

    def receive(self, block: Block, now: float, milliseconds: int, values: dict[str, Any]) -> None:
        self._values = self._values | values  # replaced whole, so that no reader sees half a block
        self._milliseconds += (milliseconds - self._milliseconds) % CLOCK_WRAP
        taken = self._milliseconds / 1000
        self.clock_offset = min(self.clock_offset, now - taken)
        self._rows[block].append((taken, *(values[name] for name in block)))
        if block is MOTION:
            self.arrived_at = now

    def history(
        self, block: Block, last: int = 0
    ) -> tuple[np.ndarray, Callable[[*tuple[str, ...]], np.ndarray]]:
        """Return a block's S packets, or only the last so many.

        That is their times (S,) [s] by our clock, and a function from K names to values (S, K).
        """
        rows = np.reshape(self._rows[block][-last:], (-1, 1 + len(block)))
        time = rows[:, 0] + self.clock_offset
        return time, lambda *names: rows[:, [1 + block.index(name) for name in names]]

    def in_metres(self, millimetres: np.ndarray) -> np.ndarray:
        """Return the positions (..., 3) [m] that 16-bit ones stand for."""
        position = MILLI * millimetres
        return position + POSITION_SPAN * np.round((self.center - position) / POSITION_SPAN)

    @property
    def heard_at(self) -> float:
        """When it last reported its motion [s], by our clock. That may have queued since."""
        rows = self._rows[MOTION]
        return rows[-1][0] + self.clock_offset if rows else -math.inf

    @property
    def complete(self) -> bool:
        """Whether every block has arrived, so that there is a status."""
        return all(self._rows.values())

    @property
    def status(self) -> Status:
        values = self._values
        return Status(
            state=State(values["glas.state"]),
            fault=Fault(values["glas.fault"]),
            position=self.in_metres(_vector(values, blocks.POSITION)),
            velocity=MILLI * _vector(values, blocks.VELOCITY),
            uncertainty=math.sqrt(np.abs(_vector(values, blocks.VARIANCE)).max()),
            battery=MILLI * values[blocks.BATTERY],
            course=values["glas.course"],
            heard=values["glas.heard"],
            home=bool(values["glas.home"]),
            goal_id=values["glas.goalId"],
            violations=values["glas.violations"],
            supervisor=values["supervisor.info"],
        )


def _vector(values: dict[str, Any], names: tuple[str, ...]) -> np.ndarray:
    return np.array([values[name] for name in names])
