"""glas flash"""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from glas.cli import console, drones, options


def command(
    image: Annotated[Path, Argument(help="The .bin file that the app's build wrote.")],
    uris: drones.Uris = None,
    fleet_file: drones.FleetFile = None,
    virtual: drones.Virtual = False,
    robots: options.Robots = None,
    policy: drones.PolicyFile = None,
    vehicle: options.VehicleFile = None,
    attempts: Annotated[int, Option(metavar="N", min=1, help="For each drone.")] = 3,
) -> int:
    """Put a firmware image on each drone, over the radio."""
    fleet = drones.choose_fleet(uris, fleet_file, virtual, robots)

    from firmware_export import Fleet, VirtualFleet, flash, load_image
    from glas.onboard.policy.storage import SHIPPED, load_policy
    from glas.world.vehicle import load_vehicle

    network = load_policy(policy or SHIPPED).for_vehicle(load_vehicle(vehicle) if vehicle else None)
    firmware, flashed = load_image(image, network), 0
    fleet = fleet or Fleet.numbered(1 if robots is None else robots)
    with ExitStack() as stack:
        if virtual:
            fleet = stack.enter_context(VirtualFleet(fleet, network, flashed=False)).fleet
        progress = stack.enter_context(console.progress())
        try:
            for drone, tries, failure in flash(firmware, fleet, attempts, progress):
                outcome = failure or f"runs policy {firmware.stamp.policy:08x}"
                retries = f" ({tries} attempts)" if tries > 1 else ""
                echo(f"{drone.name} ({drone.uri}): {outcome}{retries}")
                flashed += not failure
        except KeyboardInterrupt:
            console.note(
                "glas: interrupted; docs/crazyflie.md#recovery restores a half-written drone"
            )
    echo(f"flashed {flashed} of {len(fleet.drones)} drones")
    return 0 if flashed == len(fleet.drones) else console.FELL_SHORT
