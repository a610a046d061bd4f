"""Whether Crazyflies could take a course, as far as can be told without them."""

from collections.abc import Sequence

import numpy as np

from firmware_export import protocol
from firmware_export.ground import airtime
from firmware_export.ground.blocks import POSITION_SPAN
from firmware_export.ground.fleet import Fleet
from glas.control.fit import Closure, find_closures
from glas.errors import InputError
from glas.world.scenario import Scenario


def span_problems(scenario: Scenario) -> list[str]:
    """Check that the drones' 16-bit positions cannot be mistaken for others on the course."""
    span = float((scenario.high - scenario.low).max())
    if span < POSITION_SPAN:
        return []
    return [f"the world is {span:g} m across, and drones log {int(POSITION_SPAN)} m; shrink it"]


def drone_problems(scenario: Scenario, known: Sequence[Closure] = ()) -> list[str]:
    """Return a line for each limit of a drone or of the radio that a scenario is past.

    Drones fly with at least the `lab` preset's margins, so what those close is listed too, unless
    it is already `known`.
    """
    problems = []
    try:
        flown = protocol.flight_scenario(scenario)
        protocol.pack_upload(flown, int(np.diff(scenario.legs.first).argmax()))
        closures = find_closures(flown, protocol.MOTION)
        problems += [f"as drones fly it, {each.message}" for each in closures if each not in known]
    except InputError as error:
        problems.append(str(error).removeprefix(f"{scenario.name}: "))
    problems += span_problems(scenario)
    try:
        drones = Fleet.numbered(scenario.robot_count).drones
    except InputError as error:
        return [*problems, str(error)]
    return problems + airtime.radio_problems(drones, airtime.Schedule())
