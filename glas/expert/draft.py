"""A plan in the making: one path for each robot, which can be withdrawn and searched for anew."""

import math
from typing import NamedTuple

import numpy as np

from glas.expert.astar import Query, extend_path, new_searcher
from glas.expert.field import Field, new_field
from glas.expert.problem import Problem
from glas.expert.schedule import find_blockers, gather_robots, new_schedule, reserve
from glas.expert.smoothing import relax_path
from glas.world.route import new_search

GREED = 0.1
BEAM = 48
TOLERANCE_SHARE = 0.98  # of the goal tolerance that plans use
NOWHERE = np.zeros((0, 3))


class Path(NamedTuple):
    points: np.ndarray  # control points (K, 3) [m]
    cost: float  # arrival time [s]


class Draft:
    """Paths that never meet. A robot without one holds only the room that it needs to stop.

    Attributes:
        paths: By robot; None while it has none.
        alone: By robot, its path if no other existed; None if even that was not found.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.robots = problem, len(problem.position)
        self.schedule = new_schedule(problem)
        self.searcher = new_searcher(self.schedule)
        self._routes = new_search(problem.scenario.course)
        self._buffer = np.zeros((problem.horizon + 2, 3))
        self._salt = 0
        self._queries = [self._query(goal) for goal in problem.goals]
        self._braking = [problem.braking(robot) for robot in range(self.robots)]
        self.paths: list[Path | None] = [None] * self.robots
        self.alone = [self.search(robot, beam=8 * BEAM) for robot in range(self.robots)]
        for robot in range(self.robots):
            self.assign(robot, None)

    @property
    def expansions(self) -> int:
        """States expanded so far: a measure of effort that is the same on every computer."""
        return self.searcher.expansions

    def assign(self, robot: int, path: Path | None) -> None:
        """Give a robot a path, or withdraw the one that it has."""
        self.paths[robot] = path
        reserve(self.schedule, robot, path.points if path else self._braking[robot], bool(path))

    def search(
        self,
        robot: int,
        cost_limit: float = math.inf,
        greed: float = GREED,
        beam: int = BEAM,
        detour: tuple[np.ndarray, int] | None = None,
    ) -> Path | None:
        """Return a path that avoids all others for a robot that has none. `assign` must follow.

        Args:
            detour: A place (3,) [m] to visit first, and the piece until which to wait there.
        """
        reserve(self.schedule, robot, NOWHERE, False)
        self._buffer[:2], length = self._braking[robot][:2], 2
        legs = [(self._query(detour[0]), detour[1])] if detour else []
        for query, rest_until in [*legs, (self._queries[robot], 0)]:
            query.rest_until, query.for_good = rest_until, query is self._queries[robot]
            query.cost_limit, query.greed, query.beam = min(cost_limit, 1e30), greed, beam
            if not (
                length := extend_path(self.schedule, self.searcher, query, self._buffer, length)
            ):
                return None
        return Path(self._buffer[:length].copy(), self.searcher.cost)

    def blockers(self, robot: int, points: np.ndarray, delay: int = 0) -> np.ndarray:
        """Return the other robots that a path begun `delay` pieces late would meet, soonest first."""
        first = np.full(self.robots, -1)
        find_blockers(self.schedule, self.searcher.around, points, delay, first)
        first[robot] = -1
        met = np.flatnonzero(first >= 0)
        return met[np.argsort(first[met], kind="stable")]

    def captors(self) -> list[int]:
        """Return the robots that closed in on the last search, if it failed while others moved."""
        state, around = self.searcher.states[self.searcher.latest], self.searcher.around
        if state.piece > self.schedule.makespan:
            return []
        gather_robots(self.schedule, state.piece, state.point, around)
        return [around.robots[index] for index in range(around.count)]

    def smooth(self, robot: int, sweeps: int) -> None:
        """Pull a robot's path straighter, at no cost in arrival time."""
        path = self.paths[robot]
        assert path is not None
        reserve(self.schedule, robot, NOWHERE, False)
        points = path.points.copy()
        relax_path(
            self.schedule, self.searcher.around, points, self._queries[robot].tolerance, sweeps
        )
        self.assign(robot, Path(points, path.cost))

    def _query(self, target: np.ndarray) -> Query:
        field: Field = new_field(self.problem.scenario.course, self._routes, target)
        self._salt += 1
        tolerance = TOLERANCE_SHARE * self.problem.scenario.settings.goal_tolerance
        return Query(field=field, salt=self._salt, tolerance=tolerance)
