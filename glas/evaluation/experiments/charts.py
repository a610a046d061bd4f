"""Draws the metrics against density: as SVG for the report, which has the legend, or as PDF."""

import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from glas.errors import printable
from glas.evaluation.experiments.intervals import estimate
from glas.evaluation.experiments.summary import grouped
from glas.evaluation.experiments.sweep import Row
from glas.files import replacing

TITLES = {
    "success": "Success",
    "stretch": "Stretch",
    "effort": "Effort (m/s²)",
    "clearance": "A run's least clearance (m)",
}
# Okabe and Ito's, which colorblind readers can tell apart, less their yellow.
COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
MARKS = {"double": ("o", "-", "●"), "single": ("s", "--", "■"), "quadrotor": ("^", ":", "▲")}
DODGE = 0.08  # of the axis; series stand side by side within it, so that their bars show
MAX_TICKS = 6
PANEL_SIZE = (2.9, 2.7)  # inches
LEGEND_COLUMNS, LEGEND_LINE = 3, 0.2  # and the height of each line [inches]
NO_METADATA = dict.fromkeys(("Date", "Creator", "Format", "Type"))
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "glas",  # or the ids, and so the file, would differ each time
    "pdf.fonttype": 42,  # TrueType; publishers refuse the default, Type 3
    "text.parse_math": False,  # a dollar sign in a name is just that
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8c959f",
    "axes.formatter.useoffset": False,
    "axes.ymargin": 0.12,
}


class Series(NamedTuple):
    label: str
    color: str
    dynamics: str
    rows: list[Row]

    @property
    def symbol(self) -> str:
        return MARKS[self.dynamics][2]


def draw(series: list[Series]) -> list[str]:
    """Return an `<svg>` element for each metric, so that a narrow page can stack them."""
    panels = []
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        for metric in TITLES:
            figure = Figure(figsize=PANEL_SIZE)
            _chart(figure.add_axes((0.19, 0.17, 0.78, 0.72)), series, metric)
            figure.savefig(text := io.StringIO(), format="svg", metadata=NO_METADATA)
            panels.append("<svg" + text.getvalue().partition("<svg")[2])
    return panels


def write_pdf(path: Path, sets: Iterable[tuple[str, list[Series]]]) -> None:
    """Write a page for each set, given by its title and series: every metric, and a legend."""
    with (
        replacing(path) as draft,
        matplotlib.rc_context(STYLE),  # type: ignore[arg-type]
        PdfPages(draft, metadata={"CreationDate": None}) as document,
    ):
        for title, series in sets:
            document.savefig(_page(title, series))


def _page(title: str, series: list[Series]) -> Figure:
    width, height = PANEL_SIZE
    height += LEGEND_LINE * (2 + len(series) // LEGEND_COLUMNS)
    figure = Figure(figsize=(width * len(TITLES), height), layout="constrained")
    figure.suptitle(printable(title), x=0.005, ha="left", fontweight="bold")
    for column, metric in enumerate(TITLES, 1):
        _chart(figure.add_subplot(1, len(TITLES), column), series, metric)
    marks = [
        Line2D([], [], color=each.color, marker=MARKS[each.dynamics][0], ls=MARKS[each.dynamics][1])
        for each in series
    ]
    labels = [printable(each.label) for each in series]
    figure.legend(marks, labels, loc="outside lower center", ncols=LEGEND_COLUMNS, frameon=False)
    return figure


def _chart(axes: Axes, series: list[Series], metric: str) -> None:
    points = [_by_density(each.rows) for each in series]
    densities = sorted({density for own in points for density in own}) or [1.0]
    span = max(np.log(densities[-1] / densities[0]), 1)
    shifts = (np.arange(len(series)) - (len(series) - 1) / 2) / max(len(series) - 1, 1)
    room = DODGE * span if len(densities) > 1 else 0.4 * span
    for each, own, shift in zip(series, points, shifts, strict=True):
        _plot(axes, each, own, metric, np.exp(shift * room))
    _style_axes(axes, metric, densities, np.exp(room / 2 + 0.06 * span))


def _by_density(rows: list[Row]) -> dict[float, list[Row]]:
    """Pool the rows whose robots per square metre agree to two digits."""
    known = (row for row in rows if row["robot_density"])
    rounded = (row | {"robot_density": float(f"{row['robot_density']:.2g}")} for row in known)
    return {density: own for (density,), own in grouped(rounded, ["robot_density"]).items()}


def _plot(
    axes: Axes, series: Series, points: dict[float, list[Row]], metric: str, dodge: float
) -> None:
    found = [(x, *value) for x, rows in points.items() if (value := estimate(rows, metric))]
    x, value, low, high = np.reshape(found, (-1, 4)).T
    marker, line, _ = MARKS[series.dynamics]
    x, bounded = x * dodge, np.isinf(high)
    bars = np.stack([np.c_[x, low], np.c_[x, np.where(bounded, value, high)]], axis=1)
    # The values alone set the axis, since the interval of a few runs would flatten them.
    style: dict[str, Any] = {"color": series.color, "linewidth": 1.3}
    axes.add_collection(LineCollection(list(bars), alpha=0.3, **style), autolim=False)
    axes.plot(x, value, marker + line, markersize=4.5, **style)
    axes.plot(x[bounded], value[bounded], marker, markersize=4.5, markerfacecolor="white", **style)


def _style_axes(axes: Axes, metric: str, densities: list[float], margin: float) -> None:
    axes.set_title(TITLES[metric], loc="left", fontweight="bold", fontsize=10)
    axes.set(xscale="log", xlabel="robots per m² of floor")
    axes.set_xlim(densities[0] / margin, densities[-1] * margin)
    ticks = [densities[0]]
    for density in densities:  # leaving out those whose labels would overlap
        if np.log(density / ticks[-1]) > np.log(densities[-1] / densities[0]) / MAX_TICKS:
            ticks.append(density)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.minorticks_off()
    axes.grid(axis="y", color="#e6e9ed")
    if metric == "success":
        low = axes.dataLim.ymin if axes.dataLim.ymin < 0.9 else 0.9
        axes.set_ylim(low - 0.05 * (1 - low), 1 + 0.05 * (1 - low))
        axes.yaxis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
    elif metric == "clearance":
        axes.axhline(0, color="#8c959f", linewidth=0.8)  # below it, robots collided
    else:
        axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
