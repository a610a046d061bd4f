"""A swarm in simulation: true states, and a copy of the onboard controller for each robot."""

import math

import numpy as np

from glas.errors import InputError
from glas.onboard.policy import Policy
from glas.onboard.right_of_way.standing import RANKS
from glas.onboard.tick import Controller, Robot, Workspace, commit, perceive, start_robot, tick
from glas.portable import Array, Record, allocate, kernel, record
from glas.portable.vector import get_row, norm
from glas.sim.motion import Motion, integrate
from glas.sim.radio import Radio, broadcast, listen, new_radio
from glas.sim.run import Run, check_run_size, step_counts
from glas.world.route import new_search
from glas.world.scenario import Scenario, spatial

CHUNK = 100_000  # robot-steps between returns to Python, which is when Ctrl-C is noticed


@record
class Fleet(Record):
    """Everything of a swarm but its true states."""

    controller: Controller
    robots: Array[Robot]
    work: Workspace
    radio: Radio
    settled: int  # steps for which every robot has been at its goal
    overruled: int  # commands of robots on their way that right of way gave or changed


def new_controller(scenario: Scenario, motion: Motion, policy: Policy | None) -> Controller:
    """Return what each robot carries. Without a policy, the guide proposes."""
    controller = Controller(motion.parameters(scenario), scenario.course, policy is not None)
    if policy is not None:
        controller.weights = policy.weights()
    return controller


class Swarm:
    """A scenario's robots, at rest at their starts until stepped.

    Attributes:
        position: True positions (N, 3) [m]; z is zero in the plane.
        velocity: True velocities (N, 3) [m/s].
    """

    def __init__(
        self, scenario: Scenario, motion: Motion, policy: Policy | None, seed: int = 0
    ) -> None:
        if seed < 0:
            raise InputError(f"seed: must not be negative, not {seed}")
        count = scenario.robot_count
        controller = new_controller(scenario, motion, policy)
        work = Workspace(new_search(scenario.course))
        radio = new_radio(controller.parameters, count)
        self.fleet = Fleet(controller, allocate(Robot, count), work, radio)
        self.position, self.goals = spatial(scenario.starts), spatial(scenario.goals)
        self.velocity = np.zeros_like(self.position)
        ranks = np.random.default_rng(seed).permutation(max(count, RANKS))
        _start(self.fleet, ranks, self.position, self.goals)

    def steer(self, proposals: np.ndarray) -> None:
        """Take one step with proposed velocities (N, D) [m/s] given straight to the barrier."""
        _steer(self.fleet, self.position, self.velocity, spatial(proposals))

    def advance(self, steps: int, settle: int) -> np.ndarray:
        """Run the controller for `steps`, or until all have been home for `settle` steps.

        Returns:
            Position and velocity after each step, (2, T, N, D).
        """
        dimensions = 2 if self.fleet.controller.course.planar else 3
        history = np.empty((2, steps, len(self.position), dimensions))
        done = _advance(self.fleet, self.position, self.velocity, self.goals, settle, history)
        return history[:, :done]


def roll_out(
    scenario: Scenario, motion: Motion, policy: Policy | None, seed: int, label: str
) -> Run:
    """Simulate until every robot has settled at its goal, or time is up."""
    swarm = Swarm(scenario, motion, policy, seed)
    remaining, settle = step_counts(scenario, motion)
    pieces = [np.stack([scenario.starts, np.zeros_like(scenario.starts)])[:, None]]
    samples = 1
    while remaining and swarm.fleet.settled < settle:
        pieces.append(swarm.advance(min(remaining, 1 + CHUNK // scenario.robot_count), settle))
        remaining -= pieces[-1].shape[1]
        samples += pieces[-1].shape[1]
        check_run_size(samples, scenario.robot_count)
    position, velocity = np.concatenate(pieces, axis=1)
    time = np.arange(samples) * motion.dt
    return Run(scenario, motion, label, seed, time, position, velocity, swarm.fleet.overruled)


@kernel
def _start(fleet: Fleet, ranks: np.ndarray, starts: np.ndarray, goals: np.ndarray) -> None:
    for index in range(len(starts)):
        start, goal = get_row(starts, index), get_row(goals, index)
        start_robot(
            fleet.controller, fleet.robots[index], fleet.work, index, ranks[index], start, goal
        )


@kernel
def _steer(fleet: Fleet, position: np.ndarray, velocity: np.ndarray, proposals: np.ndarray) -> None:
    controller = fleet.controller
    broadcast(fleet.radio, fleet.robots, np.empty_like(position))
    for index in range(len(position)):
        robot, inbox = fleet.robots[index], listen(fleet.radio, controller.parameters, index)
        here, moving = get_row(position, index), get_row(velocity, index)
        perceive(controller, robot, fleet.work, inbox, here, moving)
        command = commit(controller, robot, fleet.work, here, moving, get_row(proposals, index))
        integrate(controller.parameters, position[index], velocity[index], command)


@kernel
def _advance(
    fleet: Fleet,
    position: np.ndarray,
    velocity: np.ndarray,
    goals: np.ndarray,
    settle: int,
    history: np.ndarray,
) -> int:
    controller, parameters = fleet.controller, fleet.controller.parameters
    places = np.empty_like(position)
    for step in range(history.shape[1]):
        broadcast(fleet.radio, fleet.robots, places)
        fleet.settled += 1
        for index in range(len(position)):
            inbox = listen(fleet.radio, parameters, index)
            here, moving = get_row(position, index), get_row(velocity, index)
            command = tick(controller, fleet.robots[index], fleet.work, inbox, here, moving)
            integrate(parameters, position[index], velocity[index], command)
            square = 0.0
            for axis in range(history.shape[3]):
                history[0, step, index, axis] = position[index, axis]
                history[1, step, index, axis] = velocity[index, axis]
                square += (position[index, axis] - goals[index, axis]) ** 2
            if math.sqrt(square) > parameters.goal_tolerance * (1 - 1e-6):
                fleet.settled = 0
                fleet.overruled += norm(fleet.robots[index].standing.change) > 0
        if fleet.settled >= settle:
            return step + 1
    return history.shape[1]
