"""The options that choose drones, which `flash` and `fly` share."""

import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from glas.errors import InputError, blaming

if TYPE_CHECKING:
    from firmware_export.ground.fleet import Fleet

Uris = Annotated[
    list[str] | None,
    Option("--uri", metavar="URI", help="A drone, as radio://0/80/2M/E7E7E7E701; repeatable."),
]
FleetFile = Annotated[
    Path | None, Option("--fleet", metavar="FILE", help="Crazyswarm's crazyflies.yaml.")
]
Virtual = Annotated[
    bool, Option("--virtual", help="Use virtual drones, in place of any named. No radio is used.")
]
PolicyFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="The policy that the app must hold; by default, the shipped one."),
]


def choose_fleet(
    uris: list[str] | None, file: Path | None, virtual: bool, count: int | None
) -> "Fleet | None":
    """Return the first `count` of the drones that were named. Only a virtual fleet needs none."""
    from firmware_export.ground.fleet import Fleet
    from firmware_export.ground.fleet_file import load_fleet

    if not importlib.util.find_spec("cflib"):
        raise InputError("drones need cflib; install glas with its 'crazyflie' extra")
    if uris and file:
        raise InputError("give --uri or --fleet, not both")
    if file:
        fleet = load_fleet(file)
    elif uris:
        with blaming("--uri"):
            fleet = Fleet.from_uris(uris)
    elif virtual:
        return None
    else:
        raise InputError("name the drones with --uri or --fleet, or rehearse with --virtual")
    return fleet if count is None else fleet.first(count)
