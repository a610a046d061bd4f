"""The `glas` command. Each module parses, calls the library and prints.

They import the library only when called, which keeps `glas --help` quick.
"""

import os
import sys
import threading

import typer

from glas.cli import (
    bench,
    calibrate,
    check,
    demos,
    evaluate,
    export,
    flash,
    fly,
    plan,
    run,
    scenario,
    train,
    view,
)
from glas.errors import InputError, printable

BAD_INPUT = 2

app = typer.Typer(
    help="Collision-free motion policies for robot swarms. Try: glas run forest --plot run.gif",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, module in {
    "run": run,
    "check": check,
    "eval": evaluate,
    "plan": plan,
    "demos": demos,
    "train": train,
    "export": export,
    "flash": flash,
    "fly": fly,
    "calibrate": calibrate,
    "scenario": scenario,
    "view": view,
    "bench": bench,
}.items():
    app.command(name)(module.command)


def invoke(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    try:
        return app(arguments or ["--help"], prog_name="glas", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = getattr(error, "format_message", error.__str__)()
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory; use fewer robots or a shorter time_limit, or keep no run"
    except OSError as error:
        path = error.filename2 or error.filename
        message = f"{path}: {error.strerror}" if error.filename else str(error)
    typer.echo(f"glas: {printable(' '.join(message.splitlines()))}", err=True)
    return BAD_INPUT


def main() -> None:
    status = invoke(sys.argv[1:])
    if any(thread.name == "solver" for thread in threading.enumerate()):
        sys.stdout.flush()
        os._exit(status)  # an interrupted solver cannot be stopped, and Python would wait for it
    sys.exit(status)
