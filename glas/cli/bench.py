"""glas bench"""

import json
from typing import Annotated

from typer import Option, echo

from glas.cli import options


def command(
    robots: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="Swarm sizes; 32 and 320 by default.")
    ] = None,
    seconds: Annotated[float, Option(metavar="S", min=0, max=3600, help="For each size.")] = 2.0,
    as_json: options.Json = False,
) -> None:
    """Measure the simulator's speed on one core, network included."""
    from glas.evaluation.benchmark import measure_speed

    speeds = [measure_speed(count, seconds) for count in robots or [32, 320]]
    if as_json:
        echo(json.dumps([speed._asdict() for speed in speeds]))
        return
    for speed in speeds:
        echo(
            f"{speed.robots:6} robots: {speed.steps_per_second:9,.0f} robot-steps a second "
            f"({speed.scenarios} forests in {speed.seconds:.1f} s)"
        )
