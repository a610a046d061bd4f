"""Plans for a whole swarm: a first plan, then improvement, then an independent check."""

import enum
import math
from dataclasses import dataclass

import numpy as np

from glas.errors import InputError
from glas.expert.budget import Budget
from glas.expert.draft import Draft
from glas.expert.first_plan import find_first_plan
from glas.expert.improvement import improve
from glas.expert.problem import Problem, pose
from glas.expert.spline import Splines, stacked
from glas.expert.validator import find_fault
from glas.sim.motion import Dynamics, Motion
from glas.sim.run import SETTLE_TIME, Run, check_run_size
from glas.world.scenario import Scenario


class Outcome(enum.StrEnum):
    SOLVED = "solved"
    OUT_OF_TIME = "out of time"


@dataclass(frozen=True, eq=False)
class Plan:
    """What a planner came to. Unless it is solved, its robots just stop where they are."""

    outcome: Outcome
    message: str
    splines: Splines
    run: Run


def plan(
    scenario: Scenario,
    *,
    dynamics: Dynamics = "double",
    dt: float = 0.05,
    budget: float | None = None,
    effort: float | None = None,
    seed: int = 0,
) -> Plan:
    """Return collision-free trajectories that bring every robot to its goal early."""
    if seed < 0:
        raise InputError(f"seed: must not be negative, not {seed}")
    first_due, last_due = Budget(budget, effort).deadlines()
    problem = pose(scenario, Motion(dynamics, dt))
    rng = np.random.default_rng(seed)
    draft = Draft(problem)
    if not find_first_plan(draft, rng, first_due):
        paths = [problem.braking(robot) for robot in range(draft.robots)]
        splines = Splines(stacked(paths), problem.step, problem.lag)
        return Plan(Outcome.OUT_OF_TIME, "out of time", splines, _sampled(problem, splines, seed))
    best = [path for path in draft.paths if path]
    improve(draft, best, rng, last_due, math.inf if effort is None else 1000 * effort)
    for _round in range(2):
        for robot in range(draft.robots):
            draft.smooth(robot, 4)
    splines = Splines(
        stacked([path.points for path in draft.paths if path]), problem.step, problem.lag
    )
    run = _sampled(problem, splines, seed)
    if fault := find_fault(run):
        raise RuntimeError(f"the planner made a plan that it must not return: {fault}")
    return Plan(Outcome.SOLVED, "solved", splines, run)


def _sampled(problem: Problem, splines: Splines, seed: int) -> Run:
    scenario, dt = problem.scenario, problem.motion.dt
    samples = 1 + max(round(min(splines.duration + SETTLE_TIME + dt, scenario.time_limit) / dt), 1)
    check_run_size(samples, scenario.robot_count)
    time = np.arange(samples) * dt
    states = (
        np.ascontiguousarray(part[..., : scenario.dimensions]) for part in splines.sample(time)
    )
    return Run(scenario, problem.motion, "expert", seed, time, *states)
