"""Samples that were taken at their own times, read off at others."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import Akima1DInterpolator, make_interp_spline

MAX_GAP = 3.5  # usual intervals; over a longer one, nothing is made up
DECIMALS = 12  # so that a zero is not written out as 1e-16


class Series(NamedTuple):
    """Values (S, K) at times (S,) [s] that never fall. A row that is not finite has no value.

    Each method returns values (T, K) at times (T,). All but `bridged` give NaN before the first
    sample, after the last, and in gaps.
    """

    time: np.ndarray
    values: np.ndarray

    def bridged(self, times: np.ndarray) -> np.ndarray:
        """Interpolate straight across any gap, and hold the first and last values."""
        time, values = self._known()
        return np.column_stack([np.interp(times, time, column) for column in values.T])

    def linear(self, times: np.ndarray) -> np.ndarray:
        return self._between_gaps(times, lambda time, values: make_interp_spline(time, values, 1))

    def cubic(self, times: np.ndarray) -> np.ndarray:
        """Interpolate by Akima's spline, which follows a steady acceleration exactly."""
        return self._between_gaps(times, Akima1DInterpolator, least=3)

    def nearest(self, times: np.ndarray) -> np.ndarray:
        def fit(time: np.ndarray, values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
            return lambda times: values[np.searchsorted((time[1:] + time[:-1]) / 2, times)]

        return self._between_gaps(times, fit)

    def _known(self) -> "Series":
        kept = np.isfinite(self.values).all(axis=1) & (np.diff(self.time, append=np.inf) > 0)
        return Series(self.time[kept], self.values[kept])

    def _between_gaps(
        self, times: np.ndarray, fit: Callable[..., Any], least: int = 2
    ) -> np.ndarray:
        """Fit a curve to each unbroken stretch of at least so many samples."""
        result = np.full((len(times), self.values.shape[1]), np.nan)
        known = self._known()
        if len(known.time) < least:
            return result
        steps = np.diff(known.time)
        cuts = 1 + np.flatnonzero(steps > MAX_GAP * np.median(steps))
        for time, values in zip(*(np.split(each, cuts) for each in known), strict=True):
            if len(time) >= least:
                within = (time[0] <= times) & (times <= time[-1])
                result[within] = fit(time, values)(times[within])
        return result.round(DECIMALS)
