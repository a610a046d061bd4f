"""glas calibrate"""

import importlib.util
import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from glas.cli import console, options
from glas.errors import InputError
from glas.outputs import check_output, sign, unless_signed, unless_weights


def command(
    logs: Annotated[
        list[Path], Argument(metavar="LOG...", help="Flights from `glas fly`, or CSV files.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="The vehicle, as .safetensors.")],
    holdout: Annotated[
        list[Path] | None, Option(metavar="LOG", help="Only test on this flight; repeatable.")
    ] = None,
    plot: Annotated[
        Path | None,
        Option(metavar="FILE", help="A .png, .svg or .pdf; by default, beside the vehicle."),
    ] = None,
    seed: options.Seed = 0,
    force: console.Force = False,
    as_json: options.Json = False,
) -> None:
    """Fit a drone's airframe, aerodynamics and errors to its logs, for use as --vehicle."""
    if not importlib.util.find_spec("torch"):
        raise InputError("calibrating needs torch; install glas with its 'train' extra")
    holdout, plot = holdout or [], plot or out.with_suffix(".png")
    check_output(out, unless_weights("vehicle"), force, [".safetensors"], logs + holdout)
    check_output(plot, unless_signed, force, [".png", ".svg", ".pdf"], logs + holdout)

    import torch

    from glas.calibration.fit import calibrate, load_tracks
    from glas.calibration.report import assess, describe, draw

    torch.set_num_threads(1)  # batches this small gain nothing from more
    tested = {path.resolve() for path in holdout}
    if not (fitted := [path for path in logs if path.resolve() not in tested]):
        raise InputError("--holdout leaves no log to fit to; hold out fewer")
    tracks, held_out = load_tracks(fitted), load_tracks(holdout)
    calibration = calibrate(tracks, seed)
    report = assess(calibration, held_out)
    calibration.vehicle.save(out)
    draw(calibration, held_out, plot)
    sign(plot)
    echo(json.dumps(report) if as_json else describe(report))
    console.note(f"wrote {out} and {plot}")
