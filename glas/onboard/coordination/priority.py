"""Who goes first. A priority is a level and then a rank, which is random.

A robot that is in the way of a higher claim inherits that priority, as in PIBT (Okumura et al.
2019), so that others make room for it in turn. Among its heirs, the sooner a robot must move, the
less *remote* it is, and the earlier it goes. So a queue in a lane is backed out from its front.
"""

from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.progress import Progress
from glas.onboard.guide import Guide
from glas.portable import Record, portable, record
from glas.portable.vector import clamp
from glas.vehicles.parameters import Parameters

RANK_BITS = 6
RANKS = 64
REMOTENESS_BITS = 7
MAX_REMOTENESS = 16  # steps; past it a priority dies, or heirs would keep handing it round

# Levels. That of a parked robot is zero.
TRAVELLING = 80  # before gains and losses
TAKING_OVER = 256
TOP_LEVEL = 400
ABOVE_ALL = (TOP_LEVEL + 1) << (RANK_BITS + REMOTENESS_BITS) | MAX_REMOTENESS

MAX_TO_GO = 150.0  # radii to go, past which they cost no more levels
DEEPEST = 40.0  # radii into a passage, past which they gain no more
PASSAGE_END = 4.0  # radii without a narrow place


@record
class Seniority(Record):
    """What a robot's own priority follows from. Times are in waiting units."""

    rank: int
    passage_start: float  # how far it had to go where its passage began [m]; zero outside one
    passage_depth: float  # the farthest that it has gone in [m]
    passage_seen: float  # and where that was last narrow [m]
    takeover: float  # left of a takeover
    takeover_level: int
    learned: float  # the network's priority, smoothed


@portable
def precedence(priority: int, remoteness: int) -> int:
    """Return one number that orders claims."""
    return (priority << REMOTENESS_BITS) + MAX_REMOTENESS - remoteness if priority > 0 else 0


@portable
def priority_of(order: int) -> int:
    return order >> REMOTENESS_BITS


@portable
def remoteness_of(order: int) -> int:
    return MAX_REMOTENESS - (order & ((1 << REMOTENESS_BITS) - 1))


@portable
def inherited(order: int, step: int) -> int:
    """Return the precedence of a robot that a claim will reach in some step."""
    return order - 1 - step if remoteness_of(order) + step < MAX_REMOTENESS else 0


@portable
def is_echo(order: int, own: int) -> bool:
    """Return whether a precedence is our own of a while ago, handed on by others."""
    return remoteness_of(order) > 0 and priority_of(order) & (RANKS - 1) == priority_of(own) & (
        RANKS - 1
    )


@portable
def leave_passage(seniority: Seniority) -> None:
    seniority.passage_start = 0.0
    seniority.passage_depth = 0.0


@portable
def track_passage(parameters: Parameters, guide: Guide, narrow: bool, seniority: Seniority) -> None:
    if narrow:
        seniority.passage_start = max(
            seniority.passage_start, guide.to_go + 2.0 * parameters.radius
        )
        seniority.passage_depth = max(
            seniority.passage_depth, seniority.passage_start - guide.to_go
        )
        seniority.passage_seen = guide.to_go
    elif abs(guide.to_go - seniority.passage_seen) > PASSAGE_END * parameters.radius:
        leave_passage(seniority)


@portable
def precedence_at(level: int, seniority: Seniority) -> int:
    return precedence((level << RANK_BITS) + (seniority.rank & (RANKS - 1)), 0)


@portable
def own_precedence(
    parameters: Parameters, constants: Constants, progress: Progress, seniority: Seniority
) -> int:
    """Return a robot's precedence before it inherits any: high if yielding would cost much."""
    gain = constants.waiting_levels * progress.waited
    gain += constants.network_levels * seniority.learned
    if progress.has_been_home:
        gain -= constants.displaced_levels
    else:
        depth = min(seniority.passage_depth / parameters.radius, DEEPEST)
        to_go = min(progress.least_to_go / parameters.radius, MAX_TO_GO)
        gain += constants.passage_levels * depth - constants.nearness_levels * to_go
    if seniority.takeover > 0.0:
        return precedence_at(seniority.takeover_level, seniority)
    level = int(clamp(float(TRAVELLING) + gain, 1.0, float(TAKING_OVER - 1)))
    return 0 if progress.is_home else precedence_at(level, seniority)


@portable
def raise_level(rival: int, seniority: Seniority) -> None:
    """Choose a level above a precedence, and a fresh rank, which keeps contests from repeating."""
    level = priority_of(rival) >> RANK_BITS
    seniority.rank = ((seniority.rank & 0xFFFF) * 25173 + 13849) >> 3
    seniority.takeover_level = max(level + 1, TAKING_OVER) if level < TOP_LEVEL else TAKING_OVER


@portable
def chance(seniority: Seniority) -> float:
    """Return a factor from 0.5 to 1.5 that changes with the rank, so that robots take turns."""
    return 0.5 + float(seniority.rank & 15) / 15.0
