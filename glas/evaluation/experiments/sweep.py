"""Runs the cases that are not yet in the journal, and tabulates them all."""

import csv
import functools
import io
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glas import workers
from glas.cores import core_count
from glas.evaluation.experiments.cases import Case
from glas.evaluation.experiments.journal import open_journal
from glas.evaluation.experiments.trial import CaseResult, error_result, run_case
from glas.files import write_text
from glas.provenance import versions
from glas.tables import as_cell

Row = dict[str, Any]

FIGURES = (
    *("robot_density", "arrived", "collided", "success", "solved", "stretch", "makespan", "effort"),
    *("jerk", "clearance", "commands", "overruled", "arrival_total", "fastest_total", "error"),
)
SMALL_JOB = 2000  # robots in all cases together: a few seconds' work


@dataclass(frozen=True)
class Sweep:
    """Where and how to run cases.

    Attributes:
        folder: For the journal and the runs.
        jobs: Cores to use on this computer; by default, all.
        cluster: The address of a Dask scheduler, whose workers are used instead.
        save_runs: Whether to keep each run's history, in its `Case.run_file`.
        fresh: Whether to forget the cases that were finished before.
        force: Whether to replace a journal that is damaged, or is another program's file.
    """

    folder: Path
    jobs: int | None = None
    cluster: str | None = None
    save_runs: bool = False
    fresh: bool = False
    force: bool = False

    def run(self, cases: list[Case], report: Callable[[str, float, str], None]) -> list[Row]:
        """Return a row for each case, in order.

        `report` gets the task's name, its share done and a remark, at first and after each case.
        """
        with open_journal(self.folder, self.force, self.save_runs) as journal:
            if self.fresh:
                journal.forget(cases)
            figures = {case: found for case in cases if (found := journal.recall(case))}
            recalled, errors = len(figures), 0

            def show() -> None:
                remark = f"{len(figures)} of {len(cases)} cases"
                remark += f", {recalled} from before" if recalled else ""
                remark += f", {errors} with errors" if errors else ""
                report("evaluating", len(figures) / len(cases), remark)

            show()
            with closing(self._results([case for case in cases if case not in figures])) as new:
                for case, result in new:
                    journal.record(case, result)
                    figures[case] = result.figures
                    errors += bool(result.figures["error"])
                    show()
        return [self._row(case, figures[case]) for case in cases]

    def _results(self, cases: list[Case]) -> Generator[tuple[Case, CaseResult], None, None]:
        if not cases:
            return
        jobs = self.jobs or core_count()
        cores_each = 1 if self.cluster else max(min(jobs, core_count()) // len(cases), 1)
        work = functools.partial(run_case, save_run=self.save_runs, cores=cores_each)
        # The largest go first, or one of them would be left running alone at the end.
        with self._workers(cases, jobs) as pool:
            for case, result in pool.map(work, sorted(cases, key=lambda case: -case.robots)):
                if isinstance(result, workers.Lost):
                    result = error_result(case, "its worker process died")
                yield case, result

    def _workers(self, cases: list[Case], jobs: int) -> AbstractContextManager[workers.Workers]:
        if self.cluster:
            return workers.cluster(self.cluster)
        # A process takes a second to start, but Python code needs one to run beside other code.
        small = sum(case.robots for case in cases) <= SMALL_JOB
        if small and all(case.spec.compiled for case in cases):
            return workers.threads(jobs)
        return workers.processes(jobs)

    def _row(self, case: Case, figures: dict[str, Any]) -> Row:
        row = case.labels() | {name: figures.get(name) for name in (*FIGURES, *versions())}
        row["controller_source"] = case.spec.code_digest
        row["run"] = case.run_file if self.save_runs and not figures["error"] else ""
        row["replay"] = case.replay
        return row


def write_results(path: Path, rows: list[Row]) -> None:
    """Write rows as CSV."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(as_cell, row.values()) for row in rows)
    write_text(path, text.getvalue())
