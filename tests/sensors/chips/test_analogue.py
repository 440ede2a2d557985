"""The AD8232 and MPXV5004DP, through each converter."""

import contextlib

import numpy as np
import pytest

from sensors.adc import MISSED, open_adc
from sensors.settings import SensorSettings
from tests.sensors.runs import fake_board, run, run_board

BOTH = {"fitted": ("ad8232", "mpxv5004dp")}
ADCS = ["mcp3008", "mcp3208", "ads1115"]


@pytest.mark.parametrize(
    ("adc", "channel", "sent", "reply"),
    [
        ("mcp3008", 0, "018000", "FFFA9B"),
        ("mcp3008", 7, "01F000", "FFFA9B"),
        ("mcp3208", 1, "064000", "FFEA6C"),
        ("mcp3208", 7, "07C000", "FFEA6C"),
    ],
)
def test_frames_are_the_datasheets(adc, channel, sent, reply):
    class Spi:
        def xfer2(self, frame):
            assert (bytes(frame), self.max_speed_hz, self.mode) == (bytes.fromhex(sent), 10**6, 0)
            return list(bytes.fromhex(reply))

        def close(self):
            pass

    with contextlib.closing(fake_board()) as board:
        board.open_spi = Spi
        with open_adc(board, SensorSettings(adc=adc), channel) as adc_input:
            volts = adc_input.volts([adc_input.convert(), MISSED])
    assert volts == pytest.approx([2.150, np.nan], abs=0.002, nan_ok=True)


@pytest.mark.parametrize("adc", ADCS)
def test_every_converter_gives_millivolts_and_pascals(adc):
    result = run([], 20, adc=adc, ecg_channel=2, breath_channel=3, **BOTH)
    assert len(result.values("ecg")) == 20 * 250
    assert result.values("ecg").max() == pytest.approx(1.0, abs=0.1)
    assert np.percentile(result.values("breath", 8), [3, 97]) == pytest.approx([-35, 35], abs=7)
    assert result.faults("ecg") == {None}


def test_no_ads1115_sample_is_another_channels_or_off_time():
    exact = run([], 70, adc="mcp3208", **BOTH)
    shared = run("ads1115_clock", 70, **BOTH)
    assert np.abs(shared.values("ecg") - exact.values("ecg")).max() < 0.005
    assert np.abs(shared.values("breath", 1) - exact.values("breath", 1)).max() < 15


def test_an_unfinished_ads1115_conversion_is_a_lost_sample():
    board = fake_board(adc="ads1115", **BOTH)
    board.chips[0x48].RATES = (8,) * 8
    assert np.isnan(run_board(board, 2).values("ecg")).all()


@pytest.mark.parametrize("ones", [False, True])
@pytest.mark.parametrize("adc", ADCS)
def test_an_absent_converter_is_named_and_picked_up_again(adc, ones):
    steps = [{"absent_adc_reads_ones": ones}, {"at": 5, "lasts": 10, "unplugged": ["adc"]}]
    result, usual = run(steps, 22, adc=adc, **BOTH), run([], 22, adc=adc, **BOTH)
    for chip in BOTH["fitted"]:
        assert None not in result.errors(chip, 8, 15)
        assert result.error(chip) is None
    assert None not in result.faults("ecg", 5, 15)
    # With the SPI clock left at its default after reopening, this would be garbage.
    assert result.values("ecg", 18) == pytest.approx(usual.values("ecg", 18), abs=0.01)


@pytest.mark.parametrize("rails_high", [False, True])
@pytest.mark.parametrize(("leads", "mains"), [("off", 50), ("chatter", 50), ("chatter", 60)])
def test_a_lead_off_is_one_episode_that_outlasts_it_by_two_seconds(leads, mains, rails_high):
    steps = [{"mains_hz": mains, "ecg_rails_high": rails_high}]
    result = run([*steps, {"at": 5, "lasts": 20, "leads": leads}], 30, **BOTH)
    assert result.faults("ecg", 0, 5) == result.faults("ecg", 27.2) == {None}
    assert result.faults("ecg", 5, 26.7) == {"leads_off"}
    assert result.errors("ad8232") == {None}


def test_an_ad8232_that_is_not_wired_is_leads_off():
    assert run([{"unplugged": ["ad8232"]}], 10, **BOTH).faults("ecg") == {"leads_off"}


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [("lgpio_empty", "empty module"), ("lgpio_unwritable", "working directory")],
)
def test_lgpio_faults_are_named(scenario, cause):
    result = run(scenario, 3, **BOTH)
    assert cause in result.error("ad8232")
    assert result.error("mpxv5004dp") is None


def test_a_floating_breath_input_is_a_fault():
    result = run([{"unplugged": ["mpxv5004dp"]}], 60, **BOTH)
    assert not result.blocks("breath")
    assert "0.75 to 1.25 V" in result.error("mpxv5004dp")


@pytest.mark.parametrize("zero", [0.75, 1.25])
def test_the_breath_zero_is_found_and_followed(zero):
    steps = [{"breath_zero": zero}, {"over": 120, "breath_zero": zero + 0.04}]
    assert abs(run(steps, 120, **BOTH).values("breath", 100).mean()) < 12
