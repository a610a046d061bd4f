"""glas export"""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from glas.cli import options


@options.with_settings
def command(
    settings: options.Settings,
    out: Annotated[Path, Option(metavar="DIR", help="The C goes in DIR/src/controller.")],
    scenario: Annotated[
        str, Option(metavar="S", help="Supplies the map and the robots' size and limits.")
    ] = "lab",
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="By default, the shipped policy.")
    ] = None,
    dynamics: options.Dynamics = None,
    dt: options.Step = 0.05,
) -> None:
    """Write the whole controller as portable C99."""
    from firmware_export import export
    from glas.onboard.policy import SHIPPED, load_policy
    from glas.world.formats import load

    course, network = load(scenario, None, **settings), load_policy(policy or SHIPPED)
    files = export(out, course, network, dynamics, dt)
    echo(f"wrote an app with policy {network.digest} to {out}:")
    echo("  " + " ".join(str(file.relative_to(out)) for file in files))
