"""Calls a cvxpy solver under a time limit."""

import contextlib
import math
import threading
import time
import warnings
from collections.abc import Callable
from typing import Any

import cvxpy as cp
from cvxpy.reductions.solvers.defines import INSTALLED_MI_SOLVERS

from glas.errors import InputError, suggest

GAP = 1e-3  # relative; at least as loose as any solver's default, so "optimal" implies it
GRACE = 1.0  # s past its time limit before a solver is given up on

OPTIONS: dict[str, Callable[[float], dict[str, Any]]] = {  # by seconds allowed
    "HIGHS": lambda seconds: {"time_limit": seconds, "mip_rel_gap": GAP},
    "SCIPY": lambda seconds: {"scipy_options": {"time_limit": seconds, "mip_rel_gap": GAP}},
    "SCIP": lambda seconds: {"scip_params": {"limits/time": seconds}},
    "GUROBI": lambda seconds: {"TimeLimit": seconds},
    "CPLEX": lambda seconds: {"cplex_params": {"timelimit": seconds}},
}


def check_solver(name: str) -> str:
    """Return cvxpy's name for an installed solver of mixed-integer programs."""
    if name.upper() not in INSTALLED_MI_SOLVERS:
        advice = suggest(name.upper(), INSTALLED_MI_SOLVERS)
        raise InputError(f"solver: '{name}' is no installed mixed-integer solver; {advice}")
    return name.upper()


def solve(program: Any, solver: str, deadline: float) -> float | None:
    """Solve, starting from the program's last solution, until a time on `time.monotonic`.

    Returns:
        The lower bound proven, which may be minus infinity, or None if the solver failed.
    """
    seconds = min(deadline - time.monotonic(), 1e6)
    if seconds <= 0:
        return None
    finished = []

    def work() -> None:
        with contextlib.suppress(cp.SolverError):
            program.solve(solver, warm_start=True, **OPTIONS.get(solver, lambda _: {})(seconds))
            finished.append(True)

    # Solvers ignore Ctrl-C, so this thread only waits.
    worker = threading.Thread(target=work, name="solver")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")  # it ran out of time
        worker.start()
        worker.join(seconds + GRACE)
    if not finished or program.status not in cp.settings.SOLUTION_PRESENT:
        return None
    proven = program.value * (1 - GAP) if program.status == cp.OPTIMAL else -math.inf
    return max(proven, getattr(program.solver_stats.extra_stats, "mip_dual_bound", -math.inf))
