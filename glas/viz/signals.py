"""Speed, separation and tracking error against time, each with its bound."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from glas.sim.run import Run
from glas.viz.scene import Scene

MAX_LINES = 24  # robots; a larger swarm gets one line, for whichever is worst at each time
MAX_SAMPLES = 2000  # of a line

Samples = tuple[np.ndarray, np.ndarray]  # times (T,) [s], and a value for each robot (T, N)


class Quantity(NamedTuple):
    """Something that each robot of a run should keep on one side of a bound."""

    label: str
    applies: Callable[[Run], bool]
    needs: str  # what a run must be for that
    measure: Callable[[Scene], Samples]
    bound: Callable[[Run], float]
    bound_label: str
    worst: np.ufunc  # of two values, passing over NaN


class Signal(NamedTuple):
    """A quantity in one run: a line for each robot, or only the worst of them."""

    time: np.ndarray  # (T,) [s]
    lines: np.ndarray  # (N, T) or (1, T); NaN where it is not known
    bound: float


def _speed(scene: Scene) -> Samples:
    run = scene.run
    source = run.log or run
    span = scene.within(source.time)
    velocity = source.velocity[span, :, : run.scenario.dimensions]
    return source.time[span], np.linalg.norm(velocity, axis=2)


def _separation(scene: Scene) -> Samples:
    """From center to center, with heights over `downwash`; true positions if the judge has them."""
    run, dimensions = scene.run, scene.scenario.dimensions
    source = run.truth or run.log or run
    span, scale = scene.within(source.time), (1, 1, scene.scenario.settings.downwash)
    position = source.position[span, :, :dimensions] / scale[:dimensions]
    nearest = np.full(position.shape[:2], np.nan)
    for places, distances in zip(position, nearest, strict=True):
        known = np.isfinite(places).all(axis=1)
        if known.sum() > 1:
            distances[known] = KDTree(places[known]).query(places[known], [2])[0][:, 0]
    return source.time[span], nearest


def _tracking_error(scene: Scene) -> Samples:
    log = scene.run.log
    assert log
    span = scene.within(log.time)
    error = (log.position[span] - log.reference[span])[..., : scene.scenario.dimensions]
    return log.time[span], np.linalg.norm(error, axis=2)


QUANTITIES = {
    "speed": Quantity(
        label="speed [m/s]",
        applies=lambda _: True,
        needs="",
        measure=_speed,
        bound=lambda run: run.scenario.settings.max_speed,
        bound_label="top speed",
        worst=np.fmax,
    ),
    "separation": Quantity(
        label="separation [m]",
        applies=lambda run: run.scenario.robot_count > 1,
        needs="two robots or more",
        measure=_separation,
        bound=lambda run: 2 * run.scenario.settings.radius,
        bound_label="contact",
        worst=np.fmin,
    ),
    "tracking": Quantity(
        label="tracking error [m]",
        applies=lambda run: run.log is not None,
        needs="the log of a flight, which `glas fly` records",
        measure=_tracking_error,
        bound=lambda run: run.motion.parameters(run.scenario).tracking.max_error,
        bound_label="allowed",
        worst=np.fmax,
    ),
}


def signal(scene: Scene | None, name: str) -> Signal | None:
    """Return one of `QUANTITIES` within a scene's window, if its run has that one."""
    quantity = QUANTITIES[name]
    if not (scene and quantity.applies(scene.run)):
        return None
    time, values = quantity.measure(scene)
    if values.shape[1] > MAX_LINES:
        values = quantity.worst.reduce(values, axis=1, keepdims=True)
    # Thinning keeps the worst of each stretch, so that no crossing of the bound is hidden.
    firsts = np.arange(0, len(time), -(-len(time) // MAX_SAMPLES))
    lines = quantity.worst.reduceat(values, firsts).T
    return Signal(time[firsts], lines, float(quantity.bound(scene.run)))
