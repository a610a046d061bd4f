"""Right of way: breaks jams by priority inheritance, after PIBT (Okumura et al. 2019).

A robot claims its lane when it stalls, or to go through a one-lane passage. A robot of lower
priority in that lane steps out of it, and claims the room to do so with the priority that it
inherits. One that cannot move takes the priority over. Otherwise the policy's proposal stands.
"""

from glas.onboard.berth import MOUTH, is_in_berth, must_let_in
from glas.onboard.courtesy import courteous_offset, leashed
from glas.onboard.guide import Guide, guide_velocity, homing_velocity, route_ahead
from glas.onboard.lanes import LANE_WIDTH, Lane, announce_step, offset_to_lane, read_lane
from glas.onboard.message import Inbox, Message, Nearest, is_heard
from glas.onboard.parameters import Parameters, squashed
from glas.onboard.passages import agreement, watch_for_passage
from glas.onboard.sidestep import choose_sidestep
from glas.onboard.standing import (
    DEPTH_BITS,
    DEPTHS,
    IN_PASSAGE,
    LEAVING_BERTH,
    NEAR_PASSAGE,
    Standing,
    is_at_passage,
    is_home,
    leeway,
    level_of,
    priority_at,
    track_cornering,
    track_progress,
)
from glas.portable import Vec, portable
from glas.portable.vector import dot, is_finite, norm, shortened, unit, zero
from glas.world.course import Course

VERGE = 0.25  # radii beyond a lane, where a robot waits for it to free
HOLDING_DISTANCE = 6.0  # radii before a passage at which a robot waits its turn
AGREEMENT = 0.3  # cosine beyond which two robots go the same way, or opposite ways
IN_LINE = 0.7  # cosine beyond which a robot is straight ahead of another, or behind it
PUSHING_TIME = 4.0  # beats of a sidestep getting nowhere, after which free room counts ever more
RELUCTANCE = 3.0  # beats for which a parked robot stays in its goal, under a gentle claim
EASING_TIME = 0.45  # beats
NEGLIGIBLE = 0.03  # of top speed

# Gentle claims
SHORT_CLAIM = 2.9  # radii of lane that a stalled robot claims at first
LONG_STALL = 6.0  # beats after which it claims the whole lane
POLICY_SHARE = 0.85  # of a stalled claimant's velocity; the rest is the guide's
OWN_SHARE = 0.5  # of what a robot wanted, added to its sidestep
GUIDE_BIAS = 0.45  # toward the guide, in choosing that sidestep
POLICY_BIAS = 1.1  # and toward the proposal

FIRM_BIAS = 0.05  # toward the guide, under a firm claim
PERSISTENCE = 0.25  # toward the last sidestep
SIDESTEP_CLAIM = 2.0  # radii
SIDESTEP_URGE = 0.3  # top speeds added to a gentle sidestep


@portable
def join_convoy(
    parameters: Parameters, guide: Guide, own: Message, inbox: Inbox, standing: Standing
) -> bool:
    """Take the priority of those going our way through a passage. Return whether it is our turn."""
    passage = standing.passage
    inside = passage.left_at >= 0.0
    alone = (
        priority_at(standing, max(standing.passage_level, IN_PASSAGE if inside else NEAR_PASSAGE))
        >> DEPTH_BITS
    )
    ours = alone
    theirs = 0
    for index in range(inbox.count):
        other = inbox.messages[index]
        if other.passing and is_heard(parameters, own, other):
            same = agreement(parameters, guide, passage, other)
            if same > AGREEMENT:
                ours = max(ours, other.priority >> DEPTH_BITS)
            elif same < -AGREEMENT:
                theirs = max(theirs, other.priority >> DEPTH_BITS)
    if theirs == ours:  # the priority has leaked to both sides
        ours = alone
    queue = 0 if inside else 1 + int(max(guide.to_go - passage.entry, 0.0) / parameters.radius)
    standing.priority = ours * DEPTHS + max(DEPTHS - 1 - queue, 0)
    return ours >= theirs


@portable
def let_others_in(parameters: Parameters, guide: Guide, own: Message, standing: Standing) -> Vec:
    """Return the velocity [m/s] that leaves the passage which holds our goal, or waits outside."""
    berth = standing.berth
    standing.stalled = 0.0
    standing.priority = 0
    leaving = dot(own.velocity, berth.inward) < 0.0
    if not is_in_berth(parameters, berth, own.position - guide.goal, MOUTH if leaving else -1.0):
        return zero()
    standing.priority = priority_at(standing, LEAVING_BERTH)
    own.priority = standing.priority
    announce_step(parameters, own, berth.inward * (-6.0 * parameters.radius))
    return berth.inward * -parameters.max_speed


@portable
def insist(
    parameters: Parameters, guide: Guide, own: Message, standing: Standing, proposal: Vec
) -> Vec:
    """Claim the lane after a stall in the open, and return the velocity [m/s] to press on with."""
    own.priority = standing.priority
    if standing.stalled < LONG_STALL:
        announce_step(parameters, own, route_ahead(guide, SHORT_CLAIM * parameters.radius))
    direct = guide_velocity(parameters, guide)
    return direct + (proposal - direct) * (POLICY_SHARE * leeway(parameters, standing))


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
    """Return the velocity [m/s] that a robot wants for itself, and claim its lane if need be."""
    passage = standing.passage
    standing.priority = priority_at(standing, standing.level)
    own.priority = 0
    own.passing = False
    if standing.takeover > 0.0:
        standing.priority = priority_at(standing, standing.takeover_level)
    elif must_let_in(parameters, standing.berth, guide.goal, own, nearest):
        return let_others_in(parameters, guide, own, standing)
    elif is_home(parameters, guide):
        lean = courteous_offset(parameters, guide.goal, own, nearest)
        return homing_velocity(parameters, guide.goal + lean - guide.origin)
    elif is_at_passage(standing):
        own.passing = join_convoy(parameters, guide, own, inbox, standing)
        if not own.passing:
            standing.priority = 0
            far = guide.to_go - passage.entry > HOLDING_DISTANCE * parameters.radius
            return proposal if far else zero()
    else:
        return (
            insist(parameters, guide, own, standing, proposal) if standing.claim > 0.0 else proposal
        )
    own.priority = standing.priority
    return guide_velocity(parameters, guide)


@portable
def must_heed(
    parameters: Parameters, own: Message, priority: int, other: Message, lane: Lane
) -> bool:
    """Return whether another robot's claim binds us. If so, its lane is written to `lane`."""
    tied = other.priority == priority
    if other.priority < max(priority, 1) or (tied and other.sender > own.sender):
        return False
    read_lane(parameters, other, lane)
    if own.passing and other.passing and other.priority >> DEPTH_BITS == priority >> DEPTH_BITS:
        ahead = dot(unit(squashed(parameters, own.position) - lane.start), unit(lane.first))
        return ahead > -IN_LINE and not (tied and ahead > IN_LINE)  # a convoy may close up
    return True


@portable
def eased(parameters: Parameters, standing: Standing, proposal: Vec, wanted: Vec) -> Vec:
    """Return the proposal with the rule's change to it faded in, so that the two cannot chatter."""
    share = parameters.dt / (EASING_TIME * parameters.beat + parameters.dt)
    standing.change += (wanted - proposal - standing.change) * share
    if norm(wanted - proposal) == 0.0 and norm(standing.change) < NEGLIGIBLE * parameters.max_speed:
        standing.change = zero()
    return proposal + standing.change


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
    track_progress(parameters, guide, standing)
    watch_for_passage(parameters, course, guide, standing.passage)
    proposal = shortened(proposal, parameters.max_speed) if is_finite(proposal) else zero()
    wanted = stake_claim(parameters, guide, own, inbox, nearest, standing, proposal)

    lane = Lane()
    leader = -1  # the highest claimant whose lane we are in
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        if must_heed(parameters, own, standing.priority, other, lane):
            offset = offset_to_lane(lane, squashed(parameters, guide.origin))
            distance = min(
                norm(offset), norm(offset_to_lane(lane, squashed(parameters, own.position)))
            )
            outside = distance / parameters.radius - LANE_WIDTH
            if outside < VERGE:
                firmness = min(2.0 - 2.0 * outside / VERGE, 1.0)
                wanted -= unit(offset) * (firmness * max(dot(wanted, unit(offset)), 0.0))
            if outside < 0.0 and (leader < 0 or other.priority > nearest.messages[leader].priority):
                leader = slot

    if leader >= 0:
        claimant = nearest.messages[leader]
        level = level_of(claimant.priority)
        say = (
            0.0
            if level >= NEAR_PASSAGE and level <= LEAVING_BERTH
            else leeway(parameters, standing)
        )
        bias = guide_velocity(parameters, guide) * (FIRM_BIAS + GUIDE_BIAS * say)
        bias += proposal * (POLICY_BIAS * say)
        bias = bias * (1.0 / parameters.max_speed) + standing.escape * PERSISTENCE
        wariness = 1.0 + max(standing.cornered - PUSHING_TIME, 0.0)
        standing.escape = choose_sidestep(
            parameters, course, own, nearest, claimant, bias, wariness
        )
        wanted *= OWN_SHARE * say
        wanted += standing.escape * ((1.0 + SIDESTEP_URGE * say) * parameters.max_speed)
        own.priority = claimant.priority - 1
        own.passing = False
        announce_step(parameters, own, standing.escape * (SIDESTEP_CLAIM * parameters.radius))
    else:
        standing.escape = zero()
    track_cornering(parameters, standing, own.position, own.priority, leader >= 0)
    wanted = eased(parameters, standing, proposal, wanted)
    # Leaving the goal forfeits the whole time parked, so a robot first tries to make do within it.
    pressed = standing.cornered > RELUCTANCE or level_of(own.priority) >= NEAR_PASSAGE
    return (
        leashed(parameters, guide, wanted) if is_home(parameters, guide) and not pressed else wanted
    )
