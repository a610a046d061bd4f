"""The controllers of an experiment, in a form that can be identified and sent to a worker."""

import ast
import functools
import site
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path

from glas.errors import InputError
from glas.evaluation.controllers import NAMES, Driver, find_driver
from glas.evaluation.custom import names_controller
from glas.onboard.policy import Policy, find_policy
from glas.provenance import fingerprint


@dataclass(frozen=True, eq=False)
class Entrant:
    """A controller, under the name that its rows carry."""

    name: str
    source: str  # as `glas run --controller` takes it
    barrier: bool
    policy: Policy | None
    policy_digest: str
    code_digest: str  # of the source of a `module:attribute` controller
    compiled: bool  # it runs in our kernels, without the interpreter lock

    @property
    def identity(self) -> tuple[object, ...]:
        """All about it that decides a run. A policy's file may move."""
        return self.name, self.policy_digest or self.source, self.code_digest, self.barrier

    def driver(self, budget: float | None) -> Driver:
        """Return it ready to run in this process, which may be on another computer."""
        driver = find_driver(self.policy or self.source, budget, self.barrier)
        if self.code_digest and _digest_as_imported(self.source) != self.code_digest:
            raise InputError(
                f"controller {self.source}: a worker has another version of its source; "
                "give the workers this one, and restart them"
            )
        return replace(driver, name=self.name)


def enter(source: str, name: str | None, barrier: bool) -> Entrant:
    """Find a controller by what `glas run --controller` takes."""
    with redirect_stdout(sys.stderr):  # a user's module may print as it is imported
        driver = find_driver(source, barrier=barrier)
    if not (custom := names_controller(source)):
        source = source.lower() if source.lower() in NAMES else str(Path(source).absolute())
    compiled = driver.launch is not None and not custom
    policy = find_policy(source)[1] if compiled else None
    digests = policy.digest if policy else "", _code_digest(source) if custom else ""
    return Entrant(name or driver.name, source, barrier or not custom, policy, *digests, compiled)


def _code_digest(controller: str) -> str:
    """Hash an imported controller's module or package, and those beside it that it imports."""
    package = controller.partition(":")[0].partition(".")[0]
    module = sys.modules[package]
    home = Path(next(iter(getattr(module, "__path__", ())), getattr(module, "__file__", "")))
    installed = str(home.parent) in (*site.getsitepackages(), site.getusersitepackages())
    sources: dict[Path, bytes] = {}
    waiting = [home]
    while waiting:
        place = waiting.pop()
        for file in place.rglob("*.py") if place.is_dir() else [place]:
            if file.is_file() and file not in sources:
                sources[file] = file.read_bytes()
                # Beside an installed package lies every other, and none of them is the user's.
                for name in () if installed else set(_imports(sources[file])) - {"glas"}:
                    waiting += [home.parent / name, home.parent / f"{name}.py"]
    return fingerprint(*(sources[file] for file in sorted(sources) if file.suffix))


# A worker keeps the code that it first imported, whatever happens to the files afterward.
_digest_as_imported = functools.cache(_code_digest)


def _imports(source: bytes) -> Iterator[str]:
    """Yield the top-level name of all that some source imports, within functions too."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return  # it cannot be imported, so it imports nothing
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
