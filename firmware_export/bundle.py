"""The files of an export, and writing them."""

import ctypes
from pathlib import Path
from typing import Any

from firmware_export.data import definition
from firmware_export.program import Program
from firmware_export.spelling import comment, laid_out
from glas.errors import InputError
from glas.files import write_text
from glas.onboard.policy import Policy, load_policy
from glas.onboard.robot import Controller, change_goal, hear, notice, set_mission, start_robot
from glas.onboard.tick import tick
from glas.portable import as_vec
from glas.sim.motion import Dynamics, Motion
from glas.sim.outfit import new_controller
from glas.world.atlas import MAX_SHAPES, use_atlas
from glas.world.scenario import Scenario
from glas.world.scout import MAX_NODES

BANNER = "// Written by `glas export`, which will overwrite any edits."
RUNTIME = Path(__file__).with_name("glas_runtime.h")
ENTRY_POINTS = (start_robot, tick, change_goal, set_mission, hear, use_atlas, notice)

USAGE = """\
The decentralized controller of one robot: float32 only, with no heap.

  static GlasRobot robot;
  glas_start_robot(&glas_controller, &robot, &glas_workspace, id, rank, position, goal);
  // Broadcast robot.message, and hear every neighbor's. Then, every dt seconds:
  const GlasInbox inbox = {.count = count, .messages = messages};
  GlasVec command =
      glas_tick(&glas_controller, &robot, &glas_workspace, &inbox, position, velocity);
  // Apply the command, and broadcast robot.message again."""


def export(
    folder: str | Path,
    scenario: Scenario,
    policy: Policy | None = None,
    dynamics: Dynamics | None = None,
    dt: float = 0.05,
) -> list[Path]:
    """Write the controller as C under `folder`/src/controller, and return the files.

    Args:
        scenario: Supplies the map and the robots' size and limits.
        policy: By default, the one that ships with glas.
    """
    policy = policy or load_policy()
    controller = new_controller(scenario, Motion.of(scenario, dynamics, dt), policy)
    check_fits(scenario, controller)
    program = Program(ENTRY_POINTS)
    files = {
        RUNTIME.name: RUNTIME.read_text().splitlines(),
        "glas.h": _header(program, scenario, policy),
        "glas.c": ['#include "glas.h"', *program.definitions()],
        "glas_policy.c": [
            '#include "glas.h"',
            *definition("const GlasWeights glas_weights", controller.weights[0]),
        ],
        "glas_course.c": _course(controller, scenario),
    }
    paths = [Path(folder) / "src" / "controller" / name for name in files]
    for path in paths:
        if path.exists() and not path.read_bytes().startswith(BANNER.encode()):
            raise InputError(f"{path}: was not written by glas; move it, or choose another folder")
    for path, lines in zip(paths, files.values(), strict=True):
        write_text(path, laid_out([BANNER, *lines]))
    return paths


def check_fits(scenario: Scenario, controller: Controller) -> None:
    """Refuse a course that a drone could not carry."""
    if controller.course.shape_grid.side == 1:
        return
    if (count := len(scenario.obstacles)) > MAX_SHAPES:
        problem = f"has {count} obstacles, and a drone holds at most {MAX_SHAPES}"
    else:
        problem = f"needs a search of more than the {MAX_NODES} corners that a drone holds"
    raise InputError(f"{scenario.name}: {problem}; merge or remove obstacles")


def _header(program: Program, scenario: Scenario, policy: Policy) -> list[str]:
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
        "extern const GlasWeights glas_weights;",
        "",
        *comment(f"The course {scenario.name!r:.60}, with the robots' size and limits."),
        "extern const GlasController glas_controller;",
        "extern GlasWorkspace glas_workspace;",
        f"#define GLAS_ROBOT_COUNT {scenario.robot_count}",
        "extern const GlasVec glas_starts[GLAS_ROBOT_COUNT];",
        "extern const GlasVec glas_goals[GLAS_ROBOT_COUNT];",
        "",
        "#endif",
    ]


def _course(controller: Controller, scenario: Scenario) -> list[str]:
    course = controller.course
    arrays: dict[str, tuple[str, Any, int]] = {
        "shapes": ("GlasShape", course.shapes, course.shape_count),
        "shape_cells": ("int", course.shape_grid.first, 2),
        "shape_entries": ("int", course.shape_grid.items, course.shape_count),
    }
    lines = ['#include "glas.h"']
    weights: Any = controller.weights
    pointers = {ctypes.addressof(weights.contents): "&glas_weights"}
    for name, (kind, pointer, count) in arrays.items():
        pointers[ctypes.addressof(pointer.contents)] = name if count else "0"
        if count:
            lines += definition(f"static const {kind} {name}[{count}]", pointer[:count], pointers)
    lines += definition("const GlasController glas_controller", controller, pointers)
    for name, points in (("starts", scenario.starts), ("goals", scenario.goals)):
        lines += definition(
            f"const GlasVec glas_{name}[GLAS_ROBOT_COUNT]", list(map(as_vec, points))
        )
    return [*lines, "", "GlasWorkspace glas_workspace;"]
