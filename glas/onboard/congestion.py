"""Choosing among passages by the traffic in them.

Each claim that a robot hears puts a toll on routes that pass it: more if the claimant is slow, and
more against its direction. Opposite flows thus part, and parallel passages become one-way by turns.
"""

from typing import Annotated

from glas.geometry.map import TOLL_UNIT, Map, Toll, toll_along
from glas.onboard.comms.intent import Intent, read_intent
from glas.onboard.comms.message import Message, Neighbors, is_claim, is_heard
from glas.onboard.coordination.constants import Constants
from glas.onboard.guide import Guide
from glas.portable import Array, Record, portable, record
from glas.portable.vector import norm, shortened
from glas.vehicles.parameters import Parameters

MAX_TOLLS = 34
FLOW_STEPS = 4  # of an intent, that give its direction
TOLLED_LEGS = 6  # of a route, which is about as far as a robot hears


@record
class Tolls(Record):
    items: Annotated[Array[Toll], MAX_TOLLS]


@portable
def levy_tolls(
    parameters: Parameters,
    constants: Constants,
    own: Message,
    neighbors: Neighbors,
    tolls: Tolls,
    world: Map,
) -> None:
    """Put the neighbors' tolls on a map."""
    world.tolls = tolls.items
    world.toll_range = constants.toll_range * parameters.radius
    intent = Intent()
    for index in range(neighbors.count):
        other = neighbors.messages[index]
        if world.toll_count < MAX_TOLLS and is_claim(other) and is_heard(parameters, own, other):
            read_intent(parameters, other, FLOW_STEPS, intent)
            ahead = (intent.points[FLOW_STEPS] - intent.points[0]) * (1.0 / float(FLOW_STEPS))
            flow = shortened(ahead, parameters.radius)
            slowness = max(1.0 - norm(other.velocity) / parameters.max_speed, 0.0)
            toll = tolls.items[world.toll_count]
            toll.position = other.position + flow * constants.toll_lead
            flow *= constants.oncoming_toll / (parameters.radius * TOLL_UNIT)
            toll.flow[0] = int(flow.x)
            toll.flow[1] = int(flow.y)
            toll.flow[2] = int(flow.z)
            toll.rate = int((constants.base_toll + constants.slowness_toll * slowness) / TOLL_UNIT)
            world.toll_count += 1


@portable
def is_congested(parameters: Parameters, constants: Constants, world: Map, guide: Guide) -> bool:
    """Return whether the tolls on a robot's route make it worth searching for another."""
    total = 0.0
    start = guide.origin
    for index in range(guide.next, min(guide.next + TOLLED_LEGS, guide.route.count)):
        total += toll_along(world, start, guide.route.points[index])
        start = guide.route.points[index]
    return total > constants.toll_limit * parameters.radius
