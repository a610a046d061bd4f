"""The hidden layer that the networks on board are made of."""

from typing import Annotated

import numpy as np

from glas.portable import Array, Record, portable, record

WIDTH = 32  # of every hidden layer


@record
class Units(Record):
    """The activations of one hidden layer."""

    values: Annotated[Array[float], WIDTH]


@portable
def dense_relu(layer: Array[float], inputs: Array[float], count: int, outputs: Units) -> None:
    """Apply one hidden layer to `count` inputs."""
    sums = Units()  # a local aliases nothing, so compilers keep it in vector registers
    for unit in range(WIDTH):
        sums.values[unit] = layer[unit]
    for row in range(count):
        value = inputs[row]
        for unit in range(WIDTH):
            sums.values[unit] += value * layer[(row + 1) * WIDTH + unit]
    for unit in range(WIDTH):
        outputs.values[unit] = max(sums.values[unit], 0.0)


@portable
def dense_output(layer: Array[float], count: int, which: int, inputs: Units) -> float:
    """Return one of the `count` outputs of a last, linear layer."""
    output = layer[which]
    for unit in range(WIDTH):
        output += layer[(unit + 1) * count + which] * inputs.values[unit]
    return output


def layer_rows(tensors: dict[str, np.ndarray], name: str) -> np.ndarray:
    """Return a torch layer as these functions read it: its biases, then a row for each input."""
    return np.vstack([tensors[f"{name}.bias"], tensors[f"{name}.weight"].T]).ravel()


def layer_shapes(layers: dict[str, tuple[int, int]]) -> dict[str, tuple[int, ...]]:
    """Return the shapes of torch's tensors, for layers of so many inputs and outputs."""
    return {
        f"{name}.{part}": shape
        for name, (inputs, outputs) in layers.items()
        for part, shape in (("bias", (outputs,)), ("weight", (outputs, inputs)))
    }
