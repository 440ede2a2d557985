"""Logs whose true figures are known. Times are seconds after NOON."""

import math

import numpy as np

from edge.alarms.catalogue import ALARMS
from edge.entries import (
    Admission,
    Event,
    Hrv,
    Minute,
    Note,
    Prediction,
    Silence,
    Span,
    Value,
    Vitals,
)
from edge.glucose.importing import import_readings
from edge.log.kinds import Glucose
from edge.log.store import Log
from edge.log.writer import Writer
from edge.person.minutes import MinuteSummer
from edge.signals.frames import Frame, Trace
from tests.edge.log.support import DAY, NOON, FakeClock

HOUR = 3600
ECG = Trace(np.exp(-(((np.arange(250) - 125) / 4) ** 2)).astype(np.float32), "mV")
BREATH = Trace(np.sin(np.arange(25) / 4).astype(np.float32), "Pa")
MEANING = "The chance that a coronary artery is narrowed by half or more."


def alarm(kind, start, seconds, detail=""):
    priority = ALARMS[kind].priority
    return [
        Event(start, kind, "raised", priority, detail),
        Event(start + seconds, kind, "ended", priority),
    ]


def write_log(path, entries, person="p07", mode="simulated", glucose=()):
    """Adds waveforms around each alarm."""
    raised = [e.time for e in entries if isinstance(e, Event) and e.state == "raised"]
    traces = {"ecg": ECG, "breath": BREATH}
    seconds = {int(time) + offset for time in raised for offset in range(-40, 21)}
    with Writer(path, mode, clock=FakeClock(time=0.0)) as writer:
        writer.add([Admission(0, person)])
        for second in sorted(seconds):
            writer.add([], Frame(second, traces))
        for entry in sorted(entries, key=lambda entry: entry.time):
            writer.add([entry])
    with Log.open(path, write=True) as log:
        if glucose:
            import_readings(log, [Glucose(NOON + t, mg_dl, "automatic") for t, mg_dl in glucose])
    return path


def with_minutes(seconds):
    summer = MinuteSummer()
    return [entry for vitals in seconds for entry in (vitals, *summer.add(vitals))]


def four_hours():
    """A lead off for the 2nd hour, 8 dips in SpO2, 4 apnoeas and 18 min of fibrillation."""
    seconds = []
    for time in range(1, 4 * HOUR + 1):
        values = {"spo2": 88.0 if 900 <= time % 1800 < 930 else 96.0, "breathing_rate": 14.0}
        if HOUR < time <= 2 * HOUR:
            seconds.append(Vitals(time, values, {"heart_rate": "leads_off"}))
        else:
            seconds.append(Vitals(time, values | {"heart_rate": 60.0}))
    return [
        *with_minutes(seconds),
        *alarm("leads_off", HOUR, HOUR),
        *alarm("atrial_fibrillation", 2.5 * HOUR, 1080),
        *(event for hour in range(4) for event in alarm("apnoea", hour * HOUR + 880, 15)),
        Silence(885, "pause", 120, "button"),
        Silence(945, None, cause="command"),
        *(Hrv(300 * i, {"seconds": 298, "sdnn": 40 + i, "rmssd": 30}) for i in range(1, 6)),
        Value(100, "resting_bp", 132, "cuff"),
        Value(100, "diastolic_bp", 84, "cuff"),
        Prediction(60, 0.12, {}, (0.12, 0.2), meaning=MEANING),
        Prediction(3 * HOUR, 0.3, {}, (0.3, 0.41), meaning=MEANING),
    ]


def crowded_week():
    """Every trend and every kind of alarm, with long notes and a day's outage. Only minutes."""
    random, entries = np.random.default_rng(1), []
    levels = {"heart_rate": (72, 9), "pulse_rate": (72, 9), "spo2": (95, 1), "st_level": (0, 0.2)}
    levels |= {"breathing_rate": (15, 2), "temperature": (34, 0.5), "activity": (0.03, 0.02)}
    for time in (t for t in range(60, 7 * DAY + 1, 60) if not 3 * DAY < t <= 3.5 * DAY):
        swing = math.sin(2 * math.pi * time / DAY) + random.normal(0, 0.1)
        means = {name: (mean + size * swing, size / 3) for name, (mean, size) in levels.items()}
        spans = {name: Span(mean, mean - d, mean + d, 60) for name, (mean, d) in means.items()}
        lost = {"heart_rate": {"leads_off": 60}} if time % DAY < 4 * HOUR else {}
        entries.append(Minute(time, 60, {k: v for k, v in spans.items() if k not in lost}, lost))
        if time % 300 == 0:
            entries.append(Hrv(time, {"seconds": 298, "sdnn": 50, "rmssd": 35 - 9 * swing}))
            risk = 0.12 if time < 5 * DAY else 0.3
            entries.append(Prediction(time, risk, {}, (risk, risk + 0.1), meaning=MEANING * 4))
        if time % (12 * HOUR) == 0:
            entries += [Value(time, "resting_bp", 130.0), Value(time, "diastolic_bp", 80.0)]
            entries.append(Note(time, "Restless and a little short of breath. " * 9, "dizziness"))
    for number, kind in enumerate(2 * list(ALARMS), 1):
        entries += alarm(kind, 10_000 * number, 300, "a detail of a usual length")
        entries.append(Silence(10_000 * number + 9, ("pause", "standby")[number % 2], 120))
    return entries


WEEK_OF_GLUCOSE = [(t, 130 + 70 * math.sin(t / 5000)) for t in range(0, 7 * DAY, 900)]
