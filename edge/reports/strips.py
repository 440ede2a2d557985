"""Strips of waveform around the gravest alarms, and one of an ordinary moment."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.alarms.catalogue import ALARMS
from edge.reports.charts import WIDTH
from edge.reports.digest import Digest, Episode
from edge.reports.figures import gravity
from edge.signals.frames import RATES
from sensors.blocks import Channel, Samples, Unit

MOST_STRIPS = 12
HEIGHT = 96
# Seconds before and after the alarm. 15.2 s across the page is 12.5 mm/s.
HEART_VIEW = (11.2, 4.0)
BREATHING_VIEW = (40.0, 20.0)
MV_HEIGHTS = (50, 25, 12.5, 5, 2.5)  # 10 mm/mV, or less if that would not fit
_BREATHING_ALARMS = ("apnoea", "low_spo2", "low_breathing_rate", "high_breathing_rate")
_WITHOUT_STRIP = ("low_pressure", "high_pressure", "low_temperature", "high_temperature")
_LABELS = {"ecg": "ECG", "pulse": "Pulse", "breath": "Breathing", "motion": "Acceleration"}

Window = tuple[float, float]


@dataclass(frozen=True)
class Excerpt:
    signals: dict[Channel, tuple[Unit, Samples]]  # at the channels' fixed rates, NaN where lost
    beats: Sequence[tuple[float, str]] = ()


ReadExcerpts = Callable[[Sequence[Window]], list[Excerpt]]


@dataclass(frozen=True)
class Curve:
    name: str
    label: str
    top: float
    path: str
    millivolt: float | None = None  # its height, where the scale is known


@dataclass(frozen=True)
class Strip:
    episode: Episode | None
    start: float
    seconds: float
    curves: list[Curve]
    alarm_x: float | None
    beats: list[tuple[float, str]] = field(default_factory=list)


def strips(digest: Digest, read: ReadExcerpts) -> list[Strip]:
    """The worst of each kind of alarm comes before a second one of any kind."""
    seen: Counter[str] = Counter()
    turns: list[tuple[int, int, Episode]] = []
    for episode in sorted(digest.episodes, key=gravity):
        if not ALARMS[episode.kind].technical and episode.kind not in _WITHOUT_STRIP:
            turns.append((seen[episode.kind], len(turns), episode))
            seen[episode.kind] += 1
    chosen: list[Episode | None] = [episode for *_, episode in sorted(turns)[: MOST_STRIPS - 1]]
    chosen.insert(min(len(seen), len(chosen)), None)
    windows = [_window(digest, episode) for episode in chosen]
    drawn = map(_strip, chosen, windows, read(windows))
    return [strip for strip in drawn if strip.curves]


def _window(digest: Digest, episode: Episode | None) -> Window:
    if episode:
        before, after = BREATHING_VIEW if episode.kind in _BREATHING_ALARMS else HEART_VIEW
        return episode.start - before, episode.start + after
    fast = [digest.series[name] for name in ("heart_rate", "pulse_rate", "activity")]
    seconds = sum(HEART_VIEW if any(s.bins or s.absent for s in fast) else BREATHING_VIEW)
    start = max(digest.start, min(_ordinary_time(digest), digest.end - seconds / 2) - seconds / 2)
    return start, start + seconds


def _ordinary_time(digest: Digest) -> float:
    """Where the most was measured, and no alarm was up."""
    scores: Counter[int] = Counter()
    for name in ("heart_rate", "pulse_rate", "breathing_rate", "activity"):
        scores.update({i: round(part.count) for i, part in digest.series[name].bins.items()})
    for episode in digest.episodes:
        span = (episode.start - sum(HEART_VIEW), episode.end + sum(HEART_VIEW))
        first, last = (max(0, int((time - digest.start) // digest.step)) for time in span)
        for index in scores.keys() & range(first, last + 1):
            scores[index] = min(scores[index], 1)
    middle = digest.span / digest.step / 2
    best = max(scores, key=lambda index: (scores[index], -abs(index - middle)), default=int(middle))
    return digest.time_of(best)


def _strip(episode: Episode | None, window: Window, excerpt: Excerpt) -> Strip:
    start, seconds = window[0], window[1] - window[0]
    order = ["ecg", "pulse", "breath", "motion", "cuff"]
    if episode and episode.kind in _BREATHING_ALARMS:
        order = ["breath", "pulse", "ecg"]
    elif episode and episode.kind == "fall":
        order = ["motion", "ecg"]
    waves = _waves(excerpt)
    shown = [name for name in order if name in waves][:2]
    main = HEIGHT if len(shown) == 1 else round(0.7 * HEIGHT)
    curves = [
        _curve(name, *waves[name], seconds, top, height)
        for name, (top, height) in zip(shown, ((0, main), (main, HEIGHT - main)), strict=False)
    ]

    def x(time: float) -> float:
        return round(WIDTH * (time - start) / seconds, 1)

    beats = [(x(time), label) for time, label in excerpt.beats] if shown[:1] == ["ecg"] else []
    return Strip(episode, start, seconds, curves, x(episode.start) if episode else None, beats)


def _waves(excerpt: Excerpt) -> dict[str, tuple[Unit, Samples, int]]:
    signals = excerpt.signals
    waves: dict[str, tuple[Unit, Samples, int]] = {
        channel: (unit, samples, RATES[channel]) for channel, (unit, samples) in signals.items()
    }
    for channel, sign in (("red", -1), ("ir", -1), ("pleth", 1)):  # raw light falls with a beat
        if channel in waves:
            unit, samples, rate = waves[channel]
            waves["pulse"] = (unit, sign * _levelled(samples, rate), rate)
    axes = [waves[axis][1] for axis in ("ax", "ay", "az") if axis in waves]
    if axes:
        waves["motion"] = ("", np.linalg.norm(axes, axis=0), RATES["ax"])
    return {name: wave for name, wave in waves.items() if np.isfinite(wave[1]).any()}


def _levelled(samples: Samples, rate: int) -> Samples:
    """Less its running median, since the level of a pulse wave moves far more than it pulses."""
    windows = sliding_window_view(np.pad(samples, rate, "edge"), 2 * rate + 1)[:: rate // 4]
    levels = np.median(windows, axis=1)
    known = np.flatnonzero(np.isfinite(levels))
    if not len(known):
        return samples
    level = np.interp(np.arange(len(samples)), known * (rate // 4), levels[known])
    return samples - level.astype(np.float32)


def _curve(
    name: str, unit: Unit, samples: Samples, rate: int, seconds: float, top: int, height: int
) -> Curve:
    cut_off = {"motion": 0, "pulse": 2}.get(name, 0.2)  # percent of the samples, at each end
    low, high = np.nanpercentile(samples, (cut_off, 100 - cut_off))
    scale = 0.8 * height / max(high - low, 1e-9)
    millivolt = None
    if unit == "mV":  # a fixed gain, so that a flat line is drawn flat
        scale = millivolt = next((h for h in MV_HEIGHTS if h <= 1.1 * scale), MV_HEIGHTS[-1])
    ys = np.clip(top + height * 0.55 - (samples - (low + high) / 2) * scale, top, top + height)
    xs = np.arange(len(samples)) * WIDTH / (seconds * rate)
    points = np.stack((xs, ys), axis=1)
    runs = np.split(points, np.flatnonzero(np.diff(np.isnan(ys))) + 1)
    path = "".join(
        "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in run.tolist())
        for run in runs
        if not np.isnan(run[0, 1])
    )
    return Curve(name, _LABELS.get(name, name.capitalize()), top, path, millivolt)
