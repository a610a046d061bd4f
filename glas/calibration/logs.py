"""Flights as calibration reads them: from our run files, or from CSV with named columns."""

import csv
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glas.errors import InputError, blaming
from glas.files import read_text
from glas.sim.run import load_run
from glas.vehicles.quadrotor.airframe import FULL
from glas.vehicles.quadrotor.motors import GRAVITY

MAX_SAMPLES = 1_000_000  # times drones, in one log
MAX_GAP = 3.5  # periods, across which a CSV file's rows are still interpolated


class Log(NamedTuple):
    """N drones that flew together, at S evenly spaced times. SI units, and NaN for unknown."""

    name: str
    period: float
    position: np.ndarray  # (S, N, 3): the best that is known in step with the rest
    velocity: np.ndarray  # (S, N, 3)
    attitude: np.ndarray  # (S, N, 4): x, y, z, w, from body to world axes
    acceleration: np.ndarray  # (S, N, 3): specific force, in body axes
    motors: np.ndarray  # (S, N, M): commands from 0 to 1, for each motor or for all
    battery: np.ndarray  # (S, N)
    estimate: np.ndarray  # (S, N, 3): where each believed that it was
    truth: np.ndarray  # (S, N, 3): by motion capture
    reference: np.ndarray  # (S, N, 3): where each should have been
    heard: np.ndarray  # (S, N): the share of the others' packets
    is_thrust: bool = False  # the commands are shares of the firmware's greatest thrust


class Source(NamedTuple):
    """Columns that can give a quantity, and the factor to its unit."""

    columns: tuple[str, ...]
    factor: float = 1.0


def _named(pattern: str, parts: str = "xyz", factor: float = 1.0) -> Source:
    return Source(tuple(pattern.format(part) for part in parts), factor)


# Our own names, as `glas view --log-csv` writes them, and then NanoBench's
SOURCES = {
    "time": (Source(("time",)), Source(("t",))),
    "position": (_named("position_{}"), _named("p{}")),
    "velocity": (_named("velocity_{}"), _named("v{}")),
    "attitude": (_named("attitude_{}", "xyzw"), _named("q{}", "xyzw")),
    "acceleration": (_named("acceleration_{}"), _named("imu_acc_{}", factor=GRAVITY)),
    "motors": (
        _named("motor_{}", "1234"),
        Source(("thrust",)),
        _named("motor_motor_m{}", "1234", 1 / FULL),
    ),
    "battery": (Source(("battery",)), Source(("pwr_pm_vbat",))),
    "estimate": (_named("position_{}"), _named("est_stateestimate_{}")),
    "truth": (_named("truth_{}"), _named("p{}")),
    "reference": (_named("reference_{}"),),
    "heard": (Source(("heard",)),),
}
NEEDED = ("time", "position", "velocity", "attitude", "acceleration", "motors")


def load_log(path: str | Path) -> Log:
    """Read the run file of a flight, or a CSV file."""
    path = Path(path)
    if path.suffix.lower() == ".npz":
        return _from_run(path)
    with blaming(path):
        return _from_table(path.name, _read_columns(read_text(path)))


def _from_run(path: Path) -> Log:
    if not (log := load_run(path).log):
        raise InputError(f"{path}: holds no flight log; give a file that `glas fly` wrote")
    motion = log.position, log.velocity, log.attitude, log.acceleration, log.thrust[..., None]
    rest = log.battery, log.position, log.truth, log.reference, log.heard
    return Log(path.name, float(log.time[1] - log.time[0]), *motion, *rest, is_thrust=True)


def _read_columns(text: str) -> dict[str, np.ndarray]:
    """Return the columns that calibration knows, by their names in lower case."""
    lines = [line for line in text.splitlines() if line.strip()]
    if len(lines) < 3:
        raise InputError("needs a line of column names, and rows of numbers below it")
    separator = max(",;\t", key=lines[0].count)
    try:
        header, *rows = csv.reader(lines, delimiter=separator)
    except csv.Error as error:
        raise InputError(f"is not CSV: {error}") from None
    names = [name.strip("# ").lower() for name in header]
    if ragged := [number for number, row in enumerate(rows, 2) if len(row) != len(names)]:
        raise InputError(f"row {ragged[0]}: needs {len(names)} cells, as the first row has")
    known = {"robot", *(name for each in SOURCES.values() for s in each for name in s.columns)}
    return {
        name: _numbers(name, cells)
        for name, cells in zip(names, zip(*rows, strict=True), strict=True)
        if name in known
    }


def _numbers(name: str, cells: tuple[str, ...]) -> np.ndarray:
    try:
        values = np.array([float(cell.replace(",", ".").strip() or math.nan) for cell in cells])
    except ValueError as error:
        raise InputError(f"{name}: must hold numbers or empty cells; {error!s:.80}") from None
    return np.where(np.isfinite(values), values, np.nan)


def _from_table(name: str, columns: dict[str, np.ndarray]) -> Log:
    count = len(next(iter(columns.values()), ()))
    table = {quantity: _quantity(quantity, columns, count) for quantity in SOURCES}
    time, robot = table.pop("time")[:, 0], columns.get("robot", np.zeros(count))
    drones = [robot == number for number in np.unique(robot)]
    steps = [np.diff(time[rows]) for rows in drones]
    if not all(len(step) and (step > 0).all() for step in steps):
        raise InputError("time: must rise from each of a robot's rows to the next, in seconds")
    period = float(np.median(np.concatenate(steps)))
    if np.ptp(time) / period * len(drones) > MAX_SAMPLES:
        raise InputError(f"time: spans over {MAX_SAMPLES:,} samples; split the log")
    times = time.min() + period * np.arange(round(np.ptp(time) / period) + 1)
    fields = {
        quantity: np.stack([_resampled(values[r], time[r], times, period) for r in drones], axis=1)
        for quantity, values in table.items()
    }
    fields["battery"], fields["heard"] = fields["battery"][..., 0], fields["heard"][..., 0]
    return Log(name, period, **fields, is_thrust="thrust" in columns)


def _quantity(quantity: str, columns: dict[str, np.ndarray], count: int) -> np.ndarray:
    """Return its values (rows, parts), from the first source that the file has."""
    sources = SOURCES[quantity]
    for names, factor in sources:
        if set(names) <= set(columns):
            values = factor * np.column_stack([columns[name] for name in names])
            return _continuous(values) if quantity == "attitude" else values
    if quantity in NEEDED:
        choices = "; or ".join(", ".join(source.columns) for source in sources)
        raise InputError(f"{quantity}: is missing; add the columns {choices}")
    return np.full((count, len(sources[0].columns)), np.nan)


def _continuous(quaternions: np.ndarray) -> np.ndarray:
    """Give each the sign that keeps its largest part positive, so that they can be interpolated."""
    largest = np.take_along_axis(quaternions, np.nan_to_num(abs(quaternions)).argmax(1)[:, None], 1)
    return quaternions * np.sign(largest)


def _resampled(
    values: np.ndarray, time: np.ndarray, times: np.ndarray, period: float
) -> np.ndarray:
    after = np.searchsorted(time, times - period / 1000).clip(1, len(time) - 1)
    bridged = time[after] - time[after - 1] < MAX_GAP * period
    known = bridged & (times > time[0] - period / 2) & (times < time[-1] + period / 2)
    even = np.column_stack([np.interp(times, time, column) for column in values.T])
    return np.where(known[:, None], even, np.nan)
