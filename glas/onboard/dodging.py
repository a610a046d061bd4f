"""Getting out of the way of bodies that do not cooperate.

The barrier only keeps a robot from closing on a body. Staying untouched takes moving in time.
"""

from glas.onboard.frame import Frame, align_frame
from glas.onboard.guide import Guide
from glas.onboard.lanes import announce_step
from glas.onboard.message import Bodies, Message, Nearest
from glas.onboard.parameters import Parameters, squashed
from glas.onboard.right_of_way.sidestep import SPOKES, crowding, next_spoke
from glas.onboard.right_of_way.standing import TOP_LEVEL, Standing, priority_at
from glas.portable import Vec, portable
from glas.portable.vector import dot, level, norm, unit, zero
from glas.world.course import Course, nudged_clear, room_along

COMFORT = 2.0  # radii beyond the barrier's distance that a robot likes to keep from a body
GLANCES = 8  # moments at which a move is checked
GLANCE_TIME = 1.25  # beats between them
FADING = 0.8  # weight of each against the one before
DOUBT = 0.15  # of a body's top speed: how fast it may stray from its heading
DODGE_CLAIM = 4.0  # radii

# Weights in a dodge's rating, against one for each squared radius of discomfort
WISH_WEIGHT = 0.5  # for going as the robot wanted
HABIT_WEIGHT = 0.3  # and as it dodged last
CROWD_WEIGHT = 0.6


@portable
def discomfort(
    parameters: Parameters, bodies: Bodies, origin: Vec, velocity: Vec, room: float
) -> float:
    """Return the squared radii by which bodies intrude, on a move that ends after `room` [m]."""
    total = 0.0
    longest = room / max(norm(velocity), 1e-9)
    for index in range(bodies.count):
        body = bodies.items[index]
        liked = body.radius + parameters.clearance + COMFORT * parameters.radius
        weight = 1.0
        for glance in range(GLANCES):
            ahead = float(glance + 1) * GLANCE_TIME * parameters.beat
            there = body.position + body.velocity * (ahead + parameters.body_age)
            offset = level(there - origin - velocity * min(ahead, longest))
            intrusion = (liked + DOUBT * body.max_speed * ahead - norm(offset)) / parameters.radius
            total += weight * max(intrusion, 0.0) * intrusion
            weight *= FADING
    return total


@portable
def dodge(
    parameters: Parameters,
    course: Course,
    guide: Guide,
    own: Message,
    bodies: Bodies,
    nearest: Nearest,
    standing: Standing,
    wanted: Vec,
) -> Vec:
    """Return the wanted velocity [m/s] or, if it leads near a body, a better one with a claim."""
    origin = nudged_clear(course, guide.origin)
    reach = float(GLANCES) * GLANCE_TIME * parameters.radius
    room = room_along(course, origin, unit(wanted), min(reach, guide.to_go + parameters.radius))
    if discomfort(parameters, bodies, origin, wanted, room) == 0.0:
        standing.dodge = zero()
        return wanted
    frame = Frame()
    align_frame(frame, level(wanted))
    bias = (wanted * WISH_WEIGHT + standing.dodge * HABIT_WEIGHT) * (1.0 / parameters.max_speed)
    best = zero()
    best_rating = -discomfort(parameters, bodies, origin, best, 0.0)
    spoke = Vec(1.0, 0.0, 0.0)
    for _spoke in range(SPOKES):
        direction = frame.forward * spoke.x + frame.left * spoke.y
        room = room_along(course, origin, direction, reach)
        step = direction * min(room, DODGE_CLAIM * parameters.radius)
        blocked = crowding(
            parameters, nearest, own.priority + 1, squashed(parameters, origin), step
        )
        rating = dot(direction, bias) - CROWD_WEIGHT * blocked / parameters.radius
        rating -= discomfort(parameters, bodies, origin, direction * parameters.max_speed, room)
        if rating > best_rating:
            best = direction * parameters.max_speed
            best_rating = rating
        spoke = next_spoke(spoke)
    standing.dodge = best
    standing.cornered = 0.0
    own.priority = priority_at(standing, TOP_LEVEL)
    announce_step(parameters, own, best * (DODGE_CLAIM * parameters.beat))
    return best
