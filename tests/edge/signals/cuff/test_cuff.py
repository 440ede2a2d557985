import numpy as np
import pytest

from edge.signals.cuff import Cuff
from edge.signals.frames import Frame, Trace, frames_of
from tests.edge.signals.waves import RATE, beats_at, clock, noise, pleth, simulated_frames


def pulses_at(pressure, systolic, diastolic):
    """Their height in mmHg: 0.48 of the largest at systolic pressure, and 0.65 at diastolic."""
    mean = diastolic + (systolic - diastolic) / 3
    above, below = (pressure - mean) / (systolic - mean), (pressure - mean) / (diastolic - mean)
    return 2 * np.where(pressure > mean, 0.48 ** (above**2), 0.65 ** (below**2))


def deflation(systolic=120, diastolic=80, top=170, bottom=45, speed=3, heart_rate=70):
    seconds = (top - bottom) / speed
    level = top - speed * clock(seconds)
    wave = pleth(beats_at(heart_rate, seconds), seconds) - 0.3
    return level + wave * pulses_at(level, systolic, diastolic) + 0.02 * noise(seconds)


def outcomes(frames):
    cuff = Cuff()
    seconds = [*map(cuff.step, frames), cuff.finish()]
    return [found.result or found.declined for found in seconds if found.result or found.declined]


def read(pressure):
    return outcomes(frames_of({"cuff": pressure}, RATE, {"cuff": "mmHg"}))


@pytest.mark.parametrize("heart_rate", [45, 70, 140])
@pytest.mark.parametrize(("systolic", "diastolic"), [(90, 55), (120, 80), (200, 115)])
def test_a_steady_deflation_is_read(systolic, diastolic, heart_rate):
    pressure = deflation(systolic, diastolic, systolic + 40, diastolic - 30, 2.5, heart_rate)
    [reading] = read(pressure)
    assert (reading.systolic, reading.diastolic) == pytest.approx((systolic, diastolic), abs=4)
    assert reading.diastolic < reading.mean < reading.systolic


def test_hum_changes_nothing():
    pressure = deflation()
    [clean], [hummed] = (
        read(pressure),
        read(pressure + np.sin(1.2 * np.pi * np.arange(len(pressure)))),
    )
    assert hummed.systolic == pytest.approx(clean.systolic, abs=1)


@pytest.mark.parametrize(
    ("pressure", "reason"),
    [
        (deflation(bottom=90), "cuff_cut_short"),
        (deflation(bottom=150), "cuff_cut_short"),
        (deflation(top=110), "cuff_too_low"),
        (deflation() + 760, "implausible"),
        (deflation(speed=11), "cuff_too_fast"),
        (deflation(speed=40), "cuff_too_fast"),
        (170 - 3 * clock(40) + 0.02 * noise(40), "no_pulse"),
    ],
)
def test_a_bad_deflation_is_declined_with_its_cause(pressure, reason):
    assert read(pressure) == [reason]


@pytest.mark.parametrize("seed", range(6))
def test_a_moving_arm_is_declined(seed):
    pressure, start = deflation(), (16 + 2 * seed) * RATE
    pressure[start : start + 4 * RATE] += 3 * np.hanning(4 * RATE) * noise(4, 30, seed)
    assert read(pressure) == ["cuff_moved"]


@pytest.mark.parametrize("sensor", ["bmp180", "mpr"])
def test_a_reading_through_the_driver(sensor):
    steps = [{"systolic": 150, "diastolic": 95}, {"at": 5, "event": "cuff"}]
    [reading] = outcomes(simulated_frames(steps, [sensor], 62))
    assert (reading.systolic, reading.diastolic) == pytest.approx((150, 95), abs=5)


def obey(cuff, systolic, diastolic, speed):
    """Someone who does as the guidance says. Returns its steps, and how the reading ended."""
    wave, level, said = pleth(beats_at(70, 200), 200)[::2] - 0.3, 0.0, ["pump"]
    for second in range(200):
        speed += {"slower": -0.7, "faster": 0.7}.get(said[-1], 0)
        change = {"pump": 20, "open": -60}.get(said[-1], -speed)
        levels = np.linspace(level, level := max(0, level + change), 50, endpoint=False)
        samples = levels + wave[50 * second :][:50] * pulses_at(levels, systolic, diastolic)
        found = cuff.step(Frame(second + 1, {"cuff": Trace(samples.astype(np.float32), "mmHg")}))
        if found.result or found.declined:
            return said, found.result or found.declined
        if found.guidance not in ("", said[-1]):
            said.append(found.guidance)
    raise AssertionError(f"never ended: {said}")


@pytest.mark.parametrize(("speed", "advice"), [(3, "release"), (7, "slower"), (0.5, "faster")])
def test_following_the_guidance_gives_a_reading(speed, advice):
    said, reading = obey(Cuff(), 125, 80, speed)
    assert (said[1], said[-1]) == ("release", "open")
    assert advice in said
    assert (reading.systolic, reading.diastolic) == pytest.approx((125, 80), abs=5)


def test_after_too_low_a_start_the_guidance_pumps_higher():
    cuff = Cuff()
    assert obey(cuff, 195, 110, 3)[1] == "cuff_too_low"
    assert obey(cuff, 195, 110, 3)[1].systolic == pytest.approx(195, abs=5)


@pytest.mark.parametrize(("mmhg", "seconds"), [(290, 2), (120, 160)])
def test_a_cuff_too_high_or_up_too_long_is_to_be_opened(mmhg, seconds):
    cuff = Cuff()
    frames = frames_of({"cuff": np.full(seconds * RATE, mmhg)}, RATE)
    assert [cuff.step(frame) for frame in frames][-1].guidance == "open"
