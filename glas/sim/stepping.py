"""Runs a controller that is written in Python, such as a baseline."""

from collections.abc import Callable

import numpy as np

from glas.sim.motion import Motion
from glas.sim.run import Run, check_run_size, step_counts
from glas.world.scenario import Scenario

Step = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]
"""From positions [m] and velocities [m/s], both (N, D), to those one step later."""


def run_steps(scenario: Scenario, motion: Motion, step: Step, label: str, seed: int) -> Run:
    """Step until every robot has settled at its goal, or time is up."""
    most, settle = step_counts(scenario, motion)
    states, settled = [(scenario.starts, np.zeros_like(scenario.starts))], 0
    while len(states) <= most and settled < settle:
        check_run_size(len(states), scenario.robot_count)
        states.append(step(*states[-1]))
        distances = np.linalg.norm(states[-1][0] - scenario.goals, axis=1)
        settled = settled + 1 if distances.max() <= scenario.settings.goal_tolerance else 0
    position, velocity = (np.array(part) for part in zip(*states, strict=True))
    return Run(
        scenario, motion, label, seed, np.arange(len(states)) * motion.dt, position, velocity
    )
