"""One round of negotiation: claim, inherit, plan round the others, and take over if cornered."""

from glas.geometry.map import Map, nudged_clear
from glas.onboard.comms.intent import Intent, stay_at
from glas.onboard.comms.message import STEPS
from glas.onboard.coordination.claims import claim_route, inherit, mute_echoes, weigh_conflicts
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.cornering import consider_takeover, track_cornering
from glas.onboard.coordination.forecasts import Forecasts, gather_forecasts, meets_any
from glas.onboard.coordination.graph import begin_graph
from glas.onboard.coordination.lanes import count_oncoming, is_narrow, keep_right
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.coordination.priority import own_precedence, track_passage
from glas.onboard.coordination.search import Search, find_plan
from glas.onboard.guide import Guide
from glas.onboard.surroundings import Surroundings
from glas.portable import portable
from glas.portable.vector import norm, zero
from glas.vehicles.braking import waiting_unit
from glas.vehicles.parameters import Parameters


@portable
def write_route(parameters: Parameters, constants: Constants, guide: Guide, route: Intent) -> None:
    """Write where the guide leads after each step."""
    step = constants.step * parameters.radius
    point = guide.origin
    waypoint = guide.next
    for index in range(1, STEPS + 1):
        left = step
        while waypoint < guide.route.count:
            leg = guide.route.points[waypoint] - point
            if norm(leg) > left:
                point += leg * (left / norm(leg))
                break
            left -= norm(leg)
            point += leg
            waypoint += 1
        route.points[index] = point


@portable
def choose_route(
    parameters: Parameters,
    constants: Constants,
    world: Map,
    guide: Guide,
    forecasts: Forecasts,
    state: Negotiator,
    route: Intent,
) -> float:
    """Continue a route that stays where the robot is. Return how far [m] it has to go."""
    state.sidestep = zero()
    if state.progress.is_home:
        stay_at(route.points[0], route)
        return 0.0
    write_route(parameters, constants, guide, route)
    share = min(state.plan_age / constants.lane_memory, 1.0)
    state.oncoming += (count_oncoming(forecasts, route) - state.oncoming) * share
    if state.oncoming > constants.lane_traffic and state.confinement <= 0.0:
        state.sidestep = keep_right(parameters, constants, world, guide.to_go, route)
    return guide.to_go


@portable
def negotiate(
    parameters: Parameters,
    constants: Constants,
    world: Map,
    guide: Guide,
    around: Surroundings,
    search: Search,
    sender: int,
    state: Negotiator,
) -> None:
    """Bring a robot's plan, precedence and claim up to date."""
    forecasts = search.forecasts
    progress = state.progress
    here = nudged_clear(around.local.world, guide.origin)
    gather_forecasts(parameters, constants, here, progress.waited, around, forecasts)
    narrow = not progress.is_home and is_narrow(parameters, constants, around.local.world, here)
    track_passage(parameters, guide, narrow, state.seniority)
    route = Intent()
    route.points[0] = here
    to_go = choose_route(parameters, constants, world, guide, forecasts, state, route)
    state.precedence = own_precedence(parameters, constants, progress, state.seniority)
    mute_echoes(forecasts, state.precedence)
    contested = claim_route(parameters, constants, world, forecasts, route, state)
    leader = inherit(parameters, constants, forecasts, here, state)
    hardened = progress.waited > constants.hardening_time or state.seniority.takeover > 0.0
    state.insists = hardened or state.confinement > 0.0
    if leader >= 0:
        state.claims = state.claims or to_go > 0.0
        state.insists = state.insists or forecasts.items[leader].insists
        if forecasts.items[leader].cooperates:
            state.seniority.takeover = 0.0  # a later one has overruled it
    consider_takeover(constants, forecasts, state)

    elapsed = state.plan_age * parameters.time_unit / waiting_unit(parameters)
    state.plan_age = 0.0
    state.searched = contested
    if leader >= 0 and not contested:
        state.searched = meets_any(parameters, constants, forecasts, route)
    if not state.searched:
        state.plan = route
        state.on_route = True
        state.cornered = 0.0
        return
    weigh_conflicts(constants, state, sender, forecasts)
    begin_graph(route, to_go, constants.step * parameters.radius, search.graph)
    failed_move = progress.failed_move if leader >= 0 else zero()
    state.on_route = find_plan(parameters, constants, world, search, failed_move, state.plan)
    for step in range(STEPS + 1 if leader >= 0 else 0):
        state.claims = state.claims or norm(state.plan.points[step] - here) > 0.0
    track_cornering(parameters, constants, forecasts, sender, elapsed, state)
