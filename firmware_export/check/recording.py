"""Records what each robot of a simulated run was given at each tick, and what it answered."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from firmware_export.protocol import MOTION
from glas.onboard.beliefs import MAX_BELIEFS
from glas.onboard.policy import Policy
from glas.onboard.tick import tick
from glas.sim import loop
from glas.sim.run import step_counts
from glas.sim.swarm import Swarm
from glas.world.scenario import Scenario

MAX_STEPS = 1200


class Tick(NamedTuple):
    given: bytes  # laid out as in harness.c
    result: bytes
    neighbors: int


class Recording(NamedTuple):
    rank: int
    ticks: list[Tick]


def record_ticks(scenario: Scenario, policy: Policy, seed: int = 0) -> list[Recording]:
    """Return each robot's ticks, until all rest at their goals."""
    swarm = Swarm(scenario, MOTION, policy, seed)
    robots = range(scenario.robot_count)
    recordings = [Recording(swarm.fleet.robots[robot].standing.rank, []) for robot in robots]
    settle = step_counts(scenario, MOTION)[1]
    while swarm.fleet.step < MAX_STEPS and swarm.fleet.settled < settle:
        for recording, step in zip(recordings, _step(swarm), strict=True):
            recording.ticks.append(step)
    return recordings


def _step(swarm: Swarm) -> Iterator[Tick]:
    fleet, worker, away = swarm.fleet, swarm.workers[0], 0
    loop.open_step(fleet, np.empty_like(swarm.position), swarm.sightings(1)[0])
    for index in range(swarm.scenario.robot_count):
        robot, plant, inbox = fleet.robots[index], fleet.plants[index], worker.inbox
        loop.sense(fleet, inbox, index)
        inbox.count = min(inbox.count, MAX_BELIEFS)
        state = plant.measured_position, plant.measured_velocity
        given = [*map(bytes, state), struct.pack("<i", inbox.count)]
        given += [bytes(inbox.messages[slot]) for slot in range(inbox.count)]
        command = tick(swarm.controller, robot, worker.work, inbox, *state)
        away += loop.act(fleet, index, command)
        yield Tick(b"".join(given), bytes(command) + bytes(robot.message), robot.beliefs.count)
    loop.close_step(fleet, away)
