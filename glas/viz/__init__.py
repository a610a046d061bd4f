"""Pictures of runs: a page that plays them, stills of the paths, and films.

Each kind imports its own library, and only when it is asked for.
"""

import html
import importlib
from collections.abc import Sequence
from pathlib import Path

from glas.errors import InputError, needing
from glas.files import check_writable, replacing, write_text
from glas.sim.run import Run
from glas.viz.composition import Size, compose
from glas.viz.scene import Window

__all__ = ["SUFFIXES", "embed", "plot"]

SUFFIXES = (".html", ".png", ".svg", ".pdf", ".gif", ".mp4")
NOTEBOOK_BYTES = 3_000_000  # of states; a notebook keeps a copy for each cell that shows a run


def check_installed(path: Path) -> None:
    """Refuse a kind of picture that needs an extra which is missing."""
    if path.suffix.lower() == ".mp4":
        with needing("video", "MP4"):
            importlib.import_module("imageio_ffmpeg")


def plot(
    run: Run | Sequence[Run],
    path: str | Path,
    *,
    over: Run | None = None,
    labels: Sequence[str] = (),
    title: str | None = None,
    size: Size | None = None,
    view: str | Sequence[str] = (),
    charts: bool = False,
    window: Window = (None, None),
) -> None:
    """Draw a run as a page (.html), a still (.png, .svg, .pdf) or a film (.gif, .mp4).

    Args:
        run: One, or several to put side by side.
        over: A run of the same robots to draw dashed with it, such as a flight's rehearsal.
        labels: For the runs in order, and then for `over`; by default, their controllers.
        title: By default, the scenario's name. An empty one leaves out the summary too.
        size: Of a still or a film [inches]: its width, or its width and height.
        view: What to show: the room from its `corner`, `top`, `side` or `front`, and charts of
            `speed`, `separation` or `tracking` error against time.
        charts: Whether to add every chart that the runs have the data for.
        window: The times [s] to show from and to. A flight's take-off is before zero.
    """
    path = Path(path)
    check_writable(path, *SUFFIXES)
    check_installed(path)
    kind = path.suffix.lower().lstrip(".")
    if kind == "html" and size is not None:
        raise InputError("size: a page fills its window; leave it out, or draw a still or a film")
    composition = compose(
        run,
        over=over,
        labels=labels,
        title=title,
        size=size,
        view=view,
        charts=charts,
        window=window,
    )
    if kind == "html":
        from glas.viz.page import render_page

        write_text(path, render_page(composition))
        return

    import matplotlib.style

    from glas.viz import figure, film

    with replacing(path) as draft, matplotlib.style.context(figure.STYLE, after_reset=True):
        if kind == "gif":
            film.write_gif(composition, draft)
        elif kind == "mp4":
            film.write_mp4(composition, draft)
        else:
            figure.write_still(composition, draft, kind)


def embed(run: Run, height: int = 620) -> str:
    """Return a run's page as a self-contained `<iframe>` of a height in pixels."""
    from glas.viz.page import render_page

    page = html.escape(render_page(compose(run), NOTEBOOK_BYTES))
    return (
        '<iframe title="glas run" sandbox="allow-scripts allow-downloads" '
        f'style="width: 100%; height: {height:d}px; border: 0" srcdoc="{page}"></iframe>'
    )
