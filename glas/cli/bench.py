"""glas bench"""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from typer import Argument, Option, echo

from glas.cli import options

SIZES = {"sim": [32, 320], "search": [16, 160], "milp": [8]}
SECONDS = {"sim": 2.0, "milp": 60.0}
FORESTS = {"search": 20, "milp": 4}  # of each size


def command(
    what: Annotated[
        Literal["sim", "search", "milp"],
        Argument(help="The simulator, the search planner, or the MILP against plain HiGHS."),
    ] = "sim",
    robots: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="Forests of so many robots; repeatable.")
    ] = None,
    scenario: Annotated[
        list[str] | None, Option(metavar="PATH", help="For a planner, these in place of forests.")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", min=0, max=3600, help="For each size, or each MILP.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure speed on one core."""
    rows = []
    seconds = SECONDS.get(what, 0.0) if seconds is None else seconds
    for result in _measure(what, robots or SIZES[what], scenario or [], seconds):
        rows.append(result._asdict())
        if not as_json:
            echo(result)
    if as_json:
        echo(json.dumps(rows))


def _measure(what: str, sizes: list[int], paths: list[str], seconds: float) -> Iterator[Any]:
    from glas.evaluation.benchmark import dense_forest, measure_speed

    if what == "sim":
        yield from (measure_speed(count, seconds) for count in sizes)
        return

    from glas.evaluation.planner_benchmark import race_milp, time_search
    from glas.world.formats import load, scenario_files

    given = [load(source) for source in scenario_files(paths)]
    forests = ([dense_forest(count, seed) for seed in range(FORESTS[what])] for count in sizes)
    for group in [given] if given else forests:
        if what == "search":
            yield time_search(group)
        else:
            yield from (race_milp(scenario, seconds) for scenario in group)
