"""Success, solved and stretch, as docs/evaluation.md defines them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glas.sim.run import Run
from glas.world.contacts import UNTOUCHED, find_contacts
from glas.world.scenario import format_point

MAX_LISTED = 10  # robots that a summary names


@dataclass(frozen=True, eq=False)
class Score:
    """How each of a run's N robots fared."""

    run: Run
    collided: np.ndarray  # (N,) bool: touched anything, between samples too
    succeeded: np.ndarray  # (N,) bool: touched nothing, and ended at the goal
    arrival: np.ndarray  # (N,) [s]: last entry into the goal; the time limit on failure
    fastest: np.ndarray  # (N,) [s]: what the robot would need alone, at top speed

    @property
    def success(self) -> float:
        return float(self.succeeded.mean())

    @property
    def solved(self) -> bool:
        return bool(self.succeeded.all())

    @property
    def stretch(self) -> float:
        return _stretch(float(self.arrival.sum()), float(self.fastest.sum()))

    def smoothness(self) -> tuple[float, float]:
        """Return means over robots and their trips of |acceleration| [m/s^2] and |jerk| [m/s^3]."""
        run, means = self.run, []
        rates = np.diff(run.position, axis=0, prepend=run.position[:1]) / run.motion.dt
        under_way = run.time[:, None] < self.arrival
        for _order in range(2):
            rates = np.diff(rates, axis=0, prepend=0) / run.motion.dt
            lengths = np.sqrt(np.einsum("tnd,tnd->tn", rates, rates))
            means.append(float(lengths[under_way].sum() / max(under_way.sum(), 1)))
        return means[0], means[1]

    def figures(self) -> dict[str, Any]:
        """Return the run's settings and totals: one row of a results table."""
        run, (effort, jerk) = self.run, self.smoothness()
        offsets = run.position[1:] - run.scenario.goals
        away = np.einsum("tnd,tnd->tn", offsets, offsets) > run.scenario.settings.goal_tolerance**2
        return {
            "scenario": run.scenario.name,
            "controller": run.controller,
            "dynamics": run.motion.dynamics,
            "dt": run.motion.dt,
            "seed": run.seed,
            "robots": run.scenario.robot_count,
            "arrived": int(self.succeeded.sum()),
            "collided": int(self.collided.sum()),
            "success": self.success,
            "solved": self.solved,
            "stretch": self.stretch,
            "makespan": float(self.arrival.max()),
            "effort": effort,
            "jerk": jerk,
            "commands": int(away.sum()),
            "overruled": run.overruled,
            "arrival_total": float(self.arrival.sum()),
            "fastest_total": float(self.fastest.sum()),
        }

    def failures(self) -> list[dict[str, Any]]:
        """Return where each robot that failed ended, and how far from its goal [m]."""
        ends, goals = self.run.position[-1], self.run.scenario.goals
        return [
            {
                "robot": int(robot),
                "position": ends[robot].tolist(),
                "goal": goals[robot].tolist(),
                "distance": float(np.linalg.norm(ends[robot] - goals[robot])),
                "collided": bool(self.collided[robot]),
            }
            for robot in np.flatnonzero(~self.succeeded)
        ]

    def __str__(self) -> str:
        scenario, failures = self.run.scenario, self.failures()
        duration = self.arrival.max() if self.solved else self.run.time[-1]
        lines = [
            f"{scenario.name}: {self.succeeded.sum()} of {scenario.robot_count} robots arrived in "
            f"{duration:.1f} s, {self.collided.sum()} collided, stretch {self.stretch:.2f}"
        ]
        lines += [
            f"  {scenario.label(failure['robot'])} "
            f"{'collided and ended' if failure['collided'] else 'is'} at "
            f"{format_point(failure['position'])}, {failure['distance']:.2f} m from its goal "
            f"{format_point(failure['goal'])}"
            for failure in failures[:MAX_LISTED]
        ]
        if len(failures) > MAX_LISTED:
            lines.append(f"  and {len(failures) - MAX_LISTED} more; --json lists them all")
        return "\n".join(lines)


def score(run: Run) -> Score:
    """Judge a run or plan from its positions."""
    scenario, settings = run.scenario, run.scenario.settings
    collided = find_contacts(scenario.course, run.position, settings.downwash).partner != UNTOUCHED
    offsets = run.position - scenario.goals
    away = np.einsum("tnd,tnd->tn", offsets, offsets) > settings.goal_tolerance**2
    succeeded = ~collided & ~away[-1]
    entry = np.where(away.any(axis=0), len(away) - away[::-1].argmax(axis=0), 0)
    arrival = np.where(succeeded, run.time[entry.clip(max=len(away) - 1)], scenario.time_limit)
    straight = np.linalg.norm(scenario.goals - scenario.starts, axis=1)
    lengths = scenario.route_lengths if scenario.dimensions == 2 else straight
    fastest = np.maximum(lengths - settings.goal_tolerance, 0) / settings.max_speed
    return Score(run, collided, succeeded, arrival, fastest)


def _stretch(arrival: float, fastest: float) -> float:
    return arrival / fastest if fastest else 1.0  # robots that start at their goals lose nothing


def totals(rows: Sequence[dict[str, Any]]) -> dict[str, float]:
    """Return the figures of several runs together, from each one's `Score.figures`."""

    def total(column: str) -> Any:
        return sum(row[column] for row in rows)

    def mean_over_time(column: str) -> float:
        return sum(row[column] * row["arrival_total"] for row in rows) / (
            total("arrival_total") or 1
        )

    return {
        "scenarios": len(rows),
        "success": total("arrived") / total("robots"),
        "solved": total("solved") / len(rows),
        "collided": total("collided"),
        "stretch": _stretch(total("arrival_total"), total("fastest_total")),
        "effort": mean_over_time("effort"),
        "jerk": mean_over_time("jerk"),
        "rule": total("overruled") / max(total("commands"), 1),
    }
