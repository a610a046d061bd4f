"""glas eval"""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from glas.cli import console, options
from glas.errors import InputError, blaming
from glas.outputs import check_output, sign, unless_signed

if TYPE_CHECKING:
    from glas.evaluation.experiments.sweep import Row


@options.with_conditions
def command(
    settings: options.Settings,
    paths: Annotated[
        list[str],
        Argument(
            help="An experiment: a file, or a built-in one such as paper, results or lanes. "
            "Or scenario files, folders of them, and named courses."
        ),
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="For results.csv and report.html. Repeat to resume.")
    ],
    controller: Annotated[
        list[str] | None, Option(metavar="C", help="As for run. Repeat it to compare several.")
    ] = None,
    dynamics: options.Dynamics = None,
    dt: Annotated[
        float | None, Option(metavar="S", help="Seconds between ticks; 0.05 by default.")
    ] = None,
    robots: options.Robots = None,
    seed: Annotated[
        list[int] | None, Option(metavar="N", min=0, help="0 by default; repeatable.")
    ] = None,
    budget: options.Budget = None,
    barrier: Annotated[
        bool | None,
        Option(
            "--barrier/--no-barrier", help="Whether module:attribute controllers run behind it."
        ),
    ] = None,
    coordination: options.Coordination = False,
    require: Annotated[
        list[str] | None,
        Option(metavar="TEST", help="Such as 'success>=0.99'; status 1 unless met. Repeatable."),
    ] = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
    save_runs: Annotated[bool, Option("--save-runs", help="Keep DIR/runs/C/STEM.npz.")] = False,
    pdf: Annotated[bool, Option("--pdf", help="Write the charts to DIR/charts.pdf too.")] = False,
    fresh: Annotated[bool, Option("--fresh", help="Run finished cases again too.")] = False,
    force: console.Force = False,
    as_json: options.Json = False,
) -> int:
    """Score controllers on many scenarios. Flags replace an experiment's own values."""
    from glas.evaluation.experiments import definition
    from glas.evaluation.experiments.expansion import Expansion
    from glas.evaluation.experiments.folder import CHARTS, REPORT, RESULTS, check_folder
    from glas.evaluation.experiments.report import write_charts, write_report
    from glas.evaluation.experiments.requirements import Requirement
    from glas.evaluation.experiments.summary import by_controller
    from glas.evaluation.experiments.sweep import Sweep, write_results

    file = next(filter(None, map(definition.find_experiment, paths)), None)
    if file and len(paths) > 1:
        raise InputError(f"{file.stem}: is an experiment; run it on its own")
    given = definition.read_experiment(file) if file else definition.of_scenarios(paths)
    experiment = given.changed(
        controllers=controller or None,
        dt=dt,
        robots=robots,
        seeds=seed or None,
        budget=budget,
        barrier=barrier,
        coordination=coordination or None,
    )
    overrides = settings | {"dynamics": dynamics}
    plain_stems = not file and len(experiment.seeds) == 1
    with blaming(paths[0]) if file else nullcontext():
        cases = Expansion(experiment, overrides, plain_stems, console.note_robot_types).cases()
    names = dict.fromkeys(case.spec.name for case in cases)
    requirements = [Requirement.parse(text, names) for text in require or ()]
    check_folder(out, cases, save_runs, force)
    results, report, charts = out / RESULTS, out / REPORT, out / CHARTS
    if pdf:
        check_output(charts, unless_signed, force)

    with console.progress() as show:
        rows = Sweep(out, jobs, cluster, save_runs, fresh, force).run(cases, show)
    write_results(results, rows)
    checks = [check for each in requirements for check in each.judge(rows)]
    write_report(report, experiment, rows, checks)
    if pdf:
        write_charts(charts, rows)
        sign(charts)

    echo(json.dumps(by_controller(rows)) if as_json else _tables(rows))
    if errors := [row for row in rows if row["error"]]:
        first = f"{errors[0]['controller']}: {errors[0]['error']}"
        console.note(f"errors in {len(errors)} of {len(rows)} cases, counted as failures; {first}")
    for check in checks:
        console.note(check.text)
    console.note(f"wrote {results} and {report}")
    if pdf:
        console.note(f"wrote {charts}")
    return 0 if all(check.met for check in checks) else console.FELL_SHORT


def _tables(rows: list["Row"]) -> str:
    """Return the overall table, after the detailed one if that says more."""
    from glas.evaluation.experiments.summary import DETAILED, OVERALL, pooled, shown_columns

    columns = shown_columns(rows, DETAILED)
    detailed, overall = pooled(rows, columns), pooled(rows, OVERALL)
    tables = [console.table(columns, detailed)] if len(detailed) > len(overall) else []
    return "\n\n".join([*tables, console.table(OVERALL, overall)])
