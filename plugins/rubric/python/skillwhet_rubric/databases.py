"""SQLite on read-only folders, with no locks, no temporary files and a clock that stands still."""

# The wrappers take whatever sqlite3 takes.
# ruff: noqa: ANN401

import contextlib
import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from . import sql_time
from .refusals import FIXTURE, refuse

__tracebackhide__ = True

# A rubric ends a runaway query by reading the clock in a progress handler. So a statement that
# does this much work, which is well within the sandbox's own limits, makes the clock leap.
MAX_STEPS = 50_000_000
MAX_CELLS = 1_000_000
LEAP_SECONDS = 3600
# The bytes of a database's header that say whether it uses a write-ahead log.
VERSIONS = slice(18, 20)
SCHEMA = "SELECT sql FROM sqlite_schema"

_connect, _Cursor = sqlite3.connect, sqlite3.Cursor
_seconds = 0.0
_share = 0.0


def _work(share: float) -> None:
    global _seconds, _share
    leaps, _share = divmod(_share + share, 1)
    _seconds += leaps * LEAP_SECONDS


class Cursor(sqlite3.Cursor):
    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        global _share
        _share = 0.0
        return super().execute(_prepare(self.connection, sql, [parameters]), parameters)

    def executemany(self, sql: str, rows: Iterable[Any], /) -> Any:
        rows = list(rows) if sql_time.CALL.search(sql) else rows
        return super().executemany(_prepare(self.connection, sql, rows), rows)

    def executescript(self, sql: str, /) -> Any:
        return super().executescript(_prepare(self.connection, sql, []))

    def __next__(self) -> object:
        _work(len(self.description or ()) / MAX_CELLS)
        return super().__next__()

    def fetchall(self) -> list[Any]:
        rows: list[Any] = []
        while batch := self.fetchmany(1000):
            _work(len(batch) * len(self.description) / MAX_CELLS)
            rows += batch
        return rows


class Connection(sqlite3.Connection):
    _has_local_time = False
    _is_schema_read = False

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, *arguments: Any) -> Any:
        return self.cursor().execute(*arguments)

    def executemany(self, *arguments: Any) -> Any:
        return self.cursor().executemany(*arguments)

    def executescript(self, *arguments: Any) -> Any:
        return self.cursor().executescript(*arguments)

    def deserialize(self, *given: Any, **named: Any) -> None:
        super().deserialize(*given, **named)
        self._is_schema_read = False

    def backup(self, target: Any, **named: Any) -> None:
        super().backup(target, **named)
        target._is_schema_read = False

    def set_progress_handler(self, handler: Callable[[], int | None] | None, /, n: int) -> None:
        def tick() -> int | None:
            _work(n / MAX_STEPS)
            return handler() if handler else None

        super().set_progress_handler(tick, n)


def _prepare(connection: Any, sql: str, rows: Iterable[Any]) -> str:
    """Adds local time to the connection once a statement, a view or a trigger may ask for it."""
    if not connection._has_local_time:
        texts = [sql, *_new_schema(connection)]
        is_bound = sql_time.CALL.search(sql) and sql_time.is_bound(rows)
        if not (is_bound or any(map(sql_time.MENTION.search, texts))):
            return sql
        sql_time.add_to(connection)
        connection._has_local_time = True
    # The space keeps a statement that was compiled earlier from being used again.
    return f" {sql}"


def _new_schema(connection: Connection) -> list[str]:
    if not connection._is_schema_read:
        connection._is_schema_read = True
        # A damaged database is for the rubric's own statement to report.
        with contextlib.suppress(sqlite3.Error):
            return [str(sql) for (sql,) in _Cursor(connection).execute(SCHEMA)]
    return []


def install() -> None:
    for module in (sqlite3, sqlite3.dbapi2):
        vars(module).update(connect=connect, Connection=Connection, Cursor=Cursor)
    for name in ("time", "monotonic", "perf_counter"):
        setattr(time, name, _ticking(getattr(time, name)))


def _ticking(clock: Callable[[], float]) -> Callable[[], float]:
    return lambda: clock() + _seconds


def connect(database: str | os.PathLike[str], *given: Any, **named: Any) -> sqlite3.Connection:
    def open_uri(uri: str) -> sqlite3.Connection:
        options = {"factory": Connection, **named, "uri": True}
        connection: sqlite3.Connection = _connect(uri, *given, **options)
        connection.execute("PRAGMA temp_store = MEMORY")
        return connection

    name, query = os.fsdecode(database), {}
    if name.startswith("file:"):
        parts = urlsplit(name)
        name, query = unquote(parts.path), parse_qs(parts.query)
    if name in ("", ":memory:") or query.get("mode") == ["memory"]:
        return open_uri(":memory:")
    path = Path(name).absolute()
    read_only = query.get("mode") == ["ro"] or "immutable" in query
    if path.is_relative_to("/suite") and not path.exists():
        # A fixture that the rubric was not handed is the suite's fault and not the answer's.
        refuse(f"open {path.relative_to('/suite')}, which it was not handed. {FIXTURE}")
    if read_only and not _has_log(path):
        return open_uri(f"file:{quote(str(path))}?mode=ro&immutable=1")

    # A copy in memory takes writes, and can be opened without support for the log.
    connection = open_uri(":memory:")
    if image := bytearray(path.read_bytes() if path.exists() else b""):
        image[VERSIONS] = b"\1\1"
        connection.deserialize(image)
    connection.execute(f"PRAGMA query_only = {int(read_only)}")
    return connection


def _has_log(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(VERSIONS.stop)[VERSIONS] == b"\2\2"
