"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

Source = Annotated[str, Argument(metavar="SCENARIO", help="A scenario file, or a named course.")]
Dynamics = Annotated[
    Literal["single", "double"], Option(case_sensitive=False, help="The kind of integrator.")
]
AnyDynamics = Annotated[
    Literal["single", "double"] | None,
    Option(case_sensitive=False, help="The kind of integrator; by default, both."),
]
Step = Annotated[float, Option(metavar="S", help="Seconds between ticks.")]
Robots = Annotated[int | None, Option(metavar="N", help="Use only the first N robots.")]
Seed = Annotated[int, Option(metavar="N", min=0, help="The same seed gives the same result.")]
Budget = Annotated[float | None, Option(metavar="S", help="Seconds that a planner may take.")]
Effort = Annotated[
    float | None,
    Option(
        metavar="N", help="Thousands of states to search after the first plan; repeatable results."
    ),
]
Planner = Annotated[
    Literal["search", "milp"], Option(case_sensitive=False, help="The global planner.")
]
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to plan on; all by default.")]
RunFile = Annotated[Path | None, Option(metavar="FILE", help="Save the states as .npz.")]
Picture = Annotated[Path | None, Option(metavar="FILE", help="Draw to a .png, .svg or .gif file.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Settings = dict[str, float | None]

SETTINGS = {
    "radius": ("M", "The robots' radius."),
    "max_speed": ("M/S", "Their top speed."),
    "max_acceleration": ("M/S2", "Their greatest acceleration."),
    "downwash": ("X", "In 3-D, vertical over level separation."),
    "goal_tolerance": ("M", "How near its goal a robot must end."),
    "time_limit": ("S", "The longest that a run may last."),
}


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command a flag for each scenario setting. It receives them together as `settings`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in SETTINGS}
        return command(settings=given, **arguments)

    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[float | None, Option(metavar=unit, help=text)],
        )
        for name, (unit, text) in SETTINGS.items()
    ]
    own = [
        part for part in inspect.signature(command).parameters.values() if part.name != "settings"
    ]
    wrapper.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {part.name: part.annotation for part in own + flags}
    return wrapper
