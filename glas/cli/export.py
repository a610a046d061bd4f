"""glas export"""

import importlib.util
import json
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from glas.cli import console, options
from glas.errors import InputError, printable


@options.with_conditions
def command(
    settings: options.Settings,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the app; it may be a copy of an example app.")
    ] = None,
    scenario: Annotated[
        str, Option(metavar="S", help="The course for glas_course.c, and for --check.")
    ] = "lab",
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="By default, the shipped policy.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Compile for the Cortex-M4F, run it emulated, and measure it.")
    ] = False,
    dynamics: options.Dynamics = None,
    dt: options.Step = 0.05,
    force: console.Force = False,
    as_json: options.Json = False,
) -> int:
    """Write a Crazyflie app, with the whole controller as portable C99."""
    from firmware_export import export
    from glas.onboard.policy.storage import SHIPPED, load_policy
    from glas.world.formats import load

    if not (out or check):
        raise InputError("give --out DIR to write the app, or --check to measure it")
    if check and not all(map(importlib.util.find_spec, ("unicorn", "elftools"))):
        raise InputError("--check needs unicorn; install glas with its 'crazyflie' extra")
    course, network = load(scenario, None, **settings), load_policy(policy or SHIPPED)
    network = network.for_vehicle(course.settings.vehicle)
    files = export(out, course, network, dynamics, dt, force) if out else []
    facts = {"policy": network.digest, "files": [str(file) for file in files]}
    lines = [f"wrote an app with policy {network.digest} to {printable(str(out))}"] if out else []
    if out and course.stops:
        console.note("glas_goals holds only last goals; the whole missions are in glas_waypoints")
    passed = True
    if check:
        from firmware_export.check import check as run_check

        report = run_check(course, network)
        passed, facts = report.passed, facts | report._asdict()
        lines += [str(report), "passed" if passed else "FAILED"]
    echo(json.dumps(facts) if as_json else "\n".join(lines))
    return 0 if passed else console.FELL_SHORT
