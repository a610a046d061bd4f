"""Scenario files: finds them, tells the formats apart by content, and reads them."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from glas.errors import InputError, blaming, suggest
from glas.files import read_text
from glas.world.formats import grid, movingai, native
from glas.world.formats.plain_yaml import parse_yaml
from glas.world.scenario import Scenario
from glas.world.settings import layered_settings

SUFFIXES = (".yaml", ".yml", ".scen")


def named_courses() -> dict[str, Path]:
    """Return the file of each course that ships with glas."""
    folder = Path(str(files("glas_scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def load(source: str | Path, robots: int | None = None, **settings: Any) -> Scenario:
    """Read a scenario from a file, or by the name of a course that ships with glas.

    Args:
        source: A native, grid or Moving AI file, or a course's name.
        robots: Keep only this many robots, the first in the file.
        settings: Values that replace the file's own, such as `radius=0.1`.

    Raises:
        InputError: Naming the file, the field and the fix.
    """
    with blaming(source):
        path = _locate(source)
        text = read_text(path)
        if movingai.recognises(text):
            return _assemble(movingai.read(text, path), path.stem, robots, settings)
        parts = _read_yaml(text)
        if isinstance(vehicle := parts["settings"].get("vehicle"), str):
            parts["settings"]["vehicle"] = path.parent / vehicle
        return _assemble(parts, path.stem, robots, settings)


def loads(text: str) -> Scenario:
    """Read a scenario from YAML text."""
    return _assemble(_read_yaml(text), "scenario", None, {})


def _locate(source: str | Path) -> Path:
    path, courses = Path(source), named_courses()
    if path.is_file():
        return path
    if str(source).lower() in courses:
        return courses[str(source).lower()]
    if path.exists() or path.suffix or len(path.parts) > 1:
        return path
    raise InputError(f"no such file or named course; {suggest(str(source), courses)}")


def _read_yaml(text: str) -> dict[str, Any]:
    data = parse_yaml(text)
    keys = set(data) if isinstance(data, dict) else set()
    if "environment" in keys or ("robots" in keys and isinstance(data["robots"], list)):
        return native.read(data)
    if keys & {"map", "agents"}:
        return grid.read(data)
    raise InputError(
        "is not a scenario; expected YAML with 'environment' and 'robots', YAML with 'map' and "
        "'agents', or a Moving AI .scen file"
    )


def _assemble(
    parts: dict[str, Any], stem: str, robots: int | None, changes: dict[str, Any]
) -> Scenario:
    """Apply the user's choices to the arguments of a `Scenario` that a reader found."""
    if robots is not None:
        if not 0 < robots <= len(parts["starts"]):
            raise InputError(f"robots: must be from 1 to {len(parts['starts'])}, not {robots}")
        for key in parts.keys() & {"starts", "goals", "stops", "robot_names"}:
            parts[key] = parts[key][:robots]
    with blaming("settings"):
        parts["settings"] = layered_settings(parts.get("settings", {}), changes)
    parts["name"] = parts.get("name") or stem
    return Scenario(**parts)


def scenario_files(sources: Sequence[str | Path]) -> list[str | Path]:
    """Return the sources with each folder replaced by the scenario files in it."""
    found: list[str | Path] = []
    for source in sources:
        if not Path(source).is_dir():
            found.append(source)
        elif inside := [p for p in Path(source).iterdir() if p.suffix.lower() in SUFFIXES]:
            found += sorted(path for path in inside if not path.name.startswith("."))
        else:
            raise InputError(f"{source}: holds no {', '.join(SUFFIXES)} file")
    return found
