"""Other libraries' beat detectors, in the configurations among which their best is chosen."""

import contextlib
import io
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from edge.signals.ecg.conditioning import Wave

Detect = Callable[[Wave, int], ArrayLike]  # a signal and its rate, to the samples of its beats


def _neurokit(method: str, signal: Wave, rate: int) -> ArrayLike:
    import neurokit2

    cleaned = neurokit2.ecg_clean(signal, rate, method=method)
    return np.asarray(neurokit2.ecg_findpeaks(cleaned, rate, method=method)["ECG_R_Peaks"])


def _sleepecg(signal: Wave, rate: int) -> ArrayLike:
    import sleepecg

    return np.asarray(sleepecg.detect_heartbeats(signal, rate))


def _xqrs(signal: Wave, rate: int) -> ArrayLike:
    from wfdb import processing

    return np.asarray(processing.xqrs_detect(signal, rate, verbose=False))


def _biosppy(segmenter: str, signal: Wave, rate: int) -> ArrayLike:
    from biosppy.signals import ecg, tools

    filtered = tools.filter_signal(signal, "FIR", "bandpass", int(0.3 * rate), [3, 45], rate)[0]
    return np.asarray(getattr(ecg, f"{segmenter}_segmenter")(filtered, sampling_rate=rate)[0])


def _heartpy(band: tuple[float, float], rectified: bool, signal: Wave, rate: int) -> ArrayLike:
    import heartpy

    filtered = heartpy.filter_signal(signal, band, rate, order=2, filtertype="bandpass")
    scaled = heartpy.scale_data(np.abs(filtered) if rectified else filtered)
    return np.asarray(heartpy.process(scaled, rate, bpmmin=25, bpmmax=250)[0]["peaklist"])


PEERS: dict[str, dict[str, Detect]] = {
    "NeuroKit2": {
        method: partial(_neurokit, method)
        for method in ("neurokit", "pantompkins1985", "hamilton2002", "elgendi2010", "kalidas2017")
    },
    "SleepECG": {"default": _sleepecg},
    "wfdb XQRS": {"default": _xqrs},
    "BioSPPy": {name: partial(_biosppy, name) for name in ("hamilton", "engzee")},
    "HeartPy": {
        "1-40 Hz": partial(_heartpy, (1, 40), False),
        "8-25 Hz": partial(_heartpy, (8, 25), False),
        "8-25 Hz, rectified": partial(_heartpy, (8, 25), True),
    },
}


def beat_times(detect: Detect, signal: Wave, rate: float) -> Wave:
    """A library that gives up on a signal has found no beats in it."""
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        try:
            return np.sort(np.asarray(detect(signal, int(rate)), float)) / rate
        except ImportError:
            raise
        except Exception:
            return np.empty(0)
