"""glas bench"""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

from glas.cli import options

DEFAULTS = {  # swarm sizes, and seconds
    "sim": ([32, 320], 2.0),
    "search": ([16, 160], 0.0),
    "milp": ([8], 60.0),
}
FORESTS = {"search": 20, "milp": 4}  # of each size


def command(
    what: Annotated[
        Literal["sim", "search", "milp"],
        Argument(
            help="The simulator, the search planner, or the MILP's neighborhoods against plain HiGHS."
        ),
    ] = "sim",
    robots: Annotated[
        list[int] | None,
        Option(metavar="N", min=1, help="Forests of this many robots; repeatable."),
    ] = None,
    scenario: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="For a planner, use these in place of forests."),
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", min=0, max=3600, help="For each size, or each MILP.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure speed on one core."""
    sizes, usual = DEFAULTS[what]
    rows = []
    for row, line in _measure(
        what, robots or sizes, scenario or [], usual if seconds is None else seconds
    ):
        rows.append(row)
        if not as_json:
            echo(line)
    if as_json:
        echo(json.dumps(rows))


def _measure(
    what: str, sizes: list[int], paths: list[str], seconds: float
) -> Iterator[tuple[dict[str, Any], str]]:
    from glas.evaluation.benchmark import dense_forest, measure_speed
    from glas.evaluation.planner_benchmark import race_milp, time_search
    from glas.world.formats import load, scenario_files

    if what == "sim":
        for speed in (measure_speed(count, seconds) for count in sizes):
            rate = f"{speed.steps_per_second:,.0f} robot-steps a second"
            yield speed._asdict(), f"{speed.robots} robots: {rate} over {speed.scenarios} forests"
        return
    groups = (
        {"given scenarios": [load(source) for source in scenario_files(paths)]}
        if paths
        else {
            f"{count} robots": [dense_forest(count, seed) for seed in range(FORESTS[what])]
            for count in sizes
        }
    )
    for name, scenarios in groups.items():
        if what == "search":
            times = time_search(scenarios)
            yield (
                {"group": name} | times._asdict(),
                (
                    f"{name}: first plan in {1000 * times.first_seconds:.0f} ms at stretch {times.first_stretch:.2f}; demonstration in {1000 * times.demonstration_seconds:.0f} ms at {times.demonstration_stretch:.2f}"
                ),
            )
            continue
        for race in (race_milp(each, seconds) for each in scenarios):
            matched = (
                "never" if race.seconds_to_match is None else f"in {race.seconds_to_match:.1f} s"
            )
            yield (
                race._asdict(),
                (
                    f"{race.scenario}: from {race.first_cost:.2f}, plain HiGHS reaches {race.plain_cost:.2f}; neighborhoods match it {matched} and reach {race.neighborhood_cost:.2f}"
                ),
            )
