"""A Cortex-M4F in Unicorn, which calls an ELF file's functions and counts their instructions."""

import functools
import io

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

FLASH, RAM = 0x08000000, 0x20000000
SIZE = 2**20  # of each
STACK_TOP = RAM + SIZE
STACK_ROOM = 2**14
PAINT = b"\xa5"
RETURN = FLASH + SIZE - 4  # an address that nothing runs


class Emulator:
    def __init__(self, image: bytes) -> None:
        self._cpu = cpu = unicorn.Uc(
            unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS
        )
        cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        for base in (FLASH, RAM):
            cpu.mem_map(base, SIZE)
        elf = ELFFile(io.BytesIO(image))
        for segment in elf.iter_segments("PT_LOAD"):
            cpu.mem_write(segment["p_vaddr"], segment.data())
        symbols = elf.get_section_by_name(".symtab").iter_symbols()
        self._addresses = {symbol.name: symbol["st_value"] for symbol in symbols}
        cpu.mem_write(STACK_TOP - STACK_ROOM, PAINT * STACK_ROOM)
        self._executed = 0
        self._length_of = functools.cache(self._count_instructions)
        cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._enter_block)

    def write(self, symbol: str, data: bytes) -> None:
        self._cpu.mem_write(self._addresses[symbol], data)

    def read(self, symbol: str, size: int) -> bytes:
        return bytes(self._cpu.mem_read(self._addresses[symbol], size))

    def call(self, symbol: str, *arguments: int) -> int:
        """Run a function, and return its instructions. Those that an IT block skips count too."""
        self._executed = 0
        for index, argument in enumerate(arguments):
            self._cpu.reg_write(arm_const.UC_ARM_REG_R0 + index, argument)
        self._cpu.reg_write(arm_const.UC_ARM_REG_SP, STACK_TOP)
        self._cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        self._cpu.emu_start(self._addresses[symbol] | 1, RETURN)
        return self._executed

    @property
    def stack_used(self) -> int:
        """The most bytes that any call so far has written."""
        return len(bytes(self._cpu.mem_read(STACK_TOP - STACK_ROOM, STACK_ROOM)).lstrip(PAINT))

    def _enter_block(self, cpu: object, address: int, size: int, data: object) -> None:
        self._executed += self._length_of(address, size)

    def _count_instructions(self, address: int, size: int) -> int:
        code, offset, count = self._cpu.mem_read(address, size), 0, 0
        while offset < size:
            offset += 4 if code[offset + 1] >= 0xE8 else 2  # Thumb-2's prefixes for 32 bits
            count += 1
        return count
