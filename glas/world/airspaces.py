"""Seeded 3-D worlds. Lengths are in cells: 1 m for the default radius."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

HEIGHT = 3.0
PILLAR_PITCH = 1.8


class Airspace(NamedTuple):
    """Boxes in a room `size` across and HEIGHT high."""

    boxes: list[tuple[tuple[float, ...], tuple[float, ...]]]  # each one's low and high corners
    divide: float | None = None  # the x that every robot must cross, if any


def _pillars(rng: np.random.Generator, size: int) -> Airspace:
    """In 3-D, a loose grid of pillars, most of them low enough to fly over."""
    count, boxes = max(round(size / PILLAR_PITCH), 1), []
    for column, row in itertools.product(range(count), repeat=2):
        x, y = ((np.array([column, row]) + rng.uniform(0.43, 0.57, 2)) * size / count).tolist()
        half = rng.uniform(0.18, 0.28)
        top = HEIGHT if rng.random() < 0.3 else rng.uniform(1, 2)
        boxes.append(((x - half, y - half, 0.0), (x + half, y + half, top)))
    return Airspace(list(boxes))


def _window(rng: np.random.Generator, size: int) -> Airspace:
    """In 3-D, two rooms that swap robots through a window about 1 cell square."""
    width, height = rng.uniform(0.9, 1.3, 2).tolist()
    left, sill = rng.uniform(0.5, size - width - 0.5), rng.uniform(0.3, HEIGHT - height - 0.3)
    right, front, back = left + width, size / 2 - 0.1, size / 2 + 0.1
    panes = [(0, left, 0, HEIGHT), (right, size, 0, HEIGHT)]
    panes += [(left, right, 0, sill), (left, right, sill + height, HEIGHT)]
    return Airspace([((front, y0, z0), (back, y1, z1)) for y0, y1, z0, z1 in panes], size / 2)


AIRSPACES: dict[str, Callable[[np.random.Generator, int], Airspace]] = {
    "pillars": _pillars,
    "window": _window,
}
