"""A fleet of virtual Crazyflies, which the ground station cannot tell from a real one."""

import functools
import math
import threading
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, Self

import numpy as np

from firmware_export.ground.clock import Clock
from firmware_export.ground.fleet import Drone, Fleet
from firmware_export.ground.mocap import Positions
from firmware_export.protocol import PROTOCOL, Stamp, State, flight_scenario, policy_number
from firmware_export.virtual.board import Board
from firmware_export.virtual.clock import RunningClock, SteppedClock
from firmware_export.virtual.faults import PlannedFault
from firmware_export.virtual.loopback import STALL, Port
from firmware_export.virtual.world import STEP, USUAL_ROOM, VirtualWorld
from glas.errors import InputError
from glas.onboard.policy.storage import Policy, load_policy
from glas.sim.run import Truth
from glas.world.scenario import Scenario
from glas.world.settings import Settings

SPACING = 0.5  # m between drones that have no other place


class VirtualFleet:
    """Stand-ins for a fleet's drones, running the exported app. Use it in a `with` block.

    Args:
        like: Gives their names, their radio settings and any places where they stand.
        policy: The one that their app is exported with; by default, the shipped one.
        flashed: Whether they start with the app, or need flashing.
        real_time: Whether time passes as it really does. If not, it passes as fast as it can,
            but only while the ground station waits.
        settings: The room's disturbances; by default, the `lab` preset's with Lighthouse.
        faults: Each as KIND or KIND@SECONDS.
        airframe: A seed for drones that are unlike the model, as real ones will be.

    Attributes:
        fleet: What to flash or fly.
        positions: The room's motion capture, if that is its positioning.
        hangar: The physics, with the drones' true positions.
        boards: Each drone's radio and bootloader.
        pending: The faults that have yet to strike.
    """

    def __init__(
        self,
        like: Fleet,
        policy: Policy | None = None,
        *,
        flashed: bool = True,
        real_time: bool = False,
        seed: int = 0,
        settings: Settings | None = None,
        faults: Iterable[str] = (),
        airframe: int | None = None,
    ) -> None:
        if seed < 0:
            raise InputError(f"seed: must not be negative, not {seed}")
        self.pending = sorted(map(PlannedFault.parse, faults), key=lambda fault: fault.time)
        policy = policy or load_policy()
        app = Stamp(PROTOCOL, policy_number(policy))
        places = [drone.place or (SPACING * i, 0, 0) for i, drone in enumerate(like.drones)]
        self._names = [drone.name for drone in like.drones]
        self._turn, self._set_off_at = threading.Condition(), math.inf
        self._ports: list[Port] = []
        with ExitStack() as resources:
            self.hangar = VirtualWorld(np.array(places), policy, seed, settings, airframe)
            resources.enter_context(closing(self.hangar))
            for drone in self.hangar.drones:
                make_board = functools.partial(Board, drone, app=app, flashed=flashed)
                self._ports.append(resources.enter_context(closing(Port(make_board, self._turn))))
            self.boards = [port.board for port in self._ports]
            self._step_drones()  # which may compile, and that must not count as time
            clock = self._start_time(resources) if real_time else SteppedClock(self._step_in_turn)
            self._resources = resources.pop_all()
        drones = zip(like.drones, self._ports, strict=True)
        stand_ins = tuple(replace(drone, stand_in=port.uri) for drone, port in drones)
        self.fleet = Fleet(stand_ins, clock, self._truth)
        by_cameras = self.hangar.settings.positioning == "mocap"
        self.positions: Positions | None = self._poses if by_cameras else None

    @classmethod
    def for_course(cls, scenario: Scenario, like: Fleet | None = None, **options: Any) -> Self:
        """Return a drone for each robot. Any that has no place stands under its robot's start."""
        like = (like or Fleet.numbered(scenario.robot_count)).in_order_of(scenario)
        floor = float(scenario.low[2]) if scenario.dimensions == 3 else 0.0
        drones = [
            replace(drone, place=drone.place or (*start[:2], floor))
            for drone, start in zip(like.drones, scenario.starts.tolist(), strict=True)
        ]
        system: Any = scenario.settings.positioning or USUAL_ROOM["positioning"]
        options.setdefault("settings", flight_scenario(scenario, system).settings)
        policy = (options.pop("policy", None) or load_policy()).for_vehicle(
            scenario.settings.vehicle
        )
        return cls(Fleet(tuple(drones)), policy, **options)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _poses(self) -> dict[str, Sequence[float]]:
        with self._turn:
            return dict(zip(self._names, self.hangar.poses().tolist(), strict=True))

    def _truth(self, drones: Sequence[Drone]) -> Truth:
        time, position = self.hangar.truth()
        order = [self._names.index(drone.name) for drone in drones]
        return Truth(time - STEP, position[:, order])  # the clock began after the first step

    def _start_time(self, resources: ExitStack) -> Clock:
        clock = RunningClock(self._step_drones, self._turn)

        def run() -> None:
            clock.catch_up()
            self._poll()

        resources.enter_context(clock.every(STEP / 2, run))
        return clock

    def _step_drones(self) -> None:
        hangar = self.hangar
        if self.pending:
            if any(drone.logs["glas.state"].value == State.NAVIGATE for drone in hangar.drones):
                self._set_off_at = min(self._set_off_at, hangar.time)
            while self.pending and self.pending[0].time <= hangar.time - self._set_off_at:
                self.pending.pop(0).strike(hangar, self.boards)
        hangar.step()
        for board in self.boards:
            board.advance(round(1000 * hangar.time))

    def _poll(self) -> None:
        with self._turn:
            for port in self._ports:
                port.poll_until(self.hangar.time)

    def _step_in_turn(self) -> None:
        with self._turn:
            self._await_ground_station()
            self._step_drones()
            self._poll()
            self._await_ground_station()

    def _await_ground_station(self) -> None:
        if not self._turn.wait_for(lambda: all(port.quiet for port in self._ports), STALL):
            raise TimeoutError("cflib has stopped reading from the virtual fleet")
