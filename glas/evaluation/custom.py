"""Controllers that users bring: the protocol, finding one by name, and flying it."""

import importlib
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np

from glas.errors import InputError, blaming
from glas.sim.motion import Motion
from glas.sim.run import step_counts
from glas.sim.steering import Perception, SteeredSwarm
from glas.sim.swarm import Stretch, Swarm
from glas.world.scenario import Scenario


class Controller(Protocol):
    """A function or class that is called once for each run, and returns what to do at each tick."""

    def __call__(
        self, scenario: Scenario, rng: np.random.Generator, /
    ) -> Callable[[Perception], np.ndarray]:
        """Return a function from what the robots perceive to their velocities (N, D) [m/s]."""


def names_controller(name: object) -> bool:
    return isinstance(name, str) and re.fullmatch(r"[\w.]+:\w+", name) is not None


def import_controller(name: str) -> Controller:
    """Return `module:attribute`. The module may also lie in the working folder."""
    module, attribute = name.split(":")
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    with blaming(f"controller {name}"):
        try:
            controller = getattr(importlib.import_module(module), attribute, None)
        except (ImportError, SyntaxError, TypeError) as error:
            raise InputError(f"cannot be imported: {error}") from None
        if not callable(controller):
            raise InputError(f"{module} has no function or class named '{attribute}'")
    return controller


def steered(
    controller: Controller,
    barrier: bool,
    scenario: Scenario,
    motion: Motion,
    seed: int,
    working: bool,
) -> tuple[Swarm, Iterator[Stretch]]:
    """Start a swarm that a user's controller flies."""
    swarm = SteeredSwarm(scenario, motion, seed, barrier)
    decide = controller(scenario, np.random.default_rng(seed))
    most, settle = step_counts(scenario, motion)

    def stretches() -> Iterator[Stretch]:
        while swarm.fleet.step < most and swarm.fleet.settled < settle:
            with blaming("controller"):
                swarm.steer(decide(swarm.perceive()))
            yield swarm.latest()

    return swarm, stretches()
