"""The robots' size and limits, and what counts as arriving."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from glas.world.schema import Number, Positive, Section

LONGEST_STEP = 0.2  # s
MAX_STOPPING_DISTANCE = 200  # radii; beyond it float32 rounding would eat into the barrier's margin


class Settings(Section):
    """A scenario's `settings`. All robots share them."""

    radius: Annotated[Number, Field(ge=0.001, le=100)] = 0.15  # m
    max_speed: Annotated[Number, Field(ge=0.001, le=100)] = 0.5  # m/s
    max_acceleration: Annotated[Number, Field(ge=0.001, le=10_000)] = 2.0  # m/s^2
    downwash: Annotated[Number, Field(ge=1, le=10)] = 2.0  # vertical over level separation, in 3-D
    goal_tolerance: Positive = 0.2  # m
    time_limit: Annotated[Positive, Field(le=1e6)] | None = None  # s

    @model_validator(mode="after")
    def _check_stopping_distance(self) -> Self:
        distance = self.max_speed**2 / self.max_acceleration
        if distance > MAX_STOPPING_DISTANCE * self.radius:
            raise ValueError(
                f"robots would need {distance:g} m to stop, over the limit of "
                f"{MAX_STOPPING_DISTANCE} radii; lower max_speed or raise max_acceleration"
            )
        return self
