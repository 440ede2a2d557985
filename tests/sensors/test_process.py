"""The sampler as a process of its own."""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from sensors.errors import SensorsError
from sensors.fake import simulated_ticks, start_simulated
from sensors.fake.scenario import SIX_SENSORS
from sensors.sampler import start_live
from sensors.settings import SensorSettings
from tests.sensors.runs import Run

PATIENCE_S = 120
# Buses that no machine has, so that no test touches real parts.
NO_BUSES = {"i2c_bus": 255, "spi_bus": 6, "spi_device": 2, "ds18b20_id": "28-000000000000"}


def ticks_until(source, until=np.inf):
    with contextlib.suppress(EOFError):
        while True:
            tick = source.read(PATIENCE_S)
            assert tick is not None
            yield tick
            if tick.time >= until:
                return


@pytest.fixture
def started():
    with contextlib.ExitStack() as sources:
        yield lambda source: sources.enter_context(contextlib.closing(source))


@pytest.mark.parametrize("speed", [None, 4.0])
def test_the_process_gives_the_same_samples_as_a_run_in_this_one(started, speed):
    there = Run(ticks_until(started(start_simulated(SensorSettings(), "normal", speed, 3))))
    here = Run(simulated_ticks("normal", 3))
    for channel in ("ecg", "ir", "az", "temperature"):
        assert np.array_equal(there.values(channel), here.values(channel))
    assert there.ticks[-1].time == 3 and there.ticks[-1].sensors == here.ticks[-1].sensors


def test_a_simulation_waits_for_its_reader(started):
    source = started(start_simulated(SensorSettings(), speed=None))
    first = source.read(PATIENCE_S)
    time.sleep(0.5)
    source.stop()
    result = Run([first, *ticks_until(source)])
    assert not result.gaps("ecg") and result.ticks[-1].time < 60


@pytest.mark.parametrize("fitted", [None, SIX_SENSORS])
def test_with_no_buses_it_ticks_names_the_causes_and_makes_up_nothing(started, fitted):
    before = time.monotonic()
    result = Run(ticks_until(started(start_live(SensorSettings(fitted=fitted, **NO_BUSES), 1))))
    assert before - 1 < result.ticks[0].time < result.ticks[-1].time <= time.monotonic()
    assert not any(tick.blocks for tick in result.ticks)
    assert all(state.error for state in result.ticks[-1].sensors.values())
    assert "/dev/i2c-255 is missing" in result.error("max30102")


def test_the_live_sampler_loads_no_numpy(started):
    source = started(start_live(SensorSettings(fitted=SIX_SENSORS, **NO_BUSES)))
    assert source.read(PATIENCE_S)
    libraries = " ".join(each.path for each in psutil.Process(source.pid).memory_maps())
    assert "msgspec" in libraries and "numpy" not in libraries


def test_signals_do_not_end_it_and_stopping_delivers_all_up_to_the_end(started):
    source = started(start_simulated(SensorSettings(), "real_time"))
    for number in (signal.SIGINT, signal.SIGTERM):
        os.kill(source.pid, number)
    ticks = list(ticks_until(source, 2))
    source.stop()
    result = Run([*ticks, *ticks_until(source)])
    assert result.ticks[-1].time > ticks[-1].time >= 2
    assert result.blocks("ecg")[-1].end == pytest.approx(result.ticks[-1].time)
    assert np.nanmax(result.values("ecg")) > 0.6 and len(result.blocks("ir")) > 3


def test_a_stopped_sampler_leaves_gaps_where_it_was_stopped(started):
    source = started(start_simulated(SensorSettings(), "real_time"))
    ticks = list(ticks_until(source, 1.5))
    os.kill(source.pid, signal.SIGSTOP)
    time.sleep(2)
    os.kill(source.pid, signal.SIGCONT)
    ticks += ticks_until(source, 5)
    ticks += ticks_until(source, ticks[-1].time + 2)
    result = Run(ticks)
    assert result.lost("ad8232") > 450
    for channel in ("ir", "az"):
        assert max(end - start for start, end in result.gaps(channel)) > 1.5
    assert np.abs(result.values("az") - 0.74).max() < 0.05


def test_the_live_loop_does_not_wait_for_its_reader(started):
    source = started(start_simulated(SensorSettings(), "real_time", duration=5))
    fcntl.fcntl(source._ticks, fcntl.F_SETPIPE_SZ, 4096)  # full within a second
    process = psutil.Process(source.pid)
    for threads in (lambda count: count > 3, lambda count: count == 1):  # began, then finished
        while not threads(process.num_threads()):
            time.sleep(0.05)
    assert Run(ticks_until(source)).ticks[-1].time >= 5


def test_its_death_is_an_error_after_what_it_had_sent(started):
    source = started(start_simulated(SensorSettings()))
    assert source.read(PATIENCE_S)
    os.kill(source.pid, signal.SIGKILL)
    with pytest.raises(SensorsError, match="killed by signal 9"):
        list(ticks_until(source))


@pytest.mark.parametrize("scenario", ["normal", "real_time"])
def test_it_ends_with_its_parent(scenario, tmp_path):
    program = (
        "import os, sys; from sensors.fake import *; from sensors.settings import *\n"
        f"source = start_simulated(SensorSettings(), {scenario!r}); source.read(100)\n"
        "print(source.pid, *{'gpiozero', 'smbus2'} & set(sys.modules), flush=True); os._exit(0)"
    )
    # This returns only once the sampler has let go of the stderr that it shares.
    parent = subprocess.run(
        [sys.executable, "-c", program],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        cwd=Path(__file__).parents[2],
        env={**os.environ, "TMPDIR": str(tmp_path)},
    )
    assert parent.stdout.strip().isdigit(), "the parent loaded a driver's library"
    assert not parent.stderr and not list(tmp_path.iterdir())
