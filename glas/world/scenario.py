"""A scenario: a world, the robots' starts and goals, and their settings. Valid once made."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from glas.errors import InputError, blaming
from glas.world.contacts import FIRST_OBSTACLE, UNTOUCHED, WALL, find_contacts
from glas.world.course import CORNER_CLEARANCE, Course
from glas.world.obstacles import Obstacle
from glas.world.roadmap import build_course
from glas.world.route import measure_routes, new_search
from glas.world.settings import LONGEST_STEP, Settings

MAX_ROBOTS = 200_000
MAX_OBSTACLES = 200_000
MAX_COORDINATE = 10_000  # radii; there, float32 rounds by 2% of the barrier's margin
LOOKOUT = 6.0  # radii; robots can always look this far for obstacles
USUAL_TIME_LIMIT = 100.0  # s
PATIENCE = 4.0  # times the longest route's duration, where that is more than the usual limit


def spatial(points: np.ndarray) -> np.ndarray:
    """Return points (..., 2 or 3) as a new array (..., 3), with z zero where it was missing."""
    padded = np.zeros((*points.shape[:-1], 3))
    padded[..., : points.shape[-1]] = points
    return padded


def format_point(point: np.ndarray) -> str:
    return f"({', '.join(f'{round(value, 3):g}' for value in point)})"


@dataclass(frozen=True, eq=False)
class Scenario:
    """A task for N robots in D = 2 or 3 dimensions. Lengths are in metres.

    Raises:
        InputError: If the task cannot be started or finished.
    """

    low: np.ndarray  # (D,); the boundary is a wall
    high: np.ndarray  # (D,)
    obstacles: tuple[Obstacle, ...]
    starts: np.ndarray  # (N, D)
    goals: np.ndarray  # (N, D)
    settings: Settings = field(default_factory=Settings)
    name: str = "scenario"
    robot_names: tuple[str, ...] = ()  # empty, or one for each robot
    robot_types: tuple[str, ...] = ()  # those that its file named; they change nothing

    def __post_init__(self) -> None:
        for name in ("low", "high", "starts", "goals"):
            array = np.array(getattr(self, name), float)
            array.flags.writeable = False  # the checks and the course would go stale
            object.__setattr__(self, name, array)
        self._check_world()
        self._check_places("start", self.starts)
        self._check_places("goal", self.goals)
        self._check_routes()

    @property
    def dimensions(self) -> int:
        return len(self.low)

    @property
    def robot_count(self) -> int:
        return len(self.starts)

    @cached_property
    def course(self) -> Course:
        """The map that every robot carries."""
        radius, speed = self.settings.radius, self.settings.max_speed
        stopping = speed * (max(speed / self.settings.max_acceleration, LONGEST_STEP / 2))
        reach = max(LOOKOUT * radius, 2 * radius + stopping + speed * LONGEST_STEP)
        shapes = [obstacle.shape() for obstacle in self.obstacles]
        return build_course(self.low, self.high, shapes, radius, reach)

    @cached_property
    def route_lengths(self) -> np.ndarray:
        """Length (N,) of each robot's shortest route round the obstacles."""
        lengths = np.zeros(self.robot_count)
        search = new_search(self.course)
        measure_routes(self.course, search, spatial(self.starts), spatial(self.goals), lengths)
        return lengths

    @property
    def time_limit(self) -> float:
        """Seconds that a run may take."""
        longest = float(self.route_lengths.max()) / self.settings.max_speed
        return self.settings.time_limit or max(USUAL_TIME_LIMIT, round(PATIENCE * longest))

    def label(self, robot: int | np.integer) -> str:
        """Return what messages call a robot: its index from 0, and its name if it has one."""
        name = self.robot_names[robot] if self.robot_names else ""
        return f"robot {robot} ({name!r:.40})" if name else f"robot {robot}"

    def _check_world(self) -> None:
        if self.low.shape not in ((2,), (3,)) or self.high.shape != self.low.shape:
            raise InputError("the world's min and max need 2 numbers each, or 3 each")
        if not (self.low < self.high).all():
            raise InputError("the world's max must exceed its min on every axis")
        farthest = MAX_COORDINATE * self.settings.radius
        if not np.abs([self.low, self.high]).max() <= farthest:
            raise InputError(
                f"the world must lie within {MAX_COORDINATE} radii ({farthest:g} m) of the "
                "origin; move or shrink it"
            )
        if len(self.obstacles) > MAX_OBSTACLES:
            raise InputError(f"there are more obstacles than the limit of {MAX_OBSTACLES}")
        for index, obstacle in enumerate(self.obstacles):
            with blaming(f"obstacle {index}"):
                obstacle.check_dimensions(self.dimensions)
                if max(*map(abs, obstacle.center), *obstacle.size) > 2 * farthest:
                    raise InputError(f"center and size must be within {2 * farthest:g} m")
        if not 0 < len(self.starts) <= MAX_ROBOTS:
            raise InputError(f"needs from 1 to {MAX_ROBOTS} robots, not {len(self.starts)}")
        if not self.starts.shape == self.goals.shape == (len(self.starts), self.dimensions):
            raise InputError(f"each robot needs a start and a goal of {self.dimensions} numbers")

    def _check_places(self, kind: str, points: np.ndarray) -> None:
        radius = self.settings.radius
        for robot in np.flatnonzero(~((self.low <= points) & (points <= self.high)).all(axis=1)):
            raise InputError(
                f"{self.label(robot)}: {kind} {format_point(points[robot])} is outside the world, "
                f"which runs from {format_point(self.low)} to {format_point(self.high)}"
            )
        partners = find_contacts(self.course, points[None].copy(), self.settings.downwash).partner
        for robot in np.flatnonzero(partners != UNTOUCHED):
            partner, place = partners[robot], f"{kind} {format_point(points[robot])}"
            if partner < 0:
                what = "the world's wall" if partner == WALL else self._obstacle(partner)
                raise InputError(
                    f"{self.label(robot)}: {place} is in or against {what}; "
                    f"move it {radius:g} m clear"
                )
            pair = f"{self.label(robot)} and {self.label(partner)}"
            apart = np.linalg.norm(points[robot] - points[partner])
            need = f"need {2 * radius:g} m"
            if self.dimensions == 3:
                need += f", or {2 * radius * self.settings.downwash:g} m one above the other"
            if apart == 0:
                raise InputError(f"{pair} have the same {place}; they {need} between them")
            raise InputError(f"{pair} have {kind}s {apart:.3g} m apart; {need}")

    def _obstacle(self, code: int) -> str:
        obstacle = self.obstacles[FIRST_OBSTACLE - code]
        return f"the {obstacle.type} at {format_point(np.array(obstacle.center))}"

    def _check_routes(self) -> None:
        for robot in np.flatnonzero(np.isinf(self.route_lengths)):
            raise InputError(
                f"{self.label(robot)}: goal {format_point(self.goals[robot])} cannot be reached "
                f"from {format_point(self.starts[robot])}; open a passage "
                f"{2 * CORNER_CLEARANCE * self.settings.radius:.3g} m wide, or lower the radius"
            )
