"""glas plan"""

from glas.cli import console, options


@options.with_settings
def command(
    settings: options.Settings,
    source: options.Source,
    dynamics: options.Dynamics = "double",
    dt: options.Step = 0.05,
    robots: options.Robots = None,
    seed: options.Seed = 0,
    budget: options.Budget = None,
    out: options.RunFile = None,
    plot: options.Picture = None,
    as_json: options.Json = False,
) -> int:
    """Plan for the whole swarm at once, with global knowledge."""
    from glas.expert.planner import plan
    from glas.world.formats import load

    console.check_outputs(out, plot)
    scenario = load(source, robots, **settings)
    console.note_robot_types(scenario, dynamics)
    result = plan(scenario, dynamics=dynamics, dt=dt, budget=budget, seed=seed)
    return console.report(result.run, out, plot, as_json)
