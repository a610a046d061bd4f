"""One drone's part of a log, with the samples that show how it flies."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from glas.calibration.logs import Log
from glas.vehicles.quadrotor.motors import GRAVITY
from glas.vehicles.quadrotor.residual import MAX_ASIDE, MAX_DEPTH

LEAST_HEIGHT = 0.04  # m above where it stood; lower, its legs may carry it
LEAST_COMMAND = 0.25  # of full scale
LEAST_UPRIGHTNESS = 0.7  # cosine of the tilt; past it, the drone has crashed or is tumbling
MAX_KNOCK = 8.0  # m/s^2 away from hovering; more is a touch
FROZEN_TIME = 0.1  # s without accelerometer noise, by which a logger is seen to be filling a gap
FROZEN_NOISE = 1e-4  # m/s^2
GUARD_TIME = 0.25  # s left out on each side of a bad sample
FREE_HEIGHT = 0.3  # m; above it the floor has hardly any effect
FREE_ASIDE = 0.3  # m to the side of a drone overhead, likewise
LEAST_FREE = 0.1  # of a track's usable samples; if fewer are free, the freest count as such
GROUNDED = 0.15  # m; a log that begins higher than this above z = 0 began in the air
PUSH_TIME = 0.2  # s; a drone hardly follows a quicker force, but its accelerometer is noisy
LEAST_TIME = 2.0  # s of usable flight in a track


class Track(NamedTuple):
    """A drone of a log, at each of its S samples."""

    log: Log
    drone: int
    usable: np.ndarray  # (S,): in flight, and with all its signals sound
    free: np.ndarray  # (S,): that, and away from the floor and all wakes
    floor: float  # z [m]
    axes: np.ndarray  # (S, 3, 3): the body's, as columns

    def own(self, values: np.ndarray) -> np.ndarray:
        """Return this drone's part (S, ...) of one of the log's arrays."""
        return values[:, self.drone]

    def to_body(self, vectors: np.ndarray) -> np.ndarray:
        return np.einsum("sji,sj->si", self.axes, vectors)

    def to_world(self, vectors: np.ndarray) -> np.ndarray:
        return np.einsum("sij,sj->si", self.axes, vectors)

    def samples(self, duration: float) -> int:
        return max(round(duration / self.log.period), 1)


def tracks_of(log: Log) -> list[Track]:
    """Return those of a log's drones that flew."""
    tracks = [_track(log, drone) for drone in range(log.position.shape[1])]
    return [track for track in tracks if track.usable.sum() * log.period >= LEAST_TIME]


def is_overhead(offsets: np.ndarray) -> np.ndarray:
    """Return which offsets (..., 3) [m] are of drones whose wakes can matter."""
    aside, depth = np.linalg.norm(offsets[..., :2], axis=-1), offsets[..., 2]
    return (aside < MAX_ASIDE) & (depth > 0) & (depth < MAX_DEPTH)


def smoothed(track: Track, values: np.ndarray, duration: float) -> np.ndarray:
    """Return the moving mean of values (S, K) over a duration [s], of the usable samples."""
    weight = (track.usable & np.isfinite(values).all(axis=1))[:, None].astype(float)
    size = track.samples(duration)
    total = ndimage.uniform_filter1d(np.where(weight > 0, values, 0), size, axis=0)
    count = ndimage.uniform_filter1d(weight, size, axis=0)
    return np.where(weight > 0, total / count.clip(1e-9), np.nan)


def _track(log: Log, drone: int) -> Track:
    position, attitude, force, motors = (
        values[:, drone] for values in (log.position, log.attitude, log.acceleration, log.motors)
    )
    whole = np.isfinite(np.c_[position, log.velocity[:, drone], attitude, force, motors]).all(1)
    whole &= np.linalg.norm(attitude, axis=1) > 0.5
    axes = Rotation.from_quat(np.where(whole[:, None], attitude, (0, 0, 0, 1))).as_matrix()
    first = position[whole.argmax(), 2]
    floor = first if first < GROUNDED or motors[whole.argmax()].max() == 0 else 0.0
    height = position[:, 2] - floor

    def spread(flags: np.ndarray, duration: float) -> np.ndarray:
        return ndimage.maximum_filter1d(flags, 2 * max(round(duration / log.period), 2) + 1, 0)

    noisy = (
        abs(np.diff(force, 2, axis=0, prepend=force[:1], append=force[-1:])).max(1) > FROZEN_NOISE
    )
    sound = whole & spread(noisy, FROZEN_TIME / 2) & (motors.max(1) <= 1.001)
    sound &= (abs(force - (0, 0, GRAVITY)).max(1) < MAX_KNOCK) & (axes[:, 2, 2] > LEAST_UPRIGHTNESS)
    flying = (height > LEAST_HEIGHT) & (motors.mean(1) > LEAST_COMMAND)
    offsets = log.position - position[:, None]
    overhead = is_overhead(offsets)
    unseen = np.isnan(offsets).any(2) & spread(overhead, 2 * GUARD_TIME)
    usable = ~spread(~(sound & flying) | unseen.any(1), GUARD_TIME)
    if not usable.any():
        return Track(log, drone, usable, usable, floor, axes)
    aside = np.where(overhead, np.linalg.norm(offsets[..., :2], axis=2), MAX_ASIDE).min(1)
    room = -spread(-np.minimum(aside / FREE_ASIDE, height / FREE_HEIGHT), GUARD_TIME)
    free = usable & (room >= min(np.quantile(room[usable], 1 - LEAST_FREE), 1))
    return Track(log, drone, usable, free, floor, axes)
