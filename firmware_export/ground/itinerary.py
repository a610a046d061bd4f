"""The goals that the drones have reached and have yet to, and the sending of new ones."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from firmware_export.ground.link import Link
from glas.world.scenario import Scenario, spatial


@dataclass
class _Route:
    pending: list[np.ndarray]  # (D,) [m] each; the last one stays for good
    reached: list[np.ndarray] = field(default_factory=list)
    goal_id: int | None = None  # of the goal last sent; None while it flies those of its upload


class Itinerary:
    """Follows drones along a scenario's goals, which they hold from their uploads.

    The app takes one new goal at a time, so `tick` sends those of a new list as each is reached.
    """

    def __init__(self, scenario: Scenario, links: Sequence[Link]) -> None:
        self._scenario, self._links = scenario, links
        self._lock = threading.Lock()
        self._routes = [_Route(list(goals)) for goals in self._course_goals().values()]

    @property
    def scenario(self) -> Scenario:
        """The course, with the goals that were reached and those that are pending."""
        with self._lock:
            return self._with_goals([route.reached + route.pending for route in self._routes])

    @property
    def finished(self) -> bool:
        """Whether every drone rests at its last goal."""
        statuses = [link.status for link in self._links]
        with self._lock:
            return all(
                status.home
                and (
                    route.goal_id is None
                    or (status.goal_id, 1) == (route.goal_id, len(route.pending))
                )
                for status, route in zip(statuses, self._routes, strict=True)
            )

    def change(self, goals: dict[int, np.ndarray]) -> None:
        """Replace some drones' pending goals with lists (K, D) [m], unless one is impossible."""
        with self._lock:
            reached = [
                route.reached + route.pending[: self._is_at_goal(robot)]
                for robot, route in enumerate(self._routes)
            ]
            lists = [route.reached + route.pending for route in self._routes]
            for robot, new in goals.items():
                lists[robot] = reached[robot] + list(new)
            self._with_goals(lists)
            for robot, new in goals.items():
                self._routes[robot].reached, self._routes[robot].pending = reached[robot], list(new)
                self._send_goal(robot)

    def start_over(self) -> None:
        """Forget the goals so far, and send the drones along the course's own again."""
        self.change(self._course_goals())
        with self._lock:
            for route in self._routes:
                route.reached = []

    def tick(self) -> None:
        with self._lock:
            for robot, route in enumerate(self._routes):
                if len(route.pending) > 1 and self._is_at_goal(robot):
                    route.reached.append(route.pending.pop(0))
                    if route.goal_id is not None:
                        self._send_goal(robot)

    def _course_goals(self) -> dict[int, np.ndarray]:
        legs = self._scenario.legs
        return dict(
            enumerate(np.split(legs.ends[:, : self._scenario.dimensions], legs.first[1:-1]))
        )

    def _with_goals(self, lists: list[list[np.ndarray]]) -> Scenario:
        last, stops = [goals[-1] for goals in lists], [np.array(goals[:-1]) for goals in lists]
        return replace(self._scenario, goals=np.array(last), stops=stops)

    def _is_at_goal(self, robot: int) -> bool:
        goal = self._routes[robot].pending[0]
        distance = np.linalg.norm(self._links[robot].status.position[: len(goal)] - goal)
        return bool(distance <= self._scenario.settings.goal_tolerance)

    def _send_goal(self, robot: int) -> None:
        link, route = self._links[robot], self._routes[robot]
        route.goal_id = (
            (link.status.goal_id if route.goal_id is None else route.goal_id) + 1
        ) % 256
        for axis, value in zip("XYZ", spatial(route.pending[0]).tolist(), strict=True):
            link.tell(f"glas.goal{axis}", value)
        link.tell("glas.goalId", route.goal_id)
