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
    """Summarize or draw a saved run."""
    from glas.sim.run import load_run

    console.check_outputs(None, plot)
    console.report(load_run(run), None, plot, as_json)
