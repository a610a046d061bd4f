"""Options that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from glas.errors import InputError

Source = Annotated[str, Argument(metavar="SCENARIO", help="A scenario file, or a named course.")]
Dynamics = Annotated[
    Literal["single", "double", "quadrotor"] | None,
    Option(case_sensitive=False, help="A kind of integrator, or a Crazyflie. By default, double."),
]
Integrator = Annotated[
    Literal["single", "double"], Option(case_sensitive=False, help="The kind of integrator.")
]
Barrier = Annotated[bool, Option(help="Whether a module:attribute controller runs behind it.")]
Coordination = Annotated[bool, Option("--coordination", help="Keep coordination under such a one.")]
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
Jobs = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use; all by default.")]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
RunFile = Annotated[Path | None, Option(metavar="FILE", help="Save the states as .npz.")]
Picture = Annotated[
    Path | None, Option(metavar="FILE", help="Draw to .html, .png, .svg, .pdf, .gif or .mp4.")
]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Settings = dict[str, Any]


def _number(unit: str, text: str) -> Any:
    return Annotated[float | None, Option(metavar=unit, help=text)]


SETTINGS = {
    "radius": _number("M", "The robots' radius."),
    "max_speed": _number("M/S", "Their top speed."),
    "max_acceleration": _number("M/S2", "Their greatest acceleration."),
    "downwash": _number("X", "In 3-D, vertical over level separation."),
    "goal_tolerance": _number("M", "How near its goal a robot must end."),
    "time_limit": _number("S", "The longest that a run may last."),
}
VehicleFile = Annotated[
    Path | None, Option(metavar="FILE", help="Fly as the drone that `glas calibrate` measured.")
]
BOUNDS = {
    "vehicle": VehicleFile,
    "height": _number("M", "At which quadrotors fly a planar course."),
    "positioning": Annotated[
        Literal["mocap", "lighthouse", "loco"] | None,
        Option(case_sensitive=False, help="Sets the noise and bias that are typical of it."),
    ],
    "position_noise": _number("M", "A standard deviation."),
    "position_bias": _number("M", "The most that a slow drift adds."),
    "delay": _number("S", "Of every message."),
    "packet_loss": _number("P", "The chance that a message is lost."),
    "loss_burst": _number("S", "The mean length of an outage; by default, losses are independent."),
    "risk": _number("P", "That chance breaks a bound in a tick; 1e-9 by default."),
    "wind": _number("M/S2", "Its greatest push."),
}
CONDITIONS = BOUNDS | {
    "radio_range": _number("M", "By default, the whole world for a swarm of up to 65."),
    "preset": Annotated[
        str | None, Option(metavar="lab", help="A quadrotor with 5 mm, 50 ms and 10%, out of step.")
    ],
    "map": Annotated[
        Literal["known", "sensed"] | None,
        Option(case_sensitive=False, help="Whether robots are given the obstacles."),
    ],
    "asynchronous": Annotated[
        bool | None, Option("--asynchronous/--in-step", help="Whether ticks are out of step.")
    ],
    "failures": Annotated[
        list[str] | None, Option("--fail", metavar="ROBOT@S", help="It fails then; repeatable.")
    ],
}


def _failures(given: list[str]) -> dict[str, str]:
    if bad := [text for text in given if "@" not in text]:
        raise InputError(f"--fail: write the robot's index and the time, as 3@5.0, not {bad[0]!r}")
    return dict(text.split("@", 1) for text in given)


def _with_flags(flags: dict[str, Any], command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command a flag for each of some settings. It receives them together as `settings`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in flags}
        if "failures" in given:
            given["failures"] = _failures(given["failures"] or []) or None
        return command(settings=given, **arguments)

    parts = [
        part for part in inspect.signature(command).parameters.values() if part.name != "settings"
    ] + [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        for name, annotation in flags.items()
    ]
    wrapper.__signature__ = inspect.Signature(parts)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {part.name: part.annotation for part in parts}
    return wrapper


with_settings = functools.partial(_with_flags, SETTINGS)
with_bounds = functools.partial(_with_flags, SETTINGS | BOUNDS)
with_conditions = functools.partial(_with_flags, SETTINGS | CONDITIONS)
