"""What the ground station and the app agree on."""

import ctypes
import enum
import re
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glas.control.motion import Motion
from glas.control.setup import new_setup
from glas.errors import InputError, blaming
from glas.geometry.shapes import Shape
from glas.onboard.comms.message import Message
from glas.onboard.flight import app, health, upload
from glas.onboard.policy.storage import Policy
from glas.onboard.robot import Setup
from glas.portable import as_vec
from glas.routing.bounded_astar import MAX_NODES
from glas.routing.obstacle_list import MAX_SHAPES, ObstacleList
from glas.routing.roadmap import fewest_shapes
from glas.sim.launch import draw_ranks
from glas.vehicles.bounds import sensing_error
from glas.world.positioning import POSITIONING, System
from glas.world.scenario import Scenario
from glas.world.settings import PRESETS

REVISION = 3  # raise it when the logs change, or a message's or an upload's meaning but not layout
PACKET_BYTES = ctypes.sizeof(Message) + 2
TICK_RATE = round(1 / upload.TICK_TIME)  # Hz
MOTION = Motion("quadrotor", upload.TICK_TIME)
REHEARSAL_SEED = 0


class Command(enum.IntEnum):
    NONE = 0
    TAKE_OFF = app.TAKE_OFF
    NAVIGATE = app.NAVIGATE
    HOLD = app.HOLD
    LAND = app.LAND


class State(enum.IntEnum):
    IDLE = app.IDLE
    TAKE_OFF = app.TAKE_OFF
    NAVIGATE = app.NAVIGATE
    HOLD = app.HOLD
    LAND = app.LAND
    SINK = app.SINK


class Fault(enum.IntEnum):
    NONE = health.NO_FAULT
    NO_COURSE = health.NO_COURSE
    WRONG_CONTROLLER = health.WRONG_CONTROLLER
    BUILT_IN_AVOIDANCE = health.BUILT_IN_AVOIDANCE
    LOW_BATTERY = health.LOW_BATTERY
    BAD_ESTIMATE = health.BAD_ESTIMATE
    OUT_OF_BOUNDS = health.OUT_OF_BOUNDS
    NO_GROUND_STATION = health.NO_GROUND_STATION
    NOT_ARMED = health.NOT_ARMED
    WRONG_HEADING = health.WRONG_HEADING
    OFF_TRACK = health.OFF_TRACK
    SILENT_PEER = health.SILENT_PEER
    TOO_HEAVY = health.TOO_HEAVY


def explain(fault: Fault) -> str:
    """Return what is wrong with a drone, as words that follow its name."""
    return {
        Fault.NONE: "has no fault",
        Fault.NO_COURSE: "has no whole course",
        Fault.WRONG_CONTROLLER: "had its controller changed in flight (stabilizer.controller)",
        Fault.BUILT_IN_AVOIDANCE: "has the firmware's own avoidance on (colAv.enable)",
        Fault.LOW_BATTERY: "has a low battery",
        Fault.BAD_ESTIMATE: "does not know where it is",
        Fault.OUT_OF_BOUNDS: "is outside the world's bounds",
        Fault.NO_GROUND_STATION: "has lost the ground station",
        Fault.NOT_ARMED: "is not armed, or has had its motors stopped",
        Fault.WRONG_HEADING: "does not face the way that it believes; stand it facing +x and "
        "restart it, or define its rigid body that way",
        Fault.OFF_TRACK: "kept leaving its tracking error; check its propellers and positioning",
        Fault.SILENT_PEER: "stopped hearing another drone",
        Fault.TOO_HEAVY: "has too little thrust to spare; lighten it, or lower max_acceleration",
    }[fault]


def _layout(ctype: Any) -> object:
    if issubclass(ctype, ctypes.Structure):
        return [(name, _layout(field)) for name, field, *_ in ctype._fields_]
    return (
        (_layout(ctype._type_), ctype._length_) if issubclass(ctype, ctypes.Array) else ctype._type_
    )


# A researcher who edits either record thereby makes older apps refuse the new uploads.
PROTOCOL = zlib.crc32(repr((REVISION, _layout(upload.Upload), _layout(Message))).encode()) >> 1


class Stamp(NamedTuple):
    protocol: int
    policy: int


def policy_number(policy: Policy) -> int:
    """Return the first 32 bits of a policy's hash."""
    return int(policy.digest[:8], 16)


def stamp(policy: Policy) -> bytes:
    """Return the text by which a firmware image shows which app is in it."""
    return f"glas-app:{PROTOCOL:08x}:{policy_number(policy):08x};".encode()


def read_stamp(image: bytes) -> Stamp | None:
    found = re.search(rb"glas-app:([0-9a-f]{8}):([0-9a-f]{8});", image)
    return Stamp(int(found[1], 16), int(found[2], 16)) if found else None


def flight_scenario(scenario: Scenario, system: System | None = None, **bounds: float) -> Scenario:
    """Return a scenario as drones fly it, with at least the `lab` preset's bounds.

    Args:
        system: Their positioning, whose noise and bias are allowed for too.
        bounds: Settings to raise further.
    """
    if beyond := [name for name in scenario.complications if name in ("bodies", "map", "failures")]:
        raise InputError(f"{scenario.name}: the app takes no {' or '.join(beyond)}; leave that out")
    settings = scenario.settings
    system = system or settings.positioning
    noise, bias, _ = POSITIONING[system or "mocap"]
    for least in (PRESETS["lab"], {"position_noise": noise, "position_bias": bias}, bounds):
        raised = {name: max(getattr(settings, name), value) for name, value in least.items()}
        settings = settings.model_copy(update=raised)
    # Drones hear each other across any room, and so never forget one that falls silent.
    fixed = {"dynamics": "quadrotor", "positioning": system, "radio_range": None}
    return replace(scenario, settings=settings.model_copy(update=fixed))


def check_fits(scenario: Scenario, setup: Setup) -> None:
    """Refuse a course that a drone could not carry."""
    if setup.known_map.shape_grid.side == 1:
        return
    shapes = [obstacle.shape() for obstacle in scenario.obstacles]
    if (count := len(fewest_shapes(shapes, setup.parameters.radius))) > MAX_SHAPES:
        problem = f"has {count} obstacles, and a drone holds at most {MAX_SHAPES}"
    else:
        problem = f"needs a search of more than the {MAX_NODES} corners that a drone holds"
    raise InputError(f"{scenario.name}: {problem}; merge or remove obstacles")


class PackedUpload(NamedTuple):
    data: bytes
    checksum: int


def _flight_number(scenario: Scenario) -> int:
    """Return 16 bits that tell these drones from one that still holds another flight's course."""
    return (
        zlib.crc32(repr((PROTOCOL, scenario.robot_names, scenario.starts.tolist())).encode())
        % 0xFFFF
        + 1
    )


def pack_upload(scenario: Scenario, robot: int) -> PackedUpload:
    """Return the bytes that give one drone a `flight_scenario`'s course, and its goals."""
    with blaming(scenario.name):
        setup = new_setup(scenario, MOTION, None)
    check_fits(scenario, setup)
    world, legs, settings = setup.known_map, scenario.legs, scenario.settings
    goals = legs.ends[legs.first[robot] : legs.first[robot + 1]]
    if len(goals) > upload.MAX_GOALS:
        raise InputError(
            f"{scenario.name}: {scenario.label(robot)} has {len(goals)} goals, and a drone holds "
            f"at most {upload.MAX_GOALS}; give the rest in flight"
        )
    record = upload.Upload(
        protocol=PROTOCOL,
        parameters=setup.parameters,
        low=world.low,
        high=world.high,
        radius=world.radius,
        reach=world.reach,
        height=settings.height if world.planar else scenario.starts[robot, 2],
        max_deviation=sensing_error(settings),
        flight=_flight_number(scenario),
        swarm_size=scenario.robot_count,
        sender=robot,
        rank=draw_ranks(np.random.default_rng(REHEARSAL_SEED), scenario.robot_count)[robot],
        goal_count=len(goals),
        goals=tuple(map(as_vec, goals)),
        shape_count=world.shape_count,
        obstacles=ObstacleList(
            shapes=tuple(world.shapes[index] for index in range(world.shape_count))
        ),
    )
    unused = ctypes.sizeof(ObstacleList) - world.shape_count * ctypes.sizeof(Shape)
    body = bytes(record)[4:-unused]  # after the checksum
    checksum = zlib.crc32(body)
    return PackedUpload(checksum.to_bytes(4, "little") + body, checksum)
