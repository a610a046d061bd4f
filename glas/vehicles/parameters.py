"""The numbers that a tick depends on. Every robot of a swarm must have the same.

`glas.control.margins` derives them from a scenario's settings.
"""

from typing import Annotated

from glas.portable import Array, Record, Vec, portable, record

MARGIN = 0.0333  # radii that the barrier keeps clear, beyond touching and all stated errors
SENSING_RADIUS = 20.0  # radii
BRAKING_SHARE = 0.85  # of the acceleration; the rest lets a robot slide along what it brakes for
UNLIMITED = 1e12  # a single integrator's acceleration [m/s^2]

# How a robot keeps to its reference, the ideal integrator that the barrier steers
EXACTLY = 0  # it is that integrator
BY_CORRECTION = 1  # it is one, but has noise or wind to correct
AS_QUADROTOR = 2
TERMS = 11  # of a quadrotor's setpoint


@record
class TrackerWeights(Record):
    """A quadrotor's setpoint is a weighted sum of the terms that `quadrotor/tracker.py` lists."""

    level: Annotated[Array[float], TERMS]
    upright: Annotated[Array[float], TERMS]


@record
class QuadrotorGains(Record):
    lag: float  # by which it trails its reference [s]; alike for all, so it needs no margin
    full_state: TrackerWeights  # give the acceleration of a full-state setpoint [m/s^2]
    velocity: TrackerWeights  # give a velocity setpoint [m/s]


@record
class Tracking(Record):
    """How a robot keeps to its reference."""

    kind: int  # one of the three above
    max_error: float  # a measured error beyond this breaks the stated bounds [m]
    max_correction: float  # an integrator's [m/s]
    error_lead: float  # weight of the measured velocity's error in that correction [s]
    quadrotor: QuadrotorGains
    cancels: bool  # the residual force of a calibrated vehicle


@record
class Margins(Record):
    """The distances that the barrier keeps."""

    apart: float  # between two references, downwash-scaled [m]
    clearance: float  # from a reference to obstacles and walls [m]
    sag: float  # by which the robot's map raises the floor and the top of each obstacle [m]
    body_age: float  # most time from the sighting of a body to the end of our step [s]
    body_error: float  # in that sighting [m]


@record
class RadioLimits(Record):
    """What is assumed of the radio."""

    reach: float  # within which robots hear each other; no less than the sensing radius [m]
    lag: int  # ticks that a sender may make before a message is acted on; 0 only in lockstep
    max_losses: int  # in a row, from a robot that has yet to be heard: K


@record
class Parameters(Record):
    """Limits are the reference's, and so leave the robot room to correct its errors."""

    radius: float  # half the distance at which robots can rest [m]; the unit of every heuristic
    max_speed: float  # [m/s]
    time_unit: float  # radius / max_speed [s]
    planar: bool
    downwash: float  # vertical over level distance between references; 1 in the plane
    goal_tolerance: float  # [m]
    sensing_radius: float  # within which robots attend to each other, obstacles and bodies [m]
    dt: float  # time between ticks [s]
    inertial: bool  # a double integrator; a single one simply moves at its command
    max_acceleration: float  # [m/s^2]
    braking: float  # the part of that with which the barrier reckons to stop [m/s^2]
    tau: float  # a double integrator accelerates by (command - velocity) / (tau + dt / 2) [s]
    response: float  # so this share of the way from velocity to command is covered in one step
    margins: Margins
    radio: RadioLimits
    tracking: Tracking


@portable
def downwash_scaled(parameters: Parameters, a: Vec) -> Vec:
    """Return a vector in the space where a robot's downwash ellipsoid is a ball."""
    return Vec(a.x, a.y, a.z / parameters.downwash)
