"""glas view"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from glas.cli import console, options


def command(
    run: Annotated[Path, Argument(help="A run or plan saved as .npz.")],
    plot: options.Picture = None,
    as_json: options.Json = False,
) -> None:
    """Summarize a saved run, and make a page that plays it.

    The page takes the run's name, with .html. --plot names another page, a picture or a film.
    """
    from glas.sim.run import load_run

    console.check_outputs(None, plot)
    console.report(load_run(run), None, plot or run.with_suffix(".html"), as_json)
