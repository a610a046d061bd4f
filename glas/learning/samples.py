"""Cuts a global plan into what each robot would have seen, using the tick's own perception."""

import numpy as np

from glas.onboard.coordination.stage import announce_route
from glas.onboard.guide import finish_search
from glas.onboard.policy.observation import NEIGHBOR_FEATURES, OBSTACLE_FEATURES
from glas.portable import Array, Record, adopt, kernel, record, view
from glas.portable.vector import get_row
from glas.sim.radio import slot_of
from glas.sim.run import Run
from glas.sim.state import Snapshot, SwarmState
from glas.sim.swarm import Swarm
from glas.vehicles.braking import coasting_time
from glas.world.scenario import spatial

Sample = Snapshot  # with the command of the expert, or the one that exploration tried
LOOKAHEAD = 1.5  # time units over which the expert's command is averaged
HEADWAY_TIME = 8.0  # and its progress, which is about how long it takes to pass a door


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
        "headway": samples["headway"],
    }


def cut(run: Run) -> np.ndarray:
    """Return a sample for each robot at each time of a plan, except while it is at its goal."""
    swarm = Swarm(run.scenario, run.motion, None)
    parameters = swarm.setup.parameters
    position, velocity = spatial(run.position), spatial(run.velocity)
    # The command that the tick would need, since a command is the velocity of the stop point.
    speeds = np.linalg.norm(velocity, axis=-1, keepdims=True)
    stops = position + velocity * (speeds / (2 * parameters.braking) + coasting_time(parameters))
    later, spans = _look_ahead(run.time, LOOKAHEAD * parameters.time_unit)
    commands = (stops[later] - stops) / spans[..., None]
    snapshots, tables = view(swarm.state.snapshots, run.scenario.robot_count), []
    to_go, on_way = np.zeros((2, *position.shape[:2]))
    for step in range(len(position)):
        for _ in range(2):  # the first round only brings each robot's route up to date
            _place(swarm.state, position[step], velocity[step])
            swarm.pause()
        snapshots["command"] = commands[step]
        to_go[step], on_way[step] = snapshots["to_go"], snapshots["share"]
        tables.append(pick(snapshots, on_way[step] > 0))
    later, spans = _look_ahead(run.time, HEADWAY_TIME * parameters.time_unit)
    most = np.minimum(to_go, spans * parameters.max_speed).clip(1e-9)
    samples = join(tables)
    samples["headway"] = ((to_go - to_go[later]) / most).clip(-1, 1)[on_way > 0]
    return samples


def _look_ahead(time: np.ndarray, duration: float) -> tuple[np.ndarray, np.ndarray]:
    """Return for each time (T,) the index of one a duration later, and how much later (T, 1)."""
    later = np.searchsorted(time, time + duration).clip(max=len(time) - 1)
    return later, np.maximum(time[later] - time, 1e-9)[:, None]


@kernel
def _place(swarm: SwarmState, position: np.ndarray, velocity: np.ndarray) -> None:
    """Put a swarm that has never acted in a state (N, 3), and let it finish its searches."""
    swarm.paused = False
    for index in range(len(position)):
        setup, robot, plant = swarm.setups[0], swarm.robots[index], swarm.plants[index]
        for axis in range(3):
            plant.position[axis], plant.velocity[axis] = (
                position[index, axis],
                velocity[index, axis],
            )
        robot.message.position = get_row(position, index)
        robot.message.velocity = get_row(velocity, index)
        finish_search(setup.known_map, robot.guide)
        robot.guide.rest = 0.0
        constants = setup.weights[0].coordination
        announce_route(setup.parameters, constants, robot.guide, robot.coordination, robot.message)
        swarm.radio.sent[slot_of(swarm.radio, -1, index)] = robot.message
