"""Cuts a global plan into what each robot would have seen, using the tick's own perception."""

import numpy as np

from glas.onboard.constraints import Constraints
from glas.onboard.guide import finish_search, guide_velocity
from glas.onboard.observation import NEIGHBOR_FEATURES, OBSTACLE_FEATURES, Observation
from glas.onboard.parameters import Parameters
from glas.onboard.robot import Robot, Workspace
from glas.onboard.tick import look, network_share, perceive
from glas.portable import Array, Record, Vec, adopt, allocate, kernel, record, view
from glas.portable.vector import get_row
from glas.sim.loop import Fleet, Worker
from glas.sim.radio import listen, locate_senders, slot_of
from glas.sim.run import Run
from glas.sim.swarm import Swarm
from glas.world.scenario import spatial

LOOKAHEAD = 1.5  # beats over which the expert's command is averaged


@record
class Sample(Record):
    """One robot at one instant: enough to redo its network and barrier. World axes, SI units."""

    parameters: Parameters
    observation: Observation
    constraints: Constraints
    velocity: Vec
    guide: Vec  # the guide's velocity, which the network corrects
    share: float  # of that correction which applies
    command: Vec  # the expert's, or the proposal that exploration tried


@record
class Samples(Record):
    count: int
    items: Array[Sample]


def as_samples(table: np.ndarray) -> Samples:
    """Return a contiguous array of samples in the form that kernels take."""
    return Samples(len(table), adopt(Sample, table))


def join(tables: list[np.ndarray]) -> np.ndarray:
    """Concatenate arrays of records as raw bytes, which numpy does many times faster."""
    return np.concatenate([table.view(f"V{table.itemsize}") for table in tables]).view(
        tables[0].dtype
    )


def pick(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return a contiguous copy of some records; fast for the same reason."""
    return table.view(f"V{table.itemsize}")[rows].view(table.dtype)


def features(samples: np.ndarray) -> dict[str, np.ndarray]:
    """Return B samples as plain arrays. Empty neighbor and obstacle slots have zero weight."""
    seen, speed = samples["observation"], samples["parameters"]["max_speed"][:, None]
    arrays = {"own": seen["own"]}
    for kind, width in (("neighbor", NEIGHBOR_FEATURES), ("obstacle", OBSTACLE_FEATURES)):
        slots = seen[f"{kind}s"]
        used = (np.arange(slots.shape[1]) < seen[f"{kind}_count"][:, None])[..., None]
        arrays[f"{kind}s"] = slots["features"][..., :width] * used
        arrays[f"{kind}_weights"] = slots["weight"][..., None] * used
    frame = np.stack([seen["frame"][axis] for axis in ("forward", "left", "up")], axis=1)
    frame[samples["parameters"]["planar"], 2] = 0  # as the tick does
    return arrays | {
        "frame": frame,
        "guide": samples["guide"],
        "gain": samples["share"][:, None] * speed,
        "max_speed": speed,
        "command": samples["command"],
    }


def cut(run: Run) -> np.ndarray:
    """Return a sample for each robot at each time of a plan, except while it is at its goal."""
    swarm = Swarm(run.scenario, run.motion, None)
    parameters = swarm.controller.parameters
    position, velocity = spatial(run.position), spatial(run.velocity)
    # The command that the tick would need, since a command is the velocity of the stop point.
    stops = position + parameters.tau * velocity
    later = np.searchsorted(run.time, run.time + LOOKAHEAD * parameters.beat).clip(
        max=len(stops) - 1
    )
    spans = np.maximum(run.time[later] - run.time, 1e-9)[:, None, None]
    commands = (stops[later] - stops) / spans
    table = view(allocate(Sample, position[..., 0].size))
    samples = Samples(0, adopt(Sample, table))
    _cut(swarm.fleet, swarm.workers[0], position, velocity, commands, samples)
    return table[: samples.count]


@kernel
def add_sample(
    samples: Samples, parameters: Parameters, robot: Robot, work: Workspace, command: Vec
) -> None:
    """Append what a robot has just perceived and looked at."""
    sample = samples.items[samples.count]
    sample.parameters = parameters
    sample.observation = work.observation
    sample.constraints = work.constraints
    sample.velocity = robot.message.velocity
    sample.guide = guide_velocity(parameters, robot.guide)
    sample.share = network_share(parameters, robot.guide)
    sample.command = command
    samples.count += 1


@kernel
def _cut(
    fleet: Fleet,
    worker: Worker,
    position: np.ndarray,
    velocity: np.ndarray,
    commands: np.ndarray,
    samples: Samples,
) -> None:
    controller, parameters, work = (
        fleet.controllers[0],
        fleet.controllers[0].parameters,
        worker.work,
    )
    places = np.empty_like(position[0])
    for step in range(len(position)):
        for index in range(len(places)):
            message = fleet.robots[index].message
            message.position = get_row(position[step], index)
            message.velocity = get_row(velocity[step], index)
            fleet.robots[index].guide.rest = 0.0
        for listening in range(2):  # the first round only brings each robot's way up to date
            for index in range(len(places)):
                fleet.radio.sent[slot_of(fleet.radio, -1, index)] = fleet.robots[index].message
            locate_senders(fleet.radio, 0, places)
            for index in range(len(places)):
                robot = fleet.robots[index]
                listen(fleet.radio, parameters, fleet.plants, 0, index, worker.inbox)
                own = robot.message
                perceive(controller, robot, work, worker.inbox, own.position, own.velocity)
                finish_search(work.charted, robot.guide)
                if listening and network_share(parameters, robot.guide) > 0:
                    look(controller, robot, work)
                    add_sample(samples, parameters, robot, work, get_row(commands[step], index))
