"""Controllers that users bring: the protocol, finding one by name, and flying it."""

import importlib
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from glas.errors import InputError, blaming
from glas.sim.motion import Motion
from glas.sim.run import Working, step_counts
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
    decide = _start(controller, scenario, np.random.default_rng(seed))
    most, settle = step_counts(scenario, motion)

    def stretches() -> Iterator[Stretch]:
        while swarm.fleet.step < most and swarm.fleet.settled < settle:
            with blaming("controller"):
                stretch = take_step(swarm, decide(swarm.perceive()), working)
            yield stretch

    return swarm, stretches()


def take_step(swarm: SteeredSwarm, velocities: ArrayLike, working: bool) -> Stretch:
    """Steer by velocities (N, D) [m/s]. Return that step, with its working if that is wanted."""
    guide, proposals = (
        swarm.perceive().guide,
        as_velocities(velocities, swarm.scenario.starts.shape),
    )
    commands = swarm.steer(proposals)
    if not working:
        return swarm.latest()
    # There is no right of way to change a proposal, and perception does not name the neighbors.
    stages = np.stack([guide, proposals, proposals, commands], axis=1)[None]
    heard = np.empty((1, len(commands), 0), np.int32)
    return swarm.latest()._replace(
        working=Working(stages.clip(-1e4, 1e4).astype(np.float16), heard)
    )


def as_velocities(given: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """Return what a user gave as an array of velocities, which must have the given shape."""
    try:
        velocities = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"velocities must be an array of numbers, of shape {shape}") from None
    if velocities.shape != shape:
        raise InputError(f"velocities must have shape {shape}, not {velocities.shape}")
    return velocities


def _start(
    controller: Controller, scenario: Scenario, rng: np.random.Generator
) -> Callable[[Perception], np.ndarray]:
    """Call a controller. One of the wrong form is bad input; its own errors keep their trace."""
    misshapen = InputError(
        "controller: must take (scenario, rng), and return a function from a Perception "
        "to velocities"
    )
    try:
        inspect.signature(controller).bind(scenario, rng)
    except (TypeError, ValueError):
        raise misshapen from None
    if not callable(decide := controller(scenario, rng)):
        raise misshapen
    return decide
