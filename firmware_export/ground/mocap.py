"""Positions from motion capture: the callback, and an adapter for the `motioncapture` package."""

import importlib.util
import json
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from firmware_export.ground.errors import FlightError
from glas.errors import InputError

Positions = Callable[[], Mapping[str, Sequence[float]]]
"""Returns the newest position (3,) [m], in the course's frame, of each drone by name.

It is called about 30 times a second from another thread, and must not block. It leaves out any
drone that has not been seen since the last call, so that a stale position is never sent as new.
"""


@contextmanager
def motion_capture(system: str, hostname: str) -> Iterator[Positions]:
    """Follow the rigid bodies that a system tracks. Name each after its drone.

    The package holds Python's interpreter lock while it waits for a frame, which would freeze the
    ground station whenever the cameras did. So it runs in a process of its own.

    Args:
        system: `vicon`, `optitrack`, `qualisys`, or another that the package knows.
    """
    if not importlib.util.find_spec("motioncapture"):
        raise InputError("motion capture needs a package: pip install 'glas[mocap]'")
    frames: list[dict[str, list[float]]] = []

    def read() -> None:
        assert relay.stdout
        for line in relay.stdout:
            if line.startswith("{"):  # vendors' libraries print there too
                frames[:] = [json.loads(line)]

    def newest() -> dict[str, list[float]]:
        if relay.poll() is not None:
            raise FlightError(f"the connection to {system} at {hostname} ended")
        return frames.pop() if frames else {}

    command = [sys.executable, "-m", __name__, system, hostname]
    # In a session of its own it outlives the Ctrl-C that starts a landing, which needs positions.
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, errors="replace", start_new_session=True
    ) as relay:
        reader = threading.Thread(target=read, name="glas mocap", daemon=True)
        reader.start()
        try:
            yield newest
        finally:
            relay.kill()
            reader.join()


def _relay(system: str, hostname: str) -> None:
    """Print each frame as a line of JSON."""
    import motioncapture

    cameras = motioncapture.connect(system, {"hostname": hostname})
    while True:
        cameras.waitForNextFrame()
        bodies = cameras.rigidBodies.items()
        print(json.dumps({name: body.position.tolist() for name, body in bodies}), flush=True)


if __name__ == "__main__":
    try:
        _relay(*sys.argv[1:])
    except RuntimeError as error:
        sys.exit(f"motioncapture: {error}")
