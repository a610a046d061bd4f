"""Virtual time, which passes only while the ground station sleeps."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from firmware_export.ground.clock import Clock

STEP = 0.01  # s


class VirtualClock(Clock):
    """Steps a simulation from the thread that sleeps, so that a slow machine only slows time.

    Args:
        step: Advances the simulation by `STEP`.
        real_time: Whether to go no faster than real time. Lost time is never made up.
    """

    def __init__(self, step: Callable[[], None], real_time: bool) -> None:
        self._step, self._real_time = step, real_time
        self._steps = 0
        self._work: deque[Future] = deque()
        self._repeated: list[tuple[int, Callable[[], None]]] = []

    def now(self) -> float:
        return self._steps * STEP

    def sleep(self, seconds: float) -> None:
        for _ in range(math.ceil(seconds / STEP - 1e-9)):
            due = time.monotonic() + STEP
            while self._work:
                self._work.popleft().result()
            self._steps += 1
            self._step()
            for interval, action in list(self._repeated):
                if self._steps % interval == 0:
                    action()
            if self._real_time:
                time.sleep(max(due - time.monotonic(), 0))

    @contextmanager
    def every(self, period: float, action: Callable[[], None]) -> Iterator[None]:
        entry = max(round(period / STEP), 1), action
        self._repeated.append(entry)
        try:
            yield
        finally:
            self._repeated.remove(entry)

    def allow_for(self, work: Future) -> None:
        self._work.append(work)
