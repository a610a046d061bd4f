"""glas view"""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glas.cli import console, options
from glas.errors import InputError, blaming
from glas.outputs import check_output, sign, unless_it_begins, unless_signed

if TYPE_CHECKING:
    from glas.sim.run import Run
    from glas.viz.composition import Size

PER_INCH = {"": 1.0, "in": 1.0, "cm": 2.54, "mm": 25.4}
NUMBER = r"(\d+\.?\d*|\.\d+)"
SIZE = re.compile(rf"{NUMBER}(?:\s*[x\N{{MULTIPLICATION SIGN}}]\s*{NUMBER})?\s*(in|cm|mm|)")


def command(
    files: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="A run or plan saved as .npz. Several go side by side."),
    ],
    plot: options.Picture = None,
    over: Annotated[
        Path | None, Option(metavar="RUN", help="A run of the same robots, to draw dashed with it.")
    ] = None,
    rehearsal: Annotated[
        bool, Option("--rehearsal", help="Draw a flight over its rehearsal.")
    ] = False,
    save_rehearsal: Annotated[
        Path | None, Option(metavar="FILE", help="Write a flight's rehearsal as a run file.")
    ] = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="For a rehearsal: the one that flew.")
    ] = None,
    charts: Annotated[
        bool, Option("--charts", help="Add speed, separation and tracking error against time.")
    ] = False,
    view: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Show only these: corner, top, side, front, speed, separation or tracking. "
            "Repeatable.",
        ),
    ] = None,
    begin: Annotated[
        float | None, Option("--from", metavar="S", help="A flight's take-off is before 0.")
    ] = None,
    end: Annotated[float | None, Option("--to", metavar="S", help="The last time to show.")] = None,
    title: Annotated[
        str | None, Option(metavar="TEXT", help="An empty one leaves out the summary too.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="TEXT", help="For each run in order; repeatable.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="W[xH]", help="In inches, as 3.5 or 7x4; or as 18x10cm.")
    ] = None,
    csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write positions and velocities as .csv.")
    ] = None,
    log_csv: Annotated[
        Path | None, Option(metavar="FILE", help="Write a flight's log as .csv.")
    ] = None,
    force: console.Force = False,
    as_json: options.Json = False,
) -> None:
    """Summarize saved runs, and draw or export them.

    With no other output named, it makes a page that plays them, under the run's name with .html.
    """
    import glas
    from glas.sim.run import unless_simulated
    from glas.viz import SUFFIXES, check_installed

    if len(files) > 1 and (csv or log_csv or rehearsal or save_rehearsal):
        raise InputError("a CSV file or a rehearsal is of one run; name only that one")
    if over and rehearsal:
        raise InputError("a run is drawn over one other; leave out --over or --rehearsal")
    if policy and not (rehearsal or save_rehearsal):
        raise InputError("--policy is for a flight's rehearsal; add --rehearsal")
    if csv and log_csv and csv.resolve() == log_csv.resolve():
        raise InputError(f"{csv}: cannot hold both tables; give --log-csv another name")
    inputs = [*files, over] if over else files
    runs, underlay = list(map(glas.load_run, files)), glas.load_run(over) if over else None
    sides = None if size is None else _parse_size(size)
    drawing = (over, view, begin, end, title, label, size, rehearsal or None, charts or None)
    if any(each is not None for each in drawing) or not (csv or log_csv or save_rehearsal):
        plot = plot or files[0].with_name("-vs-".join(file.stem for file in files) + ".html")

    tables = {path: is_log for path, is_log in ((csv, False), (log_csv, True)) if path}
    for path, is_log in tables.items():
        _check_table(path, runs[0], is_log, files[0], force)
    if plot:
        check_output(plot, unless_signed, force, SUFFIXES, inputs)
        check_installed(plot)
    if save_rehearsal:
        check_output(save_rehearsal, unless_simulated, force, [".npz"], inputs)

    rehearsed = _rehearse(runs[0], files[0], policy) if rehearsal or save_rehearsal else None
    if plot:
        glas.plot(
            runs,
            plot,
            over=rehearsed if rehearsal else underlay,
            labels=[*(label or []), *_names(inputs)[len(label or []) :]],
            title=title,
            size=sides,
            view=[name.strip() for names in view or () for name in names.split(",")],
            charts=charts,
            window=(begin, end),
        )
        sign(plot)
    if rehearsed and save_rehearsal:
        rehearsed.save(save_rehearsal)
    for path, is_log in tables.items():
        runs[0].to_csv(path, is_log)
    for run in runs:
        console.summarize(glas.score(run), as_json)
    for path in filter(None, (plot, save_rehearsal, *tables)):
        console.note(f"wrote {path}")


def _parse_size(text: str) -> "Size":
    if not (found := SIZE.fullmatch(text.strip().lower())):
        raise InputError(f"size: {text!r:.40} is not understood; write it as 3.5, 7x4 or 18x10cm")
    width, height, unit = found.groups()
    inches = float(width) / PER_INCH[unit]
    return (inches, float(height) / PER_INCH[unit]) if height else inches


def _names(files: list[Path]) -> list[str]:
    """Return what tells several runs apart: their files' stems, or else their whole paths."""
    stems = [file.stem for file in files]
    if len(files) == 1:
        return []
    return stems if len(set(stems)) == len(stems) else [str(file) for file in files]


def _check_table(path: Path, run: "Run", is_log: bool, source: Path, force: bool) -> None:
    """Only a table with the very same columns is taken for this command's earlier output."""
    from glas.tables import heading

    with blaming(source):
        first_line = heading(run.columns(is_log))
    check_output(path, unless_it_begins(first_line), force, [".csv"], [source])


def _rehearse(flight: "Run", source: Path, policy: Path | None) -> "Run":
    import glas

    network = glas.load_policy(policy) if policy else None
    with blaming(source):
        return glas.rehearsal_of(flight, network)
