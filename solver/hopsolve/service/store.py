"""Jobs on disk, in SQLite. A change that has returned survives a crash of the process or the machine."""

import fcntl
import shutil
import sqlite3
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.service.errors import Refusal
from hopsolve_api.errors import InputError
from hopsolve_api.jobs import Job, JobPage, JobState

SCHEMA_VERSION = 1
RESERVED_BYTES = 64 << 20  # of the disk, for the answers of the jobs that are already stored

# Requests and results are the messages of the wire contract. They have tables of their own, as SQLite rewrites a
# whole row to change any part of it.
_SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, request_id TEXT,
    fingerprint TEXT NOT NULL, name TEXT, kind TEXT NOT NULL, state TEXT NOT NULL, created REAL NOT NULL, ended REAL,
    seconds REAL NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0, objective REAL, baseline_objective REAL,
    error TEXT, UNIQUE (owner, request_id));
CREATE INDEX by_owner ON jobs (owner, number);
CREATE INDEX by_end ON jobs (ended, number);
CREATE TABLE requests (number INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, message BLOB NOT NULL);
CREATE TABLE results (number INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, message BLOB NOT NULL);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Answer(NamedTuple):
    result: bytes
    objective: float | None
    baseline_objective: float | None


class Submission(NamedTuple):
    owner: str
    request_id: str | None
    fingerprint: str
    name: str | None
    kind: str
    request: bytes
    answer: Answer  # of a solve that has not started


class Stored(NamedTuple):
    """A job to run."""

    number: int
    id: str
    request: bytes
    result: bytes
    seconds: float
    crashes: int


class Store:
    """Use it from one thread at a time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._lock = (folder / "lock").open("a")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            (file := folder / "jobs.sqlite3").touch(mode=0o600)
            self._database = sqlite3.connect(file, check_same_thread=False)
            self._prepare()
        except BlockingIOError:
            raise InputError(f"another server is using {folder}; give this one a --data-dir of its own") from None
        except (OSError, sqlite3.Error) as error:
            raise InputError(f"the jobs in {folder} cannot be opened: {error}; see --data-dir") from None

    def _prepare(self) -> None:
        database = self._database
        database.row_factory = sqlite3.Row
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > SCHEMA_VERSION:
            raise sqlite3.DatabaseError(f"a newer Hopsolve wrote them, with schema version {version}")
        for setting in ("auto_vacuum = FULL", "journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            database.execute(f"PRAGMA {setting}")
        database.execute(f"PRAGMA journal_size_limit = {8 << 20}")
        if version == 0:
            database.executescript(_SCHEMA)
        with database:
            database.execute("UPDATE jobs SET state = 'queued' WHERE ended IS NULL AND state = 'running'")

    def close(self) -> None:
        self._database.close()
        self._lock.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._database:
                yield self._database
        except sqlite3.OperationalError as error:
            raise Refusal("RESOURCE_EXHAUSTED", f"the server cannot write to its disk: {error}", 60) from None

    def open_count(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM jobs WHERE ended IS NULL").fetchone()[0])

    def add(self, new: Submission, most_open: int) -> tuple[Job, bool]:
        """Return the job, and whether it is new."""
        twin = "SELECT * FROM jobs WHERE owner = ? AND request_id = ?"
        if row := self._database.execute(twin, (new.owner, new.request_id)).fetchone():
            if row["fingerprint"] != new.fingerprint:
                raise Refusal(
                    "ALREADY_EXISTS", f"request_id was used for job {row['id']}, with another problem or options"
                )
            return _job(row), False
        if self.open_count() >= most_open:
            raise Refusal("RESOURCE_EXHAUSTED", f"the server holds its limit of {most_open:,} unfinished jobs", 10)
        if shutil.disk_usage(self._folder).free < 2 * len(new.request) + RESERVED_BYTES:  # the journal has a copy
            raise Refusal("RESOURCE_EXHAUSTED", "the server's disk is too full to take the job", 60)
        with self._transaction() as database:
            row = database.execute(
                "INSERT INTO jobs (id, owner, request_id, fingerprint, name, kind, objective, state, created)"
                " VALUES (?, ?, ?, ?, ?, ?, ?, 'queued', ?) RETURNING *",
                (uuid.uuid4().hex, *new[:5], new.answer.objective, time.time()),
            ).fetchone()
            database.execute("INSERT INTO requests VALUES (?, ?)", (row["number"], new.request))
            database.execute("INSERT INTO results VALUES (?, ?)", (row["number"], new.answer.result))
        return _job(row), True

    def get(self, owner: str, job_id: str, open_result: bool) -> tuple[Job, bytes | None]:
        """The result comes too if the job has ended, or if `open_result` asks for the best so far."""
        row = self._database.execute("SELECT * FROM jobs WHERE id = ? AND owner = ?", (job_id, owner)).fetchone()
        if row is None:
            raise Refusal("NOT_FOUND", f"there is no job {job_id[:64]!r}")
        return _job(row), self._message("results", row) if open_result or row["ended"] else None

    def page(self, owner: str, state: JobState | None, size: int, token: str) -> JobPage:
        if token and not (token.isascii() and token.isdigit() and len(token) < 19):
            raise InputError("page_token is not one that ListJobs returned")
        rows = self._database.execute(
            "SELECT * FROM jobs WHERE owner = ? AND number < ? AND state = coalesce(?, state)"
            " ORDER BY number DESC LIMIT ?",
            (owner, int(token or 2**62), state, size + 1),
        ).fetchall()
        return JobPage(list(map(_job, rows[:size])), str(rows[size - 1]["number"]) if len(rows) > size else "")

    def next_open(self, after: int) -> Stored | None:
        query = "SELECT * FROM jobs WHERE ended IS NULL AND number > ? ORDER BY number LIMIT 1"
        if (row := self._database.execute(query, (after,)).fetchone()) is None:
            return None
        messages = (self._message(table, row) for table in ("requests", "results"))
        return Stored(row["number"], row["id"], next(messages), next(messages), row["seconds"], row["crashes"])

    def update(self, job_id: str, state: JobState, answer: Answer | None = None, **columns: Any) -> bool:
        """A job that has ended never changes again. Return whether this one did."""
        columns |= {"state": state, "ended": None if state in ("queued", "running") else time.time()}
        if answer:
            columns |= {"objective": answer.objective, "baseline_objective": answer.baseline_objective}
        changes = ", ".join(f"{name} = :{name}" for name in columns)
        with self._transaction() as database:
            update = f"UPDATE jobs SET {changes} WHERE id = :id AND ended IS NULL RETURNING number"
            if (row := database.execute(update, columns | {"id": job_id}).fetchone()) is None:
                return False
            if answer:
                database.execute("UPDATE results SET message = ? WHERE number = ?", (answer.result, row["number"]))
            if columns["ended"]:
                database.execute("DELETE FROM requests WHERE number = ?", (row["number"],))
        return True

    def delete(self, job_id: str) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM jobs WHERE id = ?", (job_id,))

    def delete_ended_before(self, moment: float) -> None:
        with self._transaction() as database:
            database.execute("DELETE FROM jobs WHERE ended < ?", (moment,))

    def _message(self, table: str, row: sqlite3.Row) -> bytes:
        message: bytes = self._database.execute(
            f"SELECT message FROM {table} WHERE number = ?", (row["number"],)
        ).fetchone()[0]
        return message


def _job(row: sqlite3.Row) -> Job:
    created, ended = (row[name] and datetime.fromtimestamp(row[name], UTC) for name in ("created", "ended"))
    names = ("id", "request_id", "name", "kind", "state", "seconds", "objective", "baseline_objective", "error")
    return Job(**{name: row[name] for name in names}, create_time=created, end_time=ended)
