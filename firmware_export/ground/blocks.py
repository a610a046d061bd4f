"""The log variables that a drone is asked for, in blocks of at most 26 bytes: one packet each."""

from typing import NamedTuple

POSITION = ("stateEstimateZ.x", "stateEstimateZ.y", "stateEstimateZ.z")  # mm
VELOCITY = ("stateEstimateZ.vx", "stateEstimateZ.vy", "stateEstimateZ.vz")  # mm/s
ATTITUDE = "stateEstimateZ.quat"  # compressed into 32 bits
ACCELERATION = ("acc.x", "acc.y", "acc.z")  # g, in body axes; stateEstimateZ's is in world axes
THRUST = "stabilizer.thrust"  # full scale is 65,535
REFERENCE = ("glas.refX", "glas.refY", "glas.refZ")  # mm
SETPOINT_POSITION = ("ctrltargetZ.x", "ctrltargetZ.y", "ctrltargetZ.z")  # mm
SETPOINT_VELOCITY = ("ctrltargetZ.vx", "ctrltargetZ.vy", "ctrltargetZ.vz")  # mm/s
SETPOINT_ACCELERATION = ("ctrltargetZ.ax", "ctrltargetZ.ay", "ctrltargetZ.az")  # mm/s^2
VARIANCE = ("kalman.varX", "kalman.varY", "kalman.varZ")  # varPX and its like are the velocity's
BATTERY = "pm.vbatMV"
PACKETS = "glas.packets"  # heard from other drones, counted in 16 bits
MILLI = 1e-3
POSITION_SPAN = 2**16 * MILLI  # m, after which 16 bits of millimeters wrap round

# The drone converts these as it sends them. The rest travel as they are stored. A thrust command
# can be negative or past full scale, where an integer would wrap round.
SENT_AS = dict.fromkeys((*ACCELERATION, THRUST), "FP16") | dict.fromkeys(REFERENCE, "int16_t")

Block = tuple[str, ...]
MOTION: Block = (*POSITION, *VELOCITY, ATTITUDE, *ACCELERATION, THRUST, "glas.state", "glas.fault")
TARGET: Block = (
    *REFERENCE,
    *SETPOINT_POSITION,
    *SETPOINT_VELOCITY,
    *SETPOINT_ACCELERATION,
    "glas.motors",
)
HEALTH: Block = (
    *(*VARIANCE, BATTERY, PACKETS, "supervisor.info"),
    *("glas.course", "glas.heard", "glas.home", "glas.goalId", "glas.violations"),
)
BLOCKS = (MOTION, TARGET, HEALTH)


class LogPeriods(NamedTuple):
    """The time [s] between packets of each of `BLOCKS`. The firmware counts it in steps of 0.01."""

    motion: float
    target: float
    health: float

    @property
    def packet_rate(self) -> float:
        """Of all blocks together [1/s]."""
        return sum(1 / period for period in self)
