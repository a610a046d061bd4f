"""The guide: the way to the goal if no other robot existed."""

import math

from glas.geometry.map import (
    Map,
    Ray,
    aim_ray,
    cut_ray,
    free_length,
    in_sight,
    may_meet,
    nudged_clear,
)
from glas.geometry.shapes import Shape
from glas.onboard.blockages import Blockages
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import TINY, clamp, cross, dot, norm, shortened, unit
from glas.routing.bounded_astar import (
    BoundedAStar,
    begin_astar,
    continue_astar,
    found_count,
    write_found_route,
)
from glas.routing.route import RoadmapSearch, Route, find_route, put_waypoint
from glas.vehicles.braking import braking_span, coasting_time
from glas.vehicles.parameters import Parameters
from glas.vehicles.reference import Tracker

REPLAN_INTERVAL = 1.0  # time units between searches, at least
SPARE_WAYPOINTS = 4  # a route too long to hold is extended when this few are left
ROUNDED = 0.6  # radii from a waypoint at which it counts as passed
KEEP_CLEARANCE = 0.85  # radii; the barrier slides a robot past what its line just grazes
APPROACH_TIME = 0.5  # time units; the time constant of the last stretch to the goal
AIMING_RANGE = 0.5  # radii along the route, at most, at which the stop point aims
SWING = 2.0  # radii by which a robot may swing wide at a corner; from 2 to 8, times are alike
REJOINING = 30.0  # radii along a roadmap's route at which a robot that has lost it rejoins it
TICK_EFFORT = 2600  # that the bounded A* may spend in one tick


@record
class Guide(Record):
    """A robot's route, and how far along it is.

    A map with a roadmap gives routes at once, and leaves the bounded A* only the way back to them.
    On any other, the bounded A* finds the whole route over some ticks, while the old is followed.
    """

    target: Vec  # the goal as given [m]
    goal: Vec  # and moved clear of obstacles
    passing_through: bool  # the robot will go on from there, not rest
    next: int  # the waypoint being headed for
    rest: float  # time units until the next search is allowed
    origin: Vec  # the robot's stop point at the last update [m]
    to_go: float  # length of the route from `origin` [m]
    speed: float  # at which it should follow the route from there [m/s]
    outdated: bool  # something that the route did not reckon with is in its way
    renewed: bool  # a search has replaced the route since the last update
    revision: float  # by how much that changed `to_go` in this tick [m]
    toll_rest: float  # time units until it next looks at the traffic
    rejoin: int  # the waypoint that the bounded A* is bound for; -1 for the goal
    route: Route
    blockages: Blockages
    astar: BoundedAStar


@portable
def replan(world: Map, search: RoadmapSearch, guide: Guide, start: Vec, whole: bool) -> None:
    """Search for a `whole` route or one back to this, if that is allowed yet."""
    if guide.rest > 0.0 or guide.astar.busy:
        return
    guide.rest = REPLAN_INTERVAL
    guide.outdated = False
    guide.goal = nudged_clear(world, guide.target)
    route = guide.route
    guide.rejoin = -1
    if world.corner_count == 0:
        begin_astar(guide.astar, start, guide.goal)
    elif not whole:
        beyond = route.to_go[guide.next] - REJOINING * world.radius
        guide.rejoin = guide.next
        while guide.rejoin + 1 < route.count and route.to_go[guide.rejoin] > beyond:
            guide.rejoin += 1
        begin_astar(guide.astar, start, nudged_clear(world, route.points[guide.rejoin]))
    elif find_route(world, search, start, guide.goal, route):
        guide.next = 0
        guide.renewed = True


@portable
def search_on(world: Map, guide: Guide, effort: int) -> None:
    """Let the bounded A* work, and take up its route when done. If it finds none, the old stays."""
    astar = guide.astar
    continue_astar(world, astar, effort)
    guide.rest = REPLAN_INTERVAL  # so that a search that failed is seen to have, before the next
    if astar.busy or astar.current < 0:
        return
    route = guide.route
    beyond = route.to_go[guide.rejoin] if guide.rejoin >= 0 else 0.0
    kept = route.count - guide.rejoin - 1 if guide.rejoin >= 0 and astar.arrived else 0
    count = found_count(astar)
    route.count = 0
    for step in range(kept):  # in the order that overwrites none still to be moved
        index = step if count <= guide.rejoin else kept - 1 - step
        source = guide.rejoin + 1 + index
        put_waypoint(route, count + index, route.points[source], route.to_go[source])
    write_found_route(astar, beyond, route)
    guide.renewed = True
    guide.next = min(1, route.count - 1)


@portable
def finish_search(world: Map, guide: Guide) -> None:
    while guide.astar.busy:
        search_on(world, guide, TICK_EFFORT)


@portable
def set_goal(world: Map, search: RoadmapSearch, guide: Guide, position: Vec, goal: Vec) -> None:
    """Head for a new goal [m]. A robot stays where it is until it has a route."""
    guide.target = goal
    guide.route.count = 1
    guide.route.points[0] = position
    guide.route.to_go[0] = norm(goal - position)
    guide.origin = position
    guide.to_go = guide.route.to_go[0]
    guide.next = 0
    guide.rest = 0.0
    guide.outdated = True
    guide.astar.busy = False
    replan(world, search, guide, nudged_clear(world, position), True)


@portable
def check_route(world: Map, guide: Guide, shape: Shape) -> None:
    """Note whether a newly learned obstacle is in the route's way, or may be in the next one's."""
    ray = Ray()
    point = guide.origin
    for index in range(guide.next, guide.route.count):
        aim_ray(world, point, guide.route.points[index], ray)
        if may_meet(shape, ray):
            cut_ray(shape, 1, ray)
        point = guide.route.points[index]
    guide.outdated = guide.outdated or ray.hit == 1 or guide.astar.busy


@portable
def is_open(parameters: Parameters, world: Map, start: Vec, end: Vec) -> bool:
    """Return whether a line is clear nearby; laxer than `in_sight`, so that neither flickers."""
    length = min(norm(end - start), parameters.sensing_radius)
    return (
        free_length(world, start, unit(end - start), length, KEEP_CLEARANCE * world.radius)
        >= length
    )


@portable
def can_step_back(parameters: Parameters, world: Map, guide: Guide, start: Vec) -> bool:
    """Return whether the waypoint last skipped is still on the way."""
    if guide.next == 0:
        return False
    skipped = guide.route.points[guide.next - 1]
    target = guide.route.points[guide.next]
    detour = norm(skipped - start) + norm(target - skipped) - norm(target - start)
    return detour < parameters.radius and is_open(parameters, world, start, skipped)


@portable
def cornering_speed(parameters: Parameters, velocity: Vec, leg: Vec) -> float:
    """Return the speed [m/s] at which turning onto a leg swings the robot only SWING wide of it."""
    sine = norm(cross(unit(velocity), unit(leg))) if dot(velocity, leg) >= 0.0 else 1.0
    sideways = math.sqrt(2.0 * parameters.braking * SWING * parameters.radius)
    return sideways / max(sine, sideways / parameters.max_speed)


@portable
def update_guide(
    parameters: Parameters,
    world: Map,
    search: RoadmapSearch,
    guide: Guide,
    tracker: Tracker,
    stalled: bool,
) -> None:
    """Pull the route taut from the stop point. Replan if it is lost, or the robot has `stalled`."""
    route = guide.route
    origin = tracker.position + braking_span(parameters, tracker.velocity)
    start = nudged_clear(world, origin)
    guide.rest -= parameters.dt / parameters.time_unit
    running_out = route.to_go[route.count - 1] > 0.0 and guide.next + SPARE_WAYPOINTS >= route.count
    if guide.outdated or stalled or running_out:
        replan(world, search, guide, start, not guide.outdated)
    if guide.astar.busy:
        search_on(world, guide, TICK_EFFORT)
    last_seen = guide.next
    while guide.next + 1 < route.count:
        rounded = norm(route.points[guide.next] - start) < ROUNDED * parameters.radius
        if not (rounded or in_sight(world, start, route.points[guide.next + 1])):
            break
        guide.next += 1
    if guide.next == last_seen and not is_open(parameters, world, start, route.points[guide.next]):
        if can_step_back(parameters, world, guide, start):
            guide.next -= 1
        else:
            replan(world, search, guide, start, False)
    guide.origin = origin
    to_go = norm(route.points[guide.next] - origin) + route.to_go[guide.next]
    guide.revision = to_go - guide.to_go if guide.renewed else 0.0
    guide.renewed = False
    guide.to_go = to_go
    guide.speed = cornering_speed(parameters, tracker.velocity, route.points[guide.next] - origin)


@portable
def is_stranded(guide: Guide) -> bool:
    """Return whether no route has been found yet, so that the robot waits where it is."""
    return guide.route.count == 1 and guide.route.to_go[0] > 0.0


@portable
def is_home(parameters: Parameters, guide: Guide) -> bool:
    within = 0.98 * parameters.goal_tolerance
    near = guide.to_go < 1.5 * within and norm(guide.target - guide.origin) < within
    return near and not guide.passing_through


@portable
def route_ahead(guide: Guide, distance: float) -> Vec:
    """Return the offset [m] of the point `distance` along the route, or of its end."""
    point = guide.origin
    for index in range(guide.next, guide.route.count):
        leg = guide.route.points[index] - point
        point += shortened(leg, distance)
        distance -= norm(leg)
        if distance <= 0.0:
            break
    return point - guide.origin


@portable
def approach_time(parameters: Parameters) -> float:
    return max(
        APPROACH_TIME * parameters.time_unit, parameters.dt + 2.0 * coasting_time(parameters)
    )


@portable
def homing_velocity(parameters: Parameters, offset: Vec) -> Vec:
    """Return the velocity [m/s] that brings the stop point to rest a small offset [m] away."""
    return offset * (1.0 / approach_time(parameters))


@portable
def guide_velocity(parameters: Parameters, guide: Guide) -> Vec:
    """Return the velocity [m/s] that takes the stop point along the route, and rests it at the end.

    The robot trails its stop point, so it slows for a corner or the goal just when it must.
    """
    stride = guide.speed * approach_time(parameters)
    # Aiming further along could pull the robot into a thin wall that the route doubles round.
    near = AIMING_RANGE * parameters.radius
    held = guide.to_go - guide.route.to_go[guide.route.count - 1]
    gain = min(held, stride) / clamp(held, TINY, near)
    return homing_velocity(parameters, route_ahead(guide, near) * gain)
