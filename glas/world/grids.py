"""The grid maps of multi-agent path finding, where a lane one cell wide is single file.

A map is a boolean array of blocked cells, indexed [x, y].
"""

import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy import ndimage

from glas.errors import InputError

RADIUS = 0.35  # cells; about the largest at which one robot can follow another round a corner
ROOM_PITCH = 4  # cells, with one wall
SHELF = (5, 2)  # cells
PUZZLE_SHARE = 0.5  # of the cells are free, if lanes reach so many
SHUFFLE = 1000  # tried moves for each robot of a puzzle
MAX_SHUFFLE = 1_000_000
STEPS = ((1, 0), (-1, 0), (0, 1), (0, -1))

Cell = tuple[int, int]


def _beside(cell: Cell) -> list[Cell]:
    return [(cell[0] + x, cell[1] + y) for x, y in STEPS]


def carved_maze(rng: np.random.Generator, count: int, lane: int) -> np.ndarray:
    """Return a maze of `count` squared junctions, carved depth first, with lanes `lane` wide."""
    pitch = lane + 1
    blocked = np.ones((pitch * count - 1,) * 2, bool)
    unvisited = set(itertools.product(range(count), repeat=2)) - {(0, 0)}
    stack = [(0, 0)]
    while stack:
        ways = [way for way in _beside(stack[-1]) if way in unvisited]
        if not ways:
            stack.pop()
            continue
        way = ways[rng.integers(len(ways))]
        (left, low), (right, high) = pitch * np.sort([stack[-1], way], axis=0)
        blocked[left : right + lane, low : high + lane] = False
        unvisited.remove(way)
        stack.append(way)
    return blocked


def largest_region(blocked: np.ndarray) -> np.ndarray:
    """Return which cells belong to the largest connected free region."""
    regions, _ = ndimage.label(~blocked)
    return regions == 1 + np.bincount(regions.ravel())[1:].argmax()


def scattered(rng: np.random.Generator, size: int, density: float) -> np.ndarray:
    """A grid map with a share of its cells blocked at random."""
    blocked = np.zeros(size * size, bool)
    blocked[rng.choice(size * size, int(density * size * size), replace=False)] = True
    return blocked.reshape(size, size)


def _rooms(rng: np.random.Generator, size: int, density: float) -> np.ndarray:
    """A grid map of rooms 3 cells square, with a door of one cell in most inner walls."""
    rooms = max((size + 1) // ROOM_PITCH, 2)
    blocked = np.zeros((rooms * ROOM_PITCH - 1,) * 2, bool)
    for plan, wall in itertools.product((blocked, blocked.T), range(1, rooms)):
        doors = ROOM_PITCH * np.arange(rooms) + rng.integers(ROOM_PITCH - 1, size=rooms)
        doors = doors[rng.random(rooms) >= density]
        plan[wall * ROOM_PITCH - 1] = ~np.isin(np.arange(len(plan)), doors)
    return blocked


def maze(rng: np.random.Generator, size: int, density: float, lane: int = 1) -> np.ndarray:
    """A grid maze of single-file lanes, with a share of its walls opened to make loops."""
    pitch = lane + 1
    blocked = carved_maze(rng, max((size + 1) // pitch, 2), lane)
    places = np.indices(blocked.shape)
    on_line = places % pitch == lane
    columns, rows = 2 * (places // pitch) + on_line  # as if lanes were one cell wide
    opened = rng.random((columns.max() + 1,) * 2) < density
    return blocked & ~((on_line[0] != on_line[1]) & opened[columns, rows])


def _wide_maze(rng: np.random.Generator, size: int, density: float) -> np.ndarray:
    """Such a maze with lanes two cells wide, but for those along two of its sides."""
    return maze(rng, size + 1, density, 2)[:-1, :-1]


def _warehouse(rng: np.random.Generator, size: int, density: float) -> np.ndarray:
    """A grid map of shelves between single-file aisles, with open floor at both ends."""
    length, depth = SHELF
    columns, rows = max((size - 3) // (length + 1), 1), max((size - 1) // (depth + 1), 1)
    shelves = np.tile(np.pad(np.ones(SHELF, bool), (0, 1)), (columns, rows))
    return np.pad(shelves, ((2, 1), (1, 0)))


def _puzzle(rng: np.random.Generator, size: int, density: float) -> np.ndarray:
    """Branching single-file lanes, in which robots must change order. It has a solution."""
    free: set[Cell] = set()
    frontier = [(size // 2, size // 2)]
    while frontier and len(free) < PUZZLE_SHARE * size * size:
        x, y = cell = frontier.pop(rng.integers(len(frontier)))
        squares = ({(x + u, y), (x, y + v), (x + u, y + v)} for u in (-1, 1) for v in (-1, 1))
        if cell not in free and not any(square <= free for square in squares):
            free.add(cell)
            frontier += [way for way in _beside(cell) if min(way) >= 0 and max(way) < size]
    blocked = np.ones((size, size), bool)
    blocked[tuple(np.transpose(list(free)))] = False
    return blocked


GRIDS: dict[str, Callable[[np.random.Generator, int, float], np.ndarray]] = {
    "puzzle": _puzzle,
    "grid": scattered,
    "gridrooms": _rooms,
    "gridmaze": maze,
    "widemaze": _wide_maze,
    "warehouse": _warehouse,
}
LIFELONG = tuple(GRIDS)[1:]  # a puzzle may not allow further goals


def usual_size(family: str, robots: int) -> int:
    """Return the side [cells] of a family's map, if none is asked for."""
    least, cells_each = (5, 6) if family == "puzzle" else (16, 10)
    return max(least, math.ceil(math.sqrt(cells_each * robots)))


def grid_trips(
    rng: np.random.Generator, family: str, blocked: np.ndarray, robots: int, goals: int
) -> np.ndarray:
    """Return starts, then goals (1 + goals, N, 2) [cells], at the centers of connected cells."""
    floor = np.argwhere(largest_region(blocked))
    if robots > len(floor):
        raise InputError(
            f"has room for only {len(floor)} of {robots} robots; use fewer or more space"
        )
    places = [rng.permutation(floor)[:robots] for _ in range(2)]
    if family == "puzzle":
        places[1] = _shuffled(rng, floor, places[0])
    while len(places) <= goals:
        places.append(rng.choice(floor, robots, replace=False))
    return np.stack(places) + 0.5


def _shuffled(rng: np.random.Generator, floor: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return the cells (N, 2) that robots reach by random moves, one at a time, into free cells."""
    cells: list[Cell] = [(x, y) for x, y in starts.tolist()]
    vacant = {(x, y) for x, y in floor.tolist()} - set(cells)
    count = min(SHUFFLE * len(cells), MAX_SHUFFLE)
    for robot, step in rng.integers((len(cells), len(STEPS)), size=(count, 2)).tolist():
        if (way := _beside(cells[robot])[step]) in vacant:
            vacant ^= {way, cells[robot]}
            cells[robot] = way
    return np.array(cells)
