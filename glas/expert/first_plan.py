"""A first plan: robots take turns, and one that finds no path displaces those in its way.

Taking turns alone fails where a robot must go out of its way for another, as when two swap ends of
a dead end. So a robot that keeps failing first makes a random detour and waits there, which lets
the displaced robots by. The improvement stage trims whatever was needless.
"""

import time
from collections import deque

import numpy as np

from glas.expert.draft import BEAM, Draft, Path
from glas.world.course import room_at

DETOUR_AFTER = 3  # failures
WIDE_BEAM = 4 * BEAM


def find_first_plan(draft: Draft, rng: np.random.Generator, deadline: float) -> bool:
    """Give every robot a path. Return False if the deadline comes first."""
    alone = [path for path in draft.alone if path]
    if len(alone) < draft.robots:
        return False
    # Long trips go first: they pass through other robots' goals before those are taken.
    waiting = deque(np.argsort([-path.cost for path in alone], kind="stable").tolist())
    failures = [0] * draft.robots
    while waiting:
        if time.monotonic() > deadline:
            return False
        robot = waiting.popleft()
        path = draft.search(robot) or draft.search(robot, beam=WIDE_BEAM)
        failures[robot] += path is None
        while path is None and time.monotonic() < deadline:
            for other in _victims(draft, robot, alone[robot], failures[robot], rng):
                draft.assign(other, None)
                waiting.appendleft(other)
            path = draft.search(robot, detour=_detour(draft, robot, failures[robot], rng))
        draft.assign(robot, path)
    return all(draft.paths)


def _victims(
    draft: Draft, robot: int, alone: Path, failures: int, rng: np.random.Generator
) -> list[int]:
    """Return planned robots in the way of one whose search just failed, in random order."""
    suspects = [other for other in draft.captors() if draft.paths[other]]
    if not suspects or rng.random() > 2 / failures:
        parked = draft.blockers(robot, alone.points, draft.schedule.makespan)
        crossing = draft.blockers(robot, alone.points)
        suspects = [other for other in np.union1d(parked, crossing).tolist() if draft.paths[other]]
    return rng.permutation(np.array(suspects, int))[: 1 + failures // 2].tolist()


def _detour(
    draft: Draft, robot: int, failures: int, rng: np.random.Generator
) -> tuple[np.ndarray, int] | None:
    """Return, now and then, a free place near the robot's way and a piece to wait there until."""
    if failures < DETOUR_AFTER or rng.random() < 0.5:
        return None
    problem, scenario = draft.problem, draft.problem.scenario
    radius = scenario.settings.radius
    center = (problem.position if rng.random() < 0.5 else problem.goals)[robot]
    spread = np.zeros(3)
    spread[: scenario.dimensions] = np.minimum(3 * radius * failures, scenario.high - scenario.low)
    places = center + spread * rng.uniform(-1, 1, (256, 3))
    places = places[room_at(scenario.course, places) > 1.06 * radius]
    if not len(places):
        return None
    travel = np.linalg.norm(places[0] - problem.position[robot]) / (problem.speed * problem.step)
    return places[0], int(travel + rng.integers(4 * min(failures, 16)))
