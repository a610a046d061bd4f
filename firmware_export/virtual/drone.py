"""One virtual Crazyflie: the exported app on a virtual board, in a simulated airframe."""

import ctypes
import functools
import math
import struct
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from cflib.utils.encoding import compress_quaternion

from firmware_export.bundle import CONTROLLER_FLAGS
from firmware_export.ground.blocks import ACCELERATION, ATTITUDE
from firmware_export.ground.positioning import DECKS
from firmware_export.toolchain import run_compiler, stage_app
from firmware_export.virtual.imu import Imu
from glas.onboard.policy.storage import Policy
from glas.portable import Vec
from glas.sim.ground_contact import Airframe
from glas.vehicles.quadrotor.motors import GRAVITY
from glas.world.positioning import POSITIONING, System

BOARD = Path(__file__).with_name("board.c")
PACKET_SIZE = 63
READ_ONLY = 256
CHARGED = 4.1  # V
MAX_YAW_CORRECTION = math.radians(178)  # past which the firmware's filter does not converge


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
        step: Runs the board for 5 ms.
        deliver: Takes a packet from another drone.
        model: The name that its firmware gives.
    """

    def __init__(
        self, library: Path, address: int, airframe: Airframe, system: System, seed: int
    ) -> None:
        self.imu = Imu(airframe, np.random.default_rng([seed, address]))
        self.address, self.airframe, self.model = address, airframe, "Crazyflie 2.1"
        # PyDLL keeps the interpreter's lock, which a busy script would be slow to give back.
        self._board = board = ctypes.PyDLL(str(library))
        self.sent = (ctypes.c_uint8 * PACKET_SIZE).in_dll(board, "board_sent")
        self.logs = dict(_variables(board, "board_logs", "app_logs"))
        self.parameters = dict(_variables(board, "board_parameters", "app_parameters"))
        board.board_read.restype = board.board_write.restype = ctypes.c_bool
        board.board_boot(ctypes.c_uint64(address))
        self.memory_size = board.board_memory_size()
        exchanged: list[Any] = [airframe.senses, airframe.drive]
        self.step = functools.partial(board.board_step, *map(ctypes.byref, exchanged))
        self.deliver = board.board_deliver
        self._blind = False
        self.set_battery(CHARGED)
        if system in DECKS:
            self.parameters[DECKS[system]].value = 1
            airframe.deck_deviation = POSITIONING[system].deviation

    @property
    def motors_on(self) -> bool:
        return bool(self.airframe.drive.motors)

    def read_imu(self) -> None:
        """Bring its log variables up to date. That is too slow to do at every step."""
        self.logs[ATTITUDE].value = compress_quaternion(self.imu.attitude())
        for name, force in zip(ACCELERATION, self.imu.specific_force(), strict=True):
            self.logs[name].value = force / GRAVITY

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

    def give_position(self, position: Sequence[float]) -> None:
        """Take a position [m] from motion capture."""
        self.airframe.given, self.airframe.has_given = Vec(*position), not self._blind

    def give_heading(self, yaw: float) -> None:
        """Take a heading [rad] from motion capture."""
        body = self.airframe.quadrotor
        correction = math.remainder(self.airframe.heading - yaw - body.heading_error, math.tau)
        if abs(correction) < MAX_YAW_CORRECTION:
            body.heading_error += correction

    # What a lab can do to it

    def set_battery(self, volts: float) -> None:
        self.airframe.senses.battery = volts

    def turn(self, angle: float) -> None:
        """Have it face further left by an angle [rad], without its knowing."""
        self.airframe.heading += angle
        self.airframe.quadrotor.heading_error += angle

    def lose_positioning(self) -> None:
        self._blind, self.airframe.deck_deviation = True, 0.0

    def turn_over(self) -> None:
        ctypes.c_bool.in_dll(self._board, "board_tumbled").value = True

    def make_brushless(self, spin_up: float) -> None:
        """Have it wait to be armed, and then take so many seconds to spin up."""
        self.model = "Crazyflie 2.1 Brushless"
        self.parameters["pm.lowVoltage"].value = 3.35
        ctypes.c_uint32.in_dll(self._board, "board_spin_up_ms").value = round(1000 * spin_up)
        self.request_arming(False)


_libraries: dict[str, bytes] = {}  # by the policy's digest


def compiled_board(policy: Policy) -> bytes:
    """Return a shared library of the exported app on a virtual board."""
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
