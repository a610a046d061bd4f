"""Keeps a fleet supplied with heartbeats, positions and orders, and lands it at any trouble."""

import math
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from firmware_export.ground.clock import Clock
from firmware_export.ground.link import MAX_SILENCE, Link
from firmware_export.ground.mocap import Positions, usable_pose
from firmware_export.ground.series import Series
from firmware_export.protocol import Command, Fault, State, explain

PERIOD = 0.03  # s between ticks
POSE_PERIOD = 0.01  # s
BEAT_PERIOD = 0.45  # s; the app lands after 2 s without one
REACTION_TIME = 1.0  # s for an order to show in the telemetry
MAX_UNSEEN = 0.35  # s for which motion capture may lose a drone
MAX_BACKLOG = 8  # beyond it a link is stuck, and heartbeats would only pile up before an order
AIRBORNE = (State.TAKE_OFF, State.HOLD, State.NAVIGATE)  # and not on its way down


class Watch:
    """Call `tick` every `PERIOD`, and `pass_on_poses` every `POSE_PERIOD`.

    Orders leave only from `tick`, so none can overtake a landing.

    Attributes:
        trouble: Why the flight was cut short, a line for each cause. Once set, the fleet lands.
        order: The one in force.
        poses: Each drone's latest from motion capture.
    """

    def __init__(self, links: Sequence[Link], clock: Clock, positions: Positions | None) -> None:
        self.trouble: list[str] = []
        self.order, self._wanted = Command.NONE, Command.NONE
        self._links, self._clock, self._positions = links, clock, positions
        self._ordered_at = self._beaten_at = self._stopped_at = -math.inf
        self._seen_at = [-math.inf] * len(links)
        self.poses: list[list[float]] = [[] for _ in links]
        self._sightings: list[list[tuple[float, ...]]] = [[] for _ in links]  # time, x, y, z
        self._beat = self._interruptions = 0
        self._over = False

    def request(self, order: Command) -> None:
        """Have the next tick give an order, unless the fleet is to land."""
        self._wanted = order

    @property
    def order_age(self) -> float:
        """Seconds since the order in force was given."""
        return self._clock.now() - self._ordered_at

    def land(self, longest_landing: float) -> None:
        """Order a landing, and return once every drone is down or its motors have been stopped.

        Args:
            longest_landing: Seconds after which a drone that has fallen silent must be down.
        """

        def is_down(link: Link) -> bool:
            if link.lost:
                return self._clock.now() - link.telemetry.heard_at > longest_landing + MAX_SILENCE
            return link.status.state == State.IDLE

        def is_over() -> bool:
            if self._stopped_at > -math.inf:
                return self._clock.now() - self._stopped_at > REACTION_TIME
            ordered = self.order == Command.LAND and self.order_age > REACTION_TIME
            return ordered and all(map(is_down, self._links))

        self.request(Command.LAND)
        self._clock.wait_until(is_over, math.inf)
        self._over = True

    def unseen(self) -> list[str]:
        """Return a line for each drone that motion capture has lost."""
        return [
            f"{link.name}: motion capture does not see a body of that name"
            for link, seen_at in zip(self._links, self._seen_at, strict=True)
            if self._positions and self._clock.now() - seen_at > MAX_UNSEEN
        ]

    def seen(self) -> list[Series]:
        """Return each drone's positions [m] from motion capture so far."""
        tables = (np.reshape(rows[:], (-1, 4)) for rows in self._sightings)
        return [Series(table[:, 0], table[:, 1:]) for table in tables]

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Within the block, Ctrl-C lands the fleet, and a second one stops its motors."""
        if threading.current_thread() is not threading.main_thread():  # which alone gets signals
            yield
            return

        def count(*_: object) -> None:
            self._interruptions += 1

        earlier = signal.signal(signal.SIGINT, count)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, earlier)

    def tick(self) -> None:
        for link in self._links:
            link.keep_listening()
        if self._interruptions:
            self._note("interrupted")
        if self._interruptions > 1:
            self._stop_motors()
        if self.order != Command.NONE and not (self.trouble or self._over):
            self._look_for_trouble()
        wanted = Command.LAND if self.trouble and self._wanted != Command.NONE else self._wanted
        if wanted != self.order:
            self._ordered_at, self.order = self._clock.now(), wanted
            for link in self._links:
                link.tell("glas.command", int(wanted))
        if self._clock.now() - self._beaten_at >= BEAT_PERIOD:
            self._send_beat()

    def pass_on_poses(self) -> None:
        if not self._positions:
            return
        try:
            frame = {name.lower(): pose for name, pose in self._positions().items()}
            for index, link in enumerate(self._links):
                if pose := usable_pose(frame.get(link.name.lower(), [math.nan] * 3)):
                    self._seen_at[index], self.poses[index] = self._clock.now(), pose
                    self._sightings[index].append((self._seen_at[index], *pose[:3]))
                    if not link.backlog:  # behind another packet it would go stale
                        link.give_pose(pose)
        except Exception as error:  # the user's code must not take the heartbeat down with it
            if not self.trouble:
                self._note(f"motion capture failed: {error}")

    def _note(self, line: str) -> None:
        if line not in self.trouble:
            self.trouble.append(line)

    def _look_for_trouble(self) -> None:
        # Until a drone has taken in the order to take off, it reports its last flight's fault.
        settled = self.order == Command.NAVIGATE or self.order_age > REACTION_TIME
        for link in self._links:
            status = link.status
            if link.lost:
                self._note(f"{link.name}: its link was lost, or runs late; it lands by itself")
            elif settled and status.fault != Fault.NONE:
                self._note(f"{link.name}: {explain(status.fault)}")
            elif settled and self.order != Command.LAND and status.state not in AIRBORNE:
                self._note(f"{link.name}: is not flying")
        for line in self.unseen():
            self._note(line)

    def _send_beat(self) -> None:
        self._beaten_at, self._beat = self._clock.now(), (self._beat + 1) % 256
        for link in self._links:
            if link.backlog > MAX_BACKLOG:
                continue
            if not link.lost:  # one that hears us but cannot answer must come down too
                link.tell("glas.beat", self._beat)
            # Take-off is never repeated: it could lift a drone that has just landed for a fault.
            behind = {Command.NAVIGATE: (State.HOLD,), Command.LAND: AIRBORNE}.get(self.order, ())
            if behind and self.order_age > BEAT_PERIOD and link.status.state in behind:
                link.tell("glas.command", int(self.order))

    def _stop_motors(self) -> None:
        first = self._stopped_at == -math.inf
        if first:
            self._stopped_at = self._clock.now()
            self._note("the motors were stopped; restart the drones before they fly again")
        for link in self._links:
            if first or not link.backlog:
                link.stop_motors()
