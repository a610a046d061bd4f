"""All that the rest of glas knows of coordination. docs/method.md describes it."""

from glas.geometry.map import Map
from glas.onboard.comms.intent import announce_intent, stay_at
from glas.onboard.comms.message import (
    CLAIMING,
    CRUISING,
    INSISTING,
    PADDING_UNIT,
    Message,
    is_claim,
)
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.joint.leader import IDLE, is_leading
from glas.onboard.coordination.joint.membership import Membership, work_in_group
from glas.onboard.coordination.joint.orders import give_order
from glas.onboard.coordination.negotiation import negotiate, write_route
from glas.onboard.coordination.negotiator import Negotiator
from glas.onboard.coordination.parked import parked_velocity
from glas.onboard.coordination.priority import RANKS as RANKS
from glas.onboard.coordination.priority import leave_passage, priority_of, remoteness_of
from glas.onboard.coordination.progress import begin_trip, track_blocking, track_progress
from glas.onboard.coordination.search import Search as Search
from glas.onboard.coordination.steering import follow_order, follow_plan
from glas.onboard.guide import Guide
from glas.onboard.surroundings import Surroundings
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import clamp, is_finite, norm, zero
from glas.vehicles.braking import waiting_unit
from glas.vehicles.parameters import Parameters

ROUND_TIME = 0.3  # time units between rounds of negotiation
ROUND_TICKS = 2  # and ticks, at least, which a drone's processor needs
IDLE_ROUNDS = 3  # that pass for one, while no robot nearby claims
CLOSEST = 3  # neighbors that count as nearby
MAX_PADDING = 0.9  # radii


@record
class Coordination(Record):
    """One robot's memory, which only this package reads."""

    private: Negotiator
    ticks_to_round: int
    rounds_to_skip: int
    overruled: bool
    membership: Membership


@portable
def start_coordination(coordination: Coordination, rank: int, position: Vec) -> None:
    """Prepare for the first trip, from a position [m]. `rank` breaks ties."""
    stay_at(position, coordination.private.plan)
    coordination.private.seniority.rank = rank


@portable
def note_new_goal(coordination: Coordination) -> None:
    begin_trip(coordination.private.progress)
    leave_passage(coordination.private.seniority)
    coordination.ticks_to_round = 0
    coordination.rounds_to_skip = 0
    coordination.membership.leader.mode = IDLE


@portable
def advance_timers(
    parameters: Parameters, constants: Constants, guide: Guide, own: Message, state: Negotiator
) -> None:
    elapsed = parameters.dt / waiting_unit(parameters)
    move = state.plan.points[1] - state.plan.points[0]
    track_progress(parameters, guide, elapsed, state.progress)
    track_blocking(parameters, constants, own.velocity, move, elapsed, state.progress)
    state.plan_age += parameters.dt / parameters.time_unit
    state.claim -= elapsed
    state.confinement -= elapsed
    state.seniority.takeover -= elapsed
    if state.progress.stalled > constants.patience + parameters.tau / waiting_unit(parameters):
        state.claim = constants.claim_time


@portable
def is_contested(around: Surroundings, state: Negotiator) -> bool:
    """Return whether a robot is negotiating, or one of its closest neighbors claims."""
    for slot in range(min(around.nearest.count, CLOSEST)):
        if is_claim(around.nearest.messages[slot]):
            return True
    return state.searched or state.claims or state.claim > 0.0 or around.bodies.count > 0


@portable
def is_round_due(parameters: Parameters, around: Surroundings, coordination: Coordination) -> bool:
    """Count a tick, and return whether to negotiate in it."""
    coordination.ticks_to_round -= 1
    if coordination.ticks_to_round > 0:
        return False
    ticks = int(ROUND_TIME * parameters.time_unit / parameters.dt + 0.5)
    coordination.ticks_to_round = max(ticks, ROUND_TICKS)
    coordination.rounds_to_skip -= 1
    if coordination.rounds_to_skip >= 0 and not is_contested(around, coordination.private):
        return False
    coordination.rounds_to_skip = IDLE_ROUNDS - 1
    return True


@portable
def announce_plan(
    parameters: Parameters, constants: Constants, guide: Guide, state: Negotiator, own: Message
) -> None:
    """Put the plan in a message that will give the robot's state after this tick."""
    blocked = state.progress.blocked * state.progress.blocked
    share = blocked / (blocked + constants.padding_time * constants.padding_time)
    own.padding = int(MAX_PADDING * share / PADDING_UNIT + 0.5)
    own.role = (INSISTING if state.insists else CLAIMING) if state.claims else CRUISING
    own.priority = priority_of(state.precedence)
    own.remoteness = remoteness_of(state.precedence)
    steps = (state.plan_age + parameters.dt / parameters.time_unit) / constants.step
    start = guide.origin + own.velocity * parameters.dt
    announce_intent(parameters, state.plan, steps, start, own)


@portable
def announce_route(
    parameters: Parameters,
    constants: Constants,
    guide: Guide,
    coordination: Coordination,
    own: Message,
) -> None:
    """Announce what a robot would intend were it alone, in place of coordinating."""
    state = coordination.private
    state.plan.points[0] = guide.origin
    write_route(parameters, constants, guide, state.plan)
    announce_plan(parameters, constants, guide, state, own)


@portable
def coordinated_velocity(
    parameters: Parameters,
    constants: Constants,
    world: Map,
    guide: Guide,
    own: Message,
    around: Surroundings,
    search: Search,
    coordination: Coordination,
    proposal: Vec,
) -> Vec:
    """Return the proposal [m/s], or what must take its place. Put the robot's intent in `own`."""
    state = coordination.private
    proposal = proposal if is_finite(proposal) else zero()
    advance_timers(parameters, constants, guide, own, state)
    membership = coordination.membership
    nearest = around.nearest
    grouped = work_in_group(parameters, constants, world, guide, own, around, state, membership)
    if grouped:
        coordination.ticks_to_round = 0
    elif is_round_due(parameters, around, coordination):
        negotiate(parameters, constants, world, guide, around, search, own.sender, state)
    announce_plan(parameters, constants, guide, state, own)
    if is_leading(membership.leader):
        give_order(parameters, membership.leader, own)
    if grouped:
        choice = follow_order(parameters, constants, guide, own, nearest, membership.order.target)
    elif state.progress.is_home and state.on_route:
        choice = parked_velocity(parameters, constants, guide, own, nearest)
    else:
        choice = follow_plan(parameters, constants, guide, own, nearest, state, proposal)
    coordination.overruled = norm(choice - proposal) > 0.0
    return choice


@portable
def note_priority(
    parameters: Parameters, constants: Constants, priority: float, coordination: Coordination
) -> None:
    """Take in the network's priority. It is smoothed, or who goes first would keep changing."""
    seniority = coordination.private.seniority
    share = min(parameters.dt / (constants.network_memory * parameters.time_unit), 1.0)
    seniority.learned += (clamp(priority, -1.0, 2.0) - seniority.learned) * share


@portable
def time_stalled(coordination: Coordination) -> float:
    """Return the waiting units for which the robot has made no progress."""
    return coordination.private.progress.stalled


@portable
def time_waited(coordination: Coordination) -> float:
    """Return the waiting units since the robot was nearer its goal than ever."""
    return coordination.private.progress.waited


@portable
def has_overruled(coordination: Coordination) -> bool:
    """Return whether the last proposal was changed."""
    return coordination.overruled
