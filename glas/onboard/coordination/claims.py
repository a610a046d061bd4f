"""Who claims the right of way, who inherits it, and what a conflict with each robot costs."""

from glas.geometry.map import Map
from glas.onboard.comms.intent import Intent, stay_at
from glas.onboard.comms.message import STEPS
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.forecasts import Forecast, Forecasts, first_conflict
from glas.onboard.coordination.lanes import is_narrow
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.coordination.priority import inherited, is_echo
from glas.portable import Vec, portable
from glas.vehicles.parameters import Parameters

NARROW_STEPS = 6  # of the route, that are tried for a narrow place
BODY_WEIGHT = 6.0
HALTED_WEIGHT = 3.0  # times that of a robot that insists


@portable
def mute_echoes(forecasts: Forecasts, own: int) -> None:
    """Keep a robot whose level has fallen from yielding to those that yield to it."""
    for index in range(forecasts.count if own > 0 else 0):
        other = forecasts.items[index]
        if is_echo(other.precedence, own):
            other.precedence = min(other.precedence, own - 1)


@portable
def inherit(
    parameters: Parameters, constants: Constants, forecasts: Forecasts, here: Vec, state: Negotiator
) -> int:
    """Inherit from the claims that will reach a point. Return the forecast that gave, or -1."""
    staying = Intent()
    stay_at(here, staying)
    leader = -1
    for index in range(forecasts.count):
        other = forecasts.items[index]
        if other.claims and other.precedence > state.precedence:
            step = first_conflict(parameters, other, staying, constants.contact)
            if step < STEPS and inherited(other.precedence, step) > state.precedence:
                state.precedence = inherited(other.precedence, step)
                leader = index
    return leader


@portable
def claim_route(
    parameters: Parameters,
    constants: Constants,
    world: Map,
    forecasts: Forecasts,
    route: Intent,
    state: Negotiator,
) -> bool:
    """Claim a route that meets others where there is no room to pass. Return whether to search.

    Conflicts in the open are left to the network, unless one of the two robots claims.
    """
    meets = False
    bound = False
    for index in range(forecasts.count):
        other = forecasts.items[index]
        binds = (other.claims and other.precedence > state.precedence) or not other.cooperates
        if not bound and (binds or not meets):
            found = first_conflict(parameters, other, route, constants.contact) < STEPS
            meets = meets or found
            bound = found and binds
    parked = state.precedence == 0
    for step in range(NARROW_STEPS if meets and not parked else 0):
        if is_narrow(parameters, constants, world, route.points[step]):
            state.claim = constants.claim_time
            state.confinement = constants.claim_time
            break
    state.claims = (state.claim > 0.0 and not parked) or state.seniority.takeover > 0.0
    return bound or (meets and state.claims)


@portable
def outranks(other: Forecast, order: int, sender: int) -> bool:
    tied = other.precedence == order and other.sender < sender
    return other.claims and (other.precedence > order or tied)


@portable
def weigh_conflicts(
    constants: Constants, state: Negotiator, sender: int, forecasts: Forecasts
) -> None:
    """Make a conflict with a higher claim dear, and any other cost the delay that it causes."""
    patience = 1.0 / (1.0 + constants.impatience * state.progress.waited)
    for index in range(forecasts.count):
        other = forecasts.items[index]
        other.discount = 0.0
        if outranks(other, state.precedence, sender):
            other.weight = constants.insisting_weight if other.insists else constants.higher_weight
            other.weight = other.weight if other.cooperates else BODY_WEIGHT
            other.discount = constants.conflict_discount
        elif not other.cooperates:
            other.weight = HALTED_WEIGHT * constants.insisting_weight
        elif other.claims:
            other.weight = constants.lower_weight * patience
        elif other.precedence > 0:
            other.weight = constants.unclaimed_weight * patience
        else:
            other.weight = constants.parked_weight * patience
