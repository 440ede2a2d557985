import contextlib
import errno
import re
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
import smbus2.smbus2
from hypothesis import example, given
from hypothesis import strategies as st

import sensors.board
import sensors.chips
from sensors.board import I2cDevice, PiBoard
from sensors.errors import SensorsError
from sensors.fake.scenario import SIX_SENSORS
from sensors.settings import SensorSettings
from tests.sensors.runs import fake_board, run, run_board


def with_default_settings(steps, fitted, seconds=4):
    """These parts are on the board, and the settings list none."""
    board = fake_board(steps, fitted=fitted)
    board.world.settings = SensorSettings()
    return run_board(board, seconds)


def test_six_sensors_come_at_their_rates_with_no_gap():
    result = run([], 20)
    for channel, rate in {"ecg": 250, "red": 100, "az": 100, "breath": 25, "cuff": 5}.items():
        assert len(result.values(channel, 10)) == pytest.approx(10 * rate, rel=0.03)
        assert not result.gaps(channel)
    assert np.diff([tick.time for tick in result.ticks]) == pytest.approx(0.2, abs=0.02)
    assert not any(state.error or state.lost_samples for state in result.ticks[-1].sensors.values())


def test_it_ticks_with_no_sensor():
    assert len(run([], 2, fitted=()).ticks) == 10


@pytest.mark.parametrize("chip", SIX_SENSORS[1:])
def test_a_failed_sensor_is_reported_and_picked_up_while_the_others_go_on(chip):
    result = run([{"at": 4, "lasts": 4, "unplugged": [chip]}], 14)
    assert None not in result.errors(chip, 6.5, 8)
    assert result.error(chip) is None and result.lost(chip) > 0
    for other in set(SIX_SENSORS) - {chip}:
        assert result.errors(other) == {None} and result.lost(other) == 0


def test_a_hung_i2c_bus_stops_neither_the_ecg_nor_the_ticks():
    result = run([{"at": 4, "lasts": 20, "i2c": "stalled"}], 30)
    assert result.lost("ad8232") == 0
    assert all(tick.time >= n * 0.2 - 0.61 for n, tick in enumerate(result.ticks, 1))
    assert "timed out" in " ".join(filter(None, result.errors("max30102")))
    assert result.error("max30102") is None


FAULT_STEPS = st.builds(
    lambda at, lasts, fault: {"at": at, "lasts": lasts, **fault},
    st.floats(0, 5),
    st.floats(0.001, 3),
    st.sampled_from(
        [{"i2c": "stalled"}, {"i2c": "errors"}, {"event": "brown_out"}, {"unplugged": ["adc"]}]
    ),
)


@example([{"at": 1.2012, "lasts": 1, "event": "brown_out"}], True)  # in the middle of a FIFO's read
@example([{"at": 1.1992, "lasts": 1, "event": "brown_out"}], True)
@given(st.lists(FAULT_STEPS, max_size=4, unique_by=lambda step: list(step)[-1]), st.booleans())
def test_any_mix_of_faults_gives_true_samples_or_none_and_then_recovers(steps, shared_bus):
    result = run(steps, 15, adc="ads1115" if shared_bus else "mcp3008")
    assert not any(state.error for state in result.ticks[-1].sensors.values())
    assert np.abs(result.values("az") - 0.74).max() < 0.05
    assert np.abs(result.values("ir") / 118_000 - 1).max() < 0.03
    assert np.nanmax(np.abs(result.values("cuff"))) < 0.3


def test_by_default_only_the_parts_that_answer_are_reported():
    result = with_default_settings(
        [{"at": 1, "lasts": 1, "i2c": "errors"}], ("max30102", "ds18b20")
    )
    assert {name for tick in result.ticks for name in tick.sensors} == {"max30102", "ds18b20"}


def test_by_default_no_analogue_input_is_read():
    result = with_default_settings([], SIX_SENSORS)
    assert not result.blocks("ecg") and not result.blocks("breath")
    assert len(result.ticks[-1].sensors) == 4


def test_by_default_a_part_is_found_when_plugged_in_and_missed_when_it_goes():
    steps = [{"unplugged": ["mpu6050"]}, {"at": 2, "lasts": 4, "unplugged": []}]
    result = with_default_settings(steps, ("mpu6050", "ds18b20"), 8)
    assert "mpu6050" not in result.ticks[5].sensors
    assert result.errors("mpu6050", 4, 5.5) == {None}
    assert "nothing answers at I2C address 0x68" in result.error("mpu6050")


def test_by_default_a_lookalike_is_named():
    assert "BMP280" in with_default_settings("bmp280", ("bmp180", "ds18b20")).error("bmp180")


def test_a_missing_bus_names_its_fix(tmp_path):
    board = PiBoard(SensorSettings(), tmp_path)
    with pytest.raises(SensorsError, match="i2c-1 is missing: add dtparam=i2c_arm=on"):
        I2cDevice(board, 0x57).read(0)
    with pytest.raises(SensorsError, match="spi"):
        board.open_spi()


def test_a_forbidden_bus_names_its_group(tmp_path, monkeypatch):
    def refuse(path):
        raise OSError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(sensors.board, "SMBus", refuse)
    with pytest.raises(SensorsError, match="group i2c"):
        I2cDevice(PiBoard(SensorSettings(), tmp_path), 0x57).read(0)


def test_a_whole_fifo_goes_through_smbus2_as_a_write_then_one_read(tmp_path, monkeypatch):
    seen = []

    def ioctl(descriptor, request, argument):
        if request == smbus2.smbus2.I2C_RDWR:
            write, read = argument.msgs[: argument.nmsgs]
            seen.append((write.addr, bytes(write), read.flags, read.len))
            read.buf[191] = b"\x2a"

    monkeypatch.setattr(smbus2.smbus2, "ioctl", ioctl)
    (tmp_path / "dev").mkdir()
    (tmp_path / "dev/i2c-1").touch()
    assert I2cDevice(PiBoard(SensorSettings(), tmp_path), 0x57).read(7, 192) == bytes(191) + b"\x2a"
    assert seen == [(0x57, b"\x07", smbus2.smbus2.I2C_M_RD, 192)]


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"fitted": ["max3010"]}, "'max3010'; choose from ad8232"),
        ({"fitted": ["bmp180", "mpr"]}, "two cuff sensors"),
        ({"fitted": ["ad8232", "mpxv5004dp"], "ecg_channel": 1}, "must differ"),
        ({"adc": "ads1115", "ecg_channel": 5}, "0 to 3"),
        ({"lead_off_pins": [17, 17]}, "different"),
        ({"adcs": "mcp3008"}, "adcs"),
    ],
)
def test_bad_settings_are_named(section, cause):
    with pytest.raises(msgspec.ValidationError, match=cause):
        msgspec.convert(section, SensorSettings)


@contextlib.contextmanager
def added_chip(folder, name, source):
    (folder / f"{name}.py").write_text(source)
    sensors.chips.__path__.append(str(folder))
    sensors.chips.chip_names.cache_clear()
    try:
        yield
    finally:
        sensors.chips.__path__.pop()
        sensors.chips.chip_names.cache_clear()
        sys.modules.pop(f"sensors.chips.{name}", None)


def test_the_manuals_one_file_adds_a_sensor(tmp_path):
    class FakeTmp117:
        name = "tmp117"

        def transfer(self, write, read):
            return {0x0F: b"\x01\x17", 0x00: b"\x12\xa0"}[write[0]]

    manual = (Path(__file__).parents[2] / "docs/sensors.md").read_text()
    [source] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    with added_chip(tmp_path, "tmp117", source):
        board = fake_board(fitted=("max30102", "tmp117"))
        board.chips[0x49] = FakeTmp117()
        result = run_board(board, 5)
    assert list(result.values("temperature")) == [37.25] * 4


def test_a_drivers_bug_is_reported_and_stops_no_other(tmp_path):
    source = (
        "from sensors.driver import Driver\n"
        "class DRIVER(Driver):\n"
        "    channels, unit = ('pleth',), ''\n"
        "    def run(self):\n"
        "        yield 1 / 0\n"
    )
    with added_chip(tmp_path, "buggy", source):
        result = run([], 3, fitted=("buggy", "max30102"))
    assert "ZeroDivisionError" in result.error("buggy")
    assert len(result.values("ir")) > 250
