"""Compares a collector's file with its device's, by plain SQL and none of the product's code."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any


def query(path: Path, sql: str, *parameters: object) -> list[Any]:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as db:
        return db.execute(sql, parameters).fetchall()


def last_seq(path: Path) -> int:
    return _number(path, "SELECT max(seq) FROM entries")


def held_through(copy: Path) -> int:
    return _number(copy, "SELECT max(last) FROM held WHERE first = 1")


def _number(path: Path, sql: str) -> int:
    try:
        return query(path, sql)[0][0] or 0
    except sqlite3.OperationalError:  # not made yet
        return 0


def differences(original: Path, copy: Path) -> list[str]:
    """Empty if the two hold the same entries, column for column, and both files are sound."""
    if (ends := (last_seq(original), last_seq(copy)))[0] != ends[1] or not ends[1]:
        return [f"{original.stem}: the device ends at {ends[0]} and the collector at {ends[1]}"]
    with closing(sqlite3.connect(f"{original.as_uri()}?mode=ro", uri=True, timeout=30)) as db:
        db.execute("ATTACH ? AS copy", [f"{copy.as_uri()}?mode=ro"])
        for here, there, fault in (("main", "copy", "lost or changed"), ("copy", "main", "extra")):
            [count] = db.execute(
                f"SELECT count(*) FROM {here}.entries a WHERE NOT EXISTS (SELECT 1 FROM "
                f"{there}.entries b WHERE (a.seq, a.person, a.boot, a.time, a.kind, a.key, a.body, "
                "a.data) IS (b.seq, b.person, b.boot, b.time, b.kind, b.key, b.body, b.data))"
            ).fetchone()
            if count:
                return [f"{original.stem}: {count} entries {fault}"]
        for name, path in (("main", original), ("copy", copy)):
            if (verdict := db.execute(f"PRAGMA {name}.integrity_check").fetchone()[0]) != "ok":
                return [f"{path}: {verdict}"]
    return []
