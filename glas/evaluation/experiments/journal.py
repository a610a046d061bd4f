"""Keeps each finished case on disk at once, so that an experiment can resume."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from glas.errors import InputError
from glas.evaluation.experiments.cases import Case
from glas.evaluation.experiments.trial import Outcome
from glas.files import check_writable, write_bytes

FILE_NAME = "journal.sqlite"


@dataclass(frozen=True)
class Journal:
    """Figures by `Case.key`. Each entry is one transaction, so a kill leaves it whole or absent."""

    folder: Path
    database: sqlite3.Connection
    with_runs: bool  # whether each case needs the file of its run too

    def recall(self, case: Case) -> dict[str, Any] | None:
        """Return a case's figures, if they are here and so, when wanted, is that very run."""
        query = "SELECT figures, run_digest FROM cases WHERE key = ?"
        if not (entry := self.database.execute(query, [case.key]).fetchone()):
            return None
        figures, run_digest = entry
        run = self.folder / case.run_file
        if self.with_runs and not (run.is_file() and _digest(run.read_bytes()) == run_digest):
            return None
        return json.loads(figures)

    def record(self, case: Case, outcome: Outcome) -> None:
        """Keep an outcome, unless it is an error: that may not recur, and so is tried again."""
        if outcome.run:
            write_bytes(self.folder / case.run_file, outcome.run)
        elif self.with_runs:  # an earlier run would pass for this one
            (self.folder / case.run_file).unlink(missing_ok=True)
        with self.database:
            self.database.execute("DELETE FROM cases WHERE key = ?", [case.key])
            if not outcome.figures["error"]:
                entry = case.key, json.dumps(outcome.figures), _digest(outcome.run)
                self.database.execute("INSERT INTO cases VALUES (?, ?, ?)", entry)


@contextmanager
def open_journal(folder: Path, fresh: bool, with_runs: bool) -> Iterator[Journal]:
    """Yield a folder's journal; if `fresh`, an empty one in its place."""
    check_writable(path := folder / FILE_NAME)
    if fresh:
        path.unlink(missing_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            database.execute(
                "CREATE TABLE IF NOT EXISTS cases (key TEXT PRIMARY KEY, figures, run_digest)"
            )
            yield Journal(folder, database, with_runs)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}; if it is damaged, start again with --fresh") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
