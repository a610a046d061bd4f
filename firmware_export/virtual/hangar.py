"""Virtual Crazyflies on a floor: the exported app, the quadrotor model, and the radio."""

import ctypes
import struct
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from firmware_export.bundle import CONTROLLER_FLAGS
from firmware_export.toolchain import run_compiler, stage_app
from glas.onboard.policy import Policy, load_policy
from glas.portable import allocate, view
from glas.sim.airfield import Airfield, move_drones
from glas.sim.margins import VELOCITY_NOISE
from glas.sim.plant import sensor_noise
from glas.sim.quadrotor import FULL, MAX_THRUST, Quadrotor
from glas.world.settings import PRESETS

BOARD = Path(__file__).with_name("board.c")
BOARD_STEP = 0.005  # s
FIRST_ADDRESS = 0xE7E7E7E701
NOISE, LOSS = PRESETS["lab"]["position_noise"], PRESETS["lab"]["packet_loss"]
GOOD_VARIANCE = 1e-4  # m^2
BLIND_DRIFT = np.array([0.3, 0.2, 0.1])  # m/s, of an estimate that has lost its positioning
BLIND_DOUBT = 0.05  # m^2/s
PACKET_SIZE = 63
READ_ONLY = 256


class _Entry(ctypes.Structure):
    _fields_ = (
        ("group", ctypes.c_char_p),
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("address", ctypes.c_void_p),
    )


@dataclass
class Variable:
    """A log variable or a parameter, in a drone's memory."""

    format: str  # a letter of the struct module
    read_only: bool
    memory: Any

    @property
    def value(self) -> Any:
        return struct.unpack_from(self.format, self.memory)[0]

    @value.setter
    def value(self, value: float) -> None:
        struct.pack_into(self.format, self.memory, 0, value)


def _variables(library: ctypes.CDLL, *tables: str) -> Iterator[tuple[str, Variable]]:
    for table in tables:
        group = b""
        entries: Any = ctypes.pointer(_Entry.in_dll(library, table))
        for entry in entries:
            if not (entry.group or entry.name):
                break
            group = entry.group or group
            if entry.name:
                letter = chr(entry.type % READ_ONLY)
                memory = (ctypes.c_char * struct.calcsize(letter)).from_address(entry.address)
                name = f"{group.decode()}.{entry.name.decode()}"
                yield name, Variable(letter, entry.type >= READ_ONLY, memory)


class VirtualDrone:
    """One board, with its own copy of the app.

    Attributes:
        battery: [V]
        blind: Set it, and the estimate drifts off while its variance grows.
    """

    def __init__(self, library: Path, address: int) -> None:
        self.address, self.battery, self.blind = address, 4.1, False
        self._board = board = ctypes.CDLL(str(library))
        self.senses = np.ctypeslib.as_array((ctypes.c_float * 9).in_dll(board, "board_senses"))
        self.drive = np.ctypeslib.as_array((ctypes.c_float * 4).in_dll(board, "board_drive"))
        self.sent = (ctypes.c_uint8 * PACKET_SIZE).in_dll(board, "board_sent")
        self.logs = dict(_variables(board, "board_logs", "app_logs"))
        self.parameters = dict(_variables(board, "board_parameters", "app_parameters"))
        self.external_position: np.ndarray | None = None
        board.board_read.restype = board.board_write.restype = ctypes.c_bool
        board.board_boot(ctypes.c_uint64(address))
        self.memory_size = board.board_memory_size()
        self.step, self.deliver = board.board_step, board.board_deliver

    @property
    def motors_on(self) -> bool:
        return bool(self.drive[0])

    def read_memory(self, address: int, length: int) -> bytes | None:
        data = ctypes.create_string_buffer(length)
        return data.raw if self._board.board_read(ctypes.c_uint32(address), length, data) else None

    def write_memory(self, address: int, data: bytes) -> bool:
        """Write up to 255 bytes."""
        return self._board.board_write(ctypes.c_uint32(address), len(data), bytes(data))

    def cut_thrust(self) -> None:
        """Take a setpoint of zero thrust from the radio."""
        self._board.board_cut_thrust()

    def emergency_stop(self) -> None:
        ctypes.c_bool.in_dll(self._board, "board_locked").value = True

    def request_arming(self, arm: bool) -> None:
        self._board.supervisorRequestArming(arm)

    def give_position(self, position: Any) -> None:
        """Take a position [m] from motion capture, which cures blindness."""
        self.external_position, self.blind = np.array(position, float), False


_libraries: dict[str, bytes] = {}  # by the policy's digest


def _library_for(policy: Policy) -> bytes:
    if policy.digest not in _libraries:
        with tempfile.TemporaryDirectory() as scratch:
            glue, controller, includes = stage_app(Path(scratch), policy)
            flags, built = (
                ["-shared", "-fPIC", *CONTROLLER_FLAGS, "-O1"],
                Path(scratch) / "board.so",
            )
            run_compiler(
                "cc", "gcc", *flags, *includes, *glue, *controller, BOARD, "-lm", "-o", built
            )
            _libraries[policy.digest] = built.read_bytes()
    return _libraries[policy.digest]


class Hangar:
    """Drones that stand at places (N, 3) [m], in a room with the `lab` preset's noise and losses.

    Attributes:
        positions: The true ones (N, 3) [m]. Each drone's floor is the z that it starts at.
    """

    def __init__(self, places: np.ndarray, policy: Policy | None = None, seed: int = 0) -> None:
        self.positions = np.array(places, float)
        self._floors, count = self.positions[:, 2].copy(), len(self.positions)
        self._rng, self._steps = np.random.default_rng(seed), 0
        self._blind_for = np.zeros(count)
        quadrotors = allocate(Quadrotor, count)
        self._airfield, self._states = Airfield(quadrotors), view(quadrotors)
        self._scratch = tempfile.TemporaryDirectory()
        library = _library_for(policy or load_policy())
        # A library is loaded once for each file, and the app's memory is static.
        copies = [Path(self._scratch.name) / f"{index}.so" for index in range(count)]
        for copy in copies:
            copy.write_bytes(library)
        self.drones = [VirtualDrone(copy, FIRST_ADDRESS + n) for n, copy in enumerate(copies)]
        for drone in self.drones:
            for _ in range(self._rng.integers(10)):  # so that their ticks are out of step
                drone.step()
        self._sense()

    @property
    def time(self) -> float:
        return self._steps * BOARD_STEP

    def step(self) -> None:
        """Advance 10 ms."""
        noise = self._sense()
        for _ in range(2):
            for drone in self.drones:
                drone.step()
            self._broadcast()
            self._steps += 1
        drives = np.array([drone.drive for drone in self.drones])
        move_drones(self._airfield, self.positions, self._floors, drives, noise, 2 * BOARD_STEP)

    def close(self) -> None:
        self._scratch.cleanup()

    def _sense(self) -> np.ndarray:
        """Give each board its estimate, and return the noise (N, 3) in its velocity [m/s]."""
        noise = NOISE * sensor_noise(self._rng, (2, *self.positions.shape))
        noise[1] *= VELOCITY_NOISE
        self._blind_for = (self._blind_for + 2 * BOARD_STEP) * [
            drone.blind for drone in self.drones
        ]
        senses = np.column_stack(
            [
                self.positions + noise[0] + self._blind_for[:, None] * BLIND_DRIFT,
                self._states["estimate"] + noise[1],
                GOOD_VARIANCE + self._blind_for * BLIND_DOUBT,
                [drone.battery for drone in self.drones],
                self._states["thrust"] * FULL / (4 * MAX_THRUST),
            ]
        )
        for drone, row in zip(self.drones, senses, strict=True):
            drone.senses[:] = row
        return noise[1]

    def _broadcast(self) -> None:
        for sender in (drone for drone in self.drones if drone.sent[0]):
            for receiver, luck in zip(self.drones, self._rng.random(len(self.drones)), strict=True):
                if receiver is not sender and luck >= LOSS:
                    receiver.deliver(sender.sent)
            sender.sent[0] = 0
