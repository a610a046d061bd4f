"""The robots' size and limits, what counts as arriving, and the disturbances."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from glas.errors import InputError, blaming, suggest
from glas.world.positioning import POSITIONING, Positioning, System
from glas.world.schema import LowerCase, Number, Positive, Section, validate
from glas.world.vehicle import Vehicle, load_vehicle

LONGEST_STEP = 0.2  # s
MAX_STOPPING_DISTANCE = 200  # radii; beyond it float32 rounding would eat into the barrier's margin

Dynamics = Literal["single", "double", "quadrotor"]
PRESETS: dict[str, dict[str, Any]] = {
    "lab": {
        "dynamics": "quadrotor",
        "position_noise": 0.005,
        "delay": 0.05,
        "packet_loss": 0.1,
        "asynchronous": True,
    }
}
DISTURBANCES = (
    *("vehicle", "positioning", "position_noise", "position_bias"),
    *("delay", "packet_loss", "loss_burst", "wind", "asynchronous", "failures"),
)
MEASURED = ("position_noise", "position_bias", "packet_loss", "loss_burst")  # by a calibration


class _Measured(Section):
    position_noise: Number = 0.0
    position_bias: Number = 0.0
    packet_loss: Number = 0.0
    loss_burst: Number = 0.0


class Settings(Section):
    """A scenario's `settings`. All robots share them. `preset` and `positioning` set several."""

    radius: Annotated[Number, Field(ge=0.001, le=100)] = 0.15  # m
    max_speed: Annotated[Number, Field(ge=0.001, le=100)] = 0.5  # m/s
    max_acceleration: Annotated[Number, Field(ge=0.001, le=10_000)] = 2.0  # m/s^2
    downwash: Annotated[Number, Field(ge=1, le=10)] = 2.0  # vertical over level separation, in 3-D
    goal_tolerance: Positive = 0.2  # m
    time_limit: Annotated[Positive, Field(le=1e6)] | None = None  # s
    height: Annotated[Number, Field(ge=0.2, le=100)] = 1.0  # m; quadrotors fly a planar course here
    dynamics: Annotated[Dynamics, LowerCase] = "double"
    map: Annotated[Literal["known", "sensed"], LowerCase] = "known"

    vehicle: Vehicle | None = None  # given as the path of its file
    positioning: Annotated[System, LowerCase] | None = None
    position_noise: Annotated[Number, Field(ge=0, le=10)] = 0.0  # m; a standard deviation
    position_bias: Annotated[Number, Field(ge=0, le=10)] = 0.0  # m, at most; it drifts slowly
    delay: Annotated[Number, Field(ge=0, le=2)] = 0.0  # s
    packet_loss: Annotated[Number, Field(ge=0, le=0.9)] = 0.0
    loss_burst: Annotated[Number, Field(ge=0, le=60)] = 0.0  # s; mean length of an outage
    radio_range: Annotated[Positive, Field(le=1e6)] | None = None  # m
    risk: Annotated[Number, Field(ge=1e-30, le=0.01)] = 1e-9  # of a broken bound, in each tick
    wind: Annotated[Number, Field(ge=0, le=100)] = 0.0  # m/s^2, at most
    asynchronous: bool = False  # ticks are not in step between robots
    failures: dict[Annotated[int, Field(ge=0)], Annotated[Number, Field(ge=0)]] = Field(
        default_factory=dict
    )  # the time [s] at which each robot listed fails

    @classmethod
    def known_keys(cls) -> list[str]:
        return [*cls.model_fields, "preset"]

    @model_validator(mode="before")
    @classmethod
    def _expand_preset(cls, data: Any) -> Any:
        return _no_better_than_measured(_spelled_out(data)) if isinstance(data, dict) else data

    @model_validator(mode="after")
    def _check_stopping_distance(self) -> Self:
        distance = self.max_speed**2 / self.max_acceleration
        if distance > MAX_STOPPING_DISTANCE * self.radius:
            raise ValueError(
                f"robots would need {distance:g} m to stop, over the limit of "
                f"{MAX_STOPPING_DISTANCE} radii; lower max_speed or raise max_acceleration"
            )
        return self

    @property
    def positioning_system(self) -> Positioning:
        return POSITIONING[self.positioning or "mocap"]

    @property
    def disturbances(self) -> list[str]:
        """The names of those in force."""
        return [name for name in DISTURBANCES if getattr(self, name)]


def layered_settings(*layers: dict[str, Any]) -> Settings:
    """Return the settings that layers such as a file and then flags give. None changes nothing."""
    merged: dict[str, Any] = {}
    for layer in layers:
        merged |= _spelled_out(layer)
    return validate(Settings, merged)


def _spelled_out(layer: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in layer.items() if value is not None}
    if isinstance(given.get("vehicle"), str | Path):
        given = {"preset": "lab"} | given | {"vehicle": load_vehicle(given["vehicle"])}
    if "positioning" in given:
        system = _named("positioning", given["positioning"], POSITIONING)
        given = {"position_noise": system.noise, "position_bias": system.bias} | given
    if "preset" in given:
        given = _named("preset", given.pop("preset"), PRESETS) | given
    return given


def _no_better_than_measured(given: dict[str, Any]) -> dict[str, Any]:
    """Raise the stated bounds to what a calibration found."""
    if "vehicle" not in given:
        return given
    with blaming("vehicle"):
        vehicle = validate(Vehicle, given["vehicle"])
    found = {name: getattr(vehicle, name) for name in MEASURED if getattr(vehicle, name)}
    stated = validate(_Measured, {name: given.get(name) for name in MEASURED})
    return given | {name: max(value, getattr(stated, name)) for name, value in found.items()}


def _named(key: str, name: object, choices: dict[Any, Any]) -> Any:
    if (name := str(name).lower()) not in choices:
        raise InputError(f"{key}: {name!r:.40} is unknown; {suggest(name, choices)}")
    return choices[name]
