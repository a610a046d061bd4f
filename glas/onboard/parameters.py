"""The numbers that a tick depends on. Every robot of a swarm must have the same."""

from glas.portable import Record, Vec, portable, record

MARGIN = 0.0333  # radii that the barrier keeps clear, beyond touching
SENSING_RADIUS = 20.0  # radii


@record
class Parameters(Record):
    """Set the first seven, then call `derive_parameters`."""

    radius: float  # [m]
    max_speed: float  # [m/s]
    max_acceleration: float  # [m/s^2]
    downwash: float  # vertical over level separation between robots; 1 in the plane
    goal_tolerance: float  # [m]
    dt: float  # time between ticks [s]
    inertial: bool  # a double integrator; a single one simply moves at its command
    tau: float  # the stop point is position + tau * velocity [s]
    response: float  # share of the way from velocity to command that one step covers
    max_change: float  # largest command minus velocity that max_acceleration allows [m/s]
    margin: float  # [m]
    sensing_radius: float  # [m]
    beat: float  # time to move one radius at top speed [s]; the unit of every timer


@portable
def derive_parameters(parameters: Parameters) -> None:
    """Fill in the parameters that follow from the others."""
    speed = parameters.max_speed
    dt = parameters.dt
    parameters.tau = 0.0
    parameters.response = 1.0
    parameters.max_change = 4.0 * speed  # more than any two velocities differ by
    if parameters.inertial:
        parameters.tau = max(speed / parameters.max_acceleration, 0.5 * dt)
        parameters.response = dt / (parameters.tau + 0.5 * dt)
        parameters.max_change = parameters.max_acceleration * (parameters.tau + 0.5 * dt)
    parameters.margin = MARGIN * parameters.radius
    apart = (2.0 * parameters.radius + parameters.margin) * parameters.downwash
    reach = apart + 2.0 * speed * (parameters.tau + dt)
    parameters.sensing_radius = max(SENSING_RADIUS * parameters.radius, reach)
    parameters.beat = parameters.radius / speed


@portable
def squashed(parameters: Parameters, a: Vec) -> Vec:
    """Return a vector in the space where a robot's downwash ellipsoid is a ball."""
    return Vec(a.x, a.y, a.z / parameters.downwash)
