"""The learned residual: the acceleration that the airframe's fitted model misses.

    residual = own(height, velocity) + up * rho(sum_j phi(offset_j, velocity_j - velocity))

The first part is ground effect and drag, as in Neural Lander (Shi et al. 2019). The second is the
neighbors' downwash, a Deep Set as in Neural-Swarm (Shi et al. 2020).
"""

import functools
from typing import Annotated

import numpy as np

from glas.errors import InputError
from glas.portable import Array, Record, Vec, allocate, portable, record, view
from glas.portable.dense import WIDTH, Units, dense_output, dense_relu, layer_rows, layer_shapes
from glas.portable.vector import level, norm, shortened
from glas.world.vehicle import Vehicle

FLIGHT_INPUTS = 4  # nearness to the floor, and velocity
WAKE_INPUTS = 7  # level distance, offset, and relative velocity
MAX_WAKES = 3

# The features' units
FLOOR_SCALE = 0.1  # nearness is 4 / (1 + height / this) [m]
SPEED_SCALE = 2.0  # [m/s]
ASIDE_SCALE = 0.08  # [m]
DEPTH_SCALE = 0.5  # [m]

# Where a neighbor's wake can matter [m]
MAX_ASIDE = 0.5
MAX_DEPTH = 2.5

LAYERS = {  # inputs and outputs
    "flight_in": (FLIGHT_INPUTS, WIDTH),
    "flight_hidden": (WIDTH, WIDTH),
    "flight_out": (WIDTH, 3),
    "wake_in": (WAKE_INPUTS, WIDTH),
    "wake_hidden": (WIDTH, WIDTH),
    "wakes_hidden": (WIDTH, WIDTH),
    "wakes_out": (WIDTH, 1),
}


@record
class Residual(Record):
    """The weights, the range within which the network is asked, and the drag that it adds to."""

    flight_in: Annotated[Array[float], (1 + FLIGHT_INPUTS) * WIDTH]
    flight_hidden: Annotated[Array[float], (1 + WIDTH) * WIDTH]
    flight_out: Annotated[Array[float], (1 + WIDTH) * 3]
    wake_in: Annotated[Array[float], (1 + WAKE_INPUTS) * WIDTH]
    wake_hidden: Annotated[Array[float], (1 + WIDTH) * WIDTH]
    wakes_hidden: Annotated[Array[float], (1 + WIDTH) * WIDTH]
    wakes_out: Annotated[Array[float], 1 + WIDTH]
    max_speed: float  # [m/s]
    min_height: float  # [m]
    drag: float  # for the estimator to assume; zero without a vehicle [1/s]


@record
class ResidualInputs(Record):
    values: Annotated[Array[float], WAKE_INPUTS]


@record
class Wakes(Record):
    """The sum of the encodings of the neighbors overhead."""

    count: int
    pooled: Units


@portable
def put_inputs(inputs: ResidualInputs, start: int, vector: Vec) -> None:
    inputs.values[start] = vector.x
    inputs.values[start + 1] = vector.y
    inputs.values[start + 2] = vector.z


@portable
def add_wake(residual: Residual, offset: Vec, velocity: Vec, wakes: Wakes) -> None:
    """Take in a neighbor at an offset [m] and a relative velocity [m/s], if it can matter."""
    aside = norm(level(offset))
    if wakes.count == MAX_WAKES or aside >= MAX_ASIDE or offset.z <= 0.0 or offset.z >= MAX_DEPTH:
        return
    inputs = ResidualInputs()
    inputs.values[0] = aside / ASIDE_SCALE
    put_inputs(inputs, 1, level(offset) * (1.0 / ASIDE_SCALE))
    inputs.values[3] = offset.z / DEPTH_SCALE
    put_inputs(inputs, 4, velocity * (1.0 / SPEED_SCALE))
    hidden = Units()
    dense_relu(residual.wake_in, inputs.values, WAKE_INPUTS, hidden)
    code = Units()
    dense_relu(residual.wake_hidden, hidden.values, WIDTH, code)
    for unit in range(WIDTH):
        wakes.pooled.values[unit] += code.values[unit]
    wakes.count += 1


@portable
def wakes_push(residual: Residual, wakes: Wakes) -> float:
    """Return their upward acceleration [m/s^2]."""
    if wakes.count == 0:
        return 0.0
    hidden = Units()
    dense_relu(residual.wakes_hidden, wakes.pooled.values, WIDTH, hidden)
    return dense_output(residual.wakes_out, 1, 0, hidden)


@portable
def residual_push(residual: Residual, height: float, velocity: Vec, wakes: Wakes) -> Vec:
    """Return the acceleration [m/s^2] in world axes, at a height [m] and a velocity [m/s]."""
    inputs = ResidualInputs()
    inputs.values[0] = 4.0 / (1.0 + max(height, residual.min_height) / FLOOR_SCALE)
    put_inputs(inputs, 1, shortened(velocity, residual.max_speed) * (1.0 / SPEED_SCALE))
    first = Units()
    dense_relu(residual.flight_in, inputs.values, FLIGHT_INPUTS, first)
    second = Units()
    dense_relu(residual.flight_hidden, first.values, WIDTH, second)
    return Vec(
        dense_output(residual.flight_out, 3, 0, second),
        dense_output(residual.flight_out, 3, 1, second),
        dense_output(residual.flight_out, 3, 2, second) + wakes_push(residual, wakes),
    )


@functools.lru_cache(8)
def residual_of(vehicle: Vehicle) -> Residual:
    """Return a vehicle's network as the tick reads it."""
    tensors = vehicle.tensors
    for name, shape in layer_shapes(LAYERS).items():
        tensor = tensors.get(name, np.zeros(0))
        if tensor.shape != shape or not np.isfinite(tensor).all():
            raise InputError(f"vehicle: {name} must be finite, of shape {shape}; calibrate again")
    table = view(allocate(Residual, 1))
    for name in LAYERS:
        table[name] = layer_rows(tensors, name)
    table["max_speed"], table["min_height"] = vehicle.max_speed, vehicle.min_height
    table["drag"] = vehicle.drag
    return Residual.from_buffer_copy(table.tobytes())
