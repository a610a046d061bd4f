"""Turns the drones' telemetry into a run, like a simulated one, and into a flight log."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from cflib.utils.encoding import decompress_quaternion

from firmware_export.ground import blocks
from firmware_export.ground.blocks import HEALTH, MILLI, MOTION, TARGET
from firmware_export.ground.series import Series
from firmware_export.ground.telemetry import Telemetry
from firmware_export.protocol import MOTION as DRONE_MOTION
from firmware_export.protocol import REHEARSAL_SEED, TICK_RATE
from glas.onboard.policy.storage import Policy
from glas.sim.flight_log import FlightLog
from glas.sim.run import FLOWN, Run
from glas.vehicles.quadrotor.airframe import FULL
from glas.vehicles.quadrotor.motors import AT_STATE, AT_VELOCITY, GRAVITY
from glas.world.scenario import Scenario

RUN_PERIOD = 0.1  # s; whatever the log's, so that flights of any fleet are scored alike


def assemble_run(
    scenario: Scenario, policy: Policy, reports: Sequence[Telemetry], begin: float, end: float
) -> Run:
    """Return the drones' own estimates between two times [s] of the ground station's clock.

    A drone that stopped reporting stays where it was last.
    """
    time = RUN_PERIOD * np.arange(max(int((end - begin) / RUN_PERIOD), 1) + 1)
    position, velocity = (
        np.stack([each.bridged(begin + time)[:, : scenario.dimensions] for each in tracks], axis=1)
        for tracks in zip(*map(_track, reports), strict=True)
    )
    limit = max(scenario.time_limit, float(time[-1]))
    flown = replace(scenario, settings=scenario.settings.model_copy(update={"time_limit": limit}))
    states = time, position, velocity
    return Run(flown, DRONE_MOTION, FLOWN, REHEARSAL_SEED, *states, policy=policy.digest)


def assemble_log(
    reports: Sequence[Telemetry], seen: Sequence[Series], period: float, begin: float, origin: float
) -> FlightLog:
    """Return all that was reported from a time [s] of the ground station's clock on.

    Args:
        seen: Each drone's positions from motion capture [m].
        period: Between the log's samples [s].
        origin: The time [s] that the log calls zero.
    """
    first = math.floor((begin - origin) / period)
    last = math.floor((max(telemetry.heard_at for telemetry in reports) - origin) / period)
    time = period * np.arange(first, max(last, first + 1) + 1)
    times, peers = origin + time, len(reports) - 1
    drones = [
        _motion(telemetry, times)
        | _targets(telemetry, times)
        | _health(telemetry, times, peers)
        | {"truth": truth.linear(times)}
        for telemetry, truth in zip(reports, seen, strict=True)
    ]
    return FlightLog(
        time, **{name: np.stack([drone[name] for drone in drones], axis=1) for name in drones[0]}
    )


def _track(telemetry: Telemetry) -> tuple[Series, Series]:
    """Return a drone's estimates of its position [m] and its velocity [m/s]."""
    time, sent = telemetry.history(MOTION)
    position = telemetry.in_metres(sent(*blocks.POSITION))
    return Series(time, position), Series(time, MILLI * sent(*blocks.VELOCITY))


def _motion(telemetry: Telemetry, times: np.ndarray) -> dict[str, np.ndarray]:
    time, sent = telemetry.history(MOTION)
    position, velocity = _track(telemetry)
    turns = np.reshape(
        [decompress_quaternion(int(q)) for q in sent(blocks.ATTITUDE)[:, 0]], (-1, 4)
    )
    attitude = Series(time, _without_flips(turns)).linear(times)
    return {
        "position": position.linear(times),
        "velocity": velocity.linear(times),
        "attitude": attitude / np.linalg.norm(attitude, axis=1, keepdims=True),
        "acceleration": Series(time, GRAVITY * sent(*blocks.ACCELERATION)).linear(times),
        "thrust": Series(time, (sent(blocks.THRUST) / FULL).clip(0, 1)).linear(times)[:, 0],
        "state": Series(time, sent("glas.state")).nearest(times)[:, 0],
    }


def _targets(telemetry: Telemetry, times: np.ndarray) -> dict[str, np.ndarray]:
    time, sent = telemetry.history(TARGET)
    motors = sent("glas.motors")

    def in_force(values: np.ndarray, *modes: int) -> Series:
        return Series(time, np.where(np.isin(motors, modes), values, np.nan))

    reference = in_force(telemetry.in_metres(sent(*blocks.REFERENCE)), AT_STATE)
    position = in_force(telemetry.in_metres(sent(*blocks.SETPOINT_POSITION)), AT_STATE)
    velocity = in_force(MILLI * sent(*blocks.SETPOINT_VELOCITY), AT_STATE, AT_VELOCITY)
    acceleration = in_force(MILLI * sent(*blocks.SETPOINT_ACCELERATION), AT_STATE)
    return {
        "reference": reference.cubic(times),  # chords would cut its corners, and pass for errors
        "setpoint_position": position.cubic(times),
        "setpoint_velocity": velocity.linear(times),
        "setpoint_acceleration": acceleration.linear(times),
    }


def _health(telemetry: Telemetry, times: np.ndarray, peers: int) -> dict[str, np.ndarray]:
    time, sent = telemetry.history(HEALTH)
    packets = Series(time, np.unwrap(sent(blocks.PACKETS), period=2**16, axis=0)).linear(times)
    return {
        "battery": Series(time, MILLI * sent(blocks.BATTERY)).linear(times)[:, 0],
        "variance": Series(time, sent(*blocks.VARIANCE)).linear(times),
        "heard": np.gradient(packets[:, 0], times) / (TICK_RATE * peers or np.nan),
    }


def _without_flips(quaternions: np.ndarray) -> np.ndarray:
    """Give each (S, 4) the sign nearer the one before, since q and -q would blend to nothing."""
    flipped = (quaternions[1:] * quaternions[:-1]).sum(axis=1) < 0
    return quaternions * np.cumprod(np.r_[1, np.where(flipped, -1, 1)])[:, None]
