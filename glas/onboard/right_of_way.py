"""Right of way: breaks jams by priority inheritance, after PIBT (Okumura et al. 2019).

A robot that stops making progress claims the lane along its way. A robot of lower priority in
that lane steps out of it, and claims the room to do so with the priority that it inherits. One
that cannot move takes the priority over. Until somebody stalls, the rule changes nothing.
"""

from glas.onboard.guide import Guide, guide_velocity
from glas.onboard.message import Inbox, Message, Nearest, set_way_point, way_point
from glas.onboard.observation import Frame, align_frame
from glas.onboard.parameters import Parameters, squashed
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import dot, nearest_on_segment, norm, unit
from glas.world.course import Course, free_length, nudged_clear, within_walls

RANKS = 1024  # priorities within one level
MAX_DEPTH = 32  # an inherited priority loses one for each robot that passes it on
MAX_LEVEL = 60000

# Times, in beats
PATIENCE = 2.5  # without progress, before claiming
CLAIM_TIME = 3.0  # that a claim outlasts the stall
TAKEOVER_TIME = 8.0  # of failing to make way, before taking the priority over
PROMOTION_TIME = 60.0  # of stalling, before rising a level

# Lengths, in radii
PROGRESS = 0.75  # along the route, to count as progress
LANE = 2.2  # from a lane's center line to the center of a robot clear of it
VERGE = 1.0  # beyond the lane, where a robot waits for it to free
SIDESTEP = 3.0  # the length of a trial move


@record
class Standing(Record):
    """What right of way remembers from tick to tick."""

    rank: int  # breaks ties within a level
    level: int
    best_to_go: float  # [m]
    stalled: float  # beats since the last progress
    claim: float  # beats left of the robot's own claim
    cornered: float  # beats of making way without getting anywhere
    anchor: Vec  # where that began [m]
    escape: Vec  # direction of the last step aside


@portable
def own_priority(standing: Standing) -> int:
    return (standing.level * RANKS + standing.rank + 1) * MAX_DEPTH


@portable
def track_progress(parameters: Parameters, guide: Guide, standing: Standing) -> None:
    elapsed = parameters.dt / parameters.beat
    stride = PROGRESS * parameters.radius
    standing.claim -= elapsed
    standing.stalled += elapsed
    if guide.to_go < 0.9 * parameters.goal_tolerance:
        standing.level = 0
        standing.claim = 0.0
        standing.stalled = 0.0
        standing.best_to_go = guide.to_go
    elif guide.to_go < standing.best_to_go - stride:
        standing.level = max(standing.level, 1)
        standing.stalled = 0.0
        standing.best_to_go = guide.to_go
    elif guide.to_go > standing.best_to_go + stride:
        standing.best_to_go = guide.to_go - stride
    if standing.stalled > PATIENCE:
        standing.claim = CLAIM_TIME
    if standing.stalled > PROMOTION_TIME:
        standing.level = min(standing.level + 1, MAX_LEVEL)
        standing.stalled = PATIENCE


@portable
def offset_to_lane(parameters: Parameters, claimant: Message, point: Vec) -> Vec:
    """Return the shortest vector [m], heights squashed, from a point to a lane's center line."""
    start = squashed(parameters, claimant.position - point)
    near = squashed(parameters, way_point(parameters, claimant, 0))
    far = squashed(parameters, way_point(parameters, claimant, 1))
    first = nearest_on_segment(start, near)
    second = nearest_on_segment(start + near, far - near)
    return first if dot(first, first) < dot(second, second) else second


@portable
def find_leader(
    parameters: Parameters,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    priority: int,
    width: float,
) -> int:
    """Return the inbox index of the highest claimant whose lane we are in, or -1."""
    leader = -1
    for slot in range(nearest.count):
        other = inbox.messages[nearest.indices[slot]]
        if other.priority > priority or (
            leader < 0 and other.priority == priority and other.sender < own.sender
        ):
            behind = dot(own.position - other.position, way_point(parameters, other, 0)) < 0.0
            if not behind and norm(offset_to_lane(parameters, other, own.position)) < width:
                leader = nearest.indices[slot]
                priority = other.priority
    return leader


@portable
def rate_sidestep(
    parameters: Parameters,
    course: Course,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    leader: Message,
    start: Vec,
    direction: Vec,
) -> float:
    """Return how well, in radii, a short move gets a robot out of the leader's lane."""
    radius = parameters.radius
    length = free_length(course, start, direction, SIDESTEP * radius, radius)
    span = within_walls(course, start + direction * length, radius) - start
    crowding = 0.0
    for slot in range(nearest.count):
        other = inbox.messages[nearest.indices[slot]]
        offset = squashed(parameters, start - other.position)
        overlap = min(norm(offset), 2.1 * radius) - norm(
            nearest_on_segment(offset, squashed(parameters, span))
        )
        if overlap > 0.0:
            crowding += overlap * (3.0 if other.priority >= leader.priority else 0.7)
    clear = min(
        norm(offset_to_lane(parameters, leader, start + span)), (LANE + 0.5 * VERGE) * radius
    )
    retreat = norm(start + span - leader.position)
    return (clear + 0.25 * retreat - crowding) / radius


@portable
def choose_sidestep(
    parameters: Parameters,
    course: Course,
    guide: Guide,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    leader: Message,
    standing: Standing,
) -> Vec:
    """Return the best of a ring of directions out of the leader's lane."""
    frame = Frame()
    align_frame(frame, way_point(parameters, leader, 0))
    start = nudged_clear(course, own.position)
    bias = guide_velocity(parameters, guide) * (0.2 / parameters.max_speed) + standing.escape * 0.3
    best = standing.escape
    best_rating = -1e9
    for ring in range(1 if course.planar else 2):
        side = frame.up if ring else frame.left
        cosine = 1.0
        sine = 0.0
        for _spoke in range(16):
            direction = frame.forward * cosine + side * sine
            rating = rate_sidestep(
                parameters, course, own, inbox, nearest, leader, start, direction
            )
            rating += dot(direction, bias)
            if rating > best_rating:
                best = direction
                best_rating = rating
            turned = 0.9238795 * cosine - 0.3826834 * sine
            sine = 0.3826834 * cosine + 0.9238795 * sine
            cosine = turned
    return best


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
    priority = own_priority(standing)
    own.priority = priority if standing.claim > 0.0 else 0
    if standing.claim > 0.0:
        proposal = guide_velocity(parameters, guide)
    index = find_leader(parameters, own, inbox, nearest, priority, LANE * radius)
    if index < 0 or norm(own.position - standing.anchor) > radius:
        standing.cornered = 0.0
        standing.anchor = own.position
    if index < 0:
        standing.escape = Vec(0.0, 0.0, 0.0)
        index = find_leader(parameters, own, inbox, nearest, priority, (LANE + VERGE) * radius)
        if index >= 0:
            inward = unit(offset_to_lane(parameters, inbox.messages[index], own.position))
            proposal -= inward * max(dot(proposal, inward), 0.0)
        return proposal
    leader = inbox.messages[index]
    standing.cornered += parameters.dt / parameters.beat
    if standing.cornered > TAKEOVER_TIME:
        standing.level = min((leader.priority >> 15) + 1, MAX_LEVEL)
        standing.claim = CLAIM_TIME
    standing.escape = choose_sidestep(
        parameters, course, guide, own, inbox, nearest, leader, standing
    )
    own.priority = leader.priority - 1
    set_way_point(parameters, own, 0, standing.escape * radius)
    set_way_point(parameters, own, 1, standing.escape * (2.0 * radius))
    return standing.escape * parameters.max_speed
