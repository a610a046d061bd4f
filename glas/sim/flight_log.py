"""All that a fleet reported during a flight, from ground to ground."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from glas.errors import InputError

PREFIX = "log_"  # of its arrays in a run file
COMPONENTS = {  # of each field that has an axis after the drones'
    "position": "xyz",
    "velocity": "xyz",
    "reference": "xyz",
    "setpoint_position": "xyz",
    "setpoint_velocity": "xyz",
    "setpoint_acceleration": "xyz",
    "attitude": "xyzw",
    "acceleration": "xyz",
    "variance": "xyz",
    "truth": "xyz",
}


class FlightLog(NamedTuple):
    """N drones at S evenly spaced times. Always 3-D, in world axes and SI units.

    Everything is a float, and NaN where nothing was reported. Position, velocity, attitude,
    acceleration, thrust and state are sampled together, at the rate of `time`. The rest are
    reported more slowly. All are interpolated from each drone's own clock, but not across gaps.

    Attributes:
        time: (S,) [s], zero when the run's own is, and so negative during take-off.
        position: (S, N, 3) [m]: the drone's estimate.
        velocity: (S, N, 3) [m/s]: likewise.
        reference: (S, N, 3) [m]: where it should be, so `position - reference` is its tracking
            error. It follows none on the floor, in its heading test, touching down or sinking.
        setpoint_position: (S, N, 3) [m]: for the firmware's controller, while there is a reference.
        setpoint_velocity: (S, N, 3) [m/s]: also in the heading test and the touchdown.
        setpoint_acceleration: (S, N, 3) [m/s^2]: while there is a reference.
        attitude: (S, N, 4): its estimate, as a quaternion x, y, z, w from body to world axes.
        acceleration: (S, N, 3) [m/s^2]: the accelerometer's specific force, in body axes.
        thrust: (S, N): the collective command, as a share of full scale from 0 to 1.
        battery: (S, N) [V].
        variance: (S, N, 3) [m^2]: of the position, as its estimator states it.
        heard: (S, N): packets received, as a share of those that all the other drones were due to
            send. One minus its mean in flight is the radio's loss rate. A sample can exceed 1,
            since packets are sent after a random wait. It is NaN for a lone drone.
        state: (S, N): the app's: 0 idle, 1 take-off, 2 navigate, 3 hold, 4 land, 5 sink.
        truth: (S, N, 3) [m]: motion capture's positions, timed as the ground station got them.
    """

    time: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    reference: np.ndarray
    setpoint_position: np.ndarray
    setpoint_velocity: np.ndarray
    setpoint_acceleration: np.ndarray
    attitude: np.ndarray
    acceleration: np.ndarray
    thrust: np.ndarray
    battery: np.ndarray
    variance: np.ndarray
    heard: np.ndarray
    state: np.ndarray
    truth: np.ndarray

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], drones: int) -> Self | None:
        """Return the log among a run file's arrays, if it has one."""
        if PREFIX + "time" not in arrays:
            return None
        log = cls(*(arrays[PREFIX + name].astype(float) for name in cls._fields))
        time = log.time
        if time.ndim != 1 or len(time) < 2 or not _is_uniform(time):
            raise InputError(f"{PREFIX}time must rise evenly through two samples or more")
        for name, values in zip(cls._fields[1:], log[1:], strict=True):
            shape = (len(time), drones, *([len(COMPONENTS[name])] if name in COMPONENTS else []))
            if values.shape != shape or np.isinf(values).any():
                raise InputError(f"{PREFIX}{name} must be of shape {shape}, and finite or NaN")
        return log

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the fields by their names in a run file."""
        return {PREFIX + name: values for name, values in self._asdict().items()}

    def columns(self) -> dict[str, np.ndarray]:
        """Return every number (S, N) but the time, by a name such as `position_x` or `thrust`."""
        columns: dict[str, np.ndarray] = {}
        for name, values in zip(self._fields[1:], self[1:], strict=True):
            parts = enumerate(COMPONENTS.get(name, ""))
            columns |= {f"{name}_{axis}": values[..., at] for at, axis in parts} or {name: values}
        return columns


def _is_uniform(time: np.ndarray) -> bool:
    steps = np.diff(time)
    return bool(np.isfinite(time).all() and steps[0] > 0 and np.allclose(steps, steps[0], 1e-3))
