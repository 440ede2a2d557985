import numpy as np
import pytest

from sensors.chips.bmp180 import CALIBRATION_WORDS, Calibration
from sensors.fake.pressure import raw_temperature
from tests.sensors.runs import fake_board, run, run_board

SENSORS = [
    {"fitted": ("bmp180",)},
    {"fitted": ("mpr",)},
    {"fitted": ("mpr",), "mpr_variant": "0025PA"},
]
BMP180, MPR, _ = SENSORS


@pytest.mark.parametrize(
    ("raw", "oversampling", "pascals"),
    [(23843, 0, 69964), (34325, 0, 101310), (338000, 3, 125068), (44000, 0, 130320)],
)
def test_bmp180_arithmetic_gives_the_datasheets_example(raw, oversampling, pascals):
    words = bytes.fromhex("0198 FFB8 C7D1 7FE5 7FF5 5A71 182E 0004 8000 DDF9 0B34")
    calibration = Calibration(*CALIBRATION_WORDS.unpack(words))
    assert calibration.b5(27898) == 2399
    assert calibration.pascals(2399, raw, oversampling) == pascals


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("air", [820, 1040])
def test_pressure_is_above_the_air_and_fast_only_when_inflated(sensor, air):
    result = run(
        [{"air_pressure": air}, {"at": 5, "over": 3, "lasts": 8, "cuff_held": 180}], 20, **sensor
    )
    assert result.values("cuff", 9, 12).mean() == pytest.approx(180, abs=0.5)
    assert np.abs(result.values("cuff", 17)).max() < 0.3
    assert {block.rate for block in result.blocks("cuff", 6, 15)} == {50}
    assert {block.rate for block in result.blocks("cuff", 17)} == {5}
    assert not result.gaps("cuff")


def test_the_zero_follows_the_weather():
    result = run([{"air_pressure": 1020}, {"over": 900, "air_pressure": 1010}], 900, **BMP180)
    assert np.abs(result.values("cuff", 2)).max() < 0.5


def test_a_start_in_mid_deflation_gives_no_pressure_until_the_cuff_is_empty():
    result = run([{"cuff_held": 150}, {"over": 40, "cuff_held": 0}], 45, **BMP180)
    assert np.isnan(result.values("cuff", 0, 40)).all()
    assert np.abs(result.values("cuff", 42)).max() < 0.5


def test_the_zero_outlasts_a_bus_error_in_mid_reading():
    steps = [{"at": 3, "over": 2, "cuff_held": 180}, {"at": 8, "lasts": 1, "i2c": "errors"}]
    assert run(steps, 15, **BMP180).values("cuff", 12).mean() == pytest.approx(180, abs=0.5)


def test_no_jump_where_the_raw_temperature_passes_32767():
    assert raw_temperature(50) < 32767 < raw_temperature(52)
    assert np.abs(run("bmp180_warm", 129, **BMP180).values("cuff", 2)).max() < 0.3


def test_a_bmp180_that_saturates_shows_it_against_the_dial():
    steps = [{"bmp180_saturates": True}, {"at": 3, "over": 2, "cuff_held": 180}]
    assert run(steps, 8, **BMP180).values("cuff", 6).mean() == pytest.approx(65, abs=1)


def test_a_reset_during_a_conversion_gives_no_stale_pressure():
    values = run([{"at": 5.005, "event": "brown_out"}], 8, **BMP180).values("cuff", 2)
    assert np.isnan(values).sum() == 1
    assert np.nanmax(np.abs(values)) < 0.3


@pytest.mark.parametrize(("identity", "name"), [(0x58, "BMP280"), (0x60, "BME280")])
def test_lookalikes_are_named(identity, name):
    assert name in run([{"bmp180_id": identity}], 1, **BMP180).error("bmp180")


def test_an_mpr_memory_fault_is_named():
    assert "memory" in run([{"mpr_memory_fault": True}], 1, **MPR).error("mpr")


@pytest.mark.parametrize(("fitted", "set_as"), [("0025PA", "0300YG"), ("0300YG", "0025PA")])
def test_the_wrong_mpr_variant_gives_no_pressure(fitted, set_as):
    board = fake_board(mpr_variant=set_as, **MPR)
    board.chips[0x18].variant = fitted
    result = run_board(board, 3)
    assert "mpr_variant" in result.error("mpr")
    assert not result.blocks("cuff")


def test_an_mpr_that_stays_busy_is_a_fault():
    board = fake_board(**MPR)
    board.chips[0x18].CONVERSION_S = 1e9
    assert None not in run_board(board, 10).errors("mpr", 3)
