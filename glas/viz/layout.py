"""The sizes [inches] of a figure's parts, and the text that must fit in them."""

import textwrap
from typing import NamedTuple

import numpy as np

from glas.errors import InputError
from glas.viz.composition import Composition

MARGIN = 0.2
TITLE_LINE, CAPTION_LINE, LEGEND_LINE = 0.2, 0.15, 0.17
TITLE_LETTER, CAPTION_LETTER = 0.105, 0.064  # mean widths
LEGEND_ENTRY = 0.85  # likewise
CHART_HEIGHT, TIME_AXIS = 1.15, 0.35
LEAST_ROW = 0.45
FLAT_AXES = {"top": (0, 1), "side": (0, 2), "front": (1, 2)}  # across and upward
CORNER_WIDTH = 2.2  # over that of the flat views beside it


class Layout(NamedTuple):
    """A header, a column for each run, and a legend."""

    width: float
    height: float
    header: float
    footer: float
    rows: list[float]  # relative heights: of the room if it is shown, and then of each chart
    title: list[str]  # its lines
    captions: list[list[str]]  # the lines above each column
    legend_columns: int


def lay_out(composition: Composition, legend_entries: int) -> Layout:
    columns, views = len(composition.scenes), composition.views
    width = composition.width or (4.6 * columns if columns > 1 else 9.6 if len(views) > 1 else 6.4)
    title = textwrap.wrap(composition.title, int((width - 2 * MARGIN) / TITLE_LETTER))
    letters = max(int((width / columns - 1.5 * MARGIN) / CAPTION_LETTER), 1)
    captions = [
        [part for line in composition.caption(scene) for part in textwrap.wrap(line, letters)]
        for scene in composition.scenes
    ]
    legend_columns = max(min(int(width / LEGEND_ENTRY), legend_entries), 1)
    text = TITLE_LINE * len(title) + CAPTION_LINE * max(map(len, captions))
    header = text + 0.27 if text else 0.05
    footer = 0.15 + LEGEND_LINE * -(-legend_entries // legend_columns) if legend_entries else 0.02

    rows = [_room_height(composition, width / columns)] if views else []
    rows += [CHART_HEIGHT] * len(composition.charts)
    frame = header + footer + TIME_AXIS * bool(composition.charts)
    height = composition.height or float(np.ceil(5 * (sum(rows) + frame)) / 5)
    least = frame + LEAST_ROW * sum(rows) / min(rows)
    if composition.height and height < least:
        raise InputError(f"size: these panels need a height of {least + 0.05:.1f} inches or more")
    if width < 1.4 * columns * min(len(views) or 1, 3):
        raise InputError("size: that is too narrow for these panels; widen it, or show fewer")
    return Layout(width, height, header, footer, rows, title, captions, legend_columns)


def aspects(composition: Composition) -> list[float]:
    """Return the height over the width of each flat view, for the tallest of the rooms."""
    extents = np.array([scene.scenario.high - scene.scenario.low for scene in composition.scenes])
    axes = (FLAT_AXES[view] for view in composition.views if view in FLAT_AXES)
    return [
        float((extents[:, up] / extents[:, across]).max().clip(0.12, 1.25)) for across, up in axes
    ]


def _room_height(composition: Composition, width: float) -> float:
    views = composition.views
    if "corner" in views:
        return width * (0.49 if len(views) > 1 else 0.72)
    return max(width / len(views) - 0.65, 0.5) * max(aspects(composition)) + 0.4
