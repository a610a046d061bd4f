"""How far each input can take a quadrotor from its reference, estimator included.

The impulse responses come from the model itself, flown by the real tracker, on an airframe at each
corner of the stated ranges. They give the exact worst case of the linearized loop.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from glas.portable import kernel
from glas.portable.vector import get_row, narrowed, set_row, zero
from glas.vehicles.parameters import AS_QUADROTOR, UNLIMITED, Parameters, QuadrotorGains, Tracking
from glas.vehicles.quadrotor.airframe import DRAG_RANGE, MOTOR_LAG_RANGE, Quadrotor, start_hovering
from glas.vehicles.quadrotor.motors import AT_STATE, DRAG
from glas.vehicles.quadrotor.stabilizer import fly, outer_steps
from glas.vehicles.reference import Setpoint, Tracker, advance_setpoint
from glas.vehicles.tracker import expected_position, follow, measure

WEIGHING_ERROR = 0.03  # of the thrust that the Mellinger controller takes to hold the drone up
MAX_DELAY = 0.01  # s from the estimate that a tick reads to its setpoint
PID_TILT = 45.0  # degrees; its default limit would not do the PID controller justice
DURATION = 20.0  # s for a response to die away
SETTLING_TIME = 2.0  # s before the inputs begin

COMMAND, NOISE, PUSH, DRIFT = SOURCES = range(4)  # m/s^2 of the reference, m, m/s^2, m/s of a bias
# The true error, the one that the tracker sees, the true velocity, and the motors' commands for
# pitch, roll and thrust just after a tick, when they peak
ERROR, MEASURED, VELOCITY, EFFORT = OUTPUTS = range(4)
IMPULSES = (1.0, 0.002, 1.0, 0.2)  # small enough to stay linear, and large against rounding


class Corner(NamedTuple):
    """An airframe at an extreme of the stated ranges."""

    drag: float
    motor_lag: float
    weighing_error: float
    delay: float


def corners_of(drag: tuple[float, float], motor_lag: tuple[float, float]) -> tuple[Corner, ...]:
    ranges = drag, motor_lag, (-WEIGHING_ERROR, WEIGHING_ERROR), (0.0, MAX_DELAY)
    return tuple(Corner(*values) for values in itertools.product(*ranges))


CORNERS = corners_of(DRAG_RANGE, MOTOR_LAG_RANGE)


class Loop(NamedTuple):
    """The tracker and the firmware's controller and estimator."""

    gains: QuadrotorGains
    motors: int  # AT_STATE or AT_VELOCITY
    dt: float
    deviation: float  # to which the estimator trusts each of 100 positions a second [m]
    corners: tuple[Corner, ...] = CORNERS
    assumed_drag: float = DRAG  # by the estimator [1/s]

    def outputs(self, corner: Corner, inputs: np.ndarray) -> np.ndarray:
        """Return the outputs (output, T, 3) for inputs (source, T, 3), from a hover."""
        tracking = Tracking(AS_QUADROTOR, np.inf, quadrotor=self.gains)
        parameters = Parameters(dt=self.dt, inertial=True, response=1, tracking=tracking)
        parameters.max_acceleration = parameters.braking = UNLIMITED  # so commands are velocities
        start_hovering(body := Quadrotor(), narrowed(corner.drag), narrowed(self.deviation))
        body.motor_lag, body.max_tilt = corner.motor_lag, PID_TILT
        body.assumed_drag = self.assumed_drag
        if self.motors == AT_STATE:  # the PID controller's integral finds the weight
            body.hover_command *= 1 + corner.weighing_error
        return _outputs(parameters, body, self.motors, narrowed(min(corner.delay, self.dt)), inputs)

    def impulse_responses(self, upright: bool, duration: float = DURATION) -> np.ndarray:
        """Return the responses (source, output, corner, T) of a level or the upright axis."""
        axis, steps = 2 * upright, round(duration / self.dt)
        corners = [  # level drag has no say in height, nor weighing under the PID controller
            corner
            for corner in self.corners
            if (corner.drag == self.corners[0].drag or not upright)
            and (corner.weighing_error > 0 or self.motors == AT_STATE)
        ]
        responses = np.empty((len(SOURCES), len(OUTPUTS), len(corners), steps))
        for source, size in enumerate(IMPULSES):
            inputs = np.zeros((len(SOURCES), steps, 3))
            inputs[source, 1, axis] = size
            for index, corner in enumerate(corners):
                outputs = self.outputs(corner, inputs)[..., axis]
                responses[source, :, index] = (outputs - outputs[:, :1]) / size
        return responses


@kernel
def worst_output(response: np.ndarray, dt: float, speed: float, acceleration: float) -> float:
    """Return the largest output for any reference within a speed [m/s] and acceleration [m/s^2].

    This is a linear program, solved over a grid of velocities by dynamic programming. It has a
    solution on the grid, once the speed is rounded up to that. The value is concave in the
    velocity, so the best step is always toward its peak.
    """
    stride = math.ceil(30 * acceleration * dt / speed)  # points of the grid in one step, at most
    top = math.ceil(min(speed / (acceleration * dt), len(response)) * stride - 1e-6)
    value, after = np.zeros(2 * top + 1), np.empty(2 * top + 1)
    for weight in response * (acceleration / stride):
        for point in range(len(value)):
            after[point] = value[point] + weight * point
        peak = int(np.argmax(after))
        for point in range(len(value)):
            value[point] = after[min(max(peak, point - stride), point + stride)] - weight * point
    return value[top]


@kernel
def _outputs(
    parameters: Parameters, body: Quadrotor, motors: int, delay: float, inputs: np.ndarray
) -> np.ndarray:
    tracker, setpoint, position, bias, dt = Tracker(), Setpoint(), zero(), zero(), parameters.dt
    outputs, rest = np.empty((EFFORT + 1, inputs.shape[1], 3)), np.zeros((len(inputs), 3))
    floor, first = narrowed(-1000.0), narrowed((dt - delay) / outer_steps(dt - delay))
    for step in range(-round(SETTLING_TIME / dt), inputs.shape[1]):
        row = step * (step > 0)
        given = inputs[:, row] if step >= 0 else rest[:, :]
        measure(parameters, tracker, position + body.estimator.error, body.estimator.velocity)
        set_row(outputs[ERROR], row, position + bias - expected_position(parameters, tracker))
        set_row(outputs[MEASURED], row, tracker.position_error)
        set_row(outputs[VELOCITY], row, body.velocity)
        command = tracker.velocity + get_row(given, COMMAND) * dt
        velocity = follow(parameters, tracker, command)
        bias += get_row(given, DRIFT) * dt
        body.fix_error, push = bias + get_row(given, NOISE), get_row(given, PUSH)
        position += fly(body, setpoint, motors, push, position, floor, delay)
        advance_setpoint(tracker.setpoint, delay)
        setpoint.position = tracker.setpoint.position
        setpoint.velocity = tracker.setpoint.velocity if motors == AT_STATE else velocity
        setpoint.acceleration = tracker.setpoint.acceleration
        position += fly(body, setpoint, motors, push, position, floor, first)
        outputs[EFFORT, row] = body.turn_command.y, body.turn_command.x, body.thrust_command
        position += fly(body, setpoint, motors, push, position, floor, dt - delay - first)
    return outputs
