"""The vehicle file: what `glas calibrate` has learned of one kind of drone in one room."""

import base64
import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import safetensors.numpy
from pydantic import Field

from glas.errors import InputError, blaming
from glas.files import check_readable, write_bytes
from glas.world.schema import Number, Section, validate

VERSION = 1
MAX_BYTES = 2**20
MAX_DRAG = 3.0  # 1/s

Length = Annotated[Number, Field(ge=0, le=10)]  # m
UNREADABLE = safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError


class Vehicle(Section):
    """SI units. None stands for what the logs could not determine. docs/calibration.md says more.

    A scenario holds the whole of it, so that a run replays without the file.
    """

    mass: Annotated[Number, Field(gt=0, le=10)] | None = None
    drag: Annotated[Number, Field(ge=0, le=MAX_DRAG)]  # in the rotors' plane [1/s]
    motor_lag: Annotated[Number, Field(ge=0.005, le=0.3)]

    estimator_lag: Annotated[Number, Field(ge=0, le=1)] | None = None
    position_noise: Length | None = None
    position_bias: Length | None = None
    estimation_bound: Length | None = None  # on the whole error of a position
    packet_loss: Annotated[Number, Field(ge=0, le=0.9)] | None = None
    loss_burst: Annotated[Number, Field(ge=0, le=60)] | None = None

    # How far a drone is moved by forces that neither its airframe nor its residual predicts
    level_error: Length | None = None
    upright_error: Length | None = None

    # What the logs cover
    max_speed: Annotated[Number, Field(ge=0, le=100)]
    min_height: Length  # above the floor
    min_gap: Length | None = None  # in height, to a drone straight overhead

    residual: Annotated[str, Field(max_length=MAX_BYTES, repr=False)]  # safetensors, in base 64

    @property
    def tensors(self) -> dict[str, np.ndarray]:
        """The residual network's weights."""
        try:
            return safetensors.numpy.load(base64.b64decode(self.residual))
        except UNREADABLE:
            raise InputError("vehicle: its residual is damaged; calibrate it again") from None

    def save(self, path: str | Path) -> None:
        figures = json.dumps(self.model_dump(exclude={"residual"}))
        metadata = {"format": "glas-vehicle", "version": str(VERSION), "figures": figures}
        write_bytes(Path(path), safetensors.numpy.save(self.tensors, metadata))


def encoded(tensors: dict[str, np.ndarray]) -> str:
    """Return weights as a `Vehicle` holds them."""
    return base64.b64encode(safetensors.numpy.save(tensors)).decode()


def load_vehicle(path: str | Path) -> Vehicle:
    """Read a file that `glas calibrate` wrote."""
    with blaming(path):
        check_readable(Path(path), MAX_BYTES)
        try:
            with safetensors.safe_open(path, framework="numpy") as file:
                metadata: dict[str, Any] = file.metadata()
            if metadata["format"] != "glas-vehicle":
                raise KeyError("format")
            version, figures = int(metadata["version"]), dict(json.loads(metadata["figures"]))
            residual = encoded(safetensors.numpy.load_file(path))
        except UNREADABLE:
            raise InputError("is not a vehicle file; `glas calibrate` writes one") from None
        if version != VERSION:
            raise InputError(f"this glas reads vehicles of version {VERSION} only; upgrade it")
        return validate(Vehicle, figures | {"residual": residual})
