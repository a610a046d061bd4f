"""Bounds that hold for a stated share of new flying, by split conformal prediction.

Samples that follow each other are alike, so the unit is a stretch of flight, scored by its worst.
"""

import math
from collections.abc import Iterable

import numpy as np

from glas.calibration.tracks import Track

SHARE = 0.95  # of new stretches, flown as the logs were, in which a bound holds throughout
STRETCH_TIME = 2.5  # s
KEPT_EVERY = 3  # stretches; that one is kept from training, to bound the errors by


def stretches(track: Track) -> np.ndarray:
    """Return the number of the stretch (S,) that each sample is in."""
    return np.arange(len(track.usable)) // track.samples(STRETCH_TIME)


def is_kept_back(track: Track) -> np.ndarray:
    return (stretches(track) + track.drone) % KEPT_EVERY == 0


def worst_by_stretch(track: Track, sizes: np.ndarray, counted: np.ndarray) -> list[float]:
    """Return the largest of sizes (S,) in each stretch that has samples which are counted."""
    counted = counted & np.isfinite(sizes)
    numbers, sizes = stretches(track)[counted], sizes[counted]
    firsts = np.flatnonzero(np.diff(numbers, prepend=-1))
    return np.maximum.reduceat(sizes, firsts).tolist() if len(sizes) else []


def conformal_bound(scores: Iterable[float]) -> float | None:
    """Return what a new score is at most, with a chance of SHARE; None if these are too few."""
    ranked = sorted(scores)
    rank = math.ceil(SHARE * (len(ranked) + 1) - 1e-9)
    return ranked[rank - 1] if rank <= len(ranked) else None
