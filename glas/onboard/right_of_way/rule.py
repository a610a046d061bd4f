"""Right of way: breaks jams by priority inheritance, after PIBT (Okumura et al. 2019).

A robot claims its lane when it stalls, or to go through a one-lane passage. A robot of lower
priority in that lane steps out of it, and claims the room to do so with the priority that it
inherits. One that cannot move takes the priority over. Otherwise the policy's proposal stands.
"""

from glas.onboard.guide import Guide, guide_velocity
from glas.onboard.lanes import LANE_WIDTH, Lane, announce_step, offset_to_lane, read_lane
from glas.onboard.message import CRUISING, PASSING, Message, Nearest, Neighbors
from glas.onboard.parameters import Parameters, squashed
from glas.onboard.right_of_way.berth import SURVEYED, survey_berth
from glas.onboard.right_of_way.claims import stake_claim
from glas.onboard.right_of_way.courtesy import leashed
from glas.onboard.right_of_way.passages import watch_for_passage
from glas.onboard.right_of_way.sidestep import choose_sidestep
from glas.onboard.right_of_way.standing import (
    DEPTH_BITS,
    DEPTHS,
    LEAVING_BERTH,
    NEAR_PASSAGE,
    Standing,
    is_home,
    leeway,
    level_of,
    track_cornering,
    track_progress,
)
from glas.portable import Vec, portable
from glas.portable.vector import dot, is_finite, norm, shortened, unit, zero
from glas.world.course import Course

VERGE = 0.25  # radii beyond a lane, where a robot waits for it to free
IN_LINE = 0.7  # cosine beyond which a robot is straight ahead of another, or behind it
PUSHING_TIME = 4.5  # beats of a sidestep getting nowhere, after which free room counts ever more
RELUCTANCE = 3.3  # beats for which a parked robot stays in its goal, under a gentle claim
EASING_TIME = 0.45  # beats
NEGLIGIBLE = 0.03  # of top speed

SPATIAL_DEPTH = 5  # spent on handing a priority on in 3-D, where each claim reaches more robots
HOME_RANGE = 3.0  # radii
SIDESTEP_CLAIM = 2.8  # radii
SIDESTEP_URGE = 0.6  # top speeds added to a gentle sidestep
OWN_SHARE = 0.68  # of what a robot wanted, added to a gentle sidestep
PERSISTENCE = 0.1  # bias of a sidestep toward the last one
FIRM_BIAS = 0.05  # toward the guide
GUIDE_BIAS = 0.15  # more toward the guide, for a gentle one
POLICY_BIAS = 1.35  # and toward the proposal


@portable
def must_heed(
    parameters: Parameters, own: Message, priority: int, other: Message, lane: Lane
) -> bool:
    """Return whether another robot's claim binds us. If so, its lane is written to `lane`."""
    tied = other.priority == priority
    if other.priority < max(priority, 1) or (tied and other.sender > own.sender):
        return False
    read_lane(parameters, other, lane)
    passing = own.role == PASSING and other.role == PASSING
    if passing and other.priority >> DEPTH_BITS == priority >> DEPTH_BITS:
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
def step_aside(
    parameters: Parameters,
    course: Course,
    guide: Guide,
    own: Message,
    nearest: Nearest,
    standing: Standing,
    leader: Message,
    proposal: Vec,
    wanted: Vec,
) -> Vec:
    """Return the velocity [m/s] that leaves the leader's lane, and claim the room for it."""
    level = level_of(leader.priority)
    for_passage = level >= NEAR_PASSAGE and level <= LEAVING_BERTH
    say = 0.0 if for_passage else leeway(parameters, standing)
    if guide.to_go < HOME_RANGE * parameters.radius and standing.cornered > PUSHING_TIME:
        say = 0.0  # or the pull of its goal would keep it dithering on the spot
    bias = guide_velocity(parameters, guide) * (FIRM_BIAS + GUIDE_BIAS * say)
    bias += proposal * (POLICY_BIAS * say)
    bias = bias * (1.0 / parameters.max_speed) + standing.escape * PERSISTENCE
    wariness = 1.0 + max(standing.cornered - PUSHING_TIME, 0.0)
    standing.turn += 1
    standing.escape = choose_sidestep(
        parameters, course, own, nearest, leader, standing, bias, wariness
    )
    # A priority that runs out of depth dies, or robots could hand it round a ring for minutes.
    spent = 1 if course.planar else SPATIAL_DEPTH
    own.priority = leader.priority - spent if leader.priority & (DEPTHS - 1) >= spent else 0
    own.role = CRUISING
    announce_step(parameters, own, standing.escape * (SIDESTEP_CLAIM * parameters.radius))
    speed = (1.0 + SIDESTEP_URGE * say) * parameters.max_speed
    return wanted * (OWN_SHARE * say) + standing.escape * speed


@portable
def give_way(
    parameters: Parameters,
    course: Course,
    nearby: Course,
    guide: Guide,
    own: Message,
    neighbors: Neighbors,
    nearest: Nearest,
    standing: Standing,
    proposal: Vec,
) -> Vec:
    """Return the velocity [m/s] to try in place of the proposal, and put any claim in `own`."""
    track_progress(parameters, guide, standing)
    if not guide.scout.busy:  # only one of the three searches gets time in a tick
        if standing.berth.stage == SURVEYED:
            watch_for_passage(parameters, course, guide, standing.passage)
        survey_berth(parameters, course, guide.goal, standing.berth)
    proposal = shortened(proposal, parameters.max_speed) if is_finite(proposal) else zero()
    wanted = stake_claim(parameters, guide, own, neighbors, nearest, standing, proposal)

    lane = Lane()
    leader = -1  # the highest claimant whose lane we are in
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        if must_heed(parameters, own, standing.priority, other, lane):
            from_stop = offset_to_lane(lane, squashed(parameters, guide.origin))
            from_here = offset_to_lane(lane, squashed(parameters, own.position))
            outside = min(norm(from_stop), norm(from_here)) / parameters.radius - LANE_WIDTH
            if outside < VERGE:
                inward = max(dot(wanted, unit(from_stop)), 0.0)
                wanted -= unit(from_stop) * (min(2.0 - 2.0 * outside / VERGE, 1.0) * inward)
            if outside < 0.0 and (leader < 0 or other.priority > nearest.messages[leader].priority):
                leader = slot
    if leader >= 0:
        other = nearest.messages[leader]
        wanted = step_aside(
            parameters, nearby, guide, own, nearest, standing, other, proposal, wanted
        )
    else:
        standing.escape = zero()

    track_cornering(parameters, standing, own.position, own.priority, leader >= 0)
    wanted = eased(parameters, standing, proposal, wanted)
    # Leaving the goal forfeits the whole time parked, so a robot first tries to make do within it.
    pressed = standing.cornered > RELUCTANCE or level_of(own.priority) >= NEAR_PASSAGE
    if is_home(parameters, guide) and not pressed:
        return leashed(parameters, guide, wanted)
    return wanted
