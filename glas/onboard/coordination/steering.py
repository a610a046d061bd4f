"""Turns a plan into a velocity."""

import math

from glas.onboard.comms.intent import point_at
from glas.onboard.comms.message import Message, Nearest
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.guide import Guide, guide_velocity, homing_velocity
from glas.portable import Vec, portable
from glas.portable.vector import shortened, unit, zero
from glas.vehicles.parameters import Parameters

AIMING_STEPS = 0.5  # steps along its plan at which a robot aims
MAX_CORRECTION = 2.0  # top speeds of a proposal's difference from the guide that still count
BLOCKED_TIME = 25.0  # waiting units of being blocked, over which that difference fades out


@portable
def keeping_apart(
    parameters: Parameters, constants: Constants, own: Message, nearest: Nearest
) -> Vec:
    """Return a velocity [m/s] away from close neighbors. Robots that touch wedge at corners."""
    away = zero()
    for slot in range(nearest.count):
        excess = constants.spacing - math.sqrt(nearest.squares[slot]) / parameters.radius
        if excess <= 0.0:
            break
        away += unit(own.position - nearest.messages[slot].position) * excess
    return away * (constants.spacing_gain * parameters.max_speed)


@portable
def follow_plan(
    parameters: Parameters,
    constants: Constants,
    guide: Guide,
    own: Message,
    nearest: Nearest,
    state: Negotiator,
    proposal: Vec,
) -> Vec:
    """Return the plan's velocity [m/s], corrected as the proposal corrects the guide's."""
    direct = guide_velocity(parameters, guide)
    correction = shortened(proposal - direct, MAX_CORRECTION * parameters.max_speed)
    correction *= max(1.0 - state.progress.blocked / BLOCKED_TIME, 0.0)
    if state.on_route and not state.claims:
        return proposal + state.sidestep
    apart = keeping_apart(parameters, constants, own, nearest) if state.claims else zero()
    if state.on_route:
        direct += state.sidestep + apart * constants.spacing_share
        return direct if state.insists else direct + correction * constants.claimant_share
    aim = point_at(state.plan, state.plan_age / constants.step + AIMING_STEPS) - guide.origin
    rate = constants.urgency / (AIMING_STEPS * constants.step * parameters.time_unit)
    planned = shortened(aim * rate, parameters.max_speed) + apart
    return planned + correction * (constants.yielding_share if state.insists else 1.0)


@portable
def follow_order(
    parameters: Parameters,
    constants: Constants,
    guide: Guide,
    own: Message,
    nearest: Nearest,
    target: Vec,
) -> Vec:
    """Return the velocity [m/s] of a group's member that is sent to a nearby target [m]."""
    homing = shortened(homing_velocity(parameters, target - guide.origin), parameters.max_speed)
    return homing + keeping_apart(parameters, constants, own, nearest)
