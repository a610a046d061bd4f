"""Vector algebra."""

import math

import numpy as np

from glas.portable import Vec, kernel, portable

TINY = 1e-20  # keeps a divisor from zero


@portable
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@portable
def zero() -> Vec:
    return Vec(0.0, 0.0, 0.0)


@portable
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@portable
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@portable
def level(a: Vec) -> Vec:
    return Vec(a.x, a.y, 0.0)


@portable
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@portable
def unit(a: Vec) -> Vec:
    """Return the direction of a vector, or zero if it has none."""
    return a * (1.0 / max(norm(a), TINY))


@portable
def shortened(a: Vec, limit: float) -> Vec:
    """Return a vector cut to a length of at most `limit`."""
    length = norm(a)
    return a * (limit / length) if length > limit else a


@portable
def is_finite(a: Vec) -> bool:
    return math.isfinite(dot(a, a))


@portable
def nearest_on_segment(start: Vec, span: Vec) -> Vec:
    """Return the point nearest the origin on the segment from `start` to `start + span`."""
    return start + span * clamp(0.0 - dot(start, span) / max(dot(span, span), TINY), 0.0, 1.0)


@kernel
def narrowed(value: float) -> float:
    """Return a number as float32, which is what portable functions are compiled for."""
    return np.float32(value)  # type: ignore[return-value]


@kernel
def get_row(points: np.ndarray, index: int) -> Vec:
    """Return one row of an (N, 3) array."""
    return Vec(points[index, 0], points[index, 1], points[index, 2])


@kernel
def set_row(points: np.ndarray, index: int, value: Vec) -> None:
    """Set one row of an (N, 3) array."""
    points[index, 0], points[index, 1], points[index, 2] = value.x, value.y, value.z
