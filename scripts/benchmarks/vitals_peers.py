"""Other libraries' pulse and breath finders, and the usual methods for falls and the cuff."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import signal as dsp

from edge.signals.motion.falls import angle
from edge.signals.window import Floats
from scripts.benchmarks.ecg_peers import Detect


def neurokit_pulses(method: str, wave: Floats, rate: int) -> ArrayLike:
    import neurokit2

    cleaned = neurokit2.ppg_clean(wave, rate)
    return np.asarray(neurokit2.ppg_findpeaks(cleaned, rate, method=method)["PPG_Peaks"])


def _heartpy_pulses(band: tuple[float, float], wave: Floats, rate: int) -> ArrayLike:
    import heartpy

    filtered = heartpy.filter_signal(wave, band, rate, order=2, filtertype="bandpass")
    return np.asarray(heartpy.process(heartpy.scale_data(filtered), rate)[0]["peaklist"])


def _biosppy_pulses(wave: Floats, rate: int) -> ArrayLike:
    from biosppy.signals import ppg, tools

    filtered = tools.filter_signal(wave, "butter", "bandpass", 4, [1, 8], rate)[0]
    return np.asarray(ppg.find_onsets_elgendi2013(filtered, rate)[0])


def neurokit_breaths(method: str, wave: Floats, rate: int) -> ArrayLike:
    import neurokit2

    cleaned = neurokit2.rsp_clean(wave, rate, method=method)
    return np.asarray(neurokit2.rsp_findpeaks(cleaned, rate, method=method)["RSP_Peaks"])


def _biosppy_breaths(wave: Floats, rate: int) -> ArrayLike:
    from biosppy.signals import resp

    return np.asarray(resp.resp(wave, rate, show=False)["zeros"][::2])


def _neurokit_derived(method: str, ecg: Floats, rate: int) -> ArrayLike:
    import neurokit2

    peaks = neurokit2.ecg_findpeaks(neurokit2.ecg_clean(ecg, rate), rate)["ECG_R_Peaks"]
    heart_rate = neurokit2.signal_rate(peaks, rate, desired_length=len(ecg))
    return neurokit_breaths("khodadad2018", neurokit2.ecg_rsp(heart_rate, rate, method), rate)


Peers = dict[str, dict[str, Detect]]
PULSE: Peers = {
    "NeuroKit2": {name: partial(neurokit_pulses, name) for name in ("elgendi", "charlton")},
    "HeartPy": {f"0.5-{top} Hz": partial(_heartpy_pulses, (0.5, top)) for top in (4, 8)},
    "BioSPPy": {"elgendi": _biosppy_pulses},
}
BREATH: Peers = {
    "NeuroKit2": {name: partial(neurokit_breaths, name) for name in ("khodadad2018", "biosppy")},
    "BioSPPy": {"default": _biosppy_breaths},
}
DERIVED: Peers = {
    "NeuroKit2": {
        name: partial(_neurokit_derived, name)
        for name in ("vangent2019", "charlton2016", "soni2019", "sarkar2015")
    }
}


def impact_and_turn(samples: Floats) -> tuple[float, float]:
    """A trial's hardest impact in g, and how far the body turned across it, in degrees."""
    force = np.linalg.norm(samples, axis=1)
    impact = int(force.argmax())
    before = samples[max(0, impact - 300) : max(50, impact - 100)]
    after = samples[min(len(samples) - 50, impact + 100) : impact + 200]
    return float(force[impact]), angle(before.mean(axis=0), after.mean(axis=0))


def cuff_envelope(pressure: Floats, rate: int) -> tuple[Floats, Floats]:
    """The cuff's pressure at each beat, and the band-passed pulse's smoothed height there."""
    level = dsp.sosfiltfilt(dsp.butter(2, 0.3, fs=rate, output="sos"), pressure)
    pulses = dsp.sosfiltfilt(dsp.butter(2, (0.7, 5), "band", fs=rate, output="sos"), pressure)
    peaks = dsp.find_peaks(pulses, distance=rate // 2)[0]
    steady = np.gradient(level)[peaks] * rate > -8
    peaks = peaks[steady & (level[peaks] > 45) & (peaks > rate)]
    heights = [np.ptp(pulses[peak - rate // 3 : peak + 1]) for peak in peaks]
    return level[peaks], np.convolve(dsp.medfilt(heights, 5), np.ones(3) / 3, "same")


def at_ratio(levels: Floats, heights: Floats, ratio: float, systolic: bool) -> float:
    """The pressure at which the envelope has shrunk to `ratio` of its top."""
    top = int(heights.argmax())
    side = slice(top, None, -1 if systolic else 1)
    levels, heights = levels[side], np.minimum.accumulate(heights[side])
    return float(np.interp(-ratio * heights[0], -heights, levels))
