"""glas run"""

from typing import Annotated

from typer import Option

from glas.cli import console, options


@options.with_settings
def command(
    settings: options.Settings,
    source: options.Source,
    controller: Annotated[
        str,
        Option(
            metavar="C",
            help="glas, guide, expert, milp, orca, orca-guided, original, or a policy file.",
        ),
    ] = "glas",
    dynamics: options.Dynamics = "double",
    dt: options.Step = 0.05,
    robots: options.Robots = None,
    seed: options.Seed = 0,
    budget: options.Budget = None,
    out: options.RunFile = None,
    plot: options.Picture = None,
    as_json: options.Json = False,
) -> int:
    """Simulate a swarm on one scenario."""
    from glas.evaluation.controllers import find_driver
    from glas.sim.motion import Motion
    from glas.world.formats import load

    console.check_outputs(out, plot)
    motion, driver = Motion(dynamics, dt), find_driver(controller, budget)
    scenario = load(source, robots, **settings)
    driver.check(scenario, motion)
    console.note_robot_types(scenario, dynamics)
    return console.report(driver.drive(scenario, motion, seed), out, plot, as_json)
