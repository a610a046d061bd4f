"""Where two robots can pass each other, and keeping to the right there."""

from glas.geometry.map import CORNER_CLEARANCE, Map, nearest_fixed
from glas.onboard.comms.intent import Intent
from glas.onboard.comms.message import STEPS
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.forecasts import Forecasts
from glas.portable import Vec, portable
from glas.portable.vector import cross, dot, level, norm, unit, zero
from glas.vehicles.parameters import Parameters

HEADING_STEPS = 3  # of an intent, that give its direction
OPPOSED = -0.5  # cosine of the angle between directions


@portable
def second_lane(parameters: Parameters, world: Map) -> float:
    """Return how far [m] from a wall a robot is that passes another which is against it."""
    return world.radius + 2.0 * parameters.radius


@portable
def passing_room(parameters: Parameters, world: Map, point: Vec, wall: Vec) -> float:
    """Return the room [m] round such a robot, at the wall that is an offset [m] from a point."""
    second = point + wall - unit(wall) * second_lane(parameters, world)
    return norm(nearest_fixed(world, second))


@portable
def is_narrow(parameters: Parameters, constants: Constants, world: Map, point: Vec) -> bool:
    """Return whether a robot against the wall nearest a point would leave no room for a second."""
    wall = nearest_fixed(world, point)
    if norm(wall) > second_lane(parameters, world):
        return False
    return passing_room(parameters, world, point, wall) < constants.narrowness * world.radius


@portable
def count_oncoming(forecasts: Forecasts, route: Intent) -> float:
    heading = unit(route.points[HEADING_STEPS] - route.points[0])
    count = 0.0
    for index in range(forecasts.count):
        points = forecasts.items[index].intent.points
        count += 1.0 if dot(unit(points[HEADING_STEPS] - points[0]), heading) < OPPOSED else 0.0
    return count


@portable
def keep_right(
    parameters: Parameters, constants: Constants, world: Map, to_go: float, route: Intent
) -> Vec:
    """Move a route of a length [m] off the walls on its left. Return the velocity [m/s] for that.

    Shortest routes hug the same corners in both directions, so opposite flows would keep crossing.
    A route that leads through a narrow place stays as it is.
    """
    step = constants.step * parameters.radius
    shifts = Intent()
    for index in range(1, STEPS + 1):
        point = route.points[index]
        wall = level(nearest_fixed(world, point))
        heading = route.points[min(index + 1, STEPS)] - route.points[index - 1]
        wanted = constants.lane_offset * parameters.radius
        if norm(wall) < wanted and cross(heading, wall).z > 0.0:
            room = passing_room(parameters, world, point, wall)
            if room < constants.narrowness * world.radius:
                return zero()
            widest = second_lane(parameters, world) + room - CORNER_CLEARANCE * world.radius
            from_ends = min(step * float(index), to_go - step * float(index + 2))
            shift = min(min(wanted, widest) - norm(wall), constants.lane_slope * from_ends)
            shifts.points[index] = unit(wall) * -max(shift, 0.0)
    slope = zero()
    for index in range(1, STEPS + 1):
        route.points[index] += shifts.points[index]
        if index <= HEADING_STEPS:
            slope += shifts.points[index] * (1.0 / (step * float(index * HEADING_STEPS)))
    return slope * (constants.lane_gain * parameters.max_speed)
