"""A run or a plan: the true states at every step, with all that is needed to replay them."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import glas
from glas.archive import reading_archive, write_archive
from glas.control.motion import Motion
from glas.errors import InputError
from glas.outputs import FOREIGN
from glas.sim.flight_log import FlightLog
from glas.tables import write_samples
from glas.world.formats import loads, native
from glas.world.scenario import Scenario

VERSION = 1
SETTLE_TIME = 2.0  # s that all robots stay at their goals before a run ends
FLOWN = "crazyflie"  # the controller of a run that drones flew, real or virtual
MAX_STATES = 100_000_000  # samples times robots


class Trace(NamedTuple):
    """What each robot made of each of a run's T - 1 ticks."""

    stages: np.ndarray  # (T - 1, N, 4, D) [m/s]: guide, network, coordination, barrier
    heard: np.ndarray  # (T - 1, N, K): its nearest neighbors' indices, padded with -1


class Truth(NamedTuple):
    """Where virtual drones really were, take-off and landing included."""

    time: np.ndarray  # (S,) [s]
    position: np.ndarray  # (S, N, 3) [m]

    def since(self, begin: float, origin: float) -> "Truth":
        """Return the part from a time [s] on, by a clock that reads zero at `origin`."""
        first = max(int(np.searchsorted(self.time, begin)) - 2, 0)
        return Truth(self.time[first:] - origin, self.position[first:])

    def at(self, times: np.ndarray) -> np.ndarray:
        """Return the positions (T, N, 3) [m] at times (T,) [s]."""
        return np.apply_along_axis(lambda axis: np.interp(times, self.time, axis), 0, self.position)


class PlantTracking(NamedTuple):
    """How well a plant from outside kept to the references."""

    plant: str
    tracking_error: float  # the worst true one [m]
    tracking_bound: float  # that the margins allow for [m]


@dataclass(frozen=True, eq=False)
class Run:
    """N robots in D dimensions over T samples."""

    scenario: Scenario
    motion: Motion
    controller: str
    seed: int
    time: np.ndarray  # (T,) [s], from 0
    position: np.ndarray  # (T, N, D) [m]
    velocity: np.ndarray  # (T, N, D) [m/s]
    overruled: int = 0  # commands of robots on their way that coordination gave or changed
    policy: str = ""  # the digest of the one that flew
    trace: Trace | None = None
    truth: Truth | None = None  # of a virtual flight, whose states above are the drones' estimates
    violations: int = 0  # times that drones left their tracking error
    tracking: PlantTracking | None = None
    log: FlightLog | None = None  # of a flight

    def save(self, path: str | Path, **extras: np.ndarray) -> None:
        """Write an `.npz` file that `load_run` and `numpy.load` can read, with any more arrays."""
        header = {
            "controller": self.controller,
            "dynamics": self.motion.dynamics,
            "dt": self.motion.dt,
            "seed": self.seed,
            "overruled": self.overruled,
            "policy": self.policy,
            "violations": self.violations,
        } | (self.tracking._asdict() if self.tracking else {})
        states = {"time": self.time, "position": self.position, "velocity": self.velocity}
        states |= self.trace._asdict() if self.trace else {}
        if self.truth:
            states |= {"true_time": self.truth.time, "true_position": self.truth.position}
        states |= self.log.arrays() if self.log else {}
        scenario = native.dumps(self.scenario)
        write_archive(
            Path(path), "run", VERSION, header, bool(extras), scenario=scenario, **states, **extras
        )

    def columns(self, log: bool = False) -> dict[str, np.ndarray]:
        """Return the numbers (samples, N) that `to_csv` writes, by their headings."""
        if log:
            return self._flight_log().columns()
        states = {"": self.position, "v": self.velocity}
        states |= {"true_": self.truth.at(self.time)} if self.truth else {}
        return {
            prefix + axis: state[..., index]
            for prefix, state in states.items()
            for index, axis in enumerate("xyz"[: self.scenario.dimensions])
        }

    def to_csv(self, path: str | Path, log: bool = False) -> None:
        """Write a row for each robot at each time: of its states, or else of a flight's log."""
        time = self._flight_log().time if log else self.time
        write_samples(Path(path), time, self.scenario.robot_names, self.columns(log))

    def _flight_log(self) -> FlightLog:
        if not self.log:
            raise InputError("this run has no flight log; `glas fly` records one")
        return self.log

    def _repr_html_(self) -> str:
        """Show the viewer in a notebook. The lazy top level keeps pictures out of this package."""
        return glas.embed(self)


def step_limit(scenario: Scenario, motion: Motion) -> int:
    return max(math.floor(scenario.time_limit / motion.dt + 1e-9), 1)


def check_run_size(samples: int, robots: int) -> None:
    if samples * robots > MAX_STATES:
        raise InputError(
            f"the run outgrows the limit of {MAX_STATES:,} states; lower time_limit or raise dt"
        )


def unless_simulated(path: Path) -> str:
    """Object to all but a run file that can be made again."""
    try:
        with reading_archive(path, "run", VERSION) as (header, _):
            return "is the record of a flight" if header["controller"] == FLOWN else ""
    except InputError:
        return FOREIGN


def load_run(path: str | Path) -> Run:
    """Read a run or plan that glas saved."""
    with reading_archive(Path(path), "run", VERSION) as (header, arrays):
        scenario = loads(str(arrays["scenario"]))
        time, *states = (arrays[name].astype(float) for name in ("time", "position", "velocity"))
        shape = (len(time), *scenario.starts.shape)
        if time.ndim != 1 or len(time) < 2 or not (np.diff(time) > 0).all():
            raise InputError("time must rise through two samples or more")
        if any(state.shape != shape or not np.isfinite(state).all() for state in states):
            raise InputError(f"position and velocity must be finite and of shape {shape}")
        motion = Motion(header["dynamics"], header["dt"])
        trace = Trace(arrays["stages"], arrays["heard"]) if "stages" in arrays else None
        if trace and not (
            trace.stages.shape == (shape[0] - 1, shape[1], 4, shape[2])
            and trace.heard.shape[:-1] == trace.stages.shape[:2]
            and np.isin(trace.heard, np.arange(-1, shape[1])).all()
        ):
            raise InputError("stages and heard do not match its positions")
        position, velocity = states
        return Run(
            scenario,
            motion,
            str(header["controller"]),
            int(header["seed"]),
            time,
            position,
            velocity,
            overruled=int(header["overruled"]),
            policy=str(header.get("policy", "")),
            trace=trace,
            truth=_read_truth(arrays, shape[1]),
            violations=int(header.get("violations", 0)),
            tracking=_read_tracking(header),
            log=FlightLog.from_arrays(arrays, shape[1]),
        )


def _read_tracking(header: Any) -> PlantTracking | None:
    if "plant" not in header:
        return None
    name, error, bound = (header[field] for field in PlantTracking._fields)
    return PlantTracking(str(name), float(error), float(bound))


def _read_truth(arrays: Any, robots: int) -> Truth | None:
    if "true_time" not in arrays:
        return None
    time, position = (arrays[name].astype(float) for name in ("true_time", "true_position"))
    rising = time.ndim == 1 and len(time) > 1 and (np.diff(time) > 0).all()
    if not (rising and position.shape == (len(time), robots, 3) and np.isfinite(position).all()):
        raise InputError("true_time must rise, with a finite true_position in 3-D for each robot")
    return Truth(time, position)
