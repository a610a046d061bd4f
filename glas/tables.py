"""CSV files, in which users' text stays text."""

import csv
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from glas.files import check_writable, replacing

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
KEYS = ("time", "robot", "name")  # the first columns of a table of samples
DIGITS = 9  # significant ones; enough for any float32


def as_cell(value: object) -> object:
    """Return a value for a CSV file. A name that a spreadsheet would run gets an apostrophe."""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def heading(columns: Mapping[str, np.ndarray]) -> str:
    """Return the first line that `write_samples` writes."""
    return ",".join([*KEYS, *columns]) + csv.excel.lineterminator


def write_samples(
    path: Path, time: np.ndarray, names: Sequence[str], columns: Mapping[str, np.ndarray]
) -> None:
    """Write a row for each of N robots at each of T times [s], atomically.

    Args:
        names: The robots', or none.
        columns: Each (T, N). NaN is written as an empty cell.
    """
    check_writable(path, ".csv")
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.write(heading(columns))
        writer = csv.writer(file)
        for sample, moment in enumerate(time.tolist()):
            rows = np.column_stack([column[sample] for column in columns.values()]).tolist()
            writer.writerows(
                (_number(moment), robot, as_cell(names[robot]) if names else "", *map(_number, row))
                for robot, row in enumerate(rows)
            )


def _number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.{DIGITS}g}"
