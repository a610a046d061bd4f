"""Runs the published method, with the weights that ship with glas."""

import numpy as np
import safetensors.numpy

from glas.learning import original
from glas.sim.motion import Motion
from glas.sim.run import Run
from glas.sim.stepping import run_steps
from glas.world.scenario import Scenario


def run_original(scenario: Scenario, motion: Motion, seed: int) -> Run:
    weights, settings = safetensors.numpy.load_file(original.SHIPPED), scenario.settings
    length, speed = original.units(scenario)

    def step(position: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        action = original.act(
            weights, motion.dynamics, original.observe(scenario, position, velocity)
        )
        if motion.dynamics == "single":
            return position + action / speed * motion.dt, action / speed
        acceleration = original.capped(action * length / speed**2, settings.max_acceleration)
        after = original.capped(velocity + acceleration * motion.dt, settings.max_speed)
        return position + (velocity + after) / 2 * motion.dt, after

    return run_steps(scenario, motion, step, "original", seed)
