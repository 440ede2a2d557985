import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from edge.entries import Note
from scripts.fault_run.compare import differences
from tests.conftest import require_program
from tests.edge.mqtt.parts import write


@pytest.mark.parametrize(
    "trials", ["kills", "stalls", "hostile", "ward catch-up slow-link capacity"]
)
def test_the_short_fault_run_passes(trials):
    require_program("mosquitto")
    command = [sys.executable, "-m", "scripts.fault_run", "--short", *trials.split()]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert all(f"{trial}: passed" in result.stdout for trial in trials.split())


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM entries WHERE seq = 2", "UPDATE entries SET person = 'other' WHERE seq = 2"],
)
def test_the_comparison_notices_one_wrong_entry(tmp_path, damage):
    original, copy = tmp_path / "original.db", tmp_path / "copy.db"
    write(original, [Note(0, "one"), Note(0, "two")])
    copy.write_bytes(original.read_bytes())
    assert not differences(original, copy)
    with closing(sqlite3.connect(copy)) as db, db:
        db.execute(damage)
    assert differences(original, copy) == ["original: 1 entries lost or changed"]
