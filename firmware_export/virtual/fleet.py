"""A fleet of virtual Crazyflies, which the ground station cannot tell from a real one."""

import functools
import threading
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Self

import numpy as np

from firmware_export.ground.fleet import Fleet
from firmware_export.protocol import PROTOCOL, Stamp, policy_number
from firmware_export.virtual.board import Board
from firmware_export.virtual.clock import VirtualClock
from firmware_export.virtual.hangar import Hangar
from firmware_export.virtual.loopback import STALL, Port
from glas.onboard.policy import Policy, load_policy
from glas.world.scenario import Scenario

SPACING = 0.5  # m between drones that have no other place


class VirtualFleet:
    """Stand-ins for a fleet's drones, running the exported app. Use it in a `with` block.

    Args:
        like: Gives their names, their radio settings and any places where they stand.
        policy: The one that their app is exported with; by default, the shipped one.
        flashed: Whether they start with the app, or need flashing.
        real_time: Whether to go no faster than real time.

    Attributes:
        fleet: What to flash or fly.
        hangar: The physics, with the drones' true positions.
        boards: Each drone's radio and bootloader.
    """

    def __init__(
        self,
        like: Fleet,
        policy: Policy | None = None,
        *,
        flashed: bool = True,
        real_time: bool = False,
        seed: int = 0,
    ) -> None:
        policy = policy or load_policy()
        app = Stamp(PROTOCOL, policy_number(policy))
        places = [drone.place or (SPACING * i, 0, 0) for i, drone in enumerate(like.drones)]
        self._turn = threading.Condition()
        self._ports: list[Port] = []
        with ExitStack() as resources:
            self.hangar = resources.enter_context(closing(Hangar(np.array(places), policy, seed)))
            for drone in self.hangar.drones:
                make_board = functools.partial(Board, drone, app=app, flashed=flashed)
                self._ports.append(resources.enter_context(closing(Port(make_board, self._turn))))
            self._resources = resources.pop_all()
        self.boards = [port.board for port in self._ports]
        drones = zip(like.drones, self._ports, strict=True)
        stand_ins = tuple(replace(drone, stand_in=port.uri) for drone, port in drones)
        self.fleet = Fleet(stand_ins, VirtualClock(self._step, real_time))

    @classmethod
    def for_course(cls, scenario: Scenario, like: Fleet | None = None, **options: Any) -> Self:
        """Return a drone for each robot. Any that has no place stands under its robot's start."""
        like = (like or Fleet.numbered(scenario.robot_count)).in_order_of(scenario)
        floor = float(scenario.low[2]) if scenario.dimensions == 3 else 0.0
        drones = [
            replace(drone, place=drone.place or (*start[:2], floor))
            for drone, start in zip(like.drones, scenario.starts.tolist(), strict=True)
        ]
        return cls(Fleet(tuple(drones)), **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _step(self) -> None:
        with self._turn:
            self._await_ground_station()
            self.hangar.step()
            for port in self._ports:
                port.send(port.board.reports(round(1000 * self.hangar.time)))
            self._await_ground_station()

    def _await_ground_station(self) -> None:
        if not self._turn.wait_for(lambda: all(port.quiet for port in self._ports), STALL):
            raise TimeoutError("cflib has stopped reading from the virtual fleet")
