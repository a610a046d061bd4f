"""The firmware's side of CRTP, as far as cflib needs it to connect to a drone and fly it."""

import errno
import math
import struct
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from cflib.crazyflie.log import LogTocElement
from cflib.crazyflie.param import ParamTocElement
from cflib.crtp.crtpstack import CRTPPacket, CRTPPort

from firmware_export.ground.blocks import ACCELERATION, ATTITUDE
from firmware_export.ground.link import APP_MEMORY, MODEL_NAME
from firmware_export.virtual.drone import Variable, VirtualDrone

VERSION = 12  # of CRTP
READ_ONLY = 0x40  # in a parameter's type
TABLE_INFO = 3
DELETE_BLOCK, START_BLOCK, STOP_BLOCK, RESET_BLOCKS, CREATE_BLOCK, APPEND_BLOCK = range(2, 8)
LOG_DATA = 2  # channel
LOG_TYPE_MASK = 0x0F
MAX_LOG_BYTES = 26  # in a block
MAX_HALF, LEAST_HALF = 65520.0, 2.0**-15  # from which a 16-bit float is infinite, and is not zero
MEMORY_COUNT = 1
SET_BY_NAME = 0
ARM, EMERGENCY_STOP = 1, 3
POSE = 8


def _type_codes(types: dict[int, tuple]) -> dict[str, int]:
    """Turn one of cflib's tables round: from a struct letter to the type's code."""
    codes = {kind[1][1]: code for code, kind in types.items()}
    return codes | {"I": codes["L"]}


LOG_TYPES, PARAMETER_TYPES = _type_codes(LogTocElement.types), _type_codes(ParamTocElement.types)


@dataclass
class _LogBlock:
    variables: list[tuple[str, str]] = field(default_factory=list)  # name, struct letter to send as
    period: int = 0  # ms; 0 while stopped
    due: int = 0  # ms


class Firmware:
    """A running drone, as its radio sees it. Without the app, it is stock firmware."""

    def __init__(self, drone: VirtualDrone, has_app: bool) -> None:
        def built_in(variables: dict[str, Variable]) -> dict[str, Variable]:
            return {n: v for n, v in variables.items() if has_app or not n.startswith("glas.")}

        self._drone, self._has_app = drone, has_app
        self._logs, self._parameters = built_in(drone.logs), built_in(drone.parameters)
        self._blocks: dict[int, _LogBlock] = {}
        self._services: dict[tuple[int, int], Callable[[bytes], bytes | None]] = {
            (CRTPPort.LINKCTRL, 0): lambda ping: ping,
            (CRTPPort.LINKCTRL, 1): lambda _: b"Bitcraze Crazyflie",
            (CRTPPort.PLATFORM, 1): self._describe_platform,
            (CRTPPort.LOGGING, 0): self._log_table,
            (CRTPPort.LOGGING, 1): self._control_logging,
            (CRTPPort.PARAM, 0): self._parameter_table,
            (CRTPPort.PARAM, 1): self._read_parameter,
            (CRTPPort.PARAM, 2): self._write_parameter,
            (CRTPPort.PARAM, 3): self._write_parameter_by_name,
            (CRTPPort.MEM, 0): self._describe_memory,
            (CRTPPort.MEM, 1): self._read_memory,
            (CRTPPort.MEM, 2): self._write_memory,
            (CRTPPort.COMMANDER, 0): self._take_setpoint,
            (CRTPPort.LOCALIZATION, 0): self._take_position,
            (CRTPPort.LOCALIZATION, 1): self._take_pose,
            (CRTPPort.SUPERVISOR, 1): self._supervise,
        }

    def answer(self, request: CRTPPacket) -> CRTPPacket | None:
        service = self._services.get((request.port, request.channel))
        reply = service(bytes(request.data)) if service else None
        return CRTPPacket(request.header, reply) if reply else None

    def reports(self, milliseconds: int) -> Iterator[CRTPPacket]:
        """Yield the log blocks that are due."""
        for number, block in self._blocks.items():
            if block.period and milliseconds >= block.due:
                block.due = milliseconds + block.period
                head = bytes([number]) + (milliseconds % 2**24).to_bytes(3, "little")
                if any(name in (ATTITUDE, *ACCELERATION) for name, _ in block.variables):
                    self._drone.read_imu()
                values = b"".join(_sent(self._logs[name], kind) for name, kind in block.variables)
                yield CRTPPacket(CRTPPort.LOGGING << 4 | LOG_DATA, head + values)

    def delete_log_blocks(self) -> None:
        self._blocks.clear()

    def _describe_platform(self, request: bytes) -> bytes:
        if request[0] == MODEL_NAME:
            return request + self._drone.model.encode() + b"\0"
        return bytes([0, VERSION])

    def _log_table(self, request: bytes) -> bytes:
        return _look_up(request, {name: LOG_TYPES[v.format] for name, v in self._logs.items()})

    def _parameter_table(self, request: bytes) -> bytes:
        types = {
            name: PARAMETER_TYPES[variable.format] | READ_ONLY * variable.read_only
            for name, variable in self._parameters.items()
        }
        return _look_up(request, types)

    def _control_logging(self, request: bytes) -> bytes:
        command = request[0]
        if command == RESET_BLOCKS:
            self.delete_log_blocks()
            return bytes([command, 0, 0])
        if command == CREATE_BLOCK:
            self._blocks[request[1]] = _LogBlock()
        if not (block := self._blocks.get(request[1])):
            return request[:2] + bytes([errno.ENOENT])
        if command in (CREATE_BLOCK, APPEND_BLOCK):
            names = list(self._logs)
            entries = request[2 : 2 + (len(request) - 2) // 3 * 3]
            for code, index in struct.iter_unpack("<BH", entries):
                letter = LogTocElement.get_unpack_string_from_id(code & LOG_TYPE_MASK)[1]
                letters = "".join(kind for _, kind in block.variables) + letter
                if struct.calcsize(f"<{letters}") > MAX_LOG_BYTES:
                    return request[:2] + bytes([errno.E2BIG])
                block.variables.append((names[index], letter))
        elif command in (START_BLOCK, STOP_BLOCK):
            block.period = 10 * request[2] if command == START_BLOCK else 0
        elif command == DELETE_BLOCK:
            del self._blocks[request[1]]
        return request[:2] + b"\0"

    def _parameter_at(self, request: bytes) -> Variable:
        return list(self._parameters.values())[int.from_bytes(request[:2], "little")]

    def _read_parameter(self, request: bytes) -> bytes:
        return request + b"\0" + _packed(self._parameter_at(request))

    def _write_parameter(self, request: bytes) -> bytes | None:
        return request if _assign(self._parameter_at(request), request[2:]) else None

    def _write_parameter_by_name(self, request: bytes) -> bytes | None:
        if request[0] != SET_BY_NAME:
            return None
        group, name, typed = request[1:].split(b"\0", 2)
        variable = self._parameters.get(f"{group.decode()}.{name.decode()}")
        if not variable:
            status = errno.ENOENT
        elif typed[0] != PARAMETER_TYPES[variable.format]:
            status = errno.EINVAL
        else:
            status = 0 if _assign(variable, typed[1:]) else errno.EACCES
        return request[: -len(typed)] + bytes([status])

    def _describe_memory(self, request: bytes) -> bytes:
        if request[0] == MEMORY_COUNT:
            return request + bytes([self._has_app])
        return request + struct.pack("<BI8x", APP_MEMORY, self._drone.memory_size)

    def _read_memory(self, request: bytes) -> bytes:
        data = self._drone.read_memory(*struct.unpack("<xIB", request))
        return request[:5] + (bytes([errno.EIO]) if data is None else b"\0" + data)

    def _write_memory(self, request: bytes) -> bytes:
        written = self._drone.write_memory(int.from_bytes(request[1:5], "little"), request[5:])
        return request[:5] + bytes([0 if written else errno.EIO])

    def _take_setpoint(self, request: bytes) -> None:
        if struct.unpack("<12xH", request) == (0,):
            self._drone.cut_thrust()

    def _take_position(self, request: bytes) -> None:
        self._drone.give_position(struct.unpack("<3f", request))

    def _take_pose(self, request: bytes) -> None:
        if request[0] == POSE:
            *position, _, _, z, w = struct.unpack("<x7f", request)
            self._drone.give_position(position)
            self._drone.give_heading(2 * math.atan2(z, w))

    def _supervise(self, request: bytes) -> None:
        if request[0] == ARM:
            self._drone.request_arming(bool(request[1]))
        elif request[0] == EMERGENCY_STOP:
            self._drone.emergency_stop()


def _look_up(request: bytes, types: dict[str, int]) -> bytes:
    """Answer a question about a table of contents, given each variable's type by name."""
    entries = [
        bytes([kind]) + name.replace(".", "\0").encode() + b"\0" for name, kind in types.items()
    ]
    if request[0] == TABLE_INFO:
        return request + struct.pack("<HI", len(entries), zlib.crc32(b"".join(entries)))
    return request + entries[int.from_bytes(request[1:3], "little")]


def _packed(variable: Variable) -> bytes:
    return struct.pack(f"<{variable.format}", variable.value)


def _sent(variable: Variable, letter: str) -> bytes:
    """Return a log variable as the type that was asked for, converted as the firmware does."""
    value = variable.value
    if letter == "e" and abs(value) >= MAX_HALF:
        value = math.copysign(math.inf, value)
    elif letter == "e" and abs(value) < LEAST_HALF:
        value = 0.0
    if letter in "ef":
        return struct.pack(f"<{letter}", value)
    size = struct.calcsize(f"<{letter}")
    return ((int(value) if math.isfinite(value) else 0) % 256**size).to_bytes(size, "little")


def _assign(variable: Variable, data: bytes) -> bool:
    if not variable.read_only:
        (variable.value,) = struct.unpack(f"<{variable.format}", data)
    return not variable.read_only
