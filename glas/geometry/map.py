"""The static map as a robot carries it, and what a robot asks of it."""

import math
from typing import Annotated

import numpy as np

from glas.geometry.grid import Grid, cell_at
from glas.geometry.shapes import Shape, is_near, offset_to_shape, ray_to_shape
from glas.portable import Array, Int8, Record, Vec, as_vec, kernel, portable, record
from glas.portable.vector import clamp, dot, get_row, norm, unit

# In robot radii, from a robot's center. Both lie just outside the barrier's margin.
SIGHT_CLEARANCE = 1.05  # what a route keeps from obstacles
CORNER_CLEARANCE = 1.06  # what its corners keep, so that rounding cannot hide one from the next

TOLL_UNIT = 0.05


@record
class Corner(Record):
    """A point where a shortest route may turn."""

    position: Vec
    normal: Vec  # away from the obstacle that it rounds; zero in open space


@record
class Toll(Record):
    """Near a position [m], a route in direction d counts as `rate - flow . d` times longer.

    Those two are in steps of TOLL_UNIT, since a drone's stack must hold many.
    """

    position: Vec
    flow: Annotated[Array[Int8], 3]
    rate: Int8


@record
class Map(Record):
    """Walls, obstacles and perhaps a roadmap round them, prepared for robots of one size."""

    low: Vec  # the world's bounds [m]
    high: Vec
    planar: bool
    radius: float  # of the robots [m]
    reach: float  # a cell of `shape_grid` lists every shape this near to it [m]
    shape_count: int
    shapes: Array[Shape]
    shape_grid: Grid
    extra_count: int
    extras: Array[Shape]  # that only routes avoid, and the roadmap does not know
    toll_count: int
    tolls: Array[Toll]  # that routes pay
    toll_range: float  # how near [m]
    link_range: float  # no link is longer [m]; the size of a cell of `corner_grid`
    corner_count: int
    corners: Array[Corner]
    corner_grid: Grid
    first_link: Array[int]  # corner c sees links[first_link[c]] up to links[first_link[c + 1]]
    links: Array[int]


@record
class Ray(Record):
    """A straight move that keeps a clearance from obstacles [m]. Casting cuts it short."""

    start: Vec
    direction: Vec
    length: float
    clearance: float
    hit: int  # the shape that cut it, with extras numbered after the others; -1 for none
    passed: int  # how many shapes the cast considered
    followed: int  # and how many of those took more than a glance


@portable
def may_meet(shape: Shape, ray: Ray) -> bool:
    """Return whether a ray passes the column round a shape; a quick test."""
    x = shape.center.x - ray.start.x
    y = shape.center.y - ray.start.y
    reach = shape.bound + ray.clearance
    along = x * ray.direction.x + y * ray.direction.y
    aside = x * ray.direction.y - y * ray.direction.x
    return abs(aside) <= reach and along >= -reach and along <= ray.length + reach


@portable
def cut_ray(shape: Shape, index: int, ray: Ray) -> None:
    ray.followed += 1
    free = ray_to_shape(shape, ray.start, ray.direction, ray.length, ray.clearance)
    if free < ray.length:
        ray.length = free
        ray.hit = index


@portable
def cast_ray(world: Map, ray: Ray) -> None:
    """Cut a ray where it first closes to its clearance of an obstacle."""
    ray.hit = -1
    for extra in range(world.extra_count):
        cut_ray(world.extras[extra], world.shape_count + extra, ray)
    grid = world.shape_grid
    # One cell answers for a piece of ray this long.
    stride = 2.0 * (world.reach - ray.clearance) if grid.side > 1 else ray.length
    travelled = 0.0
    while travelled < ray.length:
        middle = travelled + 0.5 * min(stride, ray.length - travelled)
        cell = cell_at(grid, ray.start + ray.direction * middle)
        ray.passed += grid.first[cell + 1] - grid.first[cell]
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            if may_meet(world.shapes[grid.items[entry]], ray):
                cut_ray(world.shapes[grid.items[entry]], grid.items[entry], ray)
        travelled += stride


@portable
def free_length(world: Map, start: Vec, direction: Vec, length: float, clearance: float) -> float:
    """Return how far [m], up to `length`, a ray stays `clearance` from every obstacle."""
    ray = Ray()
    ray.start = start
    ray.direction = direction
    ray.length = length
    ray.clearance = clearance
    cast_ray(world, ray)
    return ray.length


@portable
def aim_ray(world: Map, start: Vec, end: Vec, ray: Ray) -> None:
    """Make a ray of one leg of a route."""
    ray.start = start
    ray.direction = unit(end - start)
    ray.length = norm(end - start)
    ray.clearance = SIGHT_CLEARANCE * world.radius


@portable
def in_sight(world: Map, start: Vec, end: Vec) -> bool:
    """Return whether a route may run straight between two points."""
    ray = Ray()
    aim_ray(world, start, end, ray)
    cast_ray(world, ray)
    return ray.hit < 0


@portable
def toll_along(world: Map, start: Vec, end: Vec) -> float:
    """Return the tolls [m] on one leg of a route."""
    total = 0.0
    if world.toll_count == 0:
        return total
    length = norm(end - start)
    direction = unit(end - start)
    for index in range(world.toll_count):
        toll = world.tolls[index]
        offset = toll.position - start
        along = dot(offset, direction)
        square = world.toll_range * world.toll_range - dot(offset, offset) + along * along
        if square > 0.0:
            half = math.sqrt(square)
            inside = max(min(along + half, length) - max(along - half, 0.0), 0.0)
            flow = Vec(float(toll.flow[0]), float(toll.flow[1]), float(toll.flow[2]))
            total += inside * max(float(toll.rate) - dot(flow, direction), 0.0)
    return total * TOLL_UNIT


@portable
def within_walls(world: Map, point: Vec, clearance: float) -> Vec:
    """Return the nearest point that is `clearance` [m] inside the world's bounds."""
    return Vec(
        clamp(point.x, world.low.x + clearance, world.high.x - clearance),
        clamp(point.y, world.low.y + clearance, world.high.y - clearance),
        0.0 if world.planar else clamp(point.z, world.low.z + clearance, world.high.z - clearance),
    )


@portable
def pushed_off(shape: Shape, point: Vec, clearance: float) -> Vec:
    offset = offset_to_shape(shape, shape.center - point)
    return point + offset - unit(offset) * clearance if norm(offset) < clearance else point


@portable
def nudged_clear(world: Map, point: Vec) -> Vec:
    """Return a point moved off any obstacle that it hugs, so that routes can start or end there."""
    grid = world.shape_grid
    clearance = CORNER_CLEARANCE * world.radius
    cell = cell_at(grid, point)
    for _sweep in range(4):  # in a corner, leaving one face may approach another
        point = within_walls(world, point, clearance)
        before = point
        for extra in range(world.extra_count):
            point = pushed_off(world.extras[extra], point, clearance)
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            if is_near(world.shapes[grid.items[entry]], point, clearance):
                point = pushed_off(world.shapes[grid.items[entry]], point, clearance)
        if norm(point - before) < 0.001 * clearance:
            break
    return point


@portable
def wall_count(world: Map) -> int:
    return 4 if world.planar else 6


@portable
def wall_normal(wall: int) -> Vec:
    """Return the outward direction of a wall. They are numbered -x, +x, -y, +y, -z, +z."""
    sign = float(2 * (wall & 1) - 1)
    axis = wall >> 1
    return Vec(sign if axis == 0 else 0.0, sign if axis == 1 else 0.0, sign if axis == 2 else 0.0)


@portable
def wall_distance(world: Map, wall: int, point: Vec) -> float:
    """Return the distance [m] from a point to a wall, negative beyond it."""
    offset = world.high - point if wall & 1 else point - world.low
    return offset.x if wall < 2 else offset.y if wall < 4 else offset.z


@portable
def room_along(world: Map, start: Vec, direction: Vec, length: float) -> float:
    """Return how far [m], up to `length`, a robot can move before it touches anything fixed."""
    for wall in range(wall_count(world)):
        gap = max(wall_distance(world, wall, start) - world.radius, 0.0)
        closing = dot(direction, wall_normal(wall))
        if closing * length > gap:
            length = gap / closing
    return free_length(world, start, direction, length, world.radius)


@portable
def nearest_fixed(world: Map, point: Vec) -> Vec:
    """Return the offset [m] to the nearest wall or obstacle; exact if that is within reach."""
    nearest = Vec(world.reach, 0.0, 0.0)
    for wall in range(wall_count(world)):
        if wall_distance(world, wall, point) < norm(nearest):
            nearest = wall_normal(wall) * max(wall_distance(world, wall, point), 0.0)
    grid = world.shape_grid
    cell = cell_at(grid, point)
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = world.shapes[grid.items[entry]]
        if is_near(shape, point, world.reach):
            offset = offset_to_shape(shape, shape.center - point)
            if dot(offset, offset) < dot(nearest, nearest):
                nearest = offset
    return nearest


def bare_map(low: np.ndarray, high: np.ndarray, radius: float, reach: float) -> Map:
    """Return a map within bounds (D,) [m] that has yet to be given its obstacles."""
    planar = len(low) == 2
    return Map(low=as_vec(low), high=as_vec(high), planar=planar, radius=radius, reach=reach)


def room_at(world: Map, points: np.ndarray) -> np.ndarray:
    """Return the distance (N,) [m] from points (N, 3) to anything fixed, up to the reach."""
    rooms = np.empty(len(points))
    _measure_rooms(world, np.ascontiguousarray(points, float), rooms)
    return rooms


@kernel
def _measure_rooms(world: Map, points: np.ndarray, rooms: np.ndarray) -> None:
    for index in range(len(points)):
        rooms[index] = norm(nearest_fixed(world, get_row(points, index)))
