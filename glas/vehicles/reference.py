"""A robot's reference: the ideal integrator that the barrier steers, and that it broadcasts."""

from typing import Annotated

from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import zero
from glas.vehicles.braking import coasting_time
from glas.vehicles.parameters import Parameters

HISTORY = 32  # ticks; a power of two, and more than a quadrotor looks back at the shortest step


@record
class Setpoint(Record):
    """A full-state setpoint for the Mellinger controller, at the moment of a tick.

    World axes, SI units. On a planar course z is zero, for the flying height. Yaw and body rates
    are zero. The acceleration is not the reference's: it leads the attitude loop, and makes up for
    drag and errors. Until the next tick, move the setpoint on with `advance_setpoint`, at 100 Hz or
    more. The error bound assumes that the controller's thrust is scaled to the drone's weight, and
    that positions are 15 ms old; with fresh ones the drone trails by that much more.
    """

    position: Vec
    velocity: Vec
    acceleration: Vec


@record
class Tracker(Record):
    """The reference at this tick, and how far the robot is from it. World axes, SI units."""

    position: Vec
    velocity: Vec
    position_error: Vec  # measured
    velocity_error: Vec
    lost: bool  # there is no measurement
    violating: bool  # the error is past the stated bounds
    violations: int  # times that this has begun
    setpoint: Setpoint  # a quadrotor's, from its last tick
    push: Vec  # that it expects of the air, and cancels [m/s^2]
    past_position_error: Vec  # a quadrotor's, smoothed
    past_velocity_error: Vec
    past_acceleration: Vec  # of the reference, likewise
    newest: int  # in the history
    history: Annotated[Array[Vec], HISTORY]  # of the reference's velocity


@portable
def advance_setpoint(setpoint: Setpoint, duration: float) -> None:
    """Move a setpoint on by a time [s]."""
    change = setpoint.acceleration * duration
    setpoint.position += (setpoint.velocity + change * 0.5) * duration
    setpoint.velocity += change


@portable
def start_tracker(tracker: Tracker, position: Vec) -> None:
    tracker.position = position
    for slot in range(HISTORY):
        tracker.history[slot] = zero()


@portable
def past_velocity(tracker: Tracker, ticks: float) -> Vec:
    """Return the reference's velocity [m/s] so many ticks ago, fewer than HISTORY - 1."""
    whole = int(ticks)
    later = tracker.history[(tracker.newest + HISTORY - whole) & (HISTORY - 1)]
    earlier = tracker.history[(tracker.newest + HISTORY - whole - 1) & (HISTORY - 1)]
    return later + (earlier - later) * (ticks - float(whole))


@portable
def past_position(parameters: Parameters, tracker: Tracker, ticks: float) -> Vec:
    """Return where [m] a double integrator's reference was by then."""
    travel = zero()
    for tick in range(int(ticks) + 1):
        share = min(ticks - float(tick), 1.0)
        travel += past_velocity(tracker, float(tick) + 0.5 * share) * share
    return tracker.position - travel * parameters.dt


@portable
def advance_reference(parameters: Parameters, tracker: Tracker, change: Vec) -> None:
    """Take one step, which changes the velocity by so much [m/s]."""
    tracker.position += tracker.velocity * parameters.dt
    tracker.position += change * (parameters.dt - coasting_time(parameters))
    tracker.velocity += change
    tracker.newest = (tracker.newest + 1) & (HISTORY - 1)
    tracker.history[tracker.newest] = tracker.velocity
