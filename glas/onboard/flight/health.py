"""What keeps a drone on the ground, and what brings it down."""

from glas.portable import Record, Vec, portable, record
from glas.portable.vector import is_finite
from glas.world.course import Course

NO_FAULT = 0
NO_COURSE = 1
WRONG_CONTROLLER = 2
BUILT_IN_AVOIDANCE = 3
LOW_BATTERY = 4
BAD_ESTIMATE = 5
OUT_OF_BOUNDS = 6
NO_GROUND_STATION = 7
NOT_ARMED = 8

TAKE_OFF_VOLTAGE = 3.7  # at rest, at least [V]
LANDING_VOLTAGE = 3.15  # under load [V]; the firmware calls 3.0 critical
SAG_TIME = 1.0  # for which the battery may dip below that [s]
MAX_SILENCE = 2.0  # of the ground station [s]
MAX_VARIANCE = 0.01  # of the position on any axis [m^2]


@record
class Senses(Record):
    """What the firmware reports at a tick. World axes, SI units."""

    position: Vec
    velocity: Vec
    variance: float
    battery: float
    loaded: bool  # a course has been uploaded whole
    pid: bool  # the PID controller is selected; Mellinger's ignores velocity setpoints
    avoidance: bool  # the firmware's own, which would rewrite our setpoints
    armed: bool
    contact: bool  # the ground station has spoken since the last tick


@record
class Health(Record):
    sagging: float  # time for which the battery has been low [s]
    contact: float  # time left before the ground station counts as lost [s]


@portable
def track_health(health: Health, senses: Senses, dt: float) -> None:
    health.sagging = 0.0 if senses.battery >= LANDING_VOLTAGE else health.sagging + dt
    health.contact = MAX_SILENCE if senses.contact else max(health.contact - dt, 0.0)


@portable
def knows_position(senses: Senses) -> bool:
    return is_finite(senses.position + senses.velocity) and senses.variance < MAX_VARIANCE


@portable
def is_in_bounds(course: Course, point: Vec) -> bool:
    """Return whether a point is in the world or below it, where the floor may be."""
    low = course.low
    high = course.high
    inside = point.x >= low.x and point.x <= high.x and point.y >= low.y and point.y <= high.y
    return inside and (course.planar or point.z <= high.z)


@portable
def find_fault(course: Course, health: Health, senses: Senses, airborne: bool) -> int:
    """Return the gravest reason not to fly, if there is one."""
    if not senses.loaded:
        return NO_COURSE
    if not knows_position(senses):
        return BAD_ESTIMATE
    if not is_in_bounds(course, senses.position):
        return OUT_OF_BOUNDS
    if not senses.pid:
        return WRONG_CONTROLLER
    if senses.avoidance:
        return BUILT_IN_AVOIDANCE
    if health.sagging > SAG_TIME if airborne else not senses.battery >= TAKE_OFF_VOLTAGE:
        return LOW_BATTERY
    return NO_FAULT if health.contact > 0.0 else NO_GROUND_STATION
