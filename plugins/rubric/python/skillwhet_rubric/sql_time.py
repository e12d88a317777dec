"""The modifiers 'localtime' and 'utc', which this build of SQLite leaves out."""

import functools
import re
import sqlite3
import time
from collections.abc import Iterable, Mapping
from typing import cast

FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")
MODIFIERS = ("localtime", "utc")
MAX_ARGUMENTS = 24
# Calls that go through Python are slow, so only SQL that may need them gets them.
MENTION = re.compile(r"""['"](localtime|utc)['"]|\battach\b""", re.IGNORECASE)
CALL = re.compile(rf"\b({'|'.join(FUNCTIONS)})\s*\(", re.IGNORECASE)
IN_UTC = re.compile(r"now|subsec(ond)?|.*\d:\d\d[\d:.]*\s*(z|[-+]\d\d:\d\d)\s*", re.IGNORECASE)
# The seconds of the years for which Python can tell local time.
FIRST, LAST = -62_135_000_000, 253_402_000_000

Value = str | int | float | None

_Connection = sqlite3.Connection


def is_bound(rows: Iterable[Iterable[object]]) -> bool:
    """Whether a statement's parameters hold one of the modifiers."""
    values = (it for row in rows for it in (row.values() if isinstance(row, Mapping) else row))
    return any(_word(value) in MODIFIERS for value in values)


def add_to(connection: sqlite3.Connection) -> None:
    # With a fixed count of arguments, a function can be added while a statement is running.
    for name in FUNCTIONS:
        for count in range(3 if name == "strftime" else 2, MAX_ARGUMENTS + 1):
            function = functools.partial(_call, name)
            connection.create_function(name, count, function, deterministic=True)


def _word(value: object) -> str:
    return value.lower() if isinstance(value, str) else ""


@functools.cache
def _plain() -> sqlite3.Connection:
    return _Connection(":memory:")


def _native(name: str, *arguments: object) -> Value:
    marks = ", ".join("?" * len(arguments))
    return cast(Value, _plain().execute(f"SELECT {name}({marks})", arguments).fetchone()[0])


def _call(name: str, *given: object) -> Value:
    """Has SQLite do the work, with a shift by so many seconds in place of each modifier."""
    arguments, first = list(given), int(name == "strftime")
    known = "utc" if IN_UTC.fullmatch(_word(given[first])) else ""
    for index in range(first + 1, len(given)):
        if (modifier := _word(given[index])) in MODIFIERS:
            seconds = _native("unixepoch", *arguments[first:index])
            if seconds is None:
                return None
            shift = 0 if modifier == known else _shift(modifier, int(seconds))
            arguments[index], known = f"{shift} seconds", modifier
    return _native(name, *arguments)


def _shift(modifier: str, seconds: int) -> int:
    if modifier == "localtime":
        return _offset(seconds)
    # SQLite corrects its guess three times, which decides an hour that is skipped or comes twice.
    shift = 0
    for _ in range(3):
        shift = -_offset(seconds + shift)
    return shift


def _offset(seconds: int) -> int:
    return time.localtime(min(max(seconds, FIRST), LAST)).tm_gmtoff
