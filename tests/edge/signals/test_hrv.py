import neurokit2 as nk
import numpy as np
import pytest
import wfdb

from edge.signals.ecg.findings import Beat, EcgFindings
from edge.signals.hrv import MEASURES, HrvTracker, measure


def sinus_times(seconds=300, noise=0.008, swing=1):
    """Beats whose intervals swing by 40 ms at 0.1 Hz and by 30 ms at 0.25 Hz."""
    random, times = np.random.default_rng(3), [0.3]
    while times[-1] < seconds - 1:
        waves = 0.04 * np.sin(0.2 * np.pi * times[-1]) + 0.03 * np.sin(0.5 * np.pi * times[-1])
        times.append(times[-1] + 0.8 + swing * waves + random.normal(0, noise))
    return np.round(times, 3)


def tracked(times, labels=None, seconds=300, fibrillating=()):
    intervals = [None, *np.diff(times)]
    beats = [
        Beat(*row, 1.0) for row in zip(times, labels or "N" * len(times), intervals, strict=True)
    ]
    tracker, results = HrvTracker(), []
    for time in range(1, seconds + 1):
        new = tuple(beat for beat in beats if time - 1 <= beat.time < time)
        found = EcgFindings(beats=new, atrial_fibrillation=time in fibrillating)
        results.append(tracker.step(time, found))
    return [result for result in (*results, tracker.finish()) if result]


@pytest.fixture(params=["simulated", "mitdb 115"])
def times(request):
    if request.param == "simulated":
        return sinus_times()
    marks = wfdb.rdann(str(request.getfixturevalue("data") / "ecg/mitdb/115"), "atr", 0, 108_000)
    return np.round(marks.sample[np.array(marks.symbol) == "N"] / 360, 3)


@pytest.mark.filterwarnings("ignore")
def test_the_measures_match_neurokit(times):
    intervals, peaks = np.diff(np.round(1000 * times)), np.round(1000 * times).astype(int)
    ours = measure(times[1:], intervals)
    theirs = {**nk.hrv_time(peaks, 1000).iloc[0], **nk.hrv_nonlinear(peaks, 1000).iloc[0]}
    names = {"mean_rr": "MeanNN", "median_rr": "MedianNN", "sampen": "SampEn"}
    names |= {name: name.upper() for name in ("sdnn", "rmssd", "sdsd", "sd1", "sd2")}
    for name, their_name in names.items():
        assert ours[name] == pytest.approx(theirs[f"HRV_{their_name}"], rel=1e-4), name
    assert ours["pnn50"] == pytest.approx(theirs["HRV_pNN50"], rel=0.01)
    assert ours["higuchi"] == pytest.approx(nk.fractal_higuchi(intervals, k_max=10)[0], rel=1e-3)
    spectrum = nk.hrv_frequency(peaks, 1000, normalize=False, interpolation_rate=4).iloc[0]
    assert ours["lf"] == pytest.approx(spectrum["HRV_LF"], rel=0.1)
    assert ours["hf"] == pytest.approx(spectrum["HRV_HF"], rel=0.1)
    assert set(ours) == set(MEASURES)


def test_band_powers_are_those_put_in():
    (result,) = tracked(sinus_times(noise=0))
    assert result["lf"] == pytest.approx(40**2 / 2, rel=0.03)
    assert result["hf"] == pytest.approx(30**2 / 2, rel=0.03)


@pytest.mark.parametrize("label", "VN")
def test_early_beats_are_left_out_whether_labelled_or_not(label):
    times = sinus_times()
    (clean,) = tracked(times)
    times[20::40] -= 0.22
    (result,) = tracked(times, [label if i % 40 == 20 else "N" for i in range(len(times))])
    for name in ("rmssd", "sdnn", "lf"):
        assert result[name] == pytest.approx(clean[name], rel=0.05)


def test_deep_breathing_is_not_taken_for_ectopy():
    times = sinus_times(swing=2.5)
    assert tracked(times)[0]["nn_count"] == len(times) - 1


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        (50, set()),
        (70, {"rmssd", "hf"}),
        (130, {"rmssd", "hf", "lf"}),
        (300, {"rmssd", "hf", "lf", "lf_hf"}),
    ],
)
def test_each_measure_waits_for_its_minimum_length(seconds, expected):
    found = {name for result in tracked(sinus_times(seconds), seconds=seconds) for name in result}
    assert found & {"rmssd", "hf", "lf", "lf_hf"} == expected


def test_five_minutes_with_fibrillation_have_none():
    times = sinus_times(600)
    assert len(tracked(times, seconds=600)) == 2
    assert len(tracked(times, seconds=600, fibrillating=range(100, 140))) == 1


def test_a_paced_heart_gives_only_finite_numbers():
    (result,) = tracked(np.arange(300) + 0.5)
    assert result["sdnn"] == 0
    assert np.isfinite(list(result.values())).all()
