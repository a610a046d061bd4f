"""The files of an export, and writing them."""

import ctypes
import re
from pathlib import Path
from typing import Any

from firmware_export import protocol
from firmware_export.codegen.data import definition
from firmware_export.codegen.program import Program
from firmware_export.codegen.spelling import comment, laid_out
from glas.control.motion import Dynamics, Motion
from glas.control.setup import new_setup
from glas.errors import InputError, blaming
from glas.files import read_text, write_texts
from glas.onboard.comms.beliefs import DRONE_BELIEFS
from glas.onboard.flight.pilot import hear_peer, pilot_tick, redirect
from glas.onboard.flight.upload import is_flyable, load_upload
from glas.onboard.policy.storage import Policy, load_policy
from glas.onboard.robot import Setup, change_goal, hear, notice, set_mission, start_robot
from glas.onboard.tick import tick
from glas.outputs import check_output, unless_it_begins
from glas.portable import as_vec
from glas.routing.obstacle_list import use_obstacle_list
from glas.vehicles.reference import advance_setpoint
from glas.vehicles.tracker import expected_position
from glas.world.scenario import Scenario

BANNER = "// Written by `glas export`, which will overwrite any edits."
BEGIN, END = "# Begin glas: `glas export` rewrites these lines.", "# End glas"
MARKER = re.compile(r"^[ \t]*# (Begin glas\b.*|End glas[ \t]*)$\n?", re.MULTILINE)
HERE = Path(__file__).parent
RUNTIME, DENSE = HERE / "codegen/glas_runtime.h", HERE / "codegen/glas_dense.h"
APP_SOURCES = ("glas_app.c", "glas_motors.c", "glas_radio.c")
CONTROLLER_SOURCES = ("glas.c", "glas_policy.c")
# Fusing multiply-adds would change the bits, and -Os would leave every vector operator a call.
CONTROLLER_FLAGS = ("-O2", "-ffp-contract=off")
ENTRY_POINTS = (
    *(start_robot, tick, change_goal, set_mission, hear, use_obstacle_list, notice),
    *(advance_setpoint, expected_position),
    *(is_flyable, load_upload, pilot_tick, hear_peer, redirect),
)

USAGE = """\
The decentralized controller of one robot: float32 only, with no heap.

  static GlasRobot robot;
  glas_start_robot(&glas_controller, &robot, &glas_workspace, id, rank, position, goal);
  // Broadcast robot.message, and hear every neighbor's. Then, every dt seconds:
  const GlasInbox inbox = {.count = count, .messages = messages};
  GlasVec command =
      glas_tick(&glas_controller, &robot, &glas_workspace, &inbox, position, velocity);
  // Apply the command, and broadcast robot.message again."""
MISSIONS = """\
Robot i visits glas_waypoints from glas_first_waypoint[i] up to, not including,
glas_first_waypoint[i + 1]. Start it toward the first, and pass the rest to glas_set_mission."""


def export(
    folder: str | Path,
    scenario: Scenario,
    policy: Policy | None = None,
    dynamics: Dynamics | None = None,
    dt: float = 0.05,
    force: bool = False,
) -> list[Path]:
    """Write a Crazyflie app into `folder`, and return its files.

    Args:
        scenario: Its course goes in glas_course.c, for other robots. The app gets its by radio.
        policy: By default, the one that ships with glas.
        force: Whether to replace C files of the same names that glas did not write.
    """
    policy = (policy or load_policy()).for_vehicle(scenario.settings.vehicle)
    with blaming(scenario.name):
        setup = new_setup(scenario, Motion.of(scenario, dynamics, dt), policy)
    protocol.check_fits(scenario, setup)
    course = {
        "src/controller/glas_course.h": _course_header(scenario),
        "src/controller/glas_course.c": _course(setup, scenario),
    }
    return export_app(Path(folder), policy, course, force)


def export_app(
    folder: Path, policy: Policy, more: dict[str, list[str]] | None = None, force: bool = False
) -> list[Path]:
    """Write the app, and any more C files by name. Nothing is written unless all of it can be."""
    program = Program(ENTRY_POINTS, {"dense_relu": DENSE.name}, {"MAX_BELIEFS": DRONE_BELIEFS})
    weights = definition("const GlasWeights glas_weights", policy.weights()[0])
    sources = {
        "src/controller/glas.h": _header(program, policy),
        "src/controller/glas.c": ['#include "glas.h"', *program.definitions()],
        "src/controller/glas_policy.c": ['#include "glas.h"', *weights],
    } | (more or {})
    texts = {folder / name: laid_out([BANNER, *lines]) for name, lines in sources.items()}
    copied = {"src/controller": (RUNTIME, DENSE), "src": sorted((HERE / "app").glob("glas_*"))}
    for place, files in copied.items():
        texts |= {folder / place / file.name: f"{BANNER}\n{file.read_text()}" for file in files}
    for path in texts:
        check_output(path, unless_it_begins(BANNER), force)
    texts |= {folder / name: _with_block(folder / name, lines) for name, lines in _lists().items()}
    write_texts(texts)
    return list(texts)


def _lists() -> dict[str, list[str]]:
    """Return our lines of the files that tell the firmware's build what the app consists of."""

    def objects(sources: tuple[str, ...]) -> str:
        return "obj-y += " + " ".join(name.replace(".c", ".o") for name in sources)

    return {
        "app-config": ["CONFIG_APP_ENABLE=y"],
        "src/Kbuild": [f"{objects(APP_SOURCES)} controller/"],
        "src/controller/Kbuild": [
            objects(CONTROLLER_SOURCES),
            f"CFLAGS_glas.o += {' '.join(CONTROLLER_FLAGS)}",
        ],
    }


def _with_block(path: Path, lines: list[str]) -> str:
    """Return a list's text with our block brought up to date, and everyone else's lines kept."""
    with blaming(path):
        text = read_text(path) if path.exists() else ""
    match MARKER.split(text):
        case [before]:
            before, after = before + "\n" * (before[-1:] not in ("", "\n")), ""
        case [before, begin, _, end, after] if (begin[:5], end[:3]) == ("Begin", "End"):
            pass
        case _:
            raise InputError(f"{path}: needs one '# Begin glas' line, then one '{END}'; mend them")
    return before + "\n".join([BEGIN, *lines, END, after])


def _header(program: Program, policy: Policy) -> list[str]:
    return [
        *comment(f"\n{USAGE}"),
        "#ifndef GLAS_H",
        "#define GLAS_H",
        "",
        f'#include "{RUNTIME.name}"',
        "",
        *program.declarations(),
        "",
        f'#define GLAS_POLICY_HASH "{policy.digest}"',
        f"#define GLAS_POLICY_NUMBER 0x{protocol.policy_number(policy):08x}u",
        f"#define GLAS_PROTOCOL 0x{protocol.PROTOCOL:08x}u",
        f'#define GLAS_STAMP "{protocol.stamp(policy).decode()}"',
        "extern const GlasWeights glas_weights;",
        "",
        "#endif",
    ]


def _course_header(scenario: Scenario) -> list[str]:
    return [
        *comment(f"The course {scenario.name!r:.60}, with the robots' size and limits."),
        "#ifndef GLAS_COURSE_H",
        "#define GLAS_COURSE_H",
        "",
        '#include "glas.h"',
        "",
        "extern const GlasController glas_controller;",
        "extern GlasWorkspace glas_workspace;",
        f"#define GLAS_ROBOT_COUNT {scenario.robot_count}",
        "extern const GlasVec glas_starts[GLAS_ROBOT_COUNT];",
        "extern const GlasVec glas_goals[GLAS_ROBOT_COUNT];  // where each robot ends",
        *comment(MISSIONS),
        f"#define GLAS_WAYPOINT_COUNT {len(scenario.legs.ends)}",
        "extern GlasVec glas_waypoints[GLAS_WAYPOINT_COUNT];",
        "extern const int glas_first_waypoint[GLAS_ROBOT_COUNT + 1];",
        "",
        "#endif",
    ]


def _course(setup: Setup, scenario: Scenario) -> list[str]:
    course = setup.known_map
    arrays: dict[str, tuple[str, Any, int]] = {
        "shapes": ("GlasShape", course.shapes, course.shape_count),
        "shape_cells": ("int", course.shape_grid.first, 2),
        "shape_entries": ("int", course.shape_grid.items, course.shape_count),
    }
    lines = ['#include "glas_course.h"']
    weights: Any = setup.weights
    pointers = {ctypes.addressof(weights.contents): "&glas_weights"}
    for name, (kind, pointer, count) in arrays.items():
        pointers[ctypes.addressof(pointer.contents)] = name if count else "0"
        if count:
            lines += definition(f"static const {kind} {name}[{count}]", pointer[:count], pointers)
    lines += definition("const GlasController glas_controller", setup, pointers)
    for name, points in (("starts", scenario.starts), ("goals", scenario.goals)):
        lines += definition(
            f"const GlasVec glas_{name}[GLAS_ROBOT_COUNT]", list(map(as_vec, points))
        )
    legs = scenario.legs
    lines += definition("GlasVec glas_waypoints[GLAS_WAYPOINT_COUNT]", list(map(as_vec, legs.ends)))
    lines += definition("const int glas_first_waypoint[GLAS_ROBOT_COUNT + 1]", legs.first.tolist())
    return [*lines, "", "GlasWorkspace glas_workspace;"]
