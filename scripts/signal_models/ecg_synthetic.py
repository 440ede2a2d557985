"""Rhythms that the recordings lack, built from real and drawn beats.

They cover 20 to 260 a minute, blocks, pacing, ventricular runs, fibrillation and standstill.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from edge.signals.ecg.conditioning import FRAME_RATE, LOW_PASS, Wave
from scripts.signal_models.ecg_corpus import SHAPE_TIMES, BeatShapes, Strip

SECONDS = 24
TIMES = np.arange(SECONDS * FRAME_RATE) / FRAME_RATE


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def wander(rng: Generator, count: int, knots: float) -> Wave:
    """A random curve of unit size that turns about `knots` times."""
    points = rng.standard_normal(int(knots) + 2)
    return np.interp(np.linspace(0, knots, count), np.arange(len(points)), points)


def _bump(centre: float, rise: float, fall: float) -> Wave:
    offsets = SHAPE_TIMES - centre
    return np.exp(-0.5 * (offsets / np.where(offsets < 0, rise, fall)) ** 2)


def _p_wave(rng: Generator, lead_s: float) -> Wave:
    width = rng.uniform(0.016, 0.03)
    second_half = rng.uniform(-0.7, 0.7) * _bump(0.035 - lead_s, width, width)
    return _bump(-lead_s, width, width) + second_half * (rng.random() < 0.4)


def _drawn_beat(rng: Generator, wide: bool) -> Wave:
    """A QRS and T wave of unit height."""
    width = rng.uniform(0.12, 0.28) if wide else rng.uniform(0.055, 0.115)
    rise, fall = width * rng.uniform(0.09, 0.22, 2)
    qrs = _bump(0, rise, fall)
    for side, depth in ((-1, 0.4), (1, 1.0)):
        spread = width * rng.uniform(0.07, 0.15)
        size = rng.uniform(-depth, 0.5 if wide else 0.1) * rng.random() ** 0.5
        qrs += size * _bump(side * width * rng.uniform(0.2, 0.36), spread, spread)
    if wide and rng.random() < 0.25:  # with an undershoot that rings
        ringing = np.cos((SHAPE_TIMES / width - 0.45) * rng.uniform(7, 13))
        qrs -= rng.uniform(0.2, 0.6) * ringing * _bump(0.45 * width, width / 8, width / 2)
    qrs /= np.abs(qrs).max()
    t_peak, t_width = rng.uniform(0.2, 0.36) + 0.03 * wide, rng.uniform(0.03, 0.065)
    if wide:
        t_size = -np.sign(qrs.sum()) * max(rng.uniform(-0.1, 0.8), 0)
    else:
        t_size = rng.choice([-1, 1, 1]) * log_uniform(rng, 0.06, 1.4)
    t_wave = t_size * _bump(t_peak, t_width * rng.uniform(1, 1.7), t_width)
    st_segment = np.interp(SHAPE_TIMES, [0, width / 2, t_peak, t_peak + 0.1], [0, 1, 1, 0])
    u_wave = rng.uniform(0, 0.06) * _bump(t_peak + 0.18, 0.04, 0.04)
    return qrs + t_wave + u_wave + rng.normal(0, 0.12) * rng.random() * st_segment


def oscillation(rng: Generator, count: int, rate: float, hertz: float, disorder: float) -> Wave:
    """A wave whose pace, size and form drift: fibrillation, or flutter with little disorder."""
    seconds = count / rate
    pace = 1 + disorder * (
        0.1 * wander(rng, count, seconds / 2) + 0.2 * wander(rng, count, seconds * hertz)
    )
    phase = 2 * np.pi * np.cumsum(hertz * pace) / rate
    wave = np.sin(phase)
    for harmonic in (2, 3, 4):
        drift = rng.uniform(0, 7) + 1.5 * disorder * wander(rng, count, seconds * 1.5)
        wave += rng.uniform(0, 1.3) / harmonic**2 * np.sin(harmonic * phase + drift)
    return wave * np.exp(0.45 * disorder * wander(rng, count, seconds * rng.uniform(0.5, 3)))


def _fibrillation(rng: Generator, shapes: BeatShapes) -> Wave:
    hertz, disorder, kind = rng.uniform(2.8, 7.5), rng.uniform(0.25, 1.1), rng.random()
    if kind < 0.2:
        hertz, disorder = rng.uniform(4.2, 5.5), rng.uniform(0.05, 0.3)
    wave = oscillation(rng, len(TIMES), FRAME_RATE, hertz, disorder)
    if kind > 0.7:  # ventricular beats too close to part, twisting from one shape to another
        wave *= rng.uniform(0, 0.5)
        first, second, pace = _ectopic(rng, shapes), _ectopic(rng, shapes), rng.uniform(0.16, 0.24)
        times = np.cumsum(pace * rng.normal(1, 0.12 * disorder, 170))
        for time, twist in zip(times, 1.2 * wander(rng, len(times), 25), strict=True):
            _add(wave, 1.5 * (np.cos(twist) * first + np.sin(twist) * second), time, pace)
        wave = np.convolve(wave - wave.mean(), np.hanning(15) / 7, "same")
    rival = oscillation(rng, len(TIMES), FRAME_RATE, hertz * rng.uniform(0.7, 1.6), 1)
    return wave + rng.uniform(0, 0.7) * disorder * rival


def _add(signal: Wave, shape: Wave, time: float, interval: float = 1, qrs_s: float = 0.12) -> None:
    """Add one beat, its P and T waves drawn closer to the QRS at short intervals."""
    first = max(round((time + SHAPE_TIMES[0]) * FRAME_RATE), 0)
    span = slice(first, first + len(shape))
    offsets = TIMES[span] - time
    core = offsets.clip(-qrs_s / 2, qrs_s / 2)
    squeeze = min(max(interval / 0.8, 0.25), 1.3) ** 0.6
    signal[span] += np.interp(core + (offsets - core) / squeeze, SHAPE_TIMES, shape, 0, 0)


def _without_p_wave(beat: Wave) -> Wave:
    return beat * np.interp(SHAPE_TIMES, [-0.1, -0.06], [0, 1])


def _slowed(beat: Wave, factor: float) -> Wave:
    core = SHAPE_TIMES.clip(-0.1, 0.1)
    return np.interp(SHAPE_TIMES - core + core / factor, SHAPE_TIMES, beat)


def _ectopic(rng: Generator, shapes: BeatShapes) -> Wave:
    kind = rng.random()
    if kind < 0.45:
        return _slowed(shapes.pick(rng, ventricular=True), rng.uniform(0.85, 1.55))
    if kind < 0.72:
        return _drawn_beat(rng, wide=True)
    return _slowed(_without_p_wave(shapes.pick(rng, ventricular=False)), rng.uniform(1.15, 2.2))


def _spike(rng: Generator) -> Wave:
    """A pacemaker's, just before the QRS."""
    size = rng.choice([-1, 1]) * log_uniform(rng, 0.2, 3)
    return size * _bump(-rng.uniform(0.05, 0.09), 0.003, 0.003)


@dataclass
class _Heart:
    normal: Wave
    ectopics: list[Wave]
    interval: float
    irregular: bool
    # Another shape that is not ventricular: a block that comes and goes, or a pacemaker's beats.
    variant: Wave


def _heart(rng: Generator, shapes: BeatShapes) -> _Heart:
    interval = 60 / (log_uniform(rng, 20, 260) if rng.random() < 0.5 else rng.uniform(50, 130))
    irregular = rng.random() < 0.2
    if rng.random() < 0.5:
        normal = _slowed(shapes.pick(rng, ventricular=False), rng.uniform(0.9, 1.3))
        normal = _without_p_wave(normal) if irregular else normal
        interval = max(interval, 0.27)
    else:
        wide = rng.random() < np.interp(interval, [0.4, 0.7], [0, 0.4])
        normal = _slowed(_ectopic(rng, shapes), 0.85) if wide else _drawn_beat(rng, wide=False)
        if wide and rng.random() < 0.4:
            normal += _spike(rng)
            irregular = False
        if not irregular and rng.random() < (0.6 if wide else 0.92):
            size = rng.choice([-1, 1, 1]) * log_uniform(rng, 0.04, 0.4)
            normal += size * _p_wave(rng, rng.uniform(0.13, 0.25))
    ectopics = [
        _ectopic(rng, shapes) * rng.choice([-1, 1]) * log_uniform(rng, 0.4, 2.5)
        for _ in range(rng.integers(1, 3))
    ]
    if rng.random() < 0.15:  # one that differs little in this lead
        ectopics[0] = 0.5 * _slowed(_without_p_wave(normal), 1.3) + 0.5 * ectopics[0]
    if interval > 0.65 and rng.random() < 0.35:
        variant = _ectopic(rng, shapes) * rng.choice([-1, 1]) + _spike(rng)
    else:
        late = rng.uniform(-0.6, 0.4) * _bump(rng.uniform(0.03, 0.07), 0.015, 0.025)
        variant = normal * rng.uniform(0.6, 1.3) + late
    return _Heart(normal, ectopics, interval, irregular, variant)


def _rhythm(rng: Generator, heart: _Heart) -> list[tuple[float, bool]]:
    """Each beat's time, and whether it is ventricular."""
    ectopy = rng.choice([0, 0, 0.1, 0.3, 1]) * (heart.interval > 0.4)
    early_or_blocked = rng.choice([0, 0, 0.15])
    run_start = rng.uniform(-4, SECONDS) if rng.random() < 0.5 else np.inf
    run_end, run_interval = run_start + log_uniform(rng, 1.5, 16), 60 / log_uniform(rng, 100, 250)
    coupling = min(rng.uniform(0.5, 0.85) * heart.interval, rng.uniform(0.4, 0.7))
    run_jitter = log_uniform(rng, 0.015, 0.13)
    beats, time, owed = [(rng.uniform(0, 0.3), False)], 0.0, 0.0
    while (time := beats[-1][0]) < SECONDS:
        interval = heart.interval * np.exp(rng.normal(0, 0.23 if heart.irregular else 0.025))
        ventricular = True
        if run_start < time < run_end:
            interval = run_interval * rng.normal(1, run_jitter)
        elif rng.random() < (0.15 * ectopy if beats[-1][1] else ectopy):
            interval = max(coupling * rng.normal(1, 0.06), 0.28)
            owed = (heart.interval - interval) * rng.choice([1, 1, 0.3])
        else:
            if rng.random() < early_or_blocked:
                interval *= rng.choice([0.6, 0.7, 0.8, 2])
            interval, ventricular, owed = max(interval + owed, 0.4 * beats[-1][1]), False, 0.0
        beats.append((time + max(interval, 0.22), ventricular))
    return beats[:-1]


def synthetic_strip(rng: Generator, shapes: BeatShapes) -> Strip:
    heart = _heart(rng, shapes)
    beats = _rhythm(rng, heart)
    event = rng.choice(["none", "fibrillation", "standstill", "block"], p=[0.56, 0.17, 0.22, 0.05])
    start = rng.uniform(-6, SECONDS - 6)
    end = start + rng.uniform(3, 22)
    if event in ("fibrillation", "standstill"):
        beats = [beat for beat in beats if not start - 0.15 < beat[0] < end + 0.3]
    if event == "standstill" and rng.random() < 0.55:
        escapes = start + np.cumsum(rng.uniform(2, 6, 8))
        from_ventricles = rng.random() < 0.4
        beats = sorted(beats + [(t, from_ventricles) for t in escapes if 0 < t < end - 0.5])

    signal = np.zeros(len(TIMES))
    times = np.array([time for time, _ in beats])
    breathing = rng.uniform(0, 0.18) * np.sin(times * rng.uniform(1, 3))
    gaps = np.diff(times, append=np.inf).clip(max=heart.interval)
    in_run, twist = heart.ectopics[0], rng.choice([0.05, 0.05, 0.15, 0.5])
    varied = wander(rng, len(times), rng.uniform(1, 20)) > rng.choice([0.5, 9, 9, 9])
    for (time, ventricular), gap, swing, varies in zip(beats, gaps, breathing, varied, strict=True):
        if gap > 0.6 or rng.random() < 0.05:
            in_run = heart.ectopics[rng.integers(len(heart.ectopics))]
        shape = heart.variant if varies else heart.normal
        if ventricular:
            shape = in_run * np.exp(rng.normal(0, twist / 2))
            shape = shape + rng.normal(0, twist) * heart.ectopics[-1] * np.ptp(in_run) / 3
        _add(signal, shape * (1 + swing + rng.normal(0, 0.04)), time, gap, 0.12 + 0.1 * ventricular)

    during = (start < TIMES) & (end > TIMES)
    if event == "fibrillation":
        fade = np.interp(TIMES, [start - 0.1, start + 0.1, end - 0.1, end + 0.1], [0, 1, 1, 0])
        signal += log_uniform(rng, 0.06, 1.3) * fade * _fibrillation(rng, shapes)
    elif event == "block" or (event == "standstill" and rng.random() < 0.45):
        p_wave = log_uniform(rng, 0.05, 0.3) * _p_wave(rng, 0)
        if rng.random() < 0.5:
            p_wave = shapes.pick(rng, False) * np.interp(SHAPE_TIMES, [-0.11, -0.075], [1, 0])
        if rng.random() < 0.12:  # a pacemaker that fails to capture
            p_wave = 0.3 * _spike(rng)
        for time in np.arange(rng.random(), SECONDS, rng.uniform(0.5, 1.1)):
            if event == "block" or start < time < end:
                _add(signal, p_wave, time)
    if heart.irregular or rng.random() < 0.04:
        atria = oscillation(rng, len(TIMES), FRAME_RATE, rng.uniform(4, 8), rng.random())
        signal += log_uniform(rng, 0.01, 0.15) * atria * ~(during & (event != "none"))
    return Strip(
        np.convolve(signal, LOW_PASS, "same")[None].astype(np.float32),
        times,
        np.array([float(ventricular) for _, ventricular in beats]),
        fibrillation=[(start, end)] if event == "fibrillation" else [],
        height=1.0,
    )
