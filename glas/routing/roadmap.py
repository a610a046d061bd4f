"""Builds a map: indexes the obstacles, places corners and links those in sight of each other."""

import math

import numpy as np

from glas.geometry.grid import cell_at, grid_of_boxes
from glas.geometry.map import (
    CORNER_CLEARANCE,
    SIGHT_CLEARANCE,
    Corner,
    Map,
    bare_map,
    wall_count,
    wall_distance,
)
from glas.geometry.shapes import Shape, is_near, offset_to_shape
from glas.portable import adopt, allocate, kernel, pack, view
from glas.portable.vector import get_row, narrowed, norm, set_row, unit
from glas.routing.links import linked_pairs
from glas.routing.merging import merged
from glas.routing.outline import InflatedEdge, edge_count, find_edge

FULLY_LINKED = 2000  # corners; with more, links are kept short so that their cost stays linear
CORNERS_PER_CELL = 128
EDGE_SPACING = 4.0  # radii between corners along an edge, in 3-D
PROBE_SPACING = 0.25  # radii between the points of an edge that are tried for room
MAX_PROBES = 1024  # on one edge
SEAM = 0.001  # radii between boxes that count as touching


def build_map(
    low: np.ndarray, high: np.ndarray, shapes: list[Shape], radius: float, reach: float
) -> Map:
    """Return the map within bounds (D,) for robots of a radius that look `reach` ahead [m]."""
    world, given = bare_map(low, high, radius, reach), _table_of(shapes)
    _index_shapes(world, merged(given, SEAM * radius))
    edges = _edges_round(world)
    world.link_range = float(np.linalg.norm(high - low))
    corners = _corners_on(world, edges)
    if len(corners) > FULLY_LINKED:
        # Routes across empty ground then go by way of a lattice.
        area = float(np.prod((high - low)[:2]))
        world.link_range = max(math.sqrt(area * CORNERS_PER_CELL / len(corners)), 16 * radius)
        lattice = _lattice(low, high, world.link_range / 3)
        corners = np.concatenate([_corners_on(world, edges), _corners_on(world, lattice)])
    _link_corners(world, corners)
    _index_shapes(world, given)  # contacts name an obstacle by its place in this list
    return world


def fewest_shapes(shapes: list[Shape], radius: float) -> list[Shape]:
    """Return shapes that fill the same space, for robots of a radius [m], with boxes merged."""
    table = merged(_table_of(shapes), SEAM * radius)
    return [Shape.from_buffer_copy(row.tobytes()) for row in table]


def indexed_map(
    low: np.ndarray, high: np.ndarray, shapes: list[Shape], radius: float, reach: float
) -> Map:
    """Return such a map with no roadmap."""
    world = bare_map(low, high, radius, reach)
    _index_shapes(world, _table_of(shapes))
    return world


def _table_of(shapes: list[Shape]) -> np.ndarray:
    packed = allocate(Shape, len(shapes))
    for index, shape in enumerate(shapes):
        packed[index] = shape
    return view(packed)


def _index_shapes(world: Map, table: np.ndarray) -> None:
    world.shape_count, world.shapes = len(table), adopt(Shape, table)
    cosine, sine = abs(table["cosine"][:, None]), abs(table["sine"][:, None])
    extent = cosine * table["half"] + sine * table["half"][:, [1, 0, 2]]
    extent += (table["girth"] + table["radius"])[:, None] + world.reach
    bounds = world.low[:], world.high[:]
    lows, highs = (np.clip(table["center"] + side * extent, *bounds) for side in (-1, 1))
    world.shape_grid = grid_of_boxes(lows, highs, world.reach)


def _edges_round(world: Map) -> np.ndarray:
    """Return the starts, ends and normals (3, N, 3) [m] of edges. Some are single points."""
    edges = np.empty((3, _list_edges(world, np.empty((3, 0, 3))), 3))
    _list_edges(world, edges)
    return edges


@kernel
def _list_edges(world: Map, edges: np.ndarray) -> int:
    """Write as many edges (3, N, 3) of all outlines as fit, and return how many there are."""
    clearance, count = narrowed(CORNER_CLEARANCE * world.radius), 0
    edge, after = InflatedEdge(), InflatedEdge()
    for index in range(world.shape_count):
        shape = world.shapes[index]
        ring = edge_count(shape, clearance, world.planar)
        # In the plane the four long faces follow. They get corners where links cannot span them.
        for which in range(ring + 4 * world.planar):
            if which < ring:
                find_edge(shape, clearance, world.planar, which, edge)
            else:
                first = (which - ring) * ring // 4
                find_edge(shape, clearance, True, (first - 1) % ring, edge)
                find_edge(shape, clearance, True, first, after)
                edge.span, edge.normal = after.start - edge.start, unit(edge.normal + after.normal)
            if count < edges.shape[1]:
                set_row(edges[0], count, edge.start)
                set_row(edges[1], count, edge.start + edge.span)
                set_row(edges[2], count, edge.normal)
            count += 1
    return count


def _lattice(low: np.ndarray, high: np.ndarray, spacing: float) -> np.ndarray:
    counts = np.ceil((high - low) / spacing).astype(int)
    cells = np.indices(tuple(counts)).reshape(len(low), -1).T
    points = np.zeros((len(cells), 3))
    points[:, : len(low)] = low + (cells + 0.5) * (high - low) / counts
    return np.stack([points, points, np.zeros_like(points)])


def _corners_on(world: Map, edges: np.ndarray) -> np.ndarray:
    """Return position and normal (N, 2, 3) of corners spread over the free segments of edges."""
    lengths = np.linalg.norm(edges[1] - edges[0], axis=1)
    spacing = world.link_range / 2 if world.planar else EDGE_SPACING * world.radius
    needed = (lengths == 0) | (lengths > spacing) | (not world.planar)
    starts, ends, normals, lengths = (part[needed] for part in (*edges, lengths))

    # Probing finely finds the short segment of a long edge that borders a window.
    counts = np.clip(np.ceil(lengths / (PROBE_SPACING * world.radius)), 1, MAX_PROBES).astype(int)
    edge, rank = _numbered(counts)
    probes = starts[edge] + (ends - starts)[edge] * ((rank + 0.5) / counts[edge])[:, None]
    free = _have_room(world, probes)

    continues = np.r_[False, free[:-1]] & (rank > 0) & free
    first = np.flatnonzero(free & ~continues)
    sizes = np.flatnonzero(free & ~np.r_[continues[1:], False]) + 1 - first
    shares = np.ceil(sizes * (lengths / counts)[edge[first]] / spacing).clip(1, sizes).astype(int)
    segment, rank = _numbered(shares)
    chosen = first[segment] + ((rank + 0.5) * (sizes / shares)[segment]).astype(int)
    return np.stack([probes[chosen], normals[edge[chosen]]], axis=1)


@kernel
def _have_room(world: Map, points: np.ndarray) -> np.ndarray:
    """Return whether a route may pass each point (N, 3). The first obstacle too near settles it."""
    grid, clearance = world.shape_grid, SIGHT_CLEARANCE * world.radius
    free = np.ones(len(points), np.bool_)
    for index in range(len(points)):
        point = get_row(points, index)
        for wall in range(wall_count(world)):
            free[index] &= wall_distance(world, wall, point) >= clearance
        cell = cell_at(grid, point)
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            if not free[index]:
                break
            shape = world.shapes[grid.items[entry]]
            if is_near(shape, point, narrowed(clearance)):
                free[index] = norm(offset_to_shape(shape, shape.center - point)) >= clearance
    return free


def _numbered(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, for groups of the given sizes, each member's group and its rank within it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - (np.cumsum(counts) - counts)[group]


def _link_corners(world: Map, corners: np.ndarray) -> None:
    world.corner_count = len(corners)
    world.corners = packed = allocate(Corner, len(corners))
    view(packed)["position"], view(packed)["normal"] = corners[:, 0], corners[:, 1]
    world.corner_grid = grid_of_boxes(corners[:, 0], corners[:, 0], world.link_range)
    pairs = linked_pairs(world)
    sources, targets = np.concatenate([pairs, pairs[:, ::-1]]).T
    degrees = np.bincount(sources, minlength=len(corners))
    world.first_link = pack(int, np.r_[0, np.cumsum(degrees)])
    world.links = pack(int, targets[np.argsort(sources, kind="stable")])
