import numpy as np
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.errors import UserError
from edge.settings import load_settings
from edge.signals.cuff import Cuff
from edge.signals.findings import MotionFindings
from edge.signals.pulse import Pulse, calibration
from edge.signals.pulse.oximetry import saturation
from edge.signals.settings import MAXIM_CURVE, SignalSettings
from tests.edge.signals.waves import (
    RATE,
    STILL,
    beats_at,
    clock,
    light,
    noise,
    pleth,
    pulse_of,
    simulated_frames,
    values,
)

WAVE = pleth(beats_at(72, 30), 30)


@pytest.mark.parametrize(("ratio", "spo2"), [(0.45, 97.4), (0.7, 89.2), (1.0, 79.6), (1.476, 65)])
def test_spo2_follows_the_ratio_down_to_a_true_65(ratio, spo2):
    assert values(pulse_of(light(WAVE, ratio)), "spo2")[5:] == pytest.approx(spo2, abs=0.3)


@pytest.mark.parametrize("percent", [0.2, 2, 10])
def test_perfusion_index_is_the_pulses_share_of_the_light(percent):
    last = pulse_of(light(WAVE, 0.5, percent / 100))[-1]
    assert last.perfusion_index.value == pytest.approx(percent, rel=0.15)


def test_a_dead_red_light_leaves_the_rate_and_no_spo2():
    last = pulse_of(light(WAVE, 0.5) | {"red": 90_000 + 20 * noise(30)})[-1]
    assert last.pulse_rate.value == pytest.approx(72, abs=1)
    assert last.spo2.reason == "poor_signal"


@pytest.mark.parametrize("colour", ["red", "ir"])
@pytest.mark.parametrize("bits", [12, 16, 18])
def test_a_clipped_colour_leaves_the_rate_and_no_spo2(colour, bits):
    signals, ceiling = light(WAVE, 0.7), 2**bits - 1
    signals[colour] *= ceiling / np.percentile(signals[colour], 40)
    assert pulse_of(signals)[-1].spo2.value == pytest.approx(89.2, abs=0.3)
    signals[colour] = signals[colour].clip(max=ceiling)
    last = pulse_of(signals)[-1]
    assert last.pulse_rate.value == pytest.approx(72, abs=1)
    assert last.spo2.reason == last.perfusion_index.reason == "saturated"


def test_light_without_its_steady_part_leaves_the_rate_and_no_spo2():
    last = pulse_of({"red": 600 - 400 * WAVE, "ir": 1400 - 1000 * WAVE})[-1]
    assert last.pulse_rate.value == pytest.approx(72, abs=1)
    assert last.spo2.reason == last.perfusion_index.reason == "unknown_scale"


@pytest.mark.parametrize("stride", [0.001, 0.003, 0.01, 0.05])
@pytest.mark.parametrize("steps_hz", [1.8, 2.4])
def test_walking_never_reads_as_a_desaturation(stride, steps_hz):
    shaken = stride * np.sin(2 * np.pi * steps_hz * clock(30))
    seconds = pulse_of(light(WAVE, 0.46, shaken=shaken), MotionFindings(moving=True))
    assert not (values(seconds, "spo2") < 94.5).any()


@pytest.mark.parametrize("stride", [0.03, 0.1])
def test_steady_shaking_gives_no_false_numbers_without_an_accelerometer(stride):
    shaken = stride * np.sin(2 * np.pi * 1.9 * clock(30))
    seconds = pulse_of(light(WAVE, 0.46, shaken=shaken))[10:]
    assert not (values(seconds, "spo2") < 90).any()
    assert not (values(seconds, "pulse_rate") > 80).any()


@pytest.mark.parametrize("ratio", [0.76, 0.85, 0.95, 1.0, 1.1])
def test_a_true_desaturation_in_noisy_light_is_not_taken_for_shaking(ratio):
    signals = light(WAVE, ratio)
    noisy = {name: signals[name] + 150 * noise(30, seed=len(name)) for name in signals}
    spo2 = values(pulse_of(noisy), "spo2")[10:]
    assert spo2 == pytest.approx(saturation(ratio, MAXIM_CURVE), abs=2)


def test_a_true_desaturation_shows_while_walking():
    shaken = 0.001 * np.sin(2 * np.pi * 1.8 * clock(30))
    seconds = pulse_of(light(WAVE, 0.8, shaken=shaken), MotionFindings(moving=True))
    assert values(seconds, "spo2")[10:] == pytest.approx(86, abs=1)


@pytest.mark.parametrize("same_arm", [True, False])
def test_a_cuff_hides_spo2_only_on_its_own_arm(same_arm):
    steps = [{"cuff_on_probe_arm": same_arm}, {"at": 12, "event": "cuff"}]
    pulse, cuff = Pulse(), Cuff()
    frames = simulated_frames(steps, ["max30102", "bmp180"], 75)
    spo2 = values([pulse.step(frame, STILL, cuff.step(frame)) for frame in frames], "spo2")
    assert np.isnan(spo2[25:45]).all() if same_arm else np.isfinite(spo2[25:45]).all()
    assert np.nanmin(spo2) > 95
    assert spo2[-1] == pytest.approx(97, abs=1)


def test_a_curve_never_turns_back_up():
    shown = [saturation(ratio, (16.7, -60.0, 122.0)) for ratio in np.arange(0.1, 5, 0.1)]
    assert shown == sorted(shown, reverse=True)
    assert shown[0] == 100


def test_a_curve_that_cannot_read_low_is_refused():
    with pytest.raises(ValueError, match="under 90"):
        SignalSettings(spo2_curve=(0, 0, 98))


def test_calibrate_prints_settings_that_give_the_references_readings(tmp_path):
    readings = []
    for number, ratio in enumerate((0.45, 0.55, 0.65, 0.8, 0.95)):
        path, columns = tmp_path / f"{number}.csv", light(WAVE[: 10 * RATE], ratio)
        table = np.column_stack(list(columns.values()))
        np.savetxt(path, table, "%.0f", ",", header="red,ir", comments="")
        readings.append(f"{path}@6={110 - 25 * ratio}")
    result = CliRunner().invoke(main, ["calibrate", *readings, "--rate", str(RATE)])
    assert result.exit_code == 0, result.output
    (tmp_path / "settings.toml").write_text(result.stdout)
    curve = load_settings(tmp_path / "settings.toml").signals.spo2_curve
    assert curve == pytest.approx((0, -25, 110), abs=0.3)


def test_many_readings_may_bend_the_curve():
    ratios = np.linspace(0.4, 1.5, 20)
    fitted = calibration.fit(ratios, [saturation(ratio, MAXIM_CURVE) for ratio in ratios])
    assert fitted.curve == pytest.approx(MAXIM_CURVE, abs=0.01)


@pytest.mark.parametrize(
    ("references", "cause"),
    [
        ([98, 90, 80], "needs 5"),
        ([98, 97, 97, 96, 95], "span only"),
        ([80, 85, 90, 95, 99], "swapped"),
        ([99, 60, 98, 62, 70], "No believable curve"),
    ],
)
def test_a_fit_is_refused_with_its_cause(references, cause):
    with pytest.raises(UserError, match=cause):
        calibration.fit([0.5, 0.6, 0.7, 0.8, 0.9][: len(references)], references)


@pytest.mark.parametrize("text", ["night.edf", "night.edf=high", "night.edf=101", "=97"])
def test_a_bad_reference_is_named(text):
    with pytest.raises(UserError, match=text):
        calibration.parse_reference(text)
