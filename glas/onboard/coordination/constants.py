"""The constants of coordination. A policy file holds their values, and `glas train` fits them."""

from glas.portable import Record, record


@record
class Constants(Record):
    """Lengths are in radii, times in waiting units, and costs in steps of delay.

    A waiting unit is about the time to move one radius: see `waiting_unit`.
    """

    # The search
    step: float  # how far a robot goes along its route in one step of an intent
    stride: float  # and how far off it, as a multiple of that
    delay_discount: float  # a delay k steps ahead costs 1 / (1 + k delay_discount)
    conflict_discount: float  # and likewise a conflict with a higher claim
    travel_cost: float  # for each step of a move that is no progress
    leaving_cost: float  # of leaving the goal
    retry_cost: float  # of setting off again in a direction that was blocked
    greed: float  # by which the search favors a plan for each step that it has

    # Conflicts cost a weight, times the square of how far within `gap` two robots come
    gap: float
    contact: float  # within this, one is in the other's way
    insisting_weight: float  # a robot that insists on a higher priority
    higher_weight: float  # or only claims it
    lower_weight: float  # or claims a lower one
    unclaimed_weight: float  # a robot that claims none
    parked_weight: float
    impatience: float  # those three are divided by 1 + impatience * the time without progress
    courtesy: float  # more weight in the first step, for each radius of padding that one asks for

    # Claims and priority
    narrowness: float  # a place is narrow if a second robot would have less room than this
    patience: float  # of a stall, before claiming
    claim_time: float  # that a claim outlasts its reason
    hardening_time: float  # without progress, before insisting
    padding_time: float  # of being blocked, after which a robot asks for half the most padding
    blocked_memory: float  # for which it remembers the direction that was blocked
    nearness_levels: float  # lost for each radius still to go
    passage_levels: float  # gained for each radius gone into a passage
    waiting_levels: float  # gained for each waiting unit without progress
    network_levels: float  # gained for a network's priority of one
    network_memory: float  # over which that is smoothed [time units]
    displaced_levels: float  # lost by a robot that has been home
    jam_time: float  # of finding no way to yield, before taking over
    takeover_time: float

    # Steering
    urgency: float  # how much faster than planned a robot sets off to yield
    spacing: float  # from its neighbors, that it then keeps
    spacing_gain: float  # top speeds for each radius that they are nearer
    spacing_share: float  # of that, for a claimant on its route
    yielding_share: float  # of the network's correction that a robot follows if it must yield
    claimant_share: float  # and that a robot on its route does, if it only claims
    lean_range: float  # to the robots for which a parked one leans
    lean_width: float  # from their ways, within which it does
    lean_gain: float

    # Leading a joint search
    stall_time: float  # of standing still, before a robot leads
    displaced_time: float  # or of failing to get home again
    stuck_time: float  # or of getting no nearer
    group_size: float  # the most robots on their way nearby, with which it does
    group_growth: float  # more of them for each waiting unit
    group_rest: float  # before it does again

    # Keeping to the right
    lane_traffic: float  # oncoming robots, on average, from which a robot does
    lane_memory: float  # of that average [time units]
    lane_offset: float  # from a wall on its left
    lane_slope: float  # at which it moves over
    lane_gain: float

    # Tolls on routes, in radii for each radius near a robot that claims
    toll_range: float  # how near
    toll_lead: float  # how far ahead of it, if it moves
    base_toll: float
    slowness_toll: float  # more if it stands
    oncoming_toll: float  # more against its direction, and less along it
    toll_limit: float  # on a route, past which a robot searches for another
    toll_interval: float  # between looks at the tolls [time units]


RANGES = {  # within which each is fitted, and outside which a policy file is refused
    "step": (1.2, 2.4),
    "stride": (0.9, 1.7),
    "delay_discount": (0.03, 1.0),
    "conflict_discount": (0.1, 3.0),
    "travel_cost": (0.01, 1.0),
    "leaving_cost": (0.3, 15.0),
    "retry_cost": (1.0, 50.0),
    "greed": (0.02, 0.6),
    "gap": (1.8, 2.5),
    "contact": (1.2, 2.0),
    "insisting_weight": (4.0, 150.0),
    "higher_weight": (0.2, 10.0),
    "lower_weight": (0.01, 1.0),
    "unclaimed_weight": (0.05, 4.0),
    "parked_weight": (0.1, 8.0),
    "impatience": (0.05, 3.0),
    "courtesy": (0.5, 60.0),
    "narrowness": (1.0, 2.8),
    "patience": (0.15, 5.0),
    "claim_time": (0.6, 10.0),
    "hardening_time": (3.0, 120.0),
    "padding_time": (0.5, 8.0),
    "blocked_memory": (1.5, 20.0),
    "nearness_levels": (0.03, 1.5),
    "passage_levels": (0.1, 4.0),
    "waiting_levels": (0.005, 0.8),
    "network_levels": (0.5, 40.0),
    "network_memory": (0.5, 20.0),
    "displaced_levels": (10.0, 120.0),
    "jam_time": (5.0, 80.0),
    "takeover_time": (10.0, 80.0),
    "urgency": (0.8, 2.5),
    "spacing": (2.2, 5.0),
    "spacing_gain": (0.1, 3.0),
    "spacing_share": (0.05, 1.5),
    "yielding_share": (0.1, 1.5),
    "claimant_share": (0.1, 1.0),
    "lean_range": (4.0, 10.0),
    "lean_width": (2.2, 4.5),
    "lean_gain": (0.6, 4.0),
    "stall_time": (3.0, 30.0),
    "displaced_time": (5.0, 60.0),
    "stuck_time": (20.0, 150.0),
    "group_size": (0.5, 4.0),
    "group_growth": (0.01, 0.1),
    "group_rest": (2.0, 20.0),
    "lane_traffic": (0.2, 5.0),
    "lane_memory": (2.0, 40.0),
    "lane_offset": (3.0, 5.0),
    "lane_slope": (0.2, 1.5),
    "lane_gain": (0.3, 3.0),
    "toll_range": (1.2, 5.0),
    "toll_lead": (0.2, 6.0),
    "base_toll": (0.03, 2.0),
    "slowness_toll": (0.1, 4.0),
    "oncoming_toll": (0.2, 6.0),
    "toll_limit": (2.0, 40.0),
    "toll_interval": (1.5, 12.0),
}
