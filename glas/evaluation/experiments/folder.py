"""The files in an experiment's folder, and whether those already there may be replaced."""

import csv
import functools
from collections import Counter
from pathlib import Path

from glas.evaluation.experiments import journal
from glas.evaluation.experiments.cases import Case
from glas.outputs import FOREIGN, check_output
from glas.sim.run import unless_simulated
from glas.tables import as_cell

RESULTS, REPORT, CHARTS = "results.csv", "report.html", "charts.pdf"
# A row that differs only in settings, weights or source is the same case, tried again.
SAME_CASE = ("scenario", "controller", "disturbance", "robots")


def check_folder(folder: Path, cases: list[Case], save_runs: bool, force: bool) -> None:
    """Refuse a folder that cannot be written, or in which these cases would replace others."""
    check_output(folder / journal.FILE_NAME, journal.unless_journal, force)
    check_output(folder / RESULTS, functools.partial(_unless_among, cases), force)
    check_output(folder / REPORT, _unless_report, force)
    for case in cases if save_runs else ():
        if (path := folder / case.run_file).exists() or not path.parent.exists():
            check_output(path, unless_simulated, force)


def _unless_among(cases: list[Case], path: Path) -> str:
    """Object to results with rows that these cases would not give again."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file)
            if (rows.fieldnames or [])[-1:] != ["replay"]:
                return FOREIGN
            lost = Counter(tuple(row[key] for key in SAME_CASE) for row in rows)
    except (csv.Error, KeyError, UnicodeDecodeError):
        return FOREIGN
    labels = (case.labels() for case in cases)
    lost -= Counter(tuple(str(as_cell(row[key])) for key in SAME_CASE) for row in labels)
    if not lost:
        return ""
    scenario, controller, *_ = next(iter(lost))
    return f"holds another experiment's results, such as {controller} on {scenario}"


def _unless_report(path: Path) -> str:
    """A report says no more than the results beside it, and so goes when they may."""
    ours = b"glas eval</title>" in path.read_bytes() and path.with_name(RESULTS).exists()
    return "" if ours else FOREIGN
