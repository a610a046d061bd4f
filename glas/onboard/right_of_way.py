"""Right of way: breaks jams by priority inheritance, after PIBT (Okumura et al. 2019).

A robot claims its lane when it stalls, or to go through a one-lane passage. A robot of lower
priority in that lane steps out of it, and claims the room to do so with the priority that it
inherits. One that cannot move takes the priority over. Otherwise the policy's proposal stands.

A priority is a level, then a rank, then a count of the robots that have passed it on.
"""

from glas.onboard.berth import MOUTH, Berth, is_in_berth, must_let_in, survey_berth
from glas.onboard.guide import Guide, guide_velocity
from glas.onboard.lanes import LANE_WIDTH, Lane, announce_step, offset_to_lane, read_lane
from glas.onboard.message import Inbox, Message, Nearest, is_heard
from glas.onboard.parameters import Parameters, squashed
from glas.onboard.passages import Passage, agreement, watch_for_passage
from glas.onboard.sidestep import choose_sidestep, courteous_offset
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import dot, norm, unit, zero
from glas.world.course import Course

DEPTH_BITS = 4
RANK_BITS = 7
DEPTHS = 16
RANKS = 128

DISPLACED = 1  # the level of a robot that has been home
TRAVELLING = 2
IN_PASSAGE = 3
LEAVING_BERTH = 6
TOP_LEVEL = 15

PATIENCE = 2.5  # beats without progress before claiming
CLAIM_TIME = 2.0  # beats that a claim outlasts the stall
TAKEOVER_TIME = 8.0  # beats of failing to make way before taking the priority over
PROMOTION_TIME = 100.0  # beats without progress before rising a level

PROGRESS = 0.75  # radii along the route that count as progress
VERGE = 0.8  # radii beyond a lane, where a robot waits for it to free
HOLDING_DISTANCE = 6.0  # radii before a passage at which a robot waits its turn
AGREEMENT = 0.3  # cosine beyond which two robots go the same way, or opposite ways


@record
class Standing(Record):
    """What right of way remembers from tick to tick. Times are in beats."""

    rank: int
    level: int
    best_to_go: float  # [m]
    stalled: float  # since the last progress
    claim: float  # left of the claim that a stall began
    cornered: float  # spent making way without getting anywhere
    anchor: Vec  # where that began [m]
    escape: Vec  # direction of the last step aside
    passage: Passage
    berth: Berth
    priority: int  # in this tick, whether claimed or not
    overruled: bool  # whether the rule replaced the proposal in this tick


@portable
def begin_trip(parameters: Parameters, course: Course, guide: Guide, standing: Standing) -> None:
    standing.level = TRAVELLING
    standing.best_to_go = 1e9
    standing.passage.first_seen = -1.0
    standing.passage.entry = -1.0
    standing.passage.left_at = -1.0
    survey_berth(parameters, course, guide.goal, standing.berth)


@portable
def priority_at(standing: Standing, level: int) -> int:
    return (level * RANKS + (standing.rank & (RANKS - 1))) * DEPTHS + DEPTHS - 1


@portable
def rise_above(standing: Standing, level: int) -> None:
    """Take the next level. From the top it is the lowest, so that no contest can tie for ever."""
    standing.level = level + 1 if level < TOP_LEVEL else DISPLACED


@portable
def is_home(parameters: Parameters, guide: Guide) -> bool:
    return guide.to_go < 0.9 * parameters.goal_tolerance


@portable
def track_progress(parameters: Parameters, guide: Guide, standing: Standing) -> None:
    elapsed = parameters.dt / parameters.beat
    stride = PROGRESS * parameters.radius
    standing.claim -= elapsed
    standing.stalled += elapsed
    if is_home(parameters, guide):
        standing.level = DISPLACED
        standing.claim = 0.0
    if is_home(parameters, guide) or guide.to_go < standing.best_to_go - stride:
        standing.stalled = 0.0
        standing.best_to_go = guide.to_go
    standing.best_to_go = max(standing.best_to_go, guide.to_go - stride)
    if standing.stalled > PATIENCE + parameters.tau / parameters.beat:
        standing.claim = CLAIM_TIME
    if standing.stalled > PROMOTION_TIME:
        rise_above(standing, max(standing.level, IN_PASSAGE))
        standing.stalled = 0.0


@portable
def join_convoy(
    parameters: Parameters, guide: Guide, own: Message, inbox: Inbox, standing: Standing
) -> bool:
    """Take the priority of those going our way through a passage. Return whether it is our turn."""
    passage = standing.passage
    inside = passage.left_at >= 0.0
    ours = (
        priority_at(standing, max(standing.level, IN_PASSAGE) if inside else standing.level)
        >> DEPTH_BITS
    )
    theirs = 0
    for index in range(inbox.count):
        other = inbox.messages[index]
        if other.passing and is_heard(parameters, own, other):
            same = agreement(parameters, guide, passage, other)
            if same > AGREEMENT:
                ours = max(ours, other.priority >> DEPTH_BITS)
            elif same < -AGREEMENT:
                theirs = max(theirs, other.priority >> DEPTH_BITS)
    if theirs > ours:
        return False
    queue = 0 if inside else 1 + int(max(guide.to_go - passage.entry, 0.0) / parameters.radius)
    standing.priority = ours * DEPTHS + max(DEPTHS - 1 - queue, 0)
    return True


@portable
def stake_claim(
    parameters: Parameters,
    guide: Guide,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    standing: Standing,
    proposal: Vec,
) -> Vec:
    """Return the velocity that the robot wants for itself, and claim its lane if it should."""
    berth = standing.berth
    passage = standing.passage
    standing.priority = priority_at(standing, standing.level)
    own.priority = 0
    own.passing = False
    if must_let_in(parameters, berth, guide.goal, own, inbox, nearest):
        standing.stalled = 0.0
        standing.priority = 0
        if not is_in_berth(
            parameters,
            berth,
            own.position - guide.goal,
            MOUTH if dot(own.velocity, berth.inward) < 0.0 else -1.0,
        ):
            return zero()
        standing.priority = priority_at(standing, max(standing.level, LEAVING_BERTH))
        own.priority = standing.priority
        announce_step(parameters, own, berth.inward * (-6.0 * parameters.radius))
        return berth.inward * -parameters.max_speed
    if is_home(parameters, guide):
        lean = courteous_offset(parameters, guide.goal, own, inbox, nearest)
        return (guide.goal + lean - guide.origin) * (
            1.0 / max(0.5 * parameters.beat, parameters.dt)
        )
    if passage.entry >= 0.0 or passage.left_at >= 0.0:
        own.passing = join_convoy(parameters, guide, own, inbox, standing)
        if not own.passing:
            standing.priority = 0
            far = guide.to_go - passage.entry > HOLDING_DISTANCE * parameters.radius
            return proposal if far else zero()
    if own.passing or standing.claim > 0.0:
        own.priority = standing.priority
        return guide_velocity(parameters, guide)
    return proposal


@portable
def outranks(own: Message, priority: int, other: Message) -> bool:
    if other.priority == priority:
        return priority > 0 and other.sender < own.sender
    return other.priority > priority


@portable
def is_ahead_in_convoy(
    parameters: Parameters, own: Message, other: Message, lane: Lane, standing: Standing
) -> bool:
    """Return whether a robot of our own convoy needs nothing from us."""
    if not (
        own.passing
        and other.passing
        and other.priority >> DEPTH_BITS == standing.priority >> DEPTH_BITS
    ):
        return False
    offset = squashed(parameters, own.position) - lane.start
    return dot(unit(offset), unit(lane.first)) < -0.7 or (
        other.priority == standing.priority and dot(unit(offset), unit(lane.first)) > 0.7
    )


@portable
def give_way(
    parameters: Parameters,
    course: Course,
    guide: Guide,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    standing: Standing,
    proposal: Vec,
) -> Vec:
    """Return the velocity [m/s] to try in place of the proposal, and put any claim in `own`."""
    radius = parameters.radius
    track_progress(parameters, guide, standing)
    watch_for_passage(parameters, course, guide, standing.passage)
    wanted = stake_claim(parameters, guide, own, inbox, nearest, standing, proposal)

    lane = Lane()
    leader = -1
    for slot in range(nearest.count):
        other = inbox.messages[nearest.indices[slot]]
        if outranks(own, standing.priority, other):
            read_lane(parameters, other, lane)
            if is_ahead_in_convoy(parameters, own, other, lane, standing):
                continue
            offset = offset_to_lane(lane, squashed(parameters, guide.origin))
            distance = min(
                norm(offset), norm(offset_to_lane(lane, squashed(parameters, own.position)))
            )
            if distance < (LANE_WIDTH + VERGE) * radius:
                firmness = min((LANE_WIDTH + VERGE - distance / radius) * 2.0 / VERGE, 1.0)
                wanted -= unit(offset) * (firmness * max(dot(wanted, unit(offset)), 0.0))
            if distance < LANE_WIDTH * radius and (
                leader < 0 or other.priority > inbox.messages[leader].priority
            ):
                leader = nearest.indices[slot]

    if leader < 0 or norm(own.position - standing.anchor) > radius:
        standing.cornered = 0.0
        standing.anchor = own.position
    if leader < 0:
        standing.escape = zero()
        standing.overruled = norm(wanted - proposal) > 0.0
        return wanted

    claimant = inbox.messages[leader]
    standing.cornered += parameters.dt / parameters.beat
    if standing.cornered > TAKEOVER_TIME:
        rise_above(standing, claimant.priority >> (DEPTH_BITS + RANK_BITS))
        standing.cornered = 0.0
        standing.claim = TAKEOVER_TIME
    bias = guide_velocity(parameters, guide) * (0.2 / parameters.max_speed) + standing.escape * 0.3
    standing.escape = choose_sidestep(parameters, course, own, inbox, nearest, claimant, bias)
    standing.overruled = True
    own.priority = claimant.priority - 1
    own.passing = False
    announce_step(parameters, own, standing.escape * (2.0 * radius))
    return standing.escape * parameters.max_speed
