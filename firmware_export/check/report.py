"""Builds the app for the Cortex-M4F, replays recorded ticks on it, and reports what it needs."""

import io
import re
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from firmware_export.bundle import CONTROLLER_FLAGS
from firmware_export.check.emulator import FLASH, RAM, Emulator
from firmware_export.check.recording import record_ticks
from firmware_export.codegen.program import FIRMWARE
from firmware_export.protocol import flight_scenario, pack_upload
from firmware_export.toolchain import run_compiler, stage_app
from glas.onboard.comms.beliefs import DRONE_BELIEFS
from glas.onboard.flight.upload import MAX_GOALS
from glas.onboard.policy.storage import Policy, load_policy
from glas.portable import as_vec
from glas.world.scenario import Scenario

COMPILER = "arm-none-eabi-gcc", "gcc-arm-none-eabi and libnewlib-arm-none-eabi"
FIRMWARE_FLAGS = """
    -Os -std=gnu11 -Wall -Werror -Wdouble-promotion -Wmissing-braces -fno-math-errno
    -fno-strict-aliasing -fno-strict-overflow -fconserve-stack -mcpu=cortex-m4 -mthumb
    -mfloat-abi=hard -mfpu=fpv4-sp-d16 -mfp16-format=ieee -ffunction-sections -fdata-sections
""".split()  # noqa: SIM905
LINK_FLAGS = ["-nostartfiles", "--specs=nano.specs", "-Wl,--gc-sections"]
HARNESS = Path(__file__).with_name("harness.c")
FORBIDDEN = r"__aeabi_d\w+|__aeabi_f2d|_?malloc\w*|_sbrk\w*"  # doubles, and the heap
GLUE_STACK = 600  # bytes above the tick: the task, the pilot, and an interrupt's saved registers
LIMITS = {"mean": 150_000, "worst": 500_000, "ram": 26_000, "flash": 256_000}


class Report(NamedTuple):
    """Sizes are in bytes, and are the app's alone."""

    ticks: int
    agreeing: int  # bit for bit, in command and message
    neighbors: float  # on average
    mean: int  # instructions in a tick
    worst: int
    stack: int  # that a tick used
    stack_room: int  # that the app's task has for it
    ram: int  # the task's stack included
    flash: int
    forbidden: list[str]  # library functions for doubles or the heap

    @property
    def passed(self) -> bool:
        within = all(getattr(self, name) <= limit for name, limit in LIMITS.items())
        whole = self.agreeing == self.ticks and self.stack <= self.stack_room
        return within and whole and not self.forbidden

    def __str__(self) -> str:
        mean, worst, ram, flash = (
            f"{getattr(self, name):,} of {limit:,}" for name, limit in LIMITS.items()
        )
        return (
            f"agreement     {self.agreeing} of {self.ticks} ticks bit for bit, "
            f"with {self.neighbors:.1f} neighbors\n"
            f"instructions  {mean} on average, {worst} at worst\n"
            f"stack         {self.stack:,} of {self.stack_room:,} bytes\n"
            f"RAM           {ram} bytes\n"
            f"flash         {flash} bytes\n"
            f"heap, doubles {', '.join(self.forbidden) or 'none'}"
        )


def check(scenario: Scenario, policy: Policy | None = None, ticks: int = 1000) -> Report:
    """Replay whole robots' ticks, at least so many if there are, under the `lab` preset.

    Each robot also flies back to its start, so that planning in flight is counted.
    """
    policy = (policy or load_policy()).for_vehicle(scenario.settings.vehicle)
    scenario = _there_and_back(flight_scenario(scenario))
    pack_upload(scenario, 0)  # refuses a course that does not fit, before any work
    app, harness = _build(policy)
    if scenario.robot_count > DRONE_BELIEFS + 1:  # no fleet is so large, but other robots may be
        _, harness = _build(policy, f"-U{FIRMWARE}")
    emulator, counts, neighbors, agreeing = Emulator(harness), [], [], 0
    recordings = list(enumerate(record_ticks(scenario, policy)))
    recordings.sort(key=lambda item: -sum(tick.neighbors for tick in item[1].ticks))
    for robot, recording in recordings:
        emulator.write("upload", pack_upload(scenario, robot).data)
        emulator.write("given", bytes(as_vec(scenario.starts[robot])))
        emulator.call("check_start", robot, recording.rank)
        for tick in recording.ticks:
            emulator.write("given", tick.given)
            counts.append(emulator.call("check_tick"))
            agreeing += emulator.read("result", len(tick.result)) == tick.result
            neighbors.append(tick.neighbors)
        if len(counts) >= ticks:
            break
    agreement = len(counts), agreeing, statistics.fmean(neighbors)
    cost = round(statistics.fmean(counts)), max(counts), emulator.stack_used
    stack_room, ram, flash, forbidden = _footprint(app)
    return Report(*agreement, *cost, stack_room, ram, flash, forbidden)


def _there_and_back(scenario: Scenario) -> Scenario:
    earlier = scenario.stops or [scenario.goals[:0]] * scenario.robot_count
    stops = [
        np.vstack([before[: MAX_GOALS - 2], goal])
        for before, goal in zip(earlier, scenario.goals, strict=True)
    ]
    return replace(scenario, goals=scenario.starts, stops=stops)


def _build(policy: Policy, *more_flags: str) -> tuple[bytes, bytes]:
    """Return two ELF files: the app with its calls to the firmware left open, and the harness."""
    with tempfile.TemporaryDirectory() as scratch:
        glue, controller, includes = stage_app(folder := Path(scratch), policy)
        flags = [*FIRMWARE_FLAGS, *includes, *more_flags]
        objects = [source.with_suffix(".o") for source in controller]
        for source, built in zip(controller, objects, strict=True):
            run_compiler(*COMPILER, *flags, *CONTROLLER_FLAGS, "-c", source, "-o", built)

        def link(sources: list[Path], *more: str) -> bytes:
            output = folder / "linked.elf"
            run_compiler(
                *COMPILER, *flags, *LINK_FLAGS, *sources, *objects, *more, "-lm", "-o", output
            )
            return output.read_bytes()

        kept = "-Wl,-e,appInit,-u,app_logs,-u,app_parameters,--unresolved-symbols=ignore-all"
        placed = f"-Wl,-e,check_start,-u,check_tick,-Ttext={FLASH:#x},-Tdata={RAM:#x}"
        return link(glue, kept), link([HARNESS], placed)


def _footprint(image: bytes) -> tuple[int, int, int, list[str]]:
    """Return the stack that is left for a tick, RAM, flash, and any forbidden functions."""
    elf = ELFFile(io.BytesIO(image))
    held = [section for section in elf.iter_sections() if section["sh_flags"] & SH_FLAGS.SHF_ALLOC]
    ram = sum(section["sh_size"] for section in held if section["sh_flags"] & SH_FLAGS.SHF_WRITE)
    flash = sum(section["sh_size"] for section in held if section["sh_type"] != "SHT_NOBITS")
    sizes = {s.name: s["st_size"] for s in elf.get_section_by_name(".symtab").iter_symbols()}
    forbidden = sorted(name for name in sizes if re.fullmatch(FORBIDDEN, name))
    return sizes["task_stack"] - GLUE_STACK, ram, flash, forbidden
