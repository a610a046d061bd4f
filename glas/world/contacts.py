"""Finds where robots touch each other, an obstacle or a wall, between samples too.

This is the judge of runs and plans. It works in float64 and has its own geometry, so that a fault
in the barrier or a planner cannot hide itself.
"""

import math
from typing import NamedTuple

import numpy as np

from glas.portable import Vec, kernel
from glas.portable.vector import get_row
from glas.world.course import Course
from glas.world.geometry import Shape
from glas.world.grid import BLOCK, Grid, cell_around, cell_at, fill_grid, new_grid

FORGIVEN = 5e-4  # radii of overlap put down to rounding
UNTOUCHED, WALL, FIRST_OBSTACLE = -1, -2, -3  # obstacle k is FIRST_OBSTACLE - k; robots count up


class Contacts(NamedTuple):
    """Each robot's first contact and its least gaps, all (N,)."""

    partner: np.ndarray  # a robot's index, or one of the codes above
    to_robots: np.ndarray  # [m], with heights over `downwash`; measured up to one radius
    to_world: np.ndarray  # likewise


def find_contacts(
    course: Course, path: np.ndarray, downwash: float, earlier: Contacts | None = None
) -> Contacts:
    """Check robots that move in straight lines between the samples of `path` (T, N, D) [m].

    Args:
        earlier: The contacts of the path so far, which are updated in place.
    """
    count = path.shape[1]
    contacts = earlier or Contacts(np.full(count, UNTOUCHED), *np.full((2, count), course.radius))
    path = np.ascontiguousarray(path)
    grid = new_grid(3 * course.radius + 2 * _longest_move(path), 3 * math.sqrt(count), count)
    here, there = np.zeros((2, count, 3))
    _sweep(course, grid, path, here, there, float(downwash), *contacts)
    return contacts


@kernel
def _longest_move(path: np.ndarray) -> float:
    longest = 0.0
    for step in range(len(path) - 1):
        for robot in range(path.shape[1]):
            x = path[step + 1, robot, 0] - path[step, robot, 0]
            y = path[step + 1, robot, 1] - path[step, robot, 1]
            longest = max(longest, x * x + y * y)
    return math.sqrt(longest)


@kernel
def _distance(shape: Shape, x: float, y: float, z: float) -> float:
    x, y, z = x - shape.center.x, y - shape.center.y, z - shape.center.z
    along = max(abs(shape.cosine * x + shape.sine * y) - shape.half.x, 0.0)
    across = max(abs(shape.cosine * y - shape.sine * x) - shape.half.y, 0.0)
    level = max(math.sqrt(along * along + across * across) - shape.girth, 0.0)
    upright = max(abs(z) - shape.half.z, 0.0)
    return math.sqrt(level * level + upright * upright) - shape.radius


@kernel
def _world_contact(
    course: Course, here: np.ndarray, there: np.ndarray, robot: int, gaps: np.ndarray
) -> int:
    """Walk along one move in steps no longer than the room around, so that none skips a contact."""
    radius, grid = course.radius * (1 - FORGIVEN), course.shape_grid
    x, y, z = here[robot, 0], here[robot, 1], here[robot, 2]
    dx, dy, dz = there[robot, 0] - x, there[robot, 1] - y, there[robot, 2] - z
    length, done = math.sqrt(dx * dx + dy * dy + dz * dz), 0.0
    while True:
        px, py, pz = x + dx * done, y + dy * done, z + dz * done
        room = min(px - course.low.x, course.high.x - px, py - course.low.y, course.high.y - py)
        if not course.planar:
            room = min(room, pz - course.low.z, course.high.z - pz)
        gaps[robot] = min(gaps[robot], room - course.radius)
        if not room >= radius:
            return WALL
        room = min(room, course.reach)
        cell = cell_at(grid, Vec(px, py, pz))
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            room = min(room, _distance(course.shapes[grid.items[entry]], px, py, pz))
            gaps[robot] = min(gaps[robot], room - course.radius)
            if room < radius:
                return FIRST_OBSTACLE - grid.items[entry]
        if room - (1 - done) * length >= course.radius + max(gaps[robot], 0.0) or done == 1:
            return UNTOUCHED
        done = min(done + max(room - radius, FORGIVEN * radius) / length, 1.0)


@kernel
def _closest_pass(
    here: np.ndarray, there: np.ndarray, one: int, other: int, squash: float
) -> float:
    """Return the least distance between two robots during a move, with heights over `squash`."""
    square = closing = drift = 0.0
    for axis in range(3):
        scale = 1 / squash if axis == 2 else 1.0
        offset = (here[other, axis] - here[one, axis]) * scale
        change = (there[other, axis] - there[one, axis]) * scale - offset
        square += offset * offset
        closing -= offset * change
        drift += change * change
    when = min(closing / drift, 1.0) if closing > 0 else 0.0
    return math.sqrt(max(square - 2 * closing * when + drift * when * when, 0.0))


@kernel
def _sweep(
    course: Course,
    grid: Grid,
    path: np.ndarray,
    here: np.ndarray,
    there: np.ndarray,
    downwash: float,
    partners: np.ndarray,
    to_robots: np.ndarray,
    to_world: np.ndarray,
) -> None:
    for step in range(max(len(path) - 1, 1)):
        for robot in range(len(here)):
            for axis in range(path.shape[2]):
                here[robot, axis] = path[step, robot, axis]
                there[robot, axis] = path[min(step + 1, len(path) - 1), robot, axis]
        fill_grid(grid, here, here)
        for robot in range(len(here)):
            if partners[robot] != UNTOUCHED:
                continue
            partners[robot] = _world_contact(course, here, there, robot, to_world)
            for which in range(BLOCK):
                cell = cell_around(grid, get_row(here, robot), which)
                for entry in range(grid.first[cell], grid.first[cell + 1]):
                    other = grid.items[entry]
                    if other != robot:
                        gap = _closest_pass(here, there, robot, other, downwash) - 2 * course.radius
                        to_robots[robot] = min(to_robots[robot], gap)
                        if gap < -FORGIVEN * course.radius:
                            partners[robot] = other
