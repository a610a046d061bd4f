"""Limits on a vector's length, as linear constraints.

A disk becomes the regular polygon inside it, with vertices on the axes, so motion along an axis
loses nothing. A ball is two such polygons: one on (x, y), and one on that length and z.
"""

import math
from typing import Any

import cvxpy as cp
import numpy as np

FACETS = 8  # to a quarter turn
_ANGLES = (np.arange(FACETS) + 0.5) * math.pi / (2 * FACETS)
_INRADIUS = math.cos(_ANGLES[0])
_NORMALS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / _INRADIUS  # (2, FACETS)


def inner_share(dimensions: int) -> float:
    """Return the share of a limit that is allowed in every direction."""
    return _INRADIUS ** (dimensions - 1)


def polygon_length(vectors: np.ndarray) -> np.ndarray:
    """Return the lengths (...) of vectors (..., D) as the constraints measure them."""
    length = abs(vectors[..., 0])
    for axis in range(1, vectors.shape[-1]):
        length = (np.stack([length, abs(vectors[..., axis])], axis=-1) @ _NORMALS).max(axis=-1)
    return length


def limit_length(vectors: Any, limit: Any) -> tuple[list[Any], Any]:
    """Return constraints that keep cvxpy vectors (M, D) within `limit`, a scalar or (M, 1).

    Also returns the variable (M, D) that bounds the magnitude of each component.
    """
    sizes = cp.Variable(vectors.shape, nonneg=True)
    constraints = [vectors <= sizes, -sizes <= vectors]
    pair = sizes
    if vectors.shape[1] == 3:
        level = cp.Variable((vectors.shape[0], 1))
        constraints.append(sizes[:, :2] @ _NORMALS <= level @ np.ones((1, FACETS)))
        pair = cp.hstack([level, sizes[:, 2:]])
    bound = limit if np.isscalar(limit) else limit @ np.ones((1, FACETS))
    return [*constraints, pair @ _NORMALS <= bound], sizes
