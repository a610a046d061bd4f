"""The step loop, which simulation, training, the environments and recording all use.

In a step each robot perceives, proposes, coordinates, filters and acts. It reads only what was sent
before the step, so robots can be stepped in any order or side by side. A step can pause after
perceiving, so that proposals may come from outside.
"""

import numpy as np

from glas.onboard.coordination.stage import has_overruled
from glas.onboard.guide import guide_velocity
from glas.onboard.policy.observation import MAX_NEIGHBORS
from glas.onboard.robot import Workspace
from glas.onboard.safety.constraints import clear_constraints
from glas.onboard.tick import (
    coordinate,
    fill_observation,
    filter_command,
    look_around,
    network_share,
    perceive,
    propose,
    track,
)
from glas.portable import Vec, kernel
from glas.portable.vector import get_row, set_row, zero
from glas.sim.perception import write_row
from glas.sim.radio import locate_senders, slot_of
from glas.sim.senses import fill_inbox, sense
from glas.sim.state import BARRIER, UNFILTERED, SwarmState, Worker, is_away, setup_of
from glas.vehicles.braking import command_for
from glas.vehicles.plant import coast, obey
from glas.vehicles.state import position_of

Outputs = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Of one step: states (2, N, D), and unless they are empty a `Trace`'s stages and heard."""


@kernel
def _perceive(swarm: SwarmState, worker: Worker, index: int) -> bool:
    """Return whether the robot is free to move."""
    setup, robot, plant = setup_of(swarm, index), swarm.robots[index], swarm.plants[index]
    sense(swarm, index)
    fill_inbox(swarm, worker.inbox, swarm.step, index)
    position, velocity = plant.measured_position, plant.measured_velocity
    return perceive(setup, robot, worker.work, worker.inbox, position, velocity)


@kernel
def _keep_snapshot(swarm: SwarmState, work: Workspace, index: int, active: bool) -> None:
    setup, robot, snapshot = setup_of(swarm, index), swarm.robots[index], swarm.snapshots[index]
    fill_observation(setup, robot, work)
    snapshot.active, snapshot.velocity = active, robot.message.velocity
    snapshot.parameters = setup.parameters
    snapshot.observation = work.observation
    snapshot.constraints = work.constraints
    snapshot.guide = guide_velocity(setup.parameters, robot.guide)
    snapshot.share = network_share(setup.parameters, robot.guide)
    snapshot.to_go = robot.guide.to_go


@kernel
def _resume(swarm: SwarmState, worker: Worker, index: int, traced: bool) -> bool:
    """Restore the workspace, which other robots have used since this one perceived."""
    worker.work.constraints = swarm.snapshots[index].constraints
    if traced or not (swarm.steering.external and swarm.steering.uncoordinated):
        fill_inbox(swarm, worker.inbox, swarm.step, index)
        look_around(setup_of(swarm, index), swarm.robots[index], worker.work, worker.inbox)
    return swarm.snapshots[index].active


@kernel
def _propose(swarm: SwarmState, work: Workspace, index: int, active: bool) -> Vec:
    setup, robot, steering = setup_of(swarm, index), swarm.robots[index], swarm.steering
    if steering.external:
        return steering.velocities[index]
    proposal = propose(setup, robot, work) if active else zero()
    if steering.explores and active:
        if steering.prior_share > 0:
            proposal += (propose(steering.prior, robot, work) - proposal) * steering.prior_share
        proposal += steering.velocities[index] * network_share(setup.parameters, robot.guide)
    return proposal


@kernel
def _filter(swarm: SwarmState, work: Workspace, index: int, choice: Vec) -> Vec:
    setup, robot, guard = setup_of(swarm, index), swarm.robots[index], swarm.steering.guard
    if guard != BARRIER:
        clear_constraints(setup.parameters, robot.tracker.velocity, work.constraints)
        work.constraints.speed_limit *= not robot.halted
    command = filter_command(setup, robot, work, choice)
    if guard == UNFILTERED and not robot.halted:
        return command_for(setup.parameters, robot.tracker.velocity, choice)
    return command


@kernel
def _act(swarm: SwarmState, index: int, command: Vec, states: np.ndarray) -> None:
    """Send a robot's message, move it to the end of the step, and write its state."""
    setup, robot, plant = setup_of(swarm, index), swarm.robots[index], swarm.plants[index]
    obey(setup.parameters, plant, track(setup, robot, command), robot.tracker.setpoint)
    swarm.radio.sent[slot_of(swarm.radio, swarm.step, index)] = robot.message
    if swarm.has_outside_plant:
        return
    coast(setup.parameters, plant, swarm.room.floor, setup.parameters.dt - plant.phase)
    for axis in range(states.shape[2]):
        states[0, index, axis], states[1, index, axis] = plant.position[axis], plant.velocity[axis]


@kernel
def step_robots(
    swarm: SwarmState, worker: Worker, first: int, last: int, rows: np.ndarray, outputs: Outputs
) -> None:
    """Step a share of the robots. Given `rows` (N, F), pause, and write what they perceive."""
    (states, stages, heard), work, worker.away = outputs, worker.work, 0
    for entry in range(first, last):
        index = swarm.radio.grid.items[entry]  # by place, so that the map stays in the cache
        setup, robot = setup_of(swarm, index), swarm.robots[index]
        if swarm.paused:
            active = _resume(swarm, worker, index, len(stages) > 0)
        else:
            active = _perceive(swarm, worker, index)
        if len(rows):
            _keep_snapshot(swarm, work, index, active)
            write_row(swarm, worker, index, rows[index])
            continue

        choice = proposal = _propose(swarm, work, index, active)
        if not swarm.steering.uncoordinated:
            choice = coordinate(setup, robot, work, proposal) if active else zero()
        command = _filter(swarm, work, index, choice)
        _act(swarm, index, command, states)

        away, overruled = is_away(swarm, index), has_overruled(robot.coordination)
        worker.away += away
        worker.overruled += away and overruled
        if swarm.paused:
            swarm.snapshots[index].command, swarm.snapshots[index].overruled = proposal, overruled
        if len(stages):
            guide, nearest = guide_velocity(setup.parameters, robot.guide), work.around.nearest
            for stage, velocity in enumerate((guide, proposal, work.choice, command)):
                set_row(stages[index], stage, velocity)
            for slot in range(MAX_NEIGHBORS):
                heard[index, slot] = nearest.messages[slot].sender if slot < nearest.count else -1


@kernel
def open_step(swarm: SwarmState, sightings: np.ndarray) -> None:
    """Begin a step, unless it is paused. `sightings` (2, B, 3) are the bodies' states."""
    if swarm.paused:
        return
    locate_senders(swarm.radio, swarm.step)
    for index in range(swarm.radio.count * swarm.has_wakes):
        swarm.places[index] = position_of(swarm.plants[index])
        swarm.velocities[index] = swarm.plants[index].quadrotor.velocity
    for index in range(swarm.bodies.count):
        body = swarm.bodies.items[index]
        body.position, body.velocity = get_row(sightings[0], index), get_row(sightings[1], index)


@kernel
def close_step(swarm: SwarmState, pause: bool, away: int) -> None:
    swarm.paused = pause
    if not pause:
        swarm.step += 1
        swarm.resting = 0 if away or swarm.step < swarm.walking else swarm.resting + 1
        swarm.has_settled = swarm.resting >= swarm.settling


@kernel
def step_swarm(
    swarm: SwarmState, worker: Worker, sightings: np.ndarray, rows: np.ndarray, outputs: Outputs
) -> None:
    """Step all robots on this thread."""
    open_step(swarm, sightings)
    step_robots(swarm, worker, 0, swarm.radio.count, rows, outputs)
    close_step(swarm, len(rows) > 0, worker.away)


@kernel
def run_steps(
    swarm: SwarmState, worker: Worker, until_settled: bool, sightings: np.ndarray, outputs: Outputs
) -> None:
    """Fill the arrays' first axes with steps."""
    (states, stages, heard), no_rows = outputs, np.empty((0, 0), np.float32)
    for step in range(len(states)):
        step_swarm(
            swarm, worker, sightings[step], no_rows, (states[step], stages[step], heard[step])
        )
        if until_settled and swarm.has_settled:
            break
