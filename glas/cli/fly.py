"""glas fly"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from glas.cli import console, drones, options
from glas.errors import InputError

if TYPE_CHECKING:
    from firmware_export import Flight
    from firmware_export.ground.clock import Clock
    from firmware_export.ground.telemetry import Status
    from firmware_export.virtual.faults import PlannedFault
    from glas.sim.run import Run

STATUS_PERIOD = 0.25  # s


@options.with_bounds
def command(
    settings: options.Settings,
    source: options.Source,
    uris: drones.Uris = None,
    fleet_file: drones.FleetFile = None,
    virtual: drones.Virtual = False,
    fast: Annotated[bool, Option("--fast", help="Let virtual drones outrun real time.")] = False,
    faults: Annotated[
        list[str] | None,
        Option(
            "--fault",
            metavar="KIND[@S]",
            help="Give virtual drones a fault, S seconds after they set off: peer-radio, "
            "ground-link, position or battery. Or from the start: heading or bias. Repeatable.",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Of the virtual drones' luck.")] = 0,
    airframe: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Make virtual drones unlike the model, by this seed."),
    ] = None,
    robots: options.Robots = None,
    policy: drones.PolicyFile = None,
    mocap: Annotated[
        str | None, Option(metavar="SYSTEM@HOST", help="Motion capture, as vicon@192.168.1.5.")
    ] = None,
    repeat: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="Trials, flying back between them.")
    ] = 1,
    yes: Annotated[bool, Option("--yes", help="Take off without asking.")] = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="The run file; flight-DATE-TIME.npz by default.")
    ] = None,
    plot: options.Picture = None,
    as_json: options.Json = False,
    force: console.Force = False,
) -> int:
    """Rehearse a course, check the drones, and fly it."""
    fleet = drones.choose_fleet(uris, fleet_file, virtual, robots)

    from firmware_export import Flight, FlightError, VirtualFleet, motion_capture
    from glas.onboard.policy.storage import SHIPPED, load_policy
    from glas.world.formats import load

    for flag, given in (("fast", fast), ("fault", faults), ("airframe", airframe is not None)):
        if given and not virtual:
            raise InputError(f"--{flag} is for virtual drones; add --virtual")
    if mocap and (virtual or "@" not in mocap):
        raise InputError("--mocap is for real drones, and is written as vicon@192.168.1.5")
    out = out or _unused_name()
    files = [(_numbered(out, n, repeat), _numbered(plot, n, repeat)) for n in range(1, repeat + 1)]
    for pair in files:
        console.check_outputs(*pair, force)
    scenario, network = load(source, robots, **settings), load_policy(policy or SHIPPED)
    runs: list[Run] = []
    problems: list[str] = []
    unstruck: list[PlannedFault] = []
    try:
        with ExitStack() as stack:
            positions = stack.enter_context(motion_capture(*mocap.split("@", 1))) if mocap else None
            if virtual or not fleet:
                twin = VirtualFleet.for_course(
                    scenario,
                    fleet,
                    policy=network,
                    real_time=not fast,
                    seed=seed,
                    faults=faults or (),
                    airframe=airframe,
                )
                stack.enter_context(twin)
                fleet, positions, unstruck = twin.fleet, twin.positions, twin.pending
            console.note(f"connecting to {len(fleet.drones)} {'virtual ' * virtual}drones")
            flight = stack.enter_context(Flight(scenario, fleet, network, positions))
            console.note(f"rehearsed {flight.prepare(round_trip=repeat > 1)}")
            _confirm(flight, yes)
            with _live_status(flight, fleet.clock):
                _fly(flight, repeat, runs)
    except FlightError as error:
        problems = str(error).splitlines()
    except (KeyboardInterrupt, typer.Abort):
        problems = ["stopped on the ground"]
    for line in problems:
        console.note(f"glas: {line}")
    for fault in unstruck if runs else ():
        console.note(f"the flight ended before the fault {fault.kind}@{fault.time:g} could strike")
    statuses = [console.report(run, *pair, as_json) for run, pair in zip(runs, files, strict=False)]
    return console.FELL_SHORT if problems or any(statuses) else 0


def _confirm(flight: "Flight", yes: bool) -> None:
    from glas.world.scenario import format_point

    for (name, status), goal in zip(flight.statuses.items(), flight.scenario.goals, strict=True):
        console.note(f"{_describe(name, status)}  to {format_point(goal)}")
    settings = flight.scenario.settings
    console.note(
        f"positioning: {settings.positioning}, allowing {settings.position_bias:g} m of bias"
    )
    console.note("All checks passed. Ctrl-C lands the fleet, and a second Ctrl-C stops its motors.")
    if not yes:
        typer.confirm("Take off?", abort=True, err=True)


def _fly(flight: "Flight", repeat: int, runs: list["Run"]) -> None:
    """Fly the trials and land. Each run is added to `runs`, even one that is cut short."""
    from firmware_export import FlightError

    try:
        flight.take_off()
        for trial in range(repeat):
            if trial:
                runs.append(flight.run())
                flight.fly_back()
            flight.navigate()
            if not flight.settle():
                raise FlightError("the time limit passed before all drones rested at their goals")
    finally:
        flight.land()
        if flight.took_off:
            runs.append(flight.run())


def _unused_name() -> Path:
    while True:
        stem = time.strftime("flight-%Y%m%d-%H%M%S")
        if not any(Path().glob(f"{stem}*.npz")):
            return Path(f"{stem}.npz")
        time.sleep(0.1)


def _numbered(path: Path | None, trial: int, repeat: int) -> Path | None:
    return path.with_stem(f"{path.stem}-{trial}") if path and repeat > 1 else path


def _describe(name: str, status: "Status | None") -> str:
    if not status:
        return f"{name:<8}lost"
    place = " ".join(f"{value:6.2f}" for value in status.position)
    return f"{name:<8}{_activity(status):<9}{place} m  {status.battery:.2f} V  hears {status.heard}"


def _activity(status: "Status | None") -> str:
    if not status:
        return "lost"
    return "arrived" if status.home else status.state.name.lower().replace("_", "-")


@contextmanager
def _live_status(flight: "Flight", clock: "Clock") -> Iterator[None]:
    """Show a line for each drone on a terminal. A log gets a line whenever their states change."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    screen, logged = Console(stderr=True), ""

    def show() -> None:
        nonlocal logged
        statuses = flight.statuses
        landing = [f"landing: {line}" for line in flight.trouble]
        if screen.is_terminal:
            lines = [_describe(name, status) for name, status in statuses.items()]
            live.update(Text("\n".join(lines + landing)), refresh=True)
            return
        counts = sorted(Counter(map(_activity, statuses.values())).items())
        line = "; ".join([", ".join(f"{count} {what}" for what, count in counts), *landing[:1]])
        if line != logged:
            console.note(logged := line)

    live = Live(console=screen, auto_refresh=False, redirect_stdout=False)
    with live, clock.every(STATUS_PERIOD, show):
        yield
