"""Everything that the monitor knows at the end of one second."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from edge.entries import Entry, Prediction, Priority
from edge.readings import Reading, WordReading
from edge.signals.ecg.findings import Beat
from edge.signals.frames import Frame


class ActiveAlarm(msgspec.Struct, frozen=True):
    kind: str  # a key of edge.alarms.catalogue.ALARMS
    label: str
    priority: Priority
    technical: bool
    age_s: float  # since it was raised
    detail: str = ""
    latched: bool = False  # its cause is gone; it stays until a reset


class AlarmState(msgspec.Struct, frozen=True):
    active: tuple[ActiveAlarm, ...] = ()  # gravest first
    sound: Priority | None = None  # what the buzzer and every screen should sound now
    silence: Literal["pause", "standby"] | None = None
    silence_left_s: float = 0
    sound_test: bool = False


class News2(msgspec.Struct, frozen=True):
    total: int  # a lower bound while anything is missing
    band: Literal["low", "low-medium", "medium", "high"] | None  # None if that could hide worse
    points: dict[str, int]
    missing: tuple[str, ...]


class Exercise(msgspec.Struct, frozen=True):
    """An exercise test in progress."""

    seconds: float
    peak_heart_rate: float | None
    st_depression: float | None


class Bedside(msgspec.Struct, frozen=True):
    """What a screen needs beside the vitals and alarms."""

    person: str | None
    values: dict[str, float]  # current ones, named in edge.person.values
    limits: dict[str, float]  # the fields of edge.alarms.limits.Limits
    news2: News2
    quality: dict[str, float]  # "ecg", "pulse", "breath": 0 to 1
    temperature_site: str
    cuff_mmhg: float | None
    cuff_guidance: str  # see CuffFindings
    cuff_needs_check: bool
    exercise: Exercise | None
    cuff_declined: str | None = None  # why the latest deflation gave no reading: a key of REASONS


@dataclass(frozen=True, slots=True)
class Second:
    frame: Frame
    readings: dict[str, Reading | WordReading]  # every key of edge.readings.VITALS
    beats: tuple[Beat, ...]  # newly confirmed
    alarms: AlarmState
    bedside: Bedside
    prediction: Prediction | None  # on a change, and each minute
    entries: list[Entry]  # all that the log should add, but for the frame's waveforms

    @property
    def time(self) -> int:
        return self.frame.time
