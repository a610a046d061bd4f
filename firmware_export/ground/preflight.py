"""The checks before take-off. Each returns a line for every problem that it finds."""

from collections.abc import Sequence

import numpy as np

from firmware_export.ground.blocks import MOTION, POSITION
from firmware_export.ground.clock import Clock
from firmware_export.ground.link import Link
from firmware_export.ground.mocap import yaw_of
from firmware_export.protocol import PROTOCOL, Fault, State, explain
from glas.onboard.flight.health import TAKE_OFF_VOLTAGE

KALMAN = 2  # of stabilizer.estimator
RESET = "kalman.resetEstimation"  # the firmware clears it again
TILT_DEVIATION = 0.05  # rad; a filter that trusts the cameras more cannot absorb a wrong drag
RESTART_TIME = 2.0  # s until the telemetry is all from the new filter
STANDING_TIME = 1.0  # s over which a position is averaged
MAX_WANDER = 0.1  # m; of the estimate of a drone that stands still, beyond the stated bias
MAX_UNCERTAINTY = 0.15  # m; an estimator that states more has yet to converge
SUPERVISOR_BARS = {  # bits of supervisor.info
    0x20: "lies on its side or back; stand it up",
    0x40: "is locked, after an emergency stop or a fall; restart it",
    0x80: "has crashed; check it and restart it",
    0x800: "has a faulty deck; reseat that, and restart it",
}


def link_problems(links: Sequence[Link]) -> list[str]:
    return [
        f"{link.name}: {link.failure}; check that it is on, and its address"
        for link in links
        if link.failure
    ]


def app_problems(links: Sequence[Link]) -> list[str]:
    problems = []
    for link in links:
        if (protocol := link.parameter("glas.protocol")) != PROTOCOL:
            which = "no glas app" if protocol is None else "an app from another version of glas"
            problems.append(f"{link.name}: runs {which}; export, build and flash it")
    return problems


def restart_estimators(links: Sequence[Link], poses: Sequence[list[float]], clock: Clock) -> None:
    """Start each Kalman filter afresh. One that ran without positions has wandered off."""
    for link, pose in zip(links, poses, strict=True):
        link.configure("stabilizer.estimator", KALMAN)
        link.configure("kalman.initialYaw", yaw_of(pose))  # poses cannot mend half a turn
        link.configure("locSrv.extQuatStdDev", TILT_DEVIATION)
        link.configure(RESET, 1)
    clock.sleep(RESTART_TIME)


def standing_place(link: Link) -> np.ndarray:
    """Return where a drone on the ground believes itself to be (3,) [m]."""
    return _recent_positions(link).mean(axis=0)


def estimate_problems(links: Sequence[Link], limit: float = MAX_UNCERTAINTY) -> list[str]:
    """Check that each drone is on the ground, and knows where to a standard deviation [m]."""
    problems = []
    for link in links:
        if link.lost or not link.telemetry.complete or not _has_stood(link):
            problem = f"sends no telemetry{link.failure and ': '}{link.failure}"
        elif link.status.state != State.IDLE:
            problem = "is already in the air"
        elif link.parameter("stabilizer.estimator") != KALMAN:
            problem = f"is not on the Kalman estimator; set stabilizer.estimator to {KALMAN}"
        elif not (
            link.status.uncertainty < limit
            and np.ptp(_recent_positions(link), axis=0).max() < MAX_WANDER
        ):
            problem = f"{explain(Fault.BAD_ESTIMATE)}; check its positioning, and leave it still"
        else:
            continue
        problems.append(f"{link.name}: {problem}")
    return problems


def fitness_problems(links: Sequence[Link], policy: int) -> list[str]:
    """Check supervisor, battery and avoidance, and that each holds the policy of this number."""
    problems = []
    for link in links:
        status, held = link.status, int(link.parameter("glas.policy") or 0)
        checks = {bar: not status.supervisor & bit for bit, bar in SUPERVISOR_BARS.items()} | {
            f"its battery is at {status.battery:.2f} V and needs {TAKE_OFF_VOLTAGE:g} V; "
            "charge it": status.battery >= TAKE_OFF_VOLTAGE,
            f"{explain(Fault.BUILT_IN_AVOIDANCE)}; set that to 0": (
                not link.parameter("colAv.enable")
            ),
            f"holds policy {held:08x}, not {policy:08x}; flash it, or name its own in --policy": (
                held == policy
            ),
        }
        problems += [f"{link.name}: {problem}" for problem, passed in checks.items() if not passed]
    return problems


def hearing_problems(links: Sequence[Link]) -> list[str]:
    """Check that each drone hears all the others. They speak once they hold their course."""
    return [
        f"{link.name}: hears {link.status.heard} of the {len(links) - 1} other drones; check "
        "their radios' firmware, and move them closer"
        for link in links
        if link.status.heard < len(links) - 1
    ]


def movement_problems(links: Sequence[Link], places: np.ndarray, bias: float) -> list[str]:
    """Check that the drones still stand at the places (N, 3) [m] that were rehearsed."""
    return [
        f"{link.name}: has moved {moved:.2f} m since the rehearsal; start again"
        for link, place in zip(links, places, strict=True)
        if not (moved := np.linalg.norm(standing_place(link) - place)) < MAX_WANDER + 2 * bias
    ]


def _standing_samples(link: Link) -> int:
    return round(STANDING_TIME / link.periods.motion)


def _has_stood(link: Link) -> bool:
    return len(_recent_positions(link)) == _standing_samples(link)


def _recent_positions(link: Link) -> np.ndarray:
    _, sent = link.telemetry.history(MOTION, _standing_samples(link))
    return link.telemetry.in_metres(sent(*POSITION))
