"""A study's folder. Each run is recorded in an SQLite file as it ends, so that a kill loses none."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from nfvopt.model.errors import InputError
from nfvopt.model.output import write_text
from nfvopt.studies.jobs import SOLVED, Outcome

_FORMAT = 1
_RECORD = "runs.sqlite"
_OUTPUTS = ("results.csv", "report.html", "solutions", "generated", "figures", "tables")
_REPORT = (
    "report.html",
    *(f"figures/{name}.pdf" for name in ("gaps", "profile", "time", "costs", "sweep", "delays", "buffers")),
    *(
        f"tables/{name}.{suffix}"
        for name in ("ranking", "remarks", "means", "sweep", "tests", "instances")
        for suffix in ("md", "tex")
    ),
)


class Store:
    """Holds the folder's lock until it is closed. Runs of earlier settings are kept, in case those come back."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with self._writing():
            if not (folder / _RECORD).exists() and (taken := [name for name in _OUTPUTS if (folder / name).exists()]):
                raise InputError(
                    f"{folder / taken[0]} was not made by a study, and would be replaced; use a new folder"
                )
            folder.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / _RECORD, timeout=0, isolation_level=None)
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
                self._database.execute(f"PRAGMA {setting}")
            if self._database.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                raise InputError(f"{folder} was made by a later nfvopt; upgrade, or use a new folder")
            self._database.execute(f"PRAGMA user_version = {_FORMAT}")
            self._database.execute("CREATE TABLE IF NOT EXISTS runs (key PRIMARY KEY, outcome, size)")
            (folder / "solutions").mkdir(exist_ok=True)

    def recall(self, key: str) -> Outcome | None:
        """The run as last recorded; None if there is none, or its solution's file is gone or cut short."""
        row = self._database.execute("SELECT outcome, size FROM runs WHERE key = ?", [key]).fetchone()
        if row is None:
            return None
        outcome = Outcome(**json.loads(row[0]))
        file = self.folder / outcome.solution
        return outcome if outcome.status not in SOLVED or (file.is_file() and file.stat().st_size == row[1]) else None

    def record(self, key: str, name: str, outcome: Outcome) -> Outcome:
        """Returns what `recall` will. The solution's file is new, and counts only once its row is there."""
        file = f"solutions/{name}.{key[:8]}.json" if outcome.solution else ""
        kept = replace(outcome, solution=file)
        with self._writing():
            size = (self.folder / file).write_bytes(outcome.solution.encode()) if file else 0
            self._database.execute("REPLACE INTO runs VALUES (?, ?, ?)", [key, json.dumps(vars(kept)), size])
        return kept

    def start_outputs(self, results_csv: str) -> None:
        """Writes results.csv, and removes the report on the results before, so that none is taken for theirs."""
        write_text(self.folder / "results.csv", results_csv)
        with self._writing():
            for file in _REPORT:
                (self.folder / file).unlink(missing_ok=True)

    def subfolder(self, name: str) -> Path:
        with self._writing():
            (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write to {self.folder}: {error.strerror}; fix that and run again") from None
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise InputError(f"another study is running in {self.folder}; wait, or use a new folder") from None
            raise InputError(f"cannot use {self.folder / _RECORD}: {error}; fix that, or use a new folder") from None
