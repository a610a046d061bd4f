"""What the network sees. Lengths are in radii, speeds in top speeds, and axes follow the guide.

One policy therefore serves robots of any size, speed and heading.
"""

from typing import Annotated

from glas.onboard.frame import Frame, align_frame
from glas.onboard.guide import Guide, guide_velocity, route_ahead
from glas.onboard.lanes import LANE_LENGTH
from glas.onboard.message import BEND, END, Message, Nearest, way_point
from glas.onboard.parameters import Parameters, squashed
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import clamp, dot, norm, shortened, unit
from glas.world.course import Course, wall_count, wall_distance, wall_normal
from glas.world.geometry import offset_to_shape
from glas.world.grid import cell_at

OWN_FEATURES = 12
NEIGHBOR_FEATURES = 17
OBSTACLE_FEATURES = 4
MAX_NEIGHBORS = 6
MAX_OBSTACLES = 4

OFFSET_SCALE = 0.25  # per radius; keeps features near one
NEIGHBOR_RANGE = 14.0  # radii
OBSTACLE_RANGE = 6.0  # radii
NEAR_WAY = 4.0  # radii along its route that a robot looks, besides the end of its lane


@record
class Sighting(Record):
    """The features of one neighbor."""

    weight: float  # from one when touching to zero at the edge of range, so nothing pops in
    features: Annotated[Array[float], NEIGHBOR_FEATURES]


@record
class Glimpse(Record):
    """Likewise of one obstacle."""

    weight: float
    features: Annotated[Array[float], OBSTACLE_FEATURES]


@record
class Observation(Record):
    """The network's input, with the frame of its output."""

    frame: Frame
    own: Annotated[Array[float], OWN_FEATURES]
    neighbor_count: int
    neighbors: Annotated[Array[Sighting], MAX_NEIGHBORS]
    obstacle_count: int
    obstacles: Annotated[Array[Glimpse], MAX_OBSTACLES]


@portable
def put_vector(frame: Frame, features: Array[float], start: int, vector: Vec) -> None:
    """Write a world vector as three features in the frame's axes."""
    features[start] = dot(frame.forward, vector)
    features[start + 1] = dot(frame.left, vector)
    features[start + 2] = dot(frame.up, vector)


@portable
def sight_neighbor(
    parameters: Parameters, frame: Frame, own: Message, other: Message, sighting: Sighting
) -> None:
    per_radius = 1.0 / parameters.radius
    offset = squashed(parameters, other.position - own.position) * per_radius
    distance = max(norm(offset), 2.0)
    far = way_point(parameters, other, END) * (per_radius / LANE_LENGTH)
    sighting.weight = (NEIGHBOR_RANGE - distance) / (NEIGHBOR_RANGE - 2.0)
    features = sighting.features
    put_vector(frame, features, 0, offset * OFFSET_SCALE)
    put_vector(frame, features, 3, offset * (4.0 / (distance * distance)))
    put_vector(frame, features, 6, other.velocity * (1.0 / parameters.max_speed))
    put_vector(
        frame, features, 9, shortened(way_point(parameters, other, BEND) * (0.5 * per_radius), 1.0)
    )
    put_vector(frame, features, 12, far)
    features[15] = 4.0 / distance
    features[16] = 1.0 if other.priority > 0 else 0.0


@portable
def sight_obstacle(observation: Observation, direction: Vec, distance: float) -> None:
    """Add an obstacle `distance` radii away, in place of the farthest if there is no room."""
    weight = (OBSTACLE_RANGE - distance) / (OBSTACLE_RANGE - 1.0)
    if weight <= 0.0:
        return
    slot = observation.obstacle_count
    if slot == MAX_OBSTACLES:
        slot = 0
        for other in range(1, MAX_OBSTACLES):
            if observation.obstacles[other].weight < observation.obstacles[slot].weight:
                slot = other
        if observation.obstacles[slot].weight >= weight:
            return
    else:
        observation.obstacle_count += 1
    sighting = observation.obstacles[slot]
    sighting.weight = weight
    put_vector(observation.frame, sighting.features, 0, direction)
    sighting.features[3] = 2.0 * weight * weight


@portable
def observe_world(
    parameters: Parameters, course: Course, position: Vec, observation: Observation
) -> None:
    observation.obstacle_count = 0
    slack = parameters.radius - course.radius  # so that touching is always at one radius
    for wall in range(wall_count(course)):
        distance = (wall_distance(course, wall, position) + slack) / parameters.radius
        sight_obstacle(observation, wall_normal(wall), distance)
    grid = course.shape_grid
    cell = cell_at(grid, position)
    for entry in range(grid.first[cell], grid.first[cell + 1]):
        shape = course.shapes[grid.items[entry]]
        offset = offset_to_shape(shape, shape.center - position)
        sight_obstacle(observation, unit(offset), (norm(offset) + slack) / parameters.radius)


@portable
def observe(
    parameters: Parameters,
    course: Course,
    guide: Guide,
    stalled: float,
    own: Message,
    nearest: Nearest,
    observation: Observation,
) -> None:
    """Fill in the observation of the robot whose last broadcast was `own`."""
    frame = observation.frame
    radius = parameters.radius
    align_frame(frame, guide_velocity(parameters, guide))
    put_vector(frame, observation.own, 0, own.velocity * (1.0 / parameters.max_speed))
    for which in range(2):
        length = (LANE_LENGTH if which else NEAR_WAY) * radius
        put_vector(
            frame, observation.own, 3 + 3 * which, route_ahead(guide, length) * (1.0 / length)
        )
    observation.own[9] = min(guide.to_go / (2.0 * LANE_LENGTH * radius), 1.0)
    observation.own[10] = min(parameters.tau / parameters.beat, 2.0)
    observation.own[11] = 0.5 * clamp(stalled - 1.0, 0.0, 3.0)

    observation.neighbor_count = 0
    for slot in range(min(nearest.count, MAX_NEIGHBORS)):
        if nearest.squares[slot] < NEIGHBOR_RANGE * NEIGHBOR_RANGE * radius * radius:
            other = nearest.messages[slot]
            sight_neighbor(parameters, frame, own, other, observation.neighbors[slot])
            observation.neighbor_count += 1
    observe_world(parameters, course, own.position, observation)
