"""Runs controllers over many scenarios and tabulates the results."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from glas.errors import InputError
from glas.evaluation.controllers import Driver
from glas.evaluation.metrics import score
from glas.files import write_text
from glas.sim.motion import Dynamics, Motion
from glas.world.scenario import Scenario

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_distinct(kind: str, names: list[str]) -> None:
    """Refuse names whose runs would overwrite each other, even where letter case is ignored."""
    for name, count in Counter(name.lower() for name in names).items():
        if count > 1:
            raise InputError(f"{count} {kind}s are named '{name}'; rename or leave out all but one")


def sweep(
    scenarios: dict[str, Scenario],
    drivers: list[Driver],
    dynamics: Dynamics | None,
    dt: float,
    seed: int,
    runs: Path | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a row for each controller on each scenario, saving each run under `runs` if given."""
    cases = list(itertools.product(drivers, scenarios))
    for driver, stem in cases:
        driver.check(scenarios[stem], Motion.of(scenarios[stem], dynamics, dt))
    for driver, stem in cases:
        run = driver.drive(scenarios[stem], Motion.of(scenarios[stem], dynamics, dt), seed)
        if runs:
            run.save(runs / driver.name / f"{stem}.npz")
        yield score(run).figures() | {"scenario": stem}


def write_results(path: Path, rows: list[dict[str, Any]]) -> None:
    """Write rows as CSV. A name that a spreadsheet would run as a formula gets an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
            for cell in row.values()
        )
    write_text(path, text.getvalue())
