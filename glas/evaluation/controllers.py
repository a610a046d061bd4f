"""The controllers that can drive a swarm, by name. Each is imported only when it is asked for."""

import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from glas.errors import InputError, blaming, suggest
from glas.onboard.policy import Policy, load_policy
from glas.sim.motion import Dynamics, Motion
from glas.sim.run import Run
from glas.sim.swarm import roll_out
from glas.world.scenario import Scenario

NAMES = ("glas", "guide", "expert", "milp", "orca", "orca-guided", "original")


@dataclass(frozen=True)
class Driver:
    """A controller that is ready to run."""

    name: str
    drive: Callable[[Scenario, Motion, int], Run]  # takes the seed last
    planar: bool = False  # it cannot fly in 3-D

    def check(self, scenario: Scenario, motion: Motion) -> None:
        """Refuse now what `drive` would refuse later."""
        with blaming(scenario.name):
            motion.parameters(scenario)
            if self.planar and scenario.dimensions != 2:
                raise InputError(f"{self.name} is planar; choose another controller for 3-D")


def find_driver(controller: str | Path | Policy, budget: float | None = None) -> Driver:
    """Return the controller of a name, a policy or a policy file. `budget` [s] is a planner's."""
    if isinstance(controller, Policy):
        return _onboard("policy", controller)
    match name := str(controller).lower():
        case "glas" | "guide":
            return _onboard(name, load_policy() if name == "glas" else None)
        case "expert" | "milp":
            return Driver(name, functools.partial(_follow_plan, name=name, budget=budget))
        case "orca" | "orca-guided":
            from glas.evaluation import orca

            orca.check_installed()
            return Driver(name, functools.partial(orca.run_orca, guided=name != "orca"), True)
        case "original":
            from glas.evaluation.original import run_original

            return Driver(name, run_original, True)
    if Path(controller).suffix or Path(controller).exists():
        return _onboard(Path(controller).stem, load_policy(controller))
    raise InputError(
        f"controller: '{controller}' is no policy file or name; {suggest(name, NAMES)}"
    )


def simulate(
    scenario: Scenario,
    controller: str | Path | Policy = "glas",
    *,
    dynamics: Dynamics = "double",
    dt: float = 0.05,
    seed: int = 0,
) -> Run:
    """Run a scenario until every robot has rested at its goal for 2 s, or time is up.

    Args:
        controller: A name from docs/evaluation.md, a policy, or a policy file.
        dynamics: A `single` or a `double` integrator.
        dt: Seconds between ticks.
        seed: Draws the ranks that break ties in right of way.
    """
    driver, motion = find_driver(controller), Motion(dynamics, dt)
    driver.check(scenario, motion)
    return driver.drive(scenario, motion, seed)


def _onboard(name: str, policy: Policy | None) -> Driver:
    return Driver(
        name, lambda scenario, motion, seed: roll_out(scenario, motion, policy, seed, name)
    )


def _follow_plan(
    scenario: Scenario, motion: Motion, seed: int, name: str, budget: float | None
) -> Run:
    from glas.expert.planner import Outcome, Planner, plan

    planner: Planner = "milp" if name == "milp" else "search"
    result = plan(
        scenario, planner, dynamics=motion.dynamics, dt=motion.dt, budget=budget, seed=seed
    )
    if result.interrupted:
        raise KeyboardInterrupt
    if result.outcome != Outcome.SOLVED:
        logging.getLogger("glas").warning("%s: %s", scenario.name, result.message)
    return result.run
