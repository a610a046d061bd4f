"""Short moves that slide along what they meet, as the barrier would make them."""

from typing import Annotated

from glas.geometry.frame import Frame
from glas.geometry.grid import cell_at
from glas.geometry.map import (
    CORNER_CLEARANCE,
    Map,
    wall_count,
    wall_distance,
    wall_normal,
    within_walls,
)
from glas.geometry.shapes import is_near, offset_to_shape
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import dot, norm, unit, zero

SPOKES = 8  # level directions
MAX_TOUCHED = 8  # obstacles within a move of one place
SLIDES = 3  # parts of a move


@record
class Touched(Record):
    """The obstacles that a move from one point could touch."""

    count: int
    shapes: Annotated[Array[int], MAX_TOUCHED]
    nearest: Vec  # the offset to the nearest [m]


@portable
def gather_touched(world: Map, point: Vec, move: float, touched: Touched) -> None:
    reach = move + CORNER_CLEARANCE * world.radius
    grid = world.shape_grid
    cell = cell_at(grid, point)
    touched.count = 0
    touched.nearest = Vec(reach, 0.0, 0.0)
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = world.shapes[grid.items[entry]]
        if is_near(shape, point, reach) and touched.count < MAX_TOUCHED:
            offset = offset_to_shape(shape, shape.center - point)
            if dot(offset, offset) < reach * reach:
                touched.shapes[touched.count] = grid.items[entry]
                touched.count += 1
            if dot(offset, offset) < dot(touched.nearest, touched.nearest):
                touched.nearest = offset


@portable
def sliding_end(world: Map, touched: Touched, point: Vec, move: Vec) -> Vec:
    """Return where [m] a robot ends up that tries to make a move."""
    clearance = CORNER_CLEARANCE * world.radius
    if touched.count == 0:
        return within_walls(world, point + move, clearance)
    part = move * (1.0 / float(SLIDES))
    for _part in range(SLIDES):
        ahead = within_walls(world, point + part, clearance)
        last_push = ahead - (point + part)
        for slot in range(touched.count):
            shape = world.shapes[touched.shapes[slot]]
            offset = offset_to_shape(shape, shape.center - ahead)
            if dot(offset, offset) < clearance * clearance:
                push = offset - unit(offset) * clearance
                if dot(push, unit(last_push)) < -0.05 * clearance:  # a gap too small for it
                    return point
                last_push = push
                ahead += push
        ahead = within_walls(world, ahead, clearance)
        if dot(ahead - point, part) < 0.15 * dot(part, part):  # head on
            return ahead
        point = ahead
    return point


@portable
def spoke_of(frame: Frame, which: int) -> Vec:
    """Return one of the level directions, in eighths of a turn to the left; then up, then down."""
    if which >= SPOKES:
        return frame.up * (1.0 if which == SPOKES else -1.0)
    spoke = frame.left if which & 2 else frame.forward
    if which & 1:
        spoke = Vec(spoke.x - spoke.y, spoke.x + spoke.y, 0.0) * 0.70710678
    return spoke * (-1.0 if which & 4 else 1.0)


@portable
def centered(world: Map, touched: Touched, point: Vec, room: float) -> Vec:
    """Return a point moved to have some room [m], or else to the middle of its lane."""
    for _pass in range(3):
        push = zero()
        for wall in range(wall_count(world)):
            push += wall_normal(wall) * max(room - wall_distance(world, wall, point), 0.0)
        for slot in range(touched.count):
            shape = world.shapes[touched.shapes[slot]]
            offset = offset_to_shape(shape, shape.center - point)
            push += unit(offset) * max(room - norm(offset), 0.0)
        point -= push * 0.5
    return point
