"""Seeded families of scenarios.

Lengths here are in robot radii, so a family is as crowded and as narrow for any size of robot.
One cell is 1 m for the default radius: 0.15 m, or 0.35 m on grid maps.
"""

import functools
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glas.errors import InputError, blaming, suggest
from glas.geometry.map import Map, room_at
from glas.routing.roadmap import indexed_map
from glas.routing.route import route_lengths
from glas.world import grids
from glas.world.airspaces import AIRSPACES, HEIGHT, Airspace
from glas.world.obstacles import box_between, boxes_covering
from glas.world.scenario import MAX_ROBOTS, MAX_STOPS, Scenario, spatial
from glas.world.settings import Settings, layered_settings

CELL = 1 / 0.15  # radii
WALL_GAP = 1.25  # radii from a start or goal to anything fixed
SPACING = 2.3  # radii between starts, and between goals
BATCH = 64  # candidate points drawn at once
MAX_SIZE = 1400  # cells


class Layout(NamedTuple):
    """A floor plan of square tiles, indexed [x, y]."""

    tile: float  # the side of a tile, in cells
    blocked: np.ndarray
    sides: tuple[np.ndarray, ...] = ()  # two regions to cross between; none, and anywhere will do


def _forest(rng: np.random.Generator, size: int, density: float) -> Layout:
    """The GLAS paper's course: a share of the cells hold a box."""
    return Layout(1.0, grids.scattered(rng, size, density))


def _rooms(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Square rooms, with a doorway 1 cell wide in every inner wall."""
    rooms = max(round(size / 4), 2)
    pitch = (2 * size + 1) // rooms
    blocked = np.zeros((rooms * pitch - 1,) * 2, bool)
    for plan in (blocked, blocked.T):
        plan[pitch - 1 :: pitch] = True
    for plan, wall, room in itertools.product((blocked, blocked.T), range(1, rooms), range(rooms)):
        door = room * pitch + rng.integers(pitch - 2)
        plan[wall * pitch - 1, door : door + 2] = False
    return Layout(0.5, blocked)


def _passage(rng: np.random.Generator, size: int, length: int) -> Layout:
    """Two halves joined by one lane, `length` half cells long."""
    blocked, left, right = np.zeros((3, 2 * size, 2 * size), bool)
    start = size - length // 2
    blocked[start : start + length] = True
    blocked[:, rng.integers(size // 2, size + size // 2)] = False
    left[:start], right[start + length :] = True, True
    return Layout(0.5, blocked, (left, right))


def _door(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Two rooms that swap robots through a door one robot wide."""
    return _passage(rng, size, 1)


def _corridor(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Two rooms that swap robots through a corridor one robot wide."""
    return _passage(rng, size, int(rng.integers(size // 2, size + 1)))


def _maze(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Lanes 1 cell wide with one way between any two places, carved depth first."""
    return Layout(0.25, grids.carved_maze(rng, max((4 * size + 1) // 5, 2), 4))


def _dense_maze(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Two rooms that swap robots through a maze of lanes one robot wide."""
    maze = np.pad(grids.maze(rng, size - 1, density), 1, constant_values=True)
    maze[[0, -1], 1 + 2 * rng.integers(len(maze) // 2, size=2)] = False
    room = size // 2
    blocked = np.pad(maze, ((room, room), (0, 0)))
    left, right = np.zeros((2, *blocked.shape), bool)
    left[:room], right[-room:] = True, True
    return Layout(0.5, blocked, (left, right))


def _circle(rng: np.random.Generator, size: int, density: float) -> Layout:
    """Robots on a circle in the open, each bound for the opposite point."""
    return Layout(1.0, np.zeros((size, size), bool))


FLOOR_PLANS: dict[str, Callable[[np.random.Generator, int, float], Layout]] = {
    "forest": _forest,
    "rooms": _rooms,
    "door": _door,
    "corridor": _corridor,
    "circle": _circle,
    "maze": _maze,
    "densemaze": _dense_maze,
}
FAMILIES = {**FLOOR_PLANS, **grids.GRIDS}  # the planar ones
FAMILY_NAMES = (*FAMILIES, *AIRSPACES)
WITH_DENSITY = ("forest", "grid", "gridrooms", "gridmaze", "widemaze", "densemaze")


def generate(
    family: str,
    robots: int = 8,
    seed: int = 0,
    size: int | None = None,
    density: float = 0.1,
    goals: int = 1,
    **settings: Any,
) -> Scenario:
    """Return a random scenario; the same one for the same arguments.

    Args:
        family: forest, rooms, door, corridor, circle, maze or densemaze; in 3-D, pillars or window;
            on a grid of single-file cells, puzzle, grid, gridrooms, gridmaze, widemaze or
            warehouse.
        robots: How many.
        seed: Picks the scenario.
        size: The world's side, in cells. By default 8, 6 in 3-D, 16 on a grid and 5 for a puzzle,
            or more for many robots.
        density: The share of the cells of a forest or grid that hold a box, of the doors of
            gridrooms that are shut, or of the walls of a maze of lanes that are opened.
        goals: How many each robot visits in turn. More than one needs a grid, but not a puzzle.
        settings: Such as `radius=0.1`. Cells scale with the radius.
    """
    with blaming(family):
        if family not in FAMILY_NAMES:
            raise InputError(f"no such family; {suggest(family, FAMILY_NAMES)}")
        if not 0 < robots <= MAX_ROBOTS:
            raise InputError(f"robots: must be from 1 to {MAX_ROBOTS}, not {robots}")
        if not 0 < goals <= MAX_STOPS // robots:
            raise InputError(f"goals: must be from 1 to {MAX_STOPS // robots}, not {goals}")
        if goals > 1 and family not in grids.LIFELONG:
            raise InputError(f"goals: lists are made only for {', '.join(grids.LIFELONG)}")
        if size is None and family in grids.GRIDS:
            size = grids.usual_size(family, robots)
        elif size is None:
            circle = robots * 1.25 * SPACING / (math.pi * CELL) + 1
            size = max(8, math.ceil(circle if family == "circle" else math.sqrt(2 * robots)))
            size = max(6, math.ceil(math.sqrt(robots / 2))) if family in AIRSPACES else size
        if not (4 <= size <= MAX_SIZE and 0 <= density <= 0.5 and seed >= 0):
            raise InputError(f"needs size from 4 to {MAX_SIZE}, density to 0.5 and seed from 0")
        chosen = layered_settings(
            {"radius": grids.RADIUS} if family in grids.GRIDS else {}, settings
        )
        rng = np.random.default_rng(seed)
        name = f"{family}-n{robots}-s{seed}"
        if family in AIRSPACES:
            return _scenario_3d(rng, AIRSPACES[family](rng, size), size, robots, chosen, name)
        if family in grids.GRIDS:
            layout = Layout(1.0, grids.GRIDS[family](rng, size, density))
            cell = round(chosen.radius / grids.RADIUS, 9)
            ends = grids.grid_trips(rng, family, layout.blocked, robots, goals)
        else:
            layout, cell = FLOOR_PLANS[family](rng, size, density), _cell_size(chosen)
            if family == "circle":
                ends = _antipodal(rng, size, robots)
            else:
                ends = _starts_and_goals(rng, layout, robots)
        places = (ends.round(3) * cell).round(9)
        stops = tuple(places[1:-1].swapaxes(0, 1))
        high = np.array(layout.blocked.shape) * layout.tile * cell
        obstacles = boxes_covering(layout.blocked, layout.tile * cell)
        return Scenario(
            np.zeros(2), high, obstacles, places[0], places[-1], chosen, name, stops=stops
        )


def _cell_size(settings: Settings) -> float:
    return round(CELL * settings.radius, 9)  # [m]


def _scenario_3d(
    rng: np.random.Generator, space: Airspace, size: int, robots: int, settings: Settings, name: str
) -> Scenario:
    """Return a 3-D scenario, with starts and goals anywhere in the air."""
    radius, cell = settings.radius, _cell_size(settings)
    high = np.array([size, size, HEIGHT]) * cell
    corners = (np.round(space.boxes, 3) * cell).tolist()
    obstacles = tuple(box_between(*box) for box in corners)
    shapes = [obstacle.shape() for obstacle in obstacles]
    world = indexed_map(np.zeros(3), high, shapes, radius, CELL * radius)
    downwash = np.array([1, 1, settings.downwash])

    def candidates(side: int) -> np.ndarray:
        points = _sample_free(rng, world, 3)
        if space.divide:
            points = points[(points[:, 0] > space.divide * cell) == side]
        return points / downwash

    ends, sides = np.zeros((2, robots, 3)), 2 if space.divide else 1
    for end, turn in itertools.product(range(2), range(min(sides, robots))):
        group, sample = ends[end, turn::sides], functools.partial(candidates, (turn + end) % 2)
        group[:] = _poisson_disk(sample, len(group), SPACING * radius) * downwash
    starts, goals = ((ends / cell).round(3) * cell).round(9)
    return Scenario(np.zeros(3), high, obstacles, starts, goals, settings, name)


def _sample_free(rng: np.random.Generator, world: Map, dimensions: int) -> np.ndarray:
    """Return random points (K, 3) [m] that are clear of everything fixed."""
    bounds = world.low[:dimensions], world.high[:dimensions]
    points = spatial(rng.uniform(*bounds, (BATCH, dimensions)))
    return points[room_at(world, points) > WALL_GAP * world.radius]


def _antipodal(rng: np.random.Generator, size: int, robots: int) -> np.ndarray:
    angles = 2 * math.pi * (np.arange(robots) + rng.random()) / robots
    spokes = (size - 1) / 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return size / 2 + np.stack([spokes, -spokes])


def _starts_and_goals(rng: np.random.Generator, layout: Layout, robots: int) -> np.ndarray:
    """Return starts and goals (2, N, 2) [cells], all within the largest connected region."""
    floor = grids.largest_region(layout.blocked)
    sides = [np.argwhere(floor & side) for side in layout.sides or (floor,)]
    walled, gap = np.pad(layout.blocked, 1, constant_values=True), WALL_GAP / CELL / layout.tile

    def candidates(tiles: np.ndarray) -> np.ndarray:
        points = tiles[rng.integers(len(tiles), size=BATCH)] + rng.random((BATCH, 2))
        nudges = itertools.product((1 - gap, 1, 1 + gap), repeat=2)
        touching = [walled[tuple((points + nudge).astype(int).T)] for nudge in nudges]
        return points[~np.any(touching, axis=0)] * layout.tile

    ends = np.zeros((2, robots, 2))
    for end, turn in itertools.product(range(2), range(len(sides))):
        group = ends[end, turn :: len(sides)]
        sample = functools.partial(candidates, sides[(turn + end) % len(sides)])
        group[:] = _poisson_disk(sample, len(group), SPACING / CELL).reshape(-1, 2)
    return ends


def reshuffle(scenario: Scenario, seed: int) -> Scenario:
    """Return the same world with as many robots placed at random, where its first robot can go."""
    rng, radius, world = np.random.default_rng(seed), scenario.settings.radius, scenario.world
    downwash = np.array([1, 1, scenario.settings.downwash])[: scenario.dimensions]

    def candidates() -> np.ndarray:
        points = _sample_free(rng, world, scenario.dimensions)
        lengths = route_lengths(world, spatial(scenario.starts[[0] * len(points)]), points)
        usable = np.isfinite(lengths)
        for body in scenario.bodies:
            for end in (body.path[0], body.path[-1]):  # where it starts, and where it stays
                usable &= np.hypot(*(points[:, :2] - end[:2]).T) > body.radius + SPACING * radius
        return points[usable, : scenario.dimensions] / downwash

    count, spacing = scenario.robot_count, SPACING * radius
    with blaming(scenario.name):
        starts, goals = (_poisson_disk(candidates, count, spacing) * downwash for _ in range(2))
    return replace(scenario, starts=starts, goals=goals, stops=(), name=f"{scenario.name}-s{seed}")


def _poisson_disk(candidates: Callable[[], np.ndarray], count: int, spacing: float) -> np.ndarray:
    """Return the first `count` sampled points that are `spacing` apart, by rejection."""
    buckets: dict[tuple[int, ...], list[list[float]]] = {}
    points: list[list[float]] = []
    for _batch in range(100 + 200 * count // BATCH):
        for point in candidates().tolist():
            if len(points) == count:
                return np.array(points)
            column, row = (math.floor(value / spacing) for value in point[:2])
            near = itertools.product(range(column - 1, column + 2), range(row - 1, row + 2))
            others = (other for key in near for other in buckets.get(key, ()))
            if all(math.dist(point, other) >= spacing for other in others):
                buckets.setdefault((column, row), []).append(point)
                points.append(point)
    raise InputError(f"has room for only {len(points)} of {count} robots; use fewer or more space")
