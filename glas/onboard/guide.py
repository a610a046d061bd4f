"""The guide: the way to the goal if no other robot existed."""

from glas.onboard.parameters import Parameters
from glas.portable import Record, Vec, portable, record
from glas.portable.vector import norm, shortened, unit
from glas.world.course import Course, free_length, in_sight, nudged_clear
from glas.world.route import Route, Search, find_route

REPLAN_INTERVAL = 1.0  # beats between searches, at least
SPARE_WAYPOINTS = 4  # a route too long to hold is extended when this few are left
ROUNDED = 0.6  # radii from a waypoint at which it counts as passed
KEEP_CLEARANCE = 0.85  # radii; the barrier slides a robot past what its line just grazes
APPROACH_TIME = 0.5  # beats; the time constant of the last stretch to the goal


@record
class Guide(Record):
    """A robot's route, and how far along it is."""

    goal: Vec  # [m]
    route: Route
    next: int  # the waypoint being headed for
    rest: float  # beats until the next search is allowed
    origin: Vec  # the robot's stop point at the last update [m]
    to_go: float  # length of the route from `origin` [m]


@portable
def replan(course: Course, search: Search, guide: Guide, start: Vec) -> None:
    """Search afresh, if it is allowed yet. If no route is found, the old one stays."""
    if guide.rest <= 0.0:
        guide.rest = REPLAN_INTERVAL
        if find_route(course, search, start, guide.goal, guide.route):
            guide.next = 0


@portable
def set_goal(course: Course, search: Search, guide: Guide, position: Vec, goal: Vec) -> None:
    """Head for a new goal [m]. A robot with no route to it stays where it is."""
    guide.goal = nudged_clear(course, goal)
    guide.route.count = 1
    guide.route.points[0] = position
    guide.route.to_go[0] = norm(goal - position)
    guide.next = 0
    guide.rest = 0.0
    replan(course, search, guide, nudged_clear(course, position))


@portable
def is_open(parameters: Parameters, course: Course, start: Vec, end: Vec) -> bool:
    """Return whether a line is clear nearby; laxer than `in_sight`, so that neither flickers."""
    length = min(norm(end - start), parameters.sensing_radius)
    return (
        free_length(course, start, unit(end - start), length, KEEP_CLEARANCE * parameters.radius)
        >= length
    )


@portable
def can_step_back(parameters: Parameters, course: Course, guide: Guide, start: Vec) -> bool:
    """Return whether the waypoint last skipped is still on the way."""
    if guide.next == 0:
        return False
    skipped = guide.route.points[guide.next - 1]
    target = guide.route.points[guide.next]
    detour = norm(skipped - start) + norm(target - skipped) - norm(target - start)
    return detour < parameters.radius and is_open(parameters, course, start, skipped)


@portable
def update_guide(
    parameters: Parameters,
    course: Course,
    search: Search,
    guide: Guide,
    origin: Vec,
    doubtful: bool,
) -> None:
    """Pull the route taut from `origin` [m]. Replan if it is lost, or if it is `doubtful`."""
    route = guide.route
    start = nudged_clear(course, origin)
    guide.rest -= parameters.dt / parameters.beat
    running_out = route.to_go[route.count - 1] > 0.0 and guide.next + SPARE_WAYPOINTS >= route.count
    if doubtful or running_out:
        replan(course, search, guide, start)
    last_seen = guide.next
    while guide.next + 1 < route.count:
        rounded = norm(route.points[guide.next] - start) < ROUNDED * parameters.radius
        if not (rounded or in_sight(course, start, route.points[guide.next + 1])):
            break
        guide.next += 1
    if guide.next == last_seen and not is_open(parameters, course, start, route.points[guide.next]):
        if can_step_back(parameters, course, guide, start):
            guide.next -= 1
        else:
            replan(course, search, guide, start)
    guide.origin = origin
    guide.to_go = norm(route.points[guide.next] - origin) + route.to_go[guide.next]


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
    return max(APPROACH_TIME * parameters.beat, parameters.dt)


@portable
def homing_velocity(parameters: Parameters, offset: Vec) -> Vec:
    """Return the velocity [m/s] that brings the stop point to rest a small offset [m] away."""
    return offset * (1.0 / approach_time(parameters))


@portable
def guide_velocity(parameters: Parameters, guide: Guide) -> Vec:
    """Return the velocity [m/s] that follows the route at top speed and stops at its end."""
    ahead = route_ahead(guide, parameters.max_speed * approach_time(parameters))
    return homing_velocity(parameters, ahead)
