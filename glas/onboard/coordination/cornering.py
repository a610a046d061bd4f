"""A robot that finds no way to yield, and in the end outranks the one that pushes it."""

from glas.onboard.comms.message import STEPS
from glas.onboard.coordination.claims import outranks
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.forecasts import Forecasts, find_forecast, first_conflict
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.coordination.priority import chance, raise_level
from glas.portable import portable
from glas.vehicles.parameters import Parameters


@portable
def track_cornering(
    parameters: Parameters,
    constants: Constants,
    forecasts: Forecasts,
    sender: int,
    elapsed: float,
    state: Negotiator,
) -> None:
    """Count the waiting units for which the best plan runs into a higher robot that insists."""
    highest = 0
    for index in range(forecasts.count):
        other = forecasts.items[index]
        higher = other.precedence > highest and outranks(other, state.precedence, sender)
        counts = higher and other.insists and other.cooperates
        if counts and first_conflict(parameters, other, state.plan, constants.contact) < STEPS:
            state.cornered_by = other.sender
            highest = other.precedence
    state.cornered = max(state.cornered + (elapsed if highest > 0 else -elapsed), 0.0)


@portable
def consider_takeover(constants: Constants, forecasts: Forecasts, state: Negotiator) -> None:
    """Outrank, for a while, a robot to which there has long been no way to yield."""
    rival = (
        find_forecast(forecasts, state.cornered_by) if state.cornered > constants.jam_time else -1
    )
    if rival >= 0:
        state.cornered = 0.0
        raise_level(forecasts.items[rival].precedence, state.seniority)
        state.seniority.takeover = constants.takeover_time * chance(state.seniority)
