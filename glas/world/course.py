"""The static map as a robot carries it, and what a robot asks of it."""

import numpy as np

from glas.portable import Array, Record, Vec, kernel, portable, record
from glas.portable.vector import clamp, dot, get_row, norm, unit
from glas.world.geometry import Shape, offset_to_shape, ray_to_shape
from glas.world.grid import Grid, cell_at

# In robot radii, from a robot's center. Both lie just outside the barrier's margin.
SIGHT_CLEARANCE = 1.05  # what a route keeps from obstacles
CORNER_CLEARANCE = 1.06  # what its corners keep, so that rounding cannot hide one from the next


@record
class Corner(Record):
    """A point where a shortest route may turn."""

    position: Vec
    normal: Vec  # away from the obstacle that it rounds; zero in open space


@record
class Course(Record):
    """Walls, obstacles and a roadmap round them, prepared for robots of one size."""

    low: Vec  # the world's bounds [m]
    high: Vec
    planar: bool
    radius: float  # of the robots [m]
    reach: float  # a cell of `shape_grid` lists every shape this near to it [m]
    shape_count: int
    shapes: Array[Shape]
    shape_grid: Grid
    link_range: float  # no link is longer [m]; the size of a cell of `corner_grid`
    corner_count: int
    corners: Array[Corner]
    corner_grid: Grid
    first_link: Array[int]  # corner c sees links[first_link[c]] up to links[first_link[c + 1]]
    links: Array[int]


@portable
def free_length(
    course: Course, start: Vec, direction: Vec, length: float, clearance: float
) -> float:
    """Return how far [m], up to `length`, a ray stays `clearance` from every obstacle."""
    grid = course.shape_grid
    stride = 2.0 * (course.reach - clearance)  # one cell answers for a piece of ray this long
    travelled = 0.0
    while travelled < length:
        piece = min(stride, length - travelled)
        origin = start + direction * travelled
        cell = cell_at(grid, origin + direction * (0.5 * piece))
        free = piece
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            free = ray_to_shape(
                course.shapes[grid.items[entry]], origin, direction, free, clearance
            )
        if free < piece:
            return travelled + free
        travelled += stride
    return length


@portable
def in_sight(course: Course, start: Vec, end: Vec) -> bool:
    """Return whether a route may run straight between two points."""
    length = norm(end - start)
    clearance = SIGHT_CLEARANCE * course.radius
    return free_length(course, start, unit(end - start), length, clearance) >= length


@portable
def within_walls(course: Course, point: Vec, clearance: float) -> Vec:
    """Return the nearest point that is `clearance` [m] inside the world's bounds."""
    return Vec(
        clamp(point.x, course.low.x + clearance, course.high.x - clearance),
        clamp(point.y, course.low.y + clearance, course.high.y - clearance),
        0.0
        if course.planar
        else clamp(point.z, course.low.z + clearance, course.high.z - clearance),
    )


@portable
def nudged_clear(course: Course, point: Vec) -> Vec:
    """Return a point moved off any obstacle that it hugs, so that routes can start or end there."""
    grid = course.shape_grid
    clearance = CORNER_CLEARANCE * course.radius
    cell = cell_at(grid, point)
    for _sweep in range(4):  # in a corner, leaving one face may approach another
        point = within_walls(course, point, clearance)
        moved = False
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            shape = course.shapes[grid.items[entry]]
            offset = offset_to_shape(shape, shape.center - point)
            if norm(offset) < clearance:
                point += offset - unit(offset) * clearance
                moved = True
        if not moved:
            break
    return point


@portable
def wall_count(course: Course) -> int:
    return 4 if course.planar else 6


@portable
def wall_normal(wall: int) -> Vec:
    """Return the outward direction of a wall. They are numbered -x, +x, -y, +y, -z, +z."""
    sign = float(2 * (wall & 1) - 1)
    axis = wall >> 1
    return Vec(sign if axis == 0 else 0.0, sign if axis == 1 else 0.0, sign if axis == 2 else 0.0)


@portable
def wall_distance(course: Course, wall: int, point: Vec) -> float:
    """Return the distance [m] from a point to a wall, negative beyond it."""
    offset = course.high - point if wall & 1 else point - course.low
    return offset.x if wall < 2 else offset.y if wall < 4 else offset.z


@portable
def room_along(course: Course, start: Vec, direction: Vec, length: float) -> float:
    """Return how far [m], up to `length`, a robot can move before it touches anything fixed."""
    for wall in range(wall_count(course)):
        gap = max(wall_distance(course, wall, start) - course.radius, 0.0)
        closing = dot(direction, wall_normal(wall))
        if closing * length > gap:
            length = gap / closing
    return free_length(course, start, direction, length, course.radius)


@portable
def nearest_fixed(course: Course, point: Vec) -> Vec:
    """Return the offset [m] to the nearest wall or obstacle; exact if that is within reach."""
    nearest = Vec(course.reach, 0.0, 0.0)
    for wall in range(wall_count(course)):
        if wall_distance(course, wall, point) < norm(nearest):
            nearest = wall_normal(wall) * max(wall_distance(course, wall, point), 0.0)
    grid = course.shape_grid
    cell = cell_at(grid, point)
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = course.shapes[grid.items[entry]]
        offset = offset_to_shape(shape, shape.center - point)
        if dot(offset, offset) < dot(nearest, nearest):
            nearest = offset
    return nearest


def room_at(course: Course, points: np.ndarray) -> np.ndarray:
    """Return the distance (N,) [m] from points (N, 3) to anything fixed, up to the reach."""
    rooms = np.empty(len(points))
    _measure_rooms(course, np.ascontiguousarray(points, float), rooms)
    return rooms


@kernel
def _measure_rooms(course: Course, points: np.ndarray, rooms: np.ndarray) -> None:
    for index in range(len(points)):
        rooms[index] = norm(nearest_fixed(course, get_row(points, index)))
