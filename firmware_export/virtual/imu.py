"""What a virtual drone's accelerometer reads, and how its estimator believes it to be turned."""

import numpy as np
from scipy.spatial.transform import Rotation

from glas.portable import Vec
from glas.sim.ground_contact import Airframe
from glas.vehicles.quadrotor.airframe import OUTER_STEP
from glas.vehicles.quadrotor.motors import GRAVITY

NOISE = 0.02  # m/s^2 on each axis at rest; a standard deviation that is assumed, not measured
VIBRATION = 0.2  # m/s^2; likewise, with the motors on


class Imu:
    """Call `mark` before each step of the airframe."""

    def __init__(self, airframe: Airframe, rng: np.random.Generator) -> None:
        self._airframe, self._rng = airframe, rng
        self.mark()

    def mark(self) -> None:
        velocity = self._airframe.quadrotor.velocity
        self._earlier_velocity = velocity.x, velocity.y, velocity.z

    def specific_force(self) -> np.ndarray:
        """Return the mean over the last step (3,) [m/s^2] in body axes, with bias and noise."""
        body = self._airframe.quadrotor
        force = (_array(body.velocity) - self._earlier_velocity) / OUTER_STEP + (0, 0, GRAVITY)
        axes = _about_z(body.heading_error) @ self._assumed_axes()
        noise = self._rng.normal(0, VIBRATION if self._airframe.running else NOISE, 3)
        return force @ axes + (0, 0, body.lift_bias) + noise

    def attitude(self) -> np.ndarray:
        """Return the estimate as a quaternion x, y, z, w, with its errors in tilt and heading."""
        x, y, _ = _array(self._airframe.quadrotor.estimator.tilt) / GRAVITY
        tilted = np.array([(1, 0, x), (0, 1, y), (-x, -y, 1)])  # to first order
        return Rotation.from_matrix(tilted @ self._assumed_axes()).as_quat()

    def _assumed_axes(self) -> np.ndarray:
        """Return the body's axes as columns (3, 3), were its heading the one that it assumes."""
        body = self._airframe.quadrotor
        # The model always faces +x. It is symmetric, so it stands for a drone of any heading.
        model = np.column_stack([_array(body.forward), _array(body.left), _array(body.up)])
        return model @ _about_z(self._airframe.heading - body.heading_error)


def _array(vector: Vec) -> np.ndarray:
    return np.array([vector.x, vector.y, vector.z])


def _about_z(angle: float) -> np.ndarray:
    cosine, sine = np.cos(angle), np.sin(angle)
    return np.array([(cosine, -sine, 0), (sine, cosine, 0), (0, 0, 1)])
