"""How long a planner may work."""

import math
import time
from dataclasses import dataclass

from glas.errors import InputError

FIRST_PLAN_SECONDS = 60.0  # unless the user limits the seconds, a first plan may take this long


@dataclass(frozen=True)
class Budget:
    """Seconds, or effort, or whichever ends first.

    Attributes:
        seconds: Of wall-clock time, for the first plan and its improvement together.
        effort: Thousands of states that the improvement may expand. Unlike seconds, it gives the
            same plan for the same seed every time. Zero keeps the first plan.
    """

    seconds: float | None = None
    effort: float | None = None

    def __post_init__(self) -> None:
        if self.seconds is not None and not 0 < self.seconds < math.inf:
            raise InputError(f"budget: must be a positive number of seconds, not {self.seconds}")
        if self.effort is not None and not 0 <= self.effort < math.inf:
            raise InputError(f"effort: must be zero or more, not {self.effort}")

    def deadlines(self, usual: float) -> tuple[float, float]:
        """Return when, by `time.monotonic`, the first plan and the last are due if begun now.

        Args:
            usual: The planner's own choice of seconds, for a budget that sets nothing.
        """
        now = time.monotonic()
        if self.seconds is not None:
            return now + self.seconds, now + self.seconds
        return now + FIRST_PLAN_SECONDS, now + (usual if self.effort is None else math.inf)
