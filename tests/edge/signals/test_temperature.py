import numpy as np
import pytest

from edge.signals.frames import Frame, Trace
from edge.signals.temperature import Temperature


def shown(degrees, site="armpit"):
    """One reading a second, in the DS18B20's steps."""
    temperature = Temperature(site)
    steps = np.round(np.array(degrees, np.float32) * 16) / 16
    frames = (Frame(now, {"temperature": Trace(step[None])}) for now, step in enumerate(steps))
    return [temperature.step(frame) for frame in frames]


def approach(start, end, time_constant, seconds=1200):
    return list(end + (start - end) * np.exp(-np.arange(seconds) / time_constant))


def numbers(readings):
    return [reading.value for reading in readings if reading.value is not None]


@pytest.mark.parametrize("code", [85, 127.9375, -110, 0, np.nan])
def test_a_fault_code_is_no_reading_and_the_next_good_one_is(code):
    readings = shown([36.5] * 10 + [code] * 3 + [36.5])
    assert numbers(readings[10:13]) == []
    assert readings[-1].value == 36.5


@pytest.mark.parametrize("time_constant", [10, 30, 90])
@pytest.mark.parametrize("start", [22, 34])
def test_a_warming_probe_is_shown_only_once_it_has_caught_up(start, time_constant):
    readings = shown(approach(start, 36.6, time_constant))
    assert readings[time_constant].reason in ("warming_up", "probe_off")
    assert min(numbers(readings)) == pytest.approx(36.6, abs=0.11)


def test_a_fever_shows_while_the_probe_still_warms():
    readings = shown(approach(22, 40, 30))
    assert 38 <= numbers(readings)[0] < 38.2


def test_a_rise_in_the_person_stays_on_show():
    readings = shown([36.6] * 100 + list(np.linspace(36.6, 39, 600)))
    assert len(numbers(readings[5:])) == 695


@pytest.mark.parametrize("room", [18, 25, 31])
def test_a_probe_that_comes_off_is_no_hypothermia(room):
    readings = shown([36.6] * 100 + approach(36.6, room, 30))
    assert min(numbers(readings)) > 36
    assert readings[-1].reason == "probe_off"


def test_true_hypothermia_is_shown():
    assert shown([33] * 30)[-1].value == 33
    assert shown(np.linspace(36.5, 32, 3600))[-1].value == 32
