"""What a robot wants for itself, and whether it claims its lane to get it."""

from glas.onboard.guide import Guide, guide_velocity, homing_velocity, route_ahead
from glas.onboard.lanes import announce_step
from glas.onboard.message import CRUISING, PASSING, Message, Nearest, Neighbors, is_heard
from glas.onboard.parameters import Parameters
from glas.onboard.right_of_way.berth import MOUTH, is_in_berth, must_let_in
from glas.onboard.right_of_way.courtesy import courteous_offset
from glas.onboard.right_of_way.passages import agreement
from glas.onboard.right_of_way.standing import (
    DEPTH_BITS,
    DEPTHS,
    IN_PASSAGE,
    LEAVING_BERTH,
    NEAR_PASSAGE,
    Standing,
    is_at_passage,
    is_home,
    leeway,
    priority_at,
)
from glas.portable import Vec, portable
from glas.portable.vector import dot, zero

HOLDING_DISTANCE = 6.0  # radii before a passage at which a robot waits its turn
AGREEMENT = 0.3  # cosine beyond which two robots go the same way, or opposite ways
EXIT_CLAIM = 6.0  # radii of lane that a robot claims to leave a berth
SHORT_CLAIM = 2.6  # radii of lane that a stalled robot claims at first
LONG_STALL = 4.3  # beats after which it claims the whole lane
POLICY_SHARE = 0.95  # of a stalled claimant's velocity; the rest is the guide's


@portable
def join_convoy(
    parameters: Parameters, guide: Guide, own: Message, neighbors: Neighbors, standing: Standing
) -> bool:
    """Take the priority of those going our way through a passage. Return whether it is our turn."""
    passage = standing.passage
    inside = passage.left_at >= 0.0
    level = max(standing.passage_level, IN_PASSAGE if inside else NEAR_PASSAGE)
    alone = priority_at(standing, level) >> DEPTH_BITS
    ours = alone
    theirs = 0
    for index in range(neighbors.count):
        other = neighbors.messages[index]
        if other.role == PASSING and is_heard(parameters, own, other):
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
    announce_step(parameters, own, berth.inward * (-EXIT_CLAIM * parameters.radius))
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
    neighbors: Neighbors,
    nearest: Nearest,
    standing: Standing,
    proposal: Vec,
) -> Vec:
    """Return the velocity [m/s] that a robot wants for itself, and claim its lane if need be."""
    passage = standing.passage
    standing.priority = priority_at(standing, standing.level)
    own.priority = 0
    own.role = CRUISING
    if standing.takeover > 0.0:
        standing.priority = priority_at(standing, standing.takeover_level)
    elif must_let_in(parameters, standing.berth, guide.goal, own, nearest):
        return let_others_in(parameters, guide, own, standing)
    elif is_home(parameters, guide):
        lean = courteous_offset(parameters, guide.goal, own, nearest)
        return homing_velocity(parameters, guide.goal + lean - guide.origin)
    elif is_at_passage(standing):
        if join_convoy(parameters, guide, own, neighbors, standing):
            own.role = PASSING
        else:
            standing.priority = 0
            far = guide.to_go - passage.entry > HOLDING_DISTANCE * parameters.radius
            return proposal if far else zero()
    elif standing.claim > 0.0:
        return insist(parameters, guide, own, standing, proposal)
    else:
        return proposal
    own.priority = standing.priority
    return guide_velocity(parameters, guide)
