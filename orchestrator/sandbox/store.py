"""The sandbox's state: one SQLite file, which several processes may share."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from orchestrator.sandbox.http.wire import Json

# A commit survives the death of the process without a sync; only a power cut could lose one.
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS records (kind, key, value, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS moto_requests (number INTEGER PRIMARY KEY, request, body);
CREATE TABLE IF NOT EXISTS invocations (at, invocation);
"""


class Store:
    """JSON records by kind and key, in the order in which they were first put."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._lock = threading.RLock()
        self._db = sqlite3.connect(folder / "state.sqlite", timeout=60, isolation_level=None, check_same_thread=False)
        # SQLite does not wait for its turn when two processes switch a new file to WAL.
        with FileLock(folder / "state.lock"):
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        """Close the file."""
        with self._lock:
            self._db.close()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Shut out other threads and processes, and commit as one. May be nested.

        An exception does not roll back, because moto's memory could not follow.
        """
        with self._lock:
            if self._db.in_transaction:
                yield
                return
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield
            finally:
                self._db.execute("COMMIT")

    def sql(self, statement: str, *values: object) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    def get(self, kind: str, key: str) -> Json | None:
        """One record, if it exists."""
        rows = self.sql("SELECT value FROM records WHERE kind = ? AND key = ?", kind, key)
        return json.loads(rows[0][0]) if rows else None

    def all(self, kind: str) -> dict[str, Json]:
        """Every record of a kind, by key."""
        rows = self.sql("SELECT key, value FROM records WHERE kind = ? ORDER BY rowid", kind)
        return {key: json.loads(value) for key, value in rows}

    def put(self, kind: str, key: str, value: Json) -> None:
        """Create or replace a record."""
        self.sql(
            "INSERT INTO records VALUES (?, ?, ?) ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value",
            kind,
            key,
            json.dumps(value),
        )

    def delete(self, kind: str, key: str) -> None:
        """Remove a record, if it exists."""
        self.sql("DELETE FROM records WHERE kind = ? AND key = ?", kind, key)
