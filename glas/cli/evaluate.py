"""glas eval"""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, echo

from glas.cli import console, options
from glas.files import check_writable


@options.with_conditions
def command(
    settings: options.Settings,
    paths: Annotated[
        list[str], Argument(help="Scenario files, folders of them, or named courses.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for results.csv.")],
    controller: Annotated[
        list[str] | None, Option(metavar="C", help="As for run. Repeat it to compare several.")
    ] = None,
    dynamics: options.Dynamics = None,
    dt: options.Step = 0.05,
    robots: options.Robots = None,
    seed: options.Seed = 0,
    budget: options.Budget = None,
    save_runs: Annotated[bool, Option("--save-runs", help="Keep DIR/runs/C/STEM.npz.")] = False,
    as_json: options.Json = False,
) -> None:
    """Score controllers on many scenarios."""
    from glas.evaluation.controllers import find_driver
    from glas.evaluation.metrics import totals
    from glas.evaluation.sweep import check_distinct, sweep, write_results
    from glas.world.formats import load, scenario_files

    drivers = [find_driver(name, budget) for name in controller or ["glas"]]
    sources = scenario_files(paths)
    check_distinct("controller", [driver.name for driver in drivers])
    check_distinct("scenario", [Path(source).stem for source in sources])
    scenarios = {Path(source).stem: load(source, robots, **settings) for source in sources}
    for scenario in scenarios.values():
        console.note_robot_types(scenario, dynamics)
    check_writable(results := out / "results.csv")

    rows: list[dict[str, Any]] = []
    with console.progress() as show:
        for row in sweep(
            scenarios, drivers, dynamics, dt, seed, out / "runs" if save_runs else None
        ):
            rows.append(row)
            show("evaluating", len(rows) / (len(scenarios) * len(drivers)), "")
    write_results(results, rows)
    summary = {
        driver.name: totals([row for row in rows if row["controller"] == driver.name])
        for driver in drivers
    }
    echo(json.dumps(summary) if as_json else console.table("controller", summary))
    console.note(f"wrote {results}")
