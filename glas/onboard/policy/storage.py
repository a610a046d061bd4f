"""The policy file: a network's weights, coordination's constants and how they came about."""

import functools
import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from glas.errors import InputError, blaming
from glas.files import check_readable, replacing
from glas.onboard.coordination.constants import RANGES
from glas.onboard.policy import network, observation
from glas.onboard.policy.network import Weights
from glas.portable import Array, allocate, view
from glas.portable.dense import WIDTH, layer_rows, layer_shapes
from glas.vehicles.quadrotor.residual import residual_of
from glas.world.vehicle import Vehicle

VERSION = 2
MAX_BYTES = 16 * 2**20
SHIPPED = Path(__file__).with_name("policy.safetensors")
GUIDE = SHIPPED.with_name("guide.safetensors")  # the constants that suit flying with no network

LAYERS = {  # inputs and outputs
    "neighbor_in": (observation.NEIGHBOR_FEATURES, WIDTH),
    "neighbor_out": (WIDTH, WIDTH),
    "obstacle": (observation.OBSTACLE_FEATURES, WIDTH),
    "trunk_in": (network.POOLED, WIDTH),
    "trunk_out": (WIDTH, WIDTH),
    "head": (WIDTH, network.OUTPUTS),
    "priority": (WIDTH, 1),
}
SHAPES = layer_shapes(LAYERS)
CONSTANTS = "coordination"  # the tensor that holds them, in the order of RANGES
ARCHITECTURE = {
    "kind": "deep-set",
    "layers": LAYERS,
    "neighbors": observation.MAX_NEIGHBORS,
    "obstacles": observation.MAX_OBSTACLES,
    "coordination": list(RANGES),
}


@dataclass(frozen=True, eq=False)
class Policy:
    """A trained network, and the constants of coordination that suit it."""

    tensors: dict[str, np.ndarray]  # float32, named and shaped as in SHAPES; and CONSTANTS
    recipe: dict[str, Any]
    seed: int
    former_digest: str = ""  # by which the runs of an earlier release know it
    vehicle: Vehicle | None = None  # whose residual network flies with it; never saved

    def weights(self) -> Array[Weights]:
        """Return the weights as the tick reads them."""
        weights = allocate(Weights, 1)
        for name in LAYERS:
            view(weights)[name] = layer_rows(self.tensors, name)
        view(weights)["coordination"] = tuple(self.tensors[CONSTANTS])
        if self.vehicle:
            weights[0].residual = residual_of(self.vehicle)
        return weights

    def for_vehicle(self, vehicle: Vehicle | None) -> "Policy":
        """Return what a drone must hold to fly as a calibrated vehicle, or as none."""
        return replace(self, vehicle=vehicle)

    @property
    def digest(self) -> str:
        """A short hash that identifies the weights and constants, and any vehicle's."""
        table = view(self.weights())
        fields = (*LAYERS, CONSTANTS, *["residual"] * bool(self.vehicle))
        if self.former_digest and not self.vehicle:
            return self.former_digest
        return _hash(b"".join(table[name].tobytes() for name in fields))

    def save(self, path: str | Path) -> None:
        metadata = {
            "format": "glas-policy",
            "version": str(VERSION),
            "architecture": json.dumps(ARCHITECTURE),
            "recipe": json.dumps(self.recipe),
            "seed": str(self.seed),
        }
        with replacing(Path(path)) as draft:
            draft.write_bytes(safetensors.numpy.save(self.tensors, metadata))


def load_policy(path: str | Path = SHIPPED) -> Policy:
    """Read a policy file; by default, the one that ships with glas."""
    with blaming(path):
        check_readable(Path(path), MAX_BYTES)
        try:
            with safetensors.safe_open(path, framework="numpy") as file:
                metadata = file.metadata() or {}
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if metadata["format"] != "glas-policy" or not 1 <= int(metadata["version"]) <= VERSION:
                raise InputError(f"this glas reads policies up to version {VERSION}; upgrade it")
            version, recipe = int(metadata["version"]), json.loads(metadata["recipe"])
            seed = int(metadata["seed"])
        except InputError:
            raise
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
            raise InputError("is not a glas policy; `glas train` writes one") from None
        if version == 1:
            tensors |= _added_since_version_1()
        _check_tensors(tensors)
        policy = Policy(tensors, recipe, seed)
        if version == 1:
            table = view(policy.weights())
            layers = (table[name].tobytes() for name in LAYERS if name != "priority")
            return Policy(tensors, recipe, seed, _hash(b"".join(layers)))
        return policy


def _added_since_version_1() -> dict[str, np.ndarray]:
    """Return a priority that is the same for all robots, and the shipped constants."""
    names = "priority.bias", "priority.weight"
    tensors = {name: np.zeros(SHAPES[name], np.float32) for name in names}
    return tensors | {CONSTANTS: shipped_policy().tensors[CONSTANTS]}


def _check_tensors(tensors: dict[str, np.ndarray]) -> None:
    for name, shape in (SHAPES | {CONSTANTS: (len(RANGES),)}).items():
        tensor = tensors.get(name, np.zeros(0))
        if tensor.shape != shape or tensor.dtype != np.float32:
            raise InputError(f"{name} must be float32 of shape {shape}; train it again")
        if not np.isfinite(tensor).all():
            raise InputError(f"{name} is not finite; train it again")
    for (name, (low, high)), value in zip(RANGES.items(), tensors[CONSTANTS], strict=True):
        if not np.float32(low) <= value <= np.float32(high):
            raise InputError(f"coordination: {name} must be from {low:g} to {high:g}")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


@functools.cache
def shipped_policy(path: Path = SHIPPED) -> Policy:
    """Return one copy of a policy that ships with glas."""
    return load_policy(path)


def find_policy(setup: str | Path | Policy) -> tuple[str, Policy | None]:
    """Return the name and the policy of `glas`, of `guide`, which has none, or of a file."""
    if isinstance(setup, Policy):
        return "policy", setup
    if (name := str(setup).lower()) in ("glas", "guide"):
        return name, load_policy() if name == "glas" else None
    return Path(setup).stem, load_policy(setup)
