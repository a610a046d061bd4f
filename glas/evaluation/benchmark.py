"""Measures the simulator's speed on scenarios that it generates."""

import math
import time
from typing import NamedTuple

from glas.evaluation.controllers import find_driver
from glas.sim.motion import Motion
from glas.world.generators import generate
from glas.world.scenario import Scenario

DENSITY = 0.2  # the paper's densest forest
ROBOTS_PER_CELL = 0.5  # likewise: 32 in 8 x 8
LONGEST_RUN = 30.0  # s; large swarms need not finish to be timed


class Speed(NamedTuple):
    robots: int
    scenarios: int
    seconds: float
    steps_per_second: float  # of robots still on their way

    def __str__(self) -> str:
        rate = f"{self.steps_per_second:,.0f} robot-steps a second"
        return f"{self.robots} robots: {rate} over {self.scenarios} forests"


def dense_forest(robots: int, seed: int, time_limit: float | None = None) -> Scenario:
    """Return a forest as dense as the paper's densest, or 8 x 8 m for fewer robots."""
    size = max(round(math.sqrt(robots / ROBOTS_PER_CELL)), 8)
    return generate("forest", robots, seed, size, DENSITY, time_limit=time_limit)


def measure_speed(robots: int, seconds: float, controller: str = "glas") -> Speed:
    """Simulate and judge fresh forests on one core for about `seconds`.

    All work is timed, but only the steps of robots that have not yet arrived are counted.
    """
    driver, motion = find_driver(controller), Motion()
    driver.assess(generate("forest", 2), motion, 0)  # loads the compiled code
    scenarios, steps, spent = 0, 0.0, 0.0
    while scenarios == 0 or spent < seconds:
        scenario = dense_forest(robots, scenarios, LONGEST_RUN)
        started = time.perf_counter()
        result = driver.assess(scenario, motion, 0)
        spent += time.perf_counter() - started
        steps += result.arrival.sum() / motion.dt
        scenarios += 1
    return Speed(robots, scenarios, spent, steps / spent)
