"""The controllers that can drive a swarm, by name."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from glas.errors import InputError, suggest
from glas.onboard.policy import Policy, load_policy
from glas.sim.motion import Dynamics, Motion
from glas.sim.run import Run
from glas.sim.swarm import roll_out
from glas.world.scenario import Scenario

NAMES = ("glas", "guide", "expert", "milp")


@dataclass(frozen=True)
class Driver:
    """A controller that is ready to run."""

    name: str
    drive: Callable[[Scenario, Motion, int], Run]  # takes the seed last


def find_driver(controller: str | Path | Policy, budget: float | None = None) -> Driver:
    """Return the controller of a name, a policy or a policy file. `budget` [s] is a planner's."""
    if isinstance(controller, Policy):
        return _onboard("policy", controller)
    if controller == "glas":
        return _onboard("glas", load_policy())
    if controller == "guide":
        return _onboard("guide", None)
    if controller in ("expert", "milp"):
        return _planner(str(controller), budget)
    if Path(controller).suffix or Path(controller).exists():
        return _onboard(Path(controller).stem, load_policy(controller))
    raise InputError(
        f"controller: '{controller}' is no policy file or name; {suggest(str(controller), NAMES)}"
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
    return find_driver(controller).drive(scenario, Motion(dynamics, dt), seed)


def _onboard(name: str, policy: Policy | None) -> Driver:
    return Driver(
        name, lambda scenario, motion, seed: roll_out(scenario, motion, policy, seed, name)
    )


def _planner(name: str, budget: float | None) -> Driver:
    from glas.expert.planner import Outcome, Planner, plan  # most runs do without

    def drive(scenario: Scenario, motion: Motion, seed: int) -> Run:
        planner: Planner = "milp" if name == "milp" else "search"
        result = plan(
            scenario, planner, dynamics=motion.dynamics, dt=motion.dt, budget=budget, seed=seed
        )
        if result.interrupted:
            raise KeyboardInterrupt
        if result.outcome != Outcome.SOLVED:
            logging.getLogger("glas").warning("%s: %s", scenario.name, result.message)
        return result.run

    return Driver(name, drive)
