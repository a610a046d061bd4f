"""Quadrotors that take off from a floor and land on it, under setpoints from outside."""

import numpy as np

from glas.onboard.flight.pilot import AT_VELOCITY
from glas.portable import Array, Record, Vec, kernel, record
from glas.portable.vector import get_row, narrowed
from glas.sim.quadrotor import Quadrotor, fly, set_level, wake_acceleration


@record
class Airfield(Record):
    quadrotors: Array[Quadrotor]


@kernel
def move_drones(
    airfield: Airfield,
    positions: np.ndarray,
    floors: np.ndarray,
    drives: np.ndarray,
    noise: np.ndarray,
    duration: float,
) -> None:
    """Advance positions (N, 3) [m] for a while [s].

    Args:
        floors: The z (N,) [m] on which each would stand.
        drives: What its motors do, and then its setpoint, (N, 4).
        noise: In the velocity (N, 3) [m/s] that its controller sees.
    """
    for index in range(len(positions)):
        body, here, motors = (
            airfield.quadrotors[index],
            get_row(positions, index),
            int(drives[index, 0]),
        )
        height = positions[index, 2] - floors[index]
        if height <= 0:
            set_level(body, False)
        sinking = 0.0
        for other in range(len(positions)):
            if drives[other, 0]:
                sinking += wake_acceleration(get_row(positions, other) - here)
        setpoint = Vec(drives[index, 1], drives[index, 2], drives[index, 3])
        if motors == AT_VELOCITY:
            setpoint -= get_row(noise, index)
        push = Vec(0.0, 0.0, -sinking)
        moved = fly(body, setpoint, motors, push, narrowed(height), narrowed(duration))
        if height + moved.z > 0:
            positions[index] += np.array([moved.x, moved.y, moved.z])
        else:
            positions[index, 2] = floors[index]
            body.velocity = body.estimate = body.spin = Vec(0.0, 0.0, 0.0)
