"""Decentralized, collision-free motion policies for robot swarms.

    scenario = glas.load("forest")
    run = glas.simulate(scenario)
    glas.plot(run, "run.gif")

Names load on first use, so that importing glas, and `glas --help`, stay quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

from glas.errors import InputError as InputError

if TYPE_CHECKING:
    from glas.evaluation.controllers import assess as assess
    from glas.evaluation.controllers import simulate as simulate
    from glas.evaluation.custom import Controller as Controller
    from glas.evaluation.environment import SwarmEnv as SwarmEnv
    from glas.evaluation.metrics import score as score
    from glas.evaluation.pictures import embed as embed
    from glas.evaluation.pictures import plot as plot
    from glas.expert.planner import plan as plan
    from glas.learning.barrier_layer import BarrierLayer as BarrierLayer
    from glas.learning.swarm_barrier import Barrier as Barrier
    from glas.onboard.policy import load_policy as load_policy
    from glas.sim.run import Run as Run
    from glas.sim.run import load_run as load_run
    from glas.sim.simulation import Simulation as Simulation
    from glas.sim.steering import Perception as Perception
    from glas.world.bodies import Body as Body
    from glas.world.formats import load as load
    from glas.world.generators import generate as generate
    from glas.world.obstacles import Obstacle as Obstacle
    from glas.world.scenario import Scenario as Scenario
    from glas.world.settings import Settings as Settings

_HOMES = {
    "Barrier": "learning.swarm_barrier",
    "BarrierLayer": "learning.barrier_layer",
    "Body": "world.bodies",
    "Controller": "evaluation.custom",
    "InputError": "errors",
    "Obstacle": "world.obstacles",
    "Perception": "sim.steering",
    "Run": "sim.run",
    "Scenario": "world.scenario",
    "Settings": "world.settings",
    "Simulation": "sim.simulation",
    "SwarmEnv": "evaluation.environment",
    "assess": "evaluation.controllers",
    "embed": "evaluation.pictures",
    "generate": "world.generators",
    "load": "world.formats",
    "load_policy": "onboard.policy",
    "load_run": "sim.run",
    "plan": "expert.planner",
    "plot": "evaluation.pictures",
    "score": "evaluation.metrics",
    "simulate": "evaluation.controllers",
}
_EXTRAS = {"BarrierLayer": "train", "SwarmEnv": "pettingzoo"}  # that these names need

if not TYPE_CHECKING:  # type checkers would take any misspelled name for a lazy one
    __all__ = [name for name in _HOMES if name not in _EXTRAS]

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'glas' has no attribute '{name}'")
        try:
            return getattr(importlib.import_module(f"glas.{_HOMES[name]}"), name)
        except ModuleNotFoundError as error:
            if name not in _EXTRAS:
                raise
            advice = f"install glas with its '{_EXTRAS[name]}' extra"
            raise InputError(f"{name} needs {error.name}; {advice}") from None

    def __dir__() -> list[str]:
        return __all__
