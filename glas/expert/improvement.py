"""Large-neighborhood search, after MAPF-LNS (Li et al. 2021): replan a few robots, keep any gain."""

import time
from typing import cast

import numpy as np

from glas.expert.draft import Draft, Path

SIZES = (2, 3, 4, 6, 8)  # of a neighborhood
NEGLIGIBLE = 0.02  # pieces of delay
PATIENCE = 100  # fruitless neighborhoods in a row, for each delayed robot, before stopping early


def improve(
    draft: Draft, best: list[Path], rng: np.random.Generator, deadline: float, effort: float
) -> None:
    """Lower the total arrival time of a complete draft until a limit is reached.

    Args:
        best: Always holds the best complete plan, so that an interruption loses nothing.
        effort: The most states to expand.
    """
    alone = cast(list[Path], draft.alone)
    least = np.array([path.cost for path in alone])
    delays = np.maximum([path.cost for path in best] - least, 0)
    negligible = NEGLIGIBLE * draft.problem.step
    limit, fruitless = draft.expansions + effort, 0
    while draft.expansions < limit and time.monotonic() < deadline:
        if fruitless >= PATIENCE * np.count_nonzero(delays > negligible):
            return
        group = _neighborhood(draft, alone, delays, rng)
        if paths := _replan(draft, group, least, sum(best[robot].cost for robot in group), rng):
            gain = sum(best[robot].cost - draft.paths[robot].cost for robot in group)  # type: ignore[union-attr]
            fruitless = 0 if gain > negligible else fruitless + 1
            best[:] = cast(list[Path], draft.paths)
            delays[group] = np.maximum([path.cost for path in paths] - least[group], 0)
        else:
            fruitless += 1
            for robot in group:
                draft.assign(robot, best[robot])


def _neighborhood(
    draft: Draft, alone: list[Path], delays: np.ndarray, rng: np.random.Generator
) -> list[int]:
    """Return a delayed robot, then robots that delay it or them, in the order to replan."""
    size = SIZES[rng.integers(len(SIZES))]
    chances = np.cumsum(delays)
    group = [int(np.searchsorted(chances, rng.random() * chances[-1]))]
    for attempt in range(size):
        robot = group[attempt % len(group)]
        head_start = int(rng.random() * delays[robot] / draft.problem.step)
        blockers = rng.permutation(draft.blockers(robot, alone[robot].points, head_start))
        group += [other for other in blockers.tolist() if other not in group][: size - len(group)]
        if len(group) == size:
            break
    if rng.random() < 0.5:
        rng.shuffle(group)
    return group


def _replan(
    draft: Draft, group: list[int], least: np.ndarray, cost: float, rng: np.random.Generator
) -> list[Path]:
    """Return new paths for the group that cost no more in total, or none."""
    for robot in group:
        draft.assign(robot, None)
    slack, paths = cost - least[group].sum(), []
    greed = rng.uniform(0.01, 0.1)
    for robot in group:
        path = draft.search(robot, least[robot] + slack, greed)
        draft.assign(robot, path)
        if path is None:
            return []
        slack -= path.cost - least[robot]
        paths.append(path)
    return paths
