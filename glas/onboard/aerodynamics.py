"""What the air is about to do to a calibrated drone, which its tracker then cancels."""

from glas.onboard.comms.message import Nearest
from glas.portable import Vec, portable
from glas.vehicles.parameters import Parameters
from glas.vehicles.quadrotor.residual import Residual, Wakes, add_wake, residual_push
from glas.vehicles.reference import Tracker

PUSH_LEAD = 0.08  # by which a setpoint must lead a push: the motors' lag, and half a tick [s]
OPEN_AIR = 100.0  # a height [m]; on a planar course, the drone's weighing has the floor's effect


@portable
def expected_push(
    parameters: Parameters, residual: Residual, floor: float, tracker: Tracker, nearest: Nearest
) -> Vec:
    """Return the acceleration [m/s^2], above a floor's z [m].

    It follows from the references, which are known before the drones get there. No measurement
    enters, so the network adds no loop of its own.
    """
    delay = parameters.tracking.quadrotor.lag - PUSH_LEAD
    here = tracker.position - tracker.velocity * delay
    wakes = Wakes()
    for slot in range(nearest.count):
        other = nearest.messages[slot]
        offset = other.position - other.velocity * delay - here
        add_wake(residual, offset, other.velocity - tracker.velocity, wakes)
    height = OPEN_AIR if parameters.planar else here.z - floor
    return residual_push(residual, height, tracker.velocity, wakes)
