"""One log's SQLite file: its schema, its identity and its transactions."""

import importlib
import secrets
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from edge.entries import Mode
from edge.errors import UserError
from edge.log.files import create_private
from edge.log.kinds import DEVICE, FIRST_STRETCH
from edge.log.rows import Record

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"CEdg")
BUSY_TIMEOUT_S = 30.0
# A commit rewrites each page that it touches, so small pages spare the SD card.
PAGE_BYTES = 2048
KEPT_WAL_BYTES = 4 << 20

SCHEMA = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value ANY) STRICT, WITHOUT ROWID;
CREATE TABLE entries (
    seq INTEGER PRIMARY KEY,
    person TEXT NOT NULL,
    boot TEXT NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    key TEXT,
    body TEXT NOT NULL,
    data BLOB
) STRICT;
CREATE INDEX by_time ON entries (person, kind, boot, time);
CREATE INDEX by_key ON entries (person, key) WHERE key IS NOT NULL;
CREATE INDEX admissions ON entries (kind) WHERE kind = 'admission';
-- On a device: which tombstone stands for each deleted range.
CREATE TABLE gone (last INTEGER PRIMARY KEY, first INTEGER NOT NULL, tombstone INTEGER NOT NULL) STRICT;
-- At a collector: the ranges that have arrived or are known to be gone.
CREATE TABLE held (last INTEGER PRIMARY KEY, first INTEGER NOT NULL) STRICT;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
"""  # noqa: E501


def _import_sqlite_utils() -> ModuleType:
    """It would import pandas, 76 MB, only to learn the name of one type."""
    hidden: dict[str, Any] = {} if "pandas" in sys.modules else {"pandas": None}
    sys.modules.update(hidden)
    try:
        return importlib.import_module("sqlite_utils")
    finally:
        for name in hidden:
            del sys.modules[name]


sqlite_utils = _import_sqlite_utils()


class UnusableLog(UserError):
    """The disk or another process is in the way, for now."""


class DamagedLog(UnusableLog):
    pass


def is_damage(error: Exception) -> bool:
    return (
        isinstance(error, DamagedLog)
        or _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or str(error).startswith("Could not decode to UTF-8")  # Python gives it no code
    )


def is_busy(error: BaseException) -> bool:
    return _code(error.__cause__ or error) == sqlite3.SQLITE_BUSY


def is_read_only(error: BaseException) -> bool:
    return _code(error.__cause__ or error) == sqlite3.SQLITE_READONLY


def _code(error: BaseException) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns the errors of SQLite and the disk into ones that name the log."""
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        if is_damage(error):
            cause = str(error).partition(" with text ")[0]  # which would be someone's data
            raise DamagedLog(f"{path} is damaged or is not a log: {cause}.") from error
        raise UnusableLog(f"Cannot use {path}: {error}.") from error


class Log:
    """An open log, for one thread at a time."""

    def __init__(self, path: Path, options: str, timeout: float) -> None:
        self.path = path
        self._inode = path.stat().st_ino
        connection = sqlite3.connect(
            f"{path.absolute().as_uri()}?{options}",
            timeout,
            uri=True,
            isolation_level=None,
            check_same_thread=False,
        )
        self.db = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)

    @classmethod
    def open(cls, path: Path, write: bool = False, timeout: float = BUSY_TIMEOUT_S) -> Self:
        """Opens a log. With `write`, a missing one is created."""
        with explained(path):
            if write:
                create_private(path)
            elif not path.is_file():
                raise UserError(f"There is no log at {path}.")
            # Only to read at first, so that a file that we refuse stays as it is.
            reader, is_new = cls._open_to_read(path, timeout)
            if not write and not is_new:
                return reader
            reader.close()
            if not write:
                raise UserError(f"{path} is empty.")
            log = cls(path, "mode=rw", timeout)
            try:
                log._prepare_to_write(is_new)
            except BaseException:
                log.close()
                raise
            return log

    @classmethod
    def _open_to_read(cls, path: Path, timeout: float) -> tuple[Self, bool]:
        try:
            return cls(path, "mode=ro", timeout)._checked()
        except sqlite3.OperationalError as error:
            wal = path.with_name(path.name + "-wal")
            if is_busy(error) or (wal.exists() and wal.stat().st_size):
                raise
            # A read-only or full disk has no room for the side files, and so has no writer.
            return cls(path, "immutable=1", timeout)._checked()

    def _checked(self) -> tuple[Self, bool]:
        """This log, and whether it is still without a schema. Closes what it refuses."""
        try:
            application, version, tables = self.db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if tables and application != APPLICATION_ID:
                raise UserError(f"{self.path} is another program's database, not a log.")
            if version > FORMAT_VERSION:
                raise UserError(
                    f"{self.path} is from a newer cardioedge: its format is {version}, and this "
                    f"version reads up to {FORMAT_VERSION}. Upgrade; the file was not changed."
                )
        except BaseException:
            self.close()
            raise
        return self, not tables

    def _prepare_to_write(self, is_new: bool) -> None:
        self.db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self.db.enable_wal()
        self.db.execute("PRAGMA synchronous = FULL")
        self.db.execute("PRAGMA secure_delete = OFF")  # an erasure rebuilds the file instead
        self.db.execute(f"PRAGMA journal_size_limit = {KEPT_WAL_BYTES}")
        if is_new:
            with self.transaction():
                if not self.db.table_names():  # or another process was quicker
                    self.db.executescript(SCHEMA)
                    self.set_meta("id", secrets.token_hex(8))

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        if isinstance(error, sqlite3.DatabaseError):
            with explained(self.path):
                raise error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once, so that what is read inside still holds at the commit."""
        self.db.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.db.commit()
        except BaseException:
            self.db.rollback()
            raise

    def insert(self, records: Iterable[Record]) -> None:
        """Inside a transaction. Numbers never repeat, since a tombstone follows each deletion."""
        self.db.conn.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)", records)

    def scalar(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        row = self.db.execute(sql, parameters).fetchone()
        return row[0] if row else None

    def meta(self, name: str) -> Any:
        return self.scalar("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: str | int | None) -> None:
        self.db.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def distinct(self, column: str, where: str = "1", *parameters: object) -> Iterator[str]:
        """An indexed column's values, by one lookup each where DISTINCT would scan them all."""
        lowest = f"SELECT min({column}) FROM entries WHERE {where} AND {column} > ?"
        value = ""
        while (value := self.scalar(lowest, *parameters, value)) is not None:
            yield value

    @property
    def id(self) -> str:
        return self.meta("id")

    @property
    def mode(self) -> Mode | None:
        return self.meta("mode")

    @property
    def simulated(self) -> bool:
        """Whether it holds anything but a live patient."""
        return self.mode not in (None, "live")

    @property
    def is_replica(self) -> bool:
        return bool(self.meta("replica"))

    @property
    def last_seq(self) -> int:
        return self.scalar("SELECT max(seq) FROM entries") or 0

    @property
    def person(self) -> str:
        """Whose entries come next."""
        latest = "SELECT person FROM entries WHERE kind = 'admission' ORDER BY seq DESC LIMIT 1"
        return self.scalar(latest) or FIRST_STRETCH

    def people(self) -> list[str]:
        """Everyone with an entry, and each stretch with nobody admitted, by first admission."""
        admitted = "SELECT person FROM entries WHERE kind = 'admission' ORDER BY seq"
        order = [FIRST_STRETCH, *(person for (person,) in self.db.execute(admitted))]
        present = dict.fromkeys(self.distinct("person"))
        return [p for p in dict.fromkeys([*order, *present]) if p in present and p != DEVICE]

    @property
    def replaced(self) -> bool:
        """Whether the file has been set aside since it was opened."""
        try:
            return self.path.stat().st_ino != self._inode
        except FileNotFoundError:
            return True

    def refuse_if_replica(self) -> None:
        if self.is_replica:
            raise UserError(
                f"{self.path} is a collector's copy, which only its device can add to. "
                "Run this on the device; the collector will follow."
            )
