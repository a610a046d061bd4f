"""Compiles an exported app away from the firmware, against our stand-in for its headers."""

import re
import shutil
import subprocess
from pathlib import Path

from firmware_export.bundle import APP_SOURCES, CONTROLLER_SOURCES, export_app
from firmware_export.codegen.program import FIRMWARE
from glas.errors import InputError
from glas.onboard.policy.storage import Policy

STAND_IN = Path(__file__).with_name("virtual") / "firmware.h"


def stage_app(folder: Path, policy: Policy) -> tuple[list[Path], list[Path], list[str]]:
    """Write the app into a scratch folder. Return its glue, its controller, and their flags."""
    export_app(folder, policy)
    glue = [folder / "src" / name for name in APP_SOURCES]
    (headers := folder / "firmware").mkdir()
    shutil.copy(STAND_IN, headers)
    for source in glue:
        for name in re.findall(r'#include "(?!glas)(\w+\.h)"', source.read_text()):
            (headers / name).write_text(f'#include "{STAND_IN.name}"\n')
    controller = [folder / "src" / "controller" / name for name in CONTROLLER_SOURCES]
    return glue, controller, [f"-I{headers}", f"-I{folder / 'src'}", f"-D{FIRMWARE}"]


def run_compiler(compiler: str, package: str, *arguments: str | Path) -> None:
    """Run a compiler that comes in a Debian package of the given name."""
    if not shutil.which(compiler):
        raise InputError(f"this needs {compiler}; install it (on Debian, {package})")
    result = subprocess.run([compiler, *arguments], capture_output=True, text=True, check=False)
    if result.returncode:
        errors = [line for line in result.stderr.splitlines() if "error" in line]
        raise InputError(f"{compiler} failed: {(errors or [result.stderr])[0]}")
