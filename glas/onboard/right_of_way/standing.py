"""A robot's priority, and the record of progress that it follows from.

A priority is a level, then a rank, then a depth that falls by one each time it is handed on.
In the open the rule is gentle: robots still lean on their policy, which loses far less time in a
crowd. At a passage, or when a robot has long got nowhere, it is obeyed outright, which ends jams.
"""

from glas.onboard.guide import Guide, is_stranded
from glas.onboard.parameters import Parameters
from glas.onboard.right_of_way.berth import UNSURVEYED, Berth
from glas.onboard.right_of_way.passages import Passage
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import clamp, norm

DEPTH_BITS = 4
RANK_BITS = 7
DEPTHS = 16
RANKS = 128

DISPLACED = 1  # the level of a robot that has been home
TRAVELLING = 2
NEAR_PASSAGE = 3
IN_PASSAGE = 4
LEAVING_BERTH = 7  # also the most that a convoy can hold
TAKING_OVER = 8
TOP_LEVEL = 15

PATIENCE = 1.6  # beats without progress before claiming
CLAIM_TIME = 2.4  # beats that a claim outlasts the stall
CORNERED_TIME = 12.0  # beats of failing to make way before taking over
BLOCKED_TIME = 18.0  # beats of claiming without moving before taking over
HOPEFUL_TIME = 22.0  # beats without getting nearer than ever, before the rule starts to harden
DESPAIR_TIME = 30.0  # beats that it takes to harden
EXILE_TIME = 10.0  # beats of being kept from its goal before a displaced robot is travelling
TAKEOVER_TIME = 5.5  # beats that a takeover lasts
QUEUE_TIME = 100.0  # beats at a passage without getting nearer before rising a level
PROGRESS = 0.45  # radii along the route that count as progress


@record
class Standing(Record):
    """What right of way remembers from tick to tick. Times are in beats."""

    rank: int
    level: int  # for claims in the open
    passage_level: int  # for claims to a passage
    takeover_level: int
    takeover: float  # left of a takeover
    recent_to_go: float  # [m]; follows the robot back when it is pushed
    stalled: float  # since that last fell
    least_to_go: float  # [m]; does not
    despair: float  # since that last fell
    claim: float  # left of the claim that a stall began
    cornered: float  # spent claiming a lane without moving
    anchor: Vec  # where that began [m]
    escape: Vec  # direction of the last step aside
    turn: int  # counts the ticks spent stepping aside
    dodge: Vec  # the last one [m/s]
    passage: Passage
    berth: Berth
    priority: int  # in this tick, whether claimed or not
    change: Vec  # that the rule made to the proposal in this tick [m/s]


@portable
def begin_trip(standing: Standing) -> None:
    standing.level = TRAVELLING
    standing.passage_level = NEAR_PASSAGE
    standing.recent_to_go = 1e9
    standing.least_to_go = 1e9
    standing.passage.first_seen = -1.0
    standing.passage.entry = -1.0
    standing.passage.left_at = -1.0
    standing.berth.stage = UNSURVEYED


@portable
def priority_at(standing: Standing, level: int) -> int:
    return (level * RANKS + (standing.rank & (RANKS - 1))) * DEPTHS + DEPTHS - 1


@portable
def level_of(priority: int) -> int:
    return priority >> (DEPTH_BITS + RANK_BITS)


@portable
def is_home(parameters: Parameters, guide: Guide) -> bool:
    within = 0.98 * parameters.goal_tolerance
    near = guide.to_go < 1.5 * within and norm(guide.target - guide.origin) < within
    return near and not guide.calling


@portable
def is_at_passage(standing: Standing) -> bool:
    return standing.passage.entry >= 0.0 or standing.passage.left_at >= 0.0


@portable
def rise_above(standing: Standing, level: int) -> None:
    """Rise for passages on the rest of the trip. A fresh rank keeps contests from repeating."""
    standing.passage_level = max(standing.passage_level, min(level + 1, LEAVING_BERTH))
    standing.rank = ((standing.rank & 0xFFFF) * 25173 + 13849) >> 3


@portable
def take_over(standing: Standing, level: int) -> None:
    """Outrank a level for a while. From the top it starts again, so that no contest can tie."""
    rise_above(standing, level)
    standing.takeover_level = max(level + 1, TAKING_OVER) if level < TOP_LEVEL else TAKING_OVER
    standing.takeover = TAKEOVER_TIME


@portable
def track_progress(parameters: Parameters, guide: Guide, standing: Standing) -> None:
    elapsed = parameters.dt / parameters.beat
    stride = PROGRESS * parameters.radius
    standing.claim -= elapsed
    standing.takeover -= elapsed
    standing.stalled += elapsed
    standing.despair += elapsed
    standing.recent_to_go += guide.revision  # learning that the way is longer is no setback
    standing.least_to_go += guide.revision
    covered = norm(guide.goal - guide.target) > parameters.goal_tolerance
    if covered or is_stranded(guide):  # no claim could bring it home
        standing.stalled = 0.0
    if is_home(parameters, guide):
        standing.level = DISPLACED
        standing.passage_level = NEAR_PASSAGE
        standing.claim = 0.0
        standing.recent_to_go = 1e9
        standing.least_to_go = 1e9
    if guide.to_go < standing.recent_to_go - stride:
        standing.stalled = 0.0
        standing.recent_to_go = guide.to_go
    standing.recent_to_go = max(standing.recent_to_go, guide.to_go - stride)
    if guide.to_go < standing.least_to_go - stride:
        standing.despair = 0.0
        standing.least_to_go = guide.to_go
    if standing.stalled > EXILE_TIME:  # or a parked robot could outrank it for ever
        standing.level = TRAVELLING
    if standing.stalled > PATIENCE + parameters.tau / parameters.beat:
        standing.claim = CLAIM_TIME
    if is_at_passage(standing) and standing.despair > QUEUE_TIME:
        rise_above(standing, max(standing.passage_level, IN_PASSAGE))
        standing.despair = 0.0


@portable
def leeway(parameters: Parameters, standing: Standing) -> float:
    """Return how much say a robot's policy keeps under the rule, from one down to zero."""
    if is_at_passage(standing):
        return 0.0
    return clamp((HOPEFUL_TIME + DESPAIR_TIME - standing.despair) / DESPAIR_TIME, 0.0, 1.0)


@portable
def track_cornering(
    parameters: Parameters, standing: Standing, position: Vec, claimed: int, yielding: bool
) -> None:
    """Take over if the priority `claimed` has long failed to get us moving."""
    standing.cornered += parameters.dt / parameters.beat
    if claimed == 0 or norm(position - standing.anchor) > parameters.radius:
        standing.cornered = 0.0
        standing.anchor = position
    if standing.cornered > (CORNERED_TIME if yielding else BLOCKED_TIME):
        take_over(standing, level_of(claimed))
        standing.cornered = 0.0
