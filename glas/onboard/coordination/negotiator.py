"""What a robot remembers from one round of negotiation to the next."""

from glas.onboard.comms.intent import Intent
from glas.onboard.coordination.priority import Seniority
from glas.onboard.coordination.progress import Progress
from glas.portable import Record, Vec, record


@record
class Negotiator(Record):
    """Times are in waiting units."""

    progress: Progress
    seniority: Seniority
    plan: Intent
    plan_age: float  # in time units
    searched: bool  # for the plan; otherwise it is the route
    on_route: bool  # for the plan's first step
    precedence: int  # with any that it has inherited
    claims: bool
    insists: bool
    claim: float  # left of a claim for its own sake
    confinement: float  # left of the time for which it counts as being at a passage
    cornered: float  # spent finding no way to yield
    cornered_by: int  # the sender to which it last found none
    oncoming: float  # robots that it has lately seen coming the other way, on average
    sidestep: Vec  # the velocity that keeps it to the right [m/s]
