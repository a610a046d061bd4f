"""Flies a course in simulation, from where the drones stand, before they fly it themselves."""

from dataclasses import replace

import numpy as np

from firmware_export.ground.errors import FlightError, refuse
from firmware_export.protocol import MOTION
from glas.errors import InputError
from glas.evaluation.controllers import assess
from glas.evaluation.metrics import Score
from glas.onboard.policy import Policy
from glas.world.contacts import UNTOUCHED, find_contacts
from glas.world.scenario import Scenario, format_point


def starting_from(scenario: Scenario, places: np.ndarray) -> Scenario:
    """Return the scenario with each start straight above a drone's place (N, 3) [m]."""
    starts = scenario.starts.copy()
    starts[:, :2] = places[:, :2]
    try:
        moved = replace(scenario, starts=starts)
    except InputError as error:
        raise FlightError(f"where the drones stand, {error}") from None
    if scenario.dimensions == 3:
        refuse(_climb_problems(moved, places))
    return moved


def way_back(scenario: Scenario) -> Scenario:
    """Return the trip from the last goals to the starts."""
    name = f"{scenario.name}, flown back"
    return replace(scenario, starts=scenario.goals, goals=scenario.starts, stops=(), name=name)


def rehearse(scenario: Scenario, policy: Policy) -> Score:
    """Return the score of a simulated flight, or refuse a course that it does not solve."""
    result = assess(scenario, policy, dynamics=MOTION.dynamics, dt=MOTION.dt)
    if not result.solved:
        raise FlightError(f"the rehearsal failed: {result}")
    return result


def _climb_problems(scenario: Scenario, places: np.ndarray) -> list[str]:
    lowest = scenario.starts.copy()
    lowest[:, 2] = scenario.low[2] + scenario.settings.radius
    climb = np.stack([lowest, scenario.starts])
    blocked = find_contacts(scenario.course, climb, scenario.settings.downwash).partner != UNTOUCHED
    raised = places[:, 2] > lowest[:, 2]  # it would take that height for the floor, everywhere
    return [
        f"{scenario.label(robot)}: stands at {format_point(places[robot])}, "
        + (
            "above the floor; put it down"
            if raised[robot]
            else "with an obstacle or a drone in the way of its climb; move it clear"
        )
        for robot in np.flatnonzero(blocked | raised)
    ]
