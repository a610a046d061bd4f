"""Getting out of another robot's lane."""

from glas.onboard.frame import Frame, align_frame
from glas.onboard.lanes import LANE_WIDTH, Lane, offset_to_lane, read_lane
from glas.onboard.message import BEND, END, Inbox, Message, Nearest, way_point
from glas.onboard.parameters import Parameters, squashed
from glas.portable import Vec, portable
from glas.portable.vector import dot, nearest_on_segment, norm, shortened, unit, zero
from glas.world.course import Course, nudged_clear, room_along

SIDESTEP = 3.0  # radii; the length of a trial move
SPOKES = 16  # directions tried in each plane
SPOKE_COSINE = 0.9238795
SPOKE_SINE = 0.3826834
COURTESY_RANGE = 8.0  # radii from a parked robot, within which it leans away from others' lanes


@portable
def crowding(
    parameters: Parameters, inbox: Inbox, nearest: Nearest, priority: int, start: Vec, step: Vec
) -> float:
    """Return how far [m] a move cuts into other robots. Those that will not give way count more."""
    total = 0.0
    for slot in range(nearest.count):
        other = inbox.messages[nearest.indices[slot]]
        offset = start - squashed(parameters, other.position)
        overlap = min(norm(offset), 2.1 * parameters.radius) - norm(
            nearest_on_segment(offset, step)
        )
        if overlap > 0.0:
            total += overlap * (3.0 if other.priority >= priority else 0.7)
    return total


@portable
def choose_sidestep(
    parameters: Parameters,
    course: Course,
    own: Message,
    inbox: Inbox,
    nearest: Nearest,
    leader: Message,
    bias: Vec,
) -> Vec:
    """Return the direction that best leaves the leader's lane, or else retreats along it."""
    radius = parameters.radius
    lane = Lane()
    read_lane(parameters, leader, lane)
    frame = Frame()
    align_frame(frame, way_point(parameters, leader, BEND))
    origin = nudged_clear(course, own.position + own.velocity * parameters.tau)
    start = squashed(parameters, origin)
    best = zero()
    best_rating = -1e9
    for plane in range(1 if course.planar else 2):
        cosine = 1.0
        sine = 0.0
        for _spoke in range(SPOKES):
            direction = frame.forward * cosine + (frame.up if plane else frame.left) * sine
            step = squashed(
                parameters, direction * room_along(course, origin, direction, SIDESTEP * radius)
            )
            clear = min(norm(offset_to_lane(lane, start + step)), (LANE_WIDTH + 0.5) * radius)
            retreat = 0.25 * norm(start + step - lane.start)
            blocked = crowding(parameters, inbox, nearest, leader.priority, start, step)
            rating = (clear + retreat - blocked) / radius + dot(direction, bias)
            if rating > best_rating:
                best = direction
                best_rating = rating
            turned = SPOKE_COSINE * cosine - SPOKE_SINE * sine
            sine = SPOKE_SINE * cosine + SPOKE_COSINE * sine
            cosine = turned
    return best


@portable
def courteous_offset(
    parameters: Parameters, goal: Vec, own: Message, inbox: Inbox, nearest: Nearest
) -> Vec:
    """Return how far [m] a parked robot leans from its goal, within tolerance, to let others by."""
    radius = parameters.radius
    lane = Lane()
    lean = zero()
    here = squashed(parameters, own.position)
    for slot in range(nearest.count):
        other = inbox.messages[nearest.indices[slot]]
        nearness = 1.0 - nearest.squares[slot] / (COURTESY_RANGE * COURTESY_RANGE * radius * radius)
        if nearness > 0.0 and norm(way_point(parameters, other, END)) > min(
            parameters.goal_tolerance, 1.5 * radius
        ):
            read_lane(parameters, other, lane)
            intrusion = (LANE_WIDTH + 0.3) * radius - norm(
                offset_to_lane(lane, squashed(parameters, goal))
            )
            if intrusion > 0.0:
                lean -= unit(offset_to_lane(lane, here)) * (intrusion * min(2.0 * nearness, 1.0))
    return shortened(lean, 0.8 * parameters.goal_tolerance)
