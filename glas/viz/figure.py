"""A whole matplotlib figure of runs: its title, its panels and charts, and their legend."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from glas.viz.composition import Composition
from glas.viz.layout import CORNER_WIDTH, MARGIN, TITLE_LINE, Layout, aspects, lay_out
from glas.viz.panel import UNDERLAY, Panel
from glas.viz.scene import THEME, Scene
from glas.viz.time_chart import draw_chart

MAX_POINTS = 200_000  # of all paths together
STILL_DPI = 200
STYLE = {  # in which to build and draw a figure, whatever the user's own
    "font.size": 8,
    "text.color": THEME["text"],
    "text.parse_math": False,  # a dollar sign in a name is just that
    "axes.edgecolor": THEME["faint"],
    "axes.labelcolor": THEME["faint"],
    "axes.linewidth": 0.6,
    "xtick.color": THEME["faint"],
    "ytick.color": THEME["faint"],
    "pdf.fonttype": 42,  # TrueType; publishers refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text
    "svg.hashsalt": "glas",
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_still(composition: Composition, path: Path, kind: str) -> None:
    """Draw every path as `png`, `svg` or `pdf`. The same runs give the same bytes."""
    drawing = RunFigure(composition, STILL_DPI, film=False)
    for scene, panels in drawing.panels.items():
        paths = _paths(scene)
        for panel in panels:
            panel.mark_starts(paths[0])
            panel.show(min(composition.end, scene.time[-1]), paths)
    drawing.figure.savefig(path, format=kind, metadata=UNDATED.get(kind))


class RunFigure:
    """A column for each run: its views of the room, and its charts below them.

    Attributes:
        panels: Each scene's views.
        cursors: One on each chart.
        clock: The text in which a film shows the time.
    """

    def __init__(self, composition: Composition, dpi: int, film: bool) -> None:
        self._composition = composition
        marks = _legend_entries(composition, film)
        layout = lay_out(composition, len(marks))
        # Video needs even numbers of pixels.
        width, height = (
            (2 * round(side * dpi / 2) / dpi for side in layout[:2]) if film else layout[:2]
        )
        self.figure = figure = Figure((width, height), dpi)
        body = (0.01, layout.footer / height, 0.97, 1 - (layout.header + layout.footer) / height)
        figure.set_layout_engine("constrained", rect=body, wspace=0.05)
        grid = figure.add_gridspec(
            len(layout.rows), len(composition.scenes), height_ratios=layout.rows
        )
        self.panels = {
            scene: self._add_views(scene, grid[0, column], film)
            for column, scene in enumerate(composition.scenes)
        }
        self.cursors: list[Line2D] = []
        for row, name in enumerate(composition.charts, int(bool(composition.views))):
            self._add_charts(name, [grid[row, column] for column in range(grid.ncols)])

        self._add_header(layout)
        place = (width - MARGIN, height - 0.3) if layout.title else (width - MARGIN, 0.05)
        self.clock = figure.text(*place, "", size=10, ha="right", transform=figure.dpi_scale_trans)
        if marks:
            spacing = {"handletextpad": 0.1, "columnspacing": 0.8, "ncols": layout.legend_columns}
            figure.legend(handles=marks, loc="lower center", frameon=False, **spacing)

    def _add_views(self, scene: Scene, cell: SubplotSpec, film: bool) -> list[Panel]:
        """Put flat views in a row, or stack them beside the view from the corner."""
        views, underlay = self._composition.views, self._composition.underlay
        if len(views) < 2:
            cells = [cell] * len(views)
        elif views[0] == "corner":
            heights, widths = aspects(self._composition), (CORNER_WIDTH, 1)
            grid = cell.subgridspec(len(heights), 2, width_ratios=widths, height_ratios=heights)
            cells = [grid[:, 0], *(grid[row, 1] for row in range(len(heights)))]
        else:
            grid = cell.subgridspec(1, len(views))
            cells = [grid[0, column] for column in range(len(views))]
        panels = [
            Panel(scene, self.figure.add_subplot(place), view, film)
            for view, place in zip(views, cells, strict=True)
        ]
        if underlay:
            for panel in panels:
                panel.lay_over(underlay, _paths(underlay))
        return panels

    def _add_charts(self, name: str, cells: list[SubplotSpec]) -> None:
        """Chart a quantity for each run, on one scale that begins at zero."""
        row: list[Axes] = []
        for scene, cell in zip(self._composition.scenes, cells, strict=True):
            row.append(self.figure.add_subplot(cell, sharey=row[0] if row else None))
            self.cursors.append(draw_chart(row[-1], name, scene, self._composition))
            row[-1].label_outer()
        row[0].set_ylim(bottom=0)

    def _add_header(self, layout: Layout) -> None:
        figure, top = self.figure, self.figure.get_figheight() - 0.16
        style: dict[str, Any] = {"transform": figure.dpi_scale_trans, "va": "top"}
        figure.text(MARGIN, top, "\n".join(layout.title), size=12, weight="bold", **style)
        top -= TITLE_LINE * len(layout.title) + 0.04
        for column, lines in enumerate(layout.captions):
            left = MARGIN + column * layout.width / len(layout.captions)
            figure.text(left, top, "\n".join(lines), color=THEME["faint"], size=8.5, **style)


def _paths(scene: Scene) -> np.ndarray:
    return scene.paths(MAX_POINTS // scene.scenario.robot_count)


def _legend_entries(composition: Composition, film: bool) -> list[Line2D]:
    """Return an entry for each kind of mark that the picture has."""
    marks = {
        name: style
        for scene in (composition.scenes if composition.views else [])
        for name, shown, style in _marks(scene, film)
        if shown
    }
    usual: dict[str, Any] = {"marker": "o", "linestyle": "", "color": THEME["faint"]}
    entries = [Line2D([], [], label=name, **usual | style) for name, style in marks.items()]
    if composition.underlay:  # the space also keeps matplotlib from hiding a label such as _a
        entries.append(Line2D([], [], label=f" {composition.underlay.label}", **UNDERLAY))
    return entries


def _marks(scene: Scene, film: bool) -> list[tuple[str, Any, dict[str, Any]]]:
    """Return each kind of mark's name, whether a scene has it, and its style."""
    scenario = scene.scenario
    return [
        ("robot", True, {}),
        ("downwash", scenario.dimensions == 3, {"alpha": 0.3, "ms": 10, "mew": 0}),
        ("start", not film, {"ms": 3}),
        ("stop", len(scene.stops), {"marker": "D", "mfc": "white", "ms": 4.5}),
        ("goal", True, {"mfc": "none"}),
        ("moving body", scenario.bodies, {"color": THEME["body"]}),
        ("failed", scenario.settings.failures, {"marker": "x", "color": THEME["text"]}),
        ("collided or short", not scene.score.solved, {"mec": THEME["alarm"], "mew": 1.5}),
    ]
