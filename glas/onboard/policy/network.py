"""The policy: a Deep Set (Zaheer et al. 2017) that corrects the guide's velocity.

    correction, priority = rho(own, sum_i weight_i phi(neighbor_i), sum_j weight_j psi(obstacle_j))

Sums do not depend on order, so neither does the policy.
"""

from typing import Annotated

from glas.geometry.frame import Frame
from glas.onboard.coordination.constants import Constants
from glas.onboard.policy.observation import (
    NEIGHBOR_FEATURES,
    OBSTACLE_FEATURES,
    OWN_FEATURES,
    Observation,
)
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.dense import WIDTH, Units, dense_output, dense_relu
from glas.vehicles.quadrotor.residual import Residual

POOLED = OWN_FEATURES + 2 * WIDTH
OUTPUTS = 3


@record
class Weights(Record):
    """All that training fits. A layer is a row of biases, then one of weights for each input."""

    neighbor_in: Annotated[Array[float], (1 + NEIGHBOR_FEATURES) * WIDTH]
    neighbor_out: Annotated[Array[float], (1 + WIDTH) * WIDTH]
    obstacle: Annotated[Array[float], (1 + OBSTACLE_FEATURES) * WIDTH]
    trunk_in: Annotated[Array[float], (1 + POOLED) * WIDTH]
    trunk_out: Annotated[Array[float], (1 + WIDTH) * WIDTH]
    head: Annotated[Array[float], (1 + WIDTH) * OUTPUTS]
    priority: Annotated[Array[float], 1 + WIDTH]
    coordination: Constants
    residual: Residual  # of a calibrated vehicle


@record
class Pool(Record):
    """The trunk's input: own features, summed neighbors, summed obstacles."""

    values: Annotated[Array[float], POOLED]


@portable
def add_to_pool(pool: Pool, start: int, units: Units, weight: float) -> None:
    for unit in range(WIDTH):
        pool.values[start + unit] += weight * units.values[unit]


@portable
def encode(weights: Weights, observation: Observation, encoded: Units) -> None:
    """Write the last hidden layer, from which both outputs follow."""
    pool = Pool()
    hidden = Units()
    for feature in range(OWN_FEATURES):
        pool.values[feature] = observation.own[feature]
    for index in range(observation.neighbor_count):
        neighbor = observation.neighbors[index]
        dense_relu(weights.neighbor_in, neighbor.features, NEIGHBOR_FEATURES, hidden)
        dense_relu(weights.neighbor_out, hidden.values, WIDTH, encoded)
        add_to_pool(pool, OWN_FEATURES, encoded, neighbor.weight)
    for index in range(observation.obstacle_count):
        obstacle = observation.obstacles[index]
        dense_relu(weights.obstacle, obstacle.features, OBSTACLE_FEATURES, encoded)
        add_to_pool(pool, OWN_FEATURES + WIDTH, encoded, obstacle.weight)
    dense_relu(weights.trunk_in, pool.values, POOLED, hidden)
    dense_relu(weights.trunk_out, hidden.values, WIDTH, encoded)


@portable
def network_correction(weights: Weights, frame: Frame, encoded: Units) -> Vec:
    """Return what the network adds to the guide's velocity, in world axes and top speeds."""
    head = weights.head
    output = Vec(head[0], head[1], head[2])
    for unit in range(WIDTH):
        row = (unit + 1) * OUTPUTS
        output += Vec(head[row], head[row + 1], head[row + 2]) * encoded.values[unit]
    return frame.forward * output.x + frame.left * output.y + frame.up * output.z


@portable
def network_priority(weights: Weights, encoded: Units) -> float:
    """Return about the share of top speed at which the expert would let the robot get on."""
    return dense_output(weights.priority, 1, 0, encoded)
