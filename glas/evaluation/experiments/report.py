"""Writes an experiment's results as one HTML page that needs nothing else, and charts as PDF."""

import itertools
import math
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from glas.evaluation.experiments.charts import COLORS, Series, draw, write_pdf
from glas.evaluation.experiments.definition import Experiment
from glas.evaluation.experiments.intervals import CONFIDENCE, estimate
from glas.evaluation.experiments.requirements import CheckResult
from glas.evaluation.experiments.summary import OVERALL, grouped, shown_columns
from glas.evaluation.experiments.sweep import Row
from glas.evaluation.metrics import format_total, totals
from glas.files import write_text
from glas.provenance import versions

WORST_RUNS = 5  # of each controller
MAX_CHARTS = 30  # sets that get one; all get their tables


def write_report(
    path: Path, experiment: Experiment, rows: list[Row], checks: list[CheckResult]
) -> None:
    """Write the overall table, charts and a table for each set, and the worst runs."""
    pages = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    pages.globals |= {"format_total": format_total, "totals": totals}
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    controllers = grouped(rows, ["controller"])
    page = pages.from_string(template).render(
        experiment=experiment,
        checks=checks,
        confidence=f"{CONFIDENCE:.0%}",
        figures=totals(rows),
        overall=_table(rows, OVERALL),
        sets=_sets(rows),
        worst={name: _worst(own) for (name,), own in controllers.items()},
        controllers=[own[0] for own in controllers.values()],
        versions=versions(),
    )
    write_text(path, page)


def write_charts(path: Path, rows: list[Row]) -> None:
    """Write the report's charts as a PDF, with a page for each set."""
    write_pdf(path, ((f"{name}, {mode} map", series) for name, mode, _, series in _by_set(rows)))


def _by_set(rows: list[Row]) -> Iterator[tuple[str, str, list[Row], list[Series]]]:
    """Yield each set's name, map mode, rows and series. A series has one color in all sets."""
    colors = dict(zip(grouped(rows, ["controller", "disturbance"]), itertools.cycle(COLORS)))
    columns = shown_columns(rows, ("controller", "disturbance", "dynamics"))
    for (name, map_mode), own in grouped(rows, ["set", "map"]).items():
        series = []
        for labels, group in grouped(own, columns).items():
            color = colors[group[0]["controller"], group[0]["disturbance"]]
            series.append(Series(", ".join(labels), color, group[0]["dynamics"], group))
        yield name, map_mode, own, series


def _sets(rows: list[Row]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "map": map_mode,
            "scenarios": list(dict.fromkeys(row["scenario"] for row in own)),
            "series": series,
            "charts": draw(series) if index < MAX_CHARTS else [],
            "table": _table(own, shown_columns(rows, ("robots", "disturbance", *OVERALL))),
        }
        for index, (name, map_mode, own, series) in enumerate(_by_set(rows))
    ]


def _table(rows: list[Row], columns: tuple[str, ...]) -> dict[str, Any]:
    lines = []
    for values, group in grouped(rows, columns).items():
        labels = dict(zip(columns, values, strict=True))
        intervals = {name: _interval(group, name) for name in ("success", "stretch", "effort")}
        lines.append({"labels": labels, "totals": totals(group), "intervals": intervals})
    return {"columns": [column for column in columns if column not in OVERALL], "lines": lines}


def _interval(rows: list[Row], metric: str) -> str:
    found = estimate(rows, metric)
    if found is None or math.isnan(found.low):
        return ""
    form = ".0%" if metric == "success" else ".2f"
    upper = f"to {found.high:{form}}" if found.high < math.inf else "or more"
    return f"{found.low:{form}} {upper}"


def _worst(rows: list[Row]) -> list[Row]:
    """Return the runs that collided most, then errors and the least success, then the slowest."""

    def severity(row: Row) -> tuple[float, ...]:
        return row["collided"], bool(row["error"]), -row["success"], row["stretch"] or 0

    return sorted(rows, key=severity, reverse=True)[:WORST_RUNS]
