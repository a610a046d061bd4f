"""A course small enough for a drone's memory: a plain list of obstacles, given or learned."""

from typing import Annotated

from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import norm
from glas.world.course import Course
from glas.world.geometry import (
    Shape,
    is_near,
    offset_to_shape,
    set_bound,
    to_shape_axes,
    to_world_axes,
)

MAX_SHAPES = 64


@record
class Listing(Record):
    """The arrays of a grid that has a single cell."""

    first: Annotated[Array[int], 2]
    items: Annotated[Array[int], MAX_SHAPES]


@record
class Atlas(Record):
    """The memory that such a course points into."""

    shapes: Annotated[Array[Shape], MAX_SHAPES]
    listing: Listing


@record
class Survey(Record):
    """An atlas that a sensor fills."""

    atlas: Atlas
    labels: Annotated[Array[int], MAX_SHAPES]  # by which the sensor knows each shape


@record
class Focus(Record):
    """A course cut down to the obstacles within reach of one point."""

    course: Course
    listing: Listing


@portable
def use_listing(course: Course, listing: Listing) -> None:
    course.shape_grid.density = 0.0
    course.shape_grid.side = 1
    course.shape_grid.first = listing.first
    course.shape_grid.items = listing.items


@portable
def use_atlas(course: Course, atlas: Atlas, count: int) -> None:
    """Make the first `count` shapes of an atlas a course's obstacles."""
    for index in range(count):
        atlas.listing.items[index] = index
        set_bound(atlas.shapes[index])
    atlas.listing.first[1] = count
    use_listing(course, atlas.listing)
    course.shape_count = count
    course.shapes = atlas.shapes


@portable
def focus_on(course: Course, point: Vec, focus: Focus) -> None:
    """Gather the obstacles near a point once, so that later questions need not pass over all."""
    focus.course = course
    if course.shape_grid.side == 1:
        count = 0
        for index in range(course.shape_count):
            if is_near(course.shapes[index], point, course.reach):
                focus.listing.items[count] = index
                count += 1
        focus.listing.first[1] = count
        use_listing(focus.course, focus.listing)


@portable
def extend_shape(shape: Shape, more: Shape) -> bool:
    """Grow a shape to hold another piece of the same box. Return whether it grew."""
    shift = to_shape_axes(shape, more.center - shape.center)
    low = shift - more.half + shape.half
    high = shift + more.half - shape.half
    low = Vec(min(low.x, 0.0), min(low.y, 0.0), min(low.z, 0.0))
    high = Vec(max(high.x, 0.0), max(high.y, 0.0), max(high.z, 0.0))
    if norm(high - low) < 0.0001 * shape.bound:  # rounding
        return False
    shape.center += to_world_axes(shape, (high + low) * 0.5)
    shape.half += (high - low) * 0.5
    set_bound(shape)
    return True


@portable
def distance_from(shape: Shape, point: Vec) -> float:
    return norm(offset_to_shape(shape, shape.center - point))


@portable
def farthest_shape(course: Course, point: Vec) -> int:
    farthest = 0
    most = -1.0
    for index in range(course.shape_count):
        distance = distance_from(course.shapes[index], point)
        if distance > most:
            farthest = index
            most = distance
    return farthest
