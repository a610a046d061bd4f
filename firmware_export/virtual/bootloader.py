"""A Crazyflie's bootloader: pages are loaded into buffers, and the buffers written to flash."""

import struct

from cflib.bootloader.boottypes import BootVersion, TargetTypes

PAGE = 1024  # bytes
BUFFERS, PAGES, FIRST_PAGE = 10, 1024, 16  # of the STM32
RADIO_CHIP_PAGES = (1, 232, 108)  # likewise; cflib asks, to tell which Bluetooth stack it has
SECTORS = bytes([4, 16, 1, 64, 7, 128])  # pairs of a count and a size in pages
INFO, MAPPING, LOAD_BUFFER, WRITE_FLASH = 0x10, 0x12, 0x14, 0x18
BAD_ADDRESS = 1  # error code


class Bootloader:
    """Writes a drone's firmware.

    Attributes:
        image: The flash memory after the bootloader, as far as it was written.
    """

    def __init__(self) -> None:
        self.image = bytearray()
        self._buffers = bytearray(BUFFERS * PAGE)

    def answer(self, request: bytes) -> bytes | None:
        """Take a target's byte, a command's byte and its arguments. Return any reply."""
        target, command = request[:2]
        if command == INFO:
            stm32 = target == TargetTypes.STM32
            pages = (BUFFERS, PAGES, FIRST_PAGE) if stm32 else RADIO_CHIP_PAGES
            return request[:2] + struct.pack("<4H12xB", PAGE, *pages, BootVersion.CF2_PROTO_VER)
        if target != TargetTypes.STM32:
            return None
        if command == MAPPING:
            return request[:2] + SECTORS
        if command == WRITE_FLASH:
            written = self._write(*struct.unpack("<3H", request[2:]))
            return request[:2] + bytes([written, 0 if written else BAD_ADDRESS])
        if command == LOAD_BUFFER:
            buffer, offset = struct.unpack("<2H", request[2:6])
            start, data = buffer * PAGE + offset, request[6:]
            self._buffers[start : start + len(data)] = data
        return None

    def _write(self, buffer: int, page: int, count: int) -> bool:
        if page < FIRST_PAGE or page + count > PAGES or buffer + count > BUFFERS:
            return False
        start, size = (page - FIRST_PAGE) * PAGE, count * PAGE
        self.image = self.image.ljust(start, b"\xff")
        self.image[start : start + size] = self._buffers[buffer * PAGE :][:size]
        return True
