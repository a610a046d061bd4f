"""Where routes may turn: points on a polygon or polyhedron drawn round each obstacle."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glas.world.geometry import Shape

MAX_BULGE = 0.085  # of the clearance: how far a polygon stands out from the curve that it rounds
MAX_FACETS = 64  # to a quarter turn, in the plane
MAX_SPATIAL_FACETS = 4  # to a quarter turn, on a sphere or the rim of a cylinder


class Rails(NamedTuple):
    """Segments along which corners may stand, each (N, 3) [m]. Some are single points."""

    starts: np.ndarray
    ends: np.ndarray
    normals: np.ndarray


def _ring(half: np.ndarray, rounding: float, facets: int) -> tuple[np.ndarray, np.ndarray]:
    """Return vertices and normals (4 facets, 2) of a polygon round a rounded rectangle."""
    angles = (np.arange(4 * facets) + 0.5) * math.pi / (2 * facets)
    normals = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.sign(normals) * half + normals * rounding / math.cos(angles[0]), normals


def _facets(rounding: float, clearance: float, most: int) -> int:
    half_angle = math.acos(rounding / (rounding + MAX_BULGE * clearance))
    return min(math.ceil(math.pi / (4 * half_angle)), most)


def _prism(half: np.ndarray, rounding: float, facets: int, axis: int) -> Rails:
    """Return the long edges of a prism along one axis, whose section is a ring."""
    across = [other for other in range(3) if other != axis]
    points, normals = np.zeros((2, 4 * facets, 3))
    points[:, across], normals[:, across] = _ring(half[across], rounding, facets)
    along = np.eye(3)[axis] * half[axis]
    return Rails(points - along, points + along, normals)


def _dome(shape: Shape, clearance: float) -> Iterator[Rails]:
    """Yield level rings that round a sphere, or the rims of a cylinder."""
    rounding = shape.radius + clearance
    facets = _facets(rounding, clearance, MAX_SPATIAL_FACETS)
    profile, slopes = _ring(np.array([shape.girth, shape.half.z]), rounding, facets)
    for (width, height), (outward, upward) in zip(profile, slopes, strict=True):
        if width > 0:
            around = _facets(width, clearance, MAX_SPATIAL_FACETS)
            points, _, normals = _prism(np.zeros(3), width, around, axis=2)
            points[:, 2] = height
            yield Rails(points, points, normals * outward + [0, 0, upward])


def _outline(shape: Shape, clearance: float, planar: bool) -> Iterator[Rails]:
    """Yield the rails of one shape in its own axes."""
    half = np.array(shape.half, float)
    rounding = shape.girth + shape.radius + clearance
    facets = _facets(rounding, clearance, MAX_FACETS)
    if planar:
        ring = _prism(half, rounding, facets, axis=2)
        yield ring
        # The long faces, which get corners only where links could not span them.
        before, after = np.arange(4) * facets - 1, np.arange(4) * facets
        normals = np.array([[1.0, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
        yield Rails(ring.starts[before], ring.starts[after], normals)
    elif shape.girth or shape.radius:
        yield from _dome(shape, clearance)
        yield _prism(half, rounding, facets, axis=2)
    else:
        yield from (_prism(half, rounding, facets, axis) for axis in range(3))


def rails_round(shapes: list[Shape], clearance: float, planar: bool) -> Rails:
    """Return rails, in world axes, such that going from one to the next keeps `clearance` [m]."""
    outlines: dict[tuple[float, ...], np.ndarray] = {}  # grid maps repeat a few sizes many times
    parts = [np.zeros((3, 0, 3))]
    for shape in shapes:
        size = (*shape.half, shape.girth, shape.radius)
        if size not in outlines:
            outlines[size] = np.concatenate(list(_outline(shape, clearance, planar)), axis=1)
        turn = [[shape.cosine, shape.sine, 0], [-shape.sine, shape.cosine, 0], [0, 0, 1]]
        part = outlines[size] @ turn
        part[:2] += shape.center[:]
        parts.append(part)
    return Rails(*np.concatenate(parts, axis=1))
