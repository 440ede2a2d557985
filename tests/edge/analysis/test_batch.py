import os
import signal

import pytest
from distributed import LocalCluster

from edge.analysis.batch import analyze_all
from edge.analysis.run import Options
from tests.edge.analysis.recordings import table, write_ecg, write_strip


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def paths(tmp_path):
    """Two bad recordings among two good ones."""
    (tmp_path / "cut.csv.gz").write_bytes(b"\x1f\x8b\x08\x00")
    good = [write_strip(tmp_path / name) for name in ("a.csv", "b.csv")]
    return [tmp_path / "cut.csv.gz", good[0], tmp_path / "absent.edf", good[1]]


def check(result, out):
    assert result.returncode == 1
    assert "cut.csv.gz is a truncated" in result.stderr
    assert "absent.edf: there is no such file" in result.stderr
    assert "Traceback" not in result.stderr
    assert result.stdout.count("12 beats") == 2
    assert sorted(path.name for path in out.iterdir()) == ["a", "b"]
    assert len(table(out / "b", "beats")) == 12


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_recording_does_not_stop_the_others(cardioedge, paths, out, jobs):
    check(cardioedge("analyze", *paths, "--out", out, "--jobs", jobs, check=False), out)


def test_on_two_dask_workers_with_relative_paths(cardioedge, paths, tmp_path, out):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster:
        arguments = [*(path.name for path in paths), "--scheduler", cluster.scheduler_address]
        check(cardioedge("analyze", *arguments, "--out", "out", check=False, cwd=tmp_path), out)


def test_a_killed_worker_costs_only_its_own_recording(tmp_path, out):
    parent = os.getpid()

    class Fatal(type(tmp_path)):
        """Kills the worker that takes it up, as a lack of memory would."""

        def is_file(self):
            if os.getpid() != parent:
                os.kill(os.getpid(), signal.SIGKILL)
            return True

        def __reduce__(self):
            return type(self), (str(self),)

    paths = [Fatal(write_strip(tmp_path / "huge.csv")), write_strip(tmp_path / "a.csv")]
    outcomes = {o.path.name: o for o in analyze_all(paths, out, Options(), jobs=2)}
    assert "its worker died" in outcomes["huge.csv"].text
    assert not outcomes["a.csv"].failed


def test_namesakes_never_overwrite_each_other(tmp_path, out):
    twins = [write_strip(tmp_path / folder / "r.csv") for folder in ("x", "y")]
    alone = write_strip(tmp_path / "a.csv")
    clash, done = analyze_all([*twins, alone, alone], out, Options(), jobs=1)
    assert clash.failed and "would share the folder r" in clash.text
    assert not done.failed
    assert [path.name for path in out.iterdir()] == ["a"]


def test_progress_moves_within_a_recording(tmp_path, out):
    paths = [write_ecg(tmp_path / name, [], 120) for name in ("a.csv", "b.csv")]
    shares = []
    list(analyze_all(paths, out, Options(), jobs=1, progress=shares.append))
    assert shares == pytest.approx([0.25, 0.5, 0.75, 1])


def test_a_bad_option_is_named_once(cardioedge, paths, out):
    result = cardioedge("analyze", *paths, "--out", out, "--channel", "eeg=1", check=False)
    assert result.returncode and result.stderr.count("no channel 'eeg'") == 1
    assert not out.exists()
