"""Everything of a simulated swarm, in the form that the compiled loop takes."""

from glas.geometry.map import Map
from glas.onboard.comms.message import Bodies, Inbox
from glas.onboard.policy.observation import Observation
from glas.onboard.robot import Robot, Setup, Workspace
from glas.onboard.safety.constraints import Constraints
from glas.portable import Array, Record, Vec, kernel, record
from glas.routing.obstacle_list import SensedMap
from glas.sim.radio import Radio
from glas.sim.room import Room
from glas.vehicles.parameters import Parameters
from glas.vehicles.state import Plant

# What stands between a velocity and the robot
BARRIER = 0
LIMITS = 1  # of speed and acceleration, and nothing else
UNFILTERED = 2  # for a baseline that keeps to the limits itself, and gives the next velocity


@record
class Steering(Record):
    """How a swarm's ticks differ from those that fly. All zero, they do not."""

    external: bool  # `velocities` take the place of the policy's proposals
    uncoordinated: bool
    guard: int  # one of the three above
    explores: bool  # proposals are blended with the prior's, and `velocities` are added
    prior: Setup
    prior_share: float
    velocities: Array[Vec]  # [m/s]


@record
class Snapshot(Record):
    """A robot's tick at a pause: enough to redo its network and barrier. World axes, SI units."""

    parameters: Parameters
    active: bool  # it is free to move
    observation: Observation
    constraints: Constraints
    velocity: Vec  # of its reference
    guide: Vec  # the guide's velocity, which the network corrects
    share: float  # of that correction which applies
    to_go: float  # along its route
    command: Vec  # the proposal with which it then went on
    headway: float  # the share of top speed at which it then got on, where the expert steered
    overruled: bool  # by coordination


@record
class SwarmState(Record):
    step: int
    paused: bool  # the robots have perceived, and have yet to act
    resting: int  # steps for which every robot has been at its last goal
    settling: int  # so many settle the swarm
    has_settled: bool
    walking: int  # steps until the last body stands still; a swarm does not rest before
    tolerance: float  # [m]
    mapless: bool
    has_wakes: bool
    is_calibrated: bool  # a vehicle's residual takes the place of the model's ground effect
    has_learned_wakes: bool  # and of its wakes
    has_outside_plant: bool  # which moves the robots after each step; see `closed_loop.py`
    setups: Array[Setup]  # one; or, if mapless, one for each robot
    sensed_maps: Array[SensedMap]
    world: Map  # that mapless robots scan
    robots: Array[Robot]
    plants: Array[Plant]
    snapshots: Array[Snapshot]
    places: Array[Vec]  # where the plants were when the step began [m]
    velocities: Array[Vec]  # and how fast [m/s]
    room: Room
    radio: Radio
    bodies: Bodies  # as last sighted
    steering: Steering


@record
class Worker(Record):
    """The scratch memory and the counts of one thread."""

    work: Workspace
    inbox: Inbox
    away: int  # robots that ended this step short of their last goals
    overruled: int  # commands of such robots that coordination gave or changed, in all steps


@kernel
def setup_of(swarm: SwarmState, index: int) -> Setup:
    return swarm.setups[index if swarm.mapless else 0]


@kernel
def is_away(swarm: SwarmState, index: int) -> bool:
    """Return whether a robot is short of its last goal."""
    robot, plant, square = swarm.robots[index], swarm.plants[index], 0.0
    goal = robot.guide.target
    for axis, wanted in enumerate((goal.x, goal.y, goal.z)):
        if axis < 2 or not swarm.setups[0].parameters.planar:
            square += (plant.position[axis] - wanted) ** 2
    return square > swarm.tolerance**2 or robot.mission.next < robot.mission.count
