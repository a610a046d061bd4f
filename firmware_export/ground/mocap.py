"""Positions from motion capture: the callback, and an adapter for the `motioncapture` package."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from firmware_export.ground.errors import FlightError
from glas.errors import InputError

LAST_FRAME_TIME = 1.0  # s; cameras that have stalled are not waited for

Positions = Callable[[], Mapping[str, Sequence[float]]]
"""Returns the newest position (3,) [m], in the course's frame, of each drone by name.

It is called about 30 times a second from another thread, and must not block. It leaves out any
drone that has not been seen since the last call, so that a stale position is never sent as new.
"""


@contextmanager
def motion_capture(system: str, hostname: str) -> Iterator[Positions]:
    """Follow the rigid bodies that a system tracks. Name each after its drone.

    Args:
        system: `vicon`, `optitrack`, `qualisys`, or another that the package knows.
    """
    try:
        import motioncapture
    except ImportError:
        raise InputError("motion capture needs a package; install the 'mocap' extra") from None
    try:
        cameras = motioncapture.connect(system, {"hostname": hostname})
    except RuntimeError as error:
        raise FlightError(f"motion capture: {system} at {hostname}: {error}") from None
    frames: deque[dict[str, list[float]]] = deque(maxlen=1)
    finished = threading.Event()

    def follow() -> None:  # if this fails or stalls, the drones go unseen, and that lands them
        while not finished.is_set():
            cameras.waitForNextFrame()
            frames.append({n: body.position.tolist() for n, body in cameras.rigidBodies.items()})

    follower = threading.Thread(target=follow, name="glas mocap", daemon=True)
    follower.start()
    try:
        yield lambda: frames.pop() if frames else {}
    finally:
        finished.set()
        follower.join(LAST_FRAME_TIME)
