"""The facts that the log stores. `time` is in seconds on one boot's monotonic clock.

The log adds the sequence number, person and boot, and derives wall time on reading.
"""

from typing import Literal

import msgspec

Priority = Literal["low", "medium", "high"]
Mode = Literal["live", "simulated", "replay"]
ValueSource = Literal["entered", "cuff", "ecg", "exercise_test", "libre", "oximeter", "thermometer"]


class Entry(msgspec.Struct, frozen=True, tag_field="kind", omit_defaults=True):
    time: float

    @property
    def key(self) -> str | None:
        """Names the piece of state that this entry sets. A restart loads the latest of each."""
        return None


class Vitals(Entry, frozen=True, tag="vitals"):
    """The continuous vitals of one second. One in neither mapping has no sensor."""

    values: dict[str, float | str]
    absent: dict[str, str] = {}  # vital -> reason
    derived: dict[str, str] = {}  # vital -> the signal that it was derived from


class Span(msgspec.Struct, frozen=True, array_like=True):
    mean: float
    low: float
    high: float
    seconds: int  # that had a value


class Minute(Entry, frozen=True, tag="minute"):
    """The `seconds` of vitals that end at `time`, so that trends need not read each second."""

    seconds: int
    values: dict[str, Span]
    absent: dict[str, dict[str, int]] = {}  # vital -> reason -> seconds
    derived: dict[str, str] = {}  # as in Vitals, if any of the seconds was


class Hrv(Entry, frozen=True, tag="hrv"):
    """Heart rate variability over the five minutes that end at `time`."""

    measures: dict[str, float]


class Event(Entry, frozen=True, tag="event"):
    """A step in an alarm's life: raised, perhaps changed or latched, then ended.

    "latched" means that the cause is gone and the alarm awaits a reset.
    """

    alarm: str  # a key of edge.alarms.catalogue.ALARMS
    state: Literal["raised", "changed", "latched", "ended"]
    priority: Priority
    detail: str = ""

    @property
    def key(self) -> str:
        return f"alarm.{self.alarm}"


class Silence(Entry, frozen=True, tag="silence"):
    """A pause (no sound) or standby (sensors may be off) began, or with `mode` None, ended."""

    mode: Literal["pause", "standby"] | None
    seconds: float = 0
    cause: str = ""  # "command", "button", "expired", "new alarm", "sensors back on"


class Value(Entry, frozen=True, tag="value"):
    """One entered value or spot reading, named in edge.person.values. None withdraws it."""

    name: str
    value: float | None
    source: ValueSource = "entered"

    @property
    def key(self) -> str:
        return f"value.{self.name}"


class Note(Entry, frozen=True, tag="note"):
    text: str = ""
    symptom: str | None = None


class Setting(Entry, frozen=True, tag="setting"):
    """A changed setting; None restores the default.

    `limit.*` belongs to the person. `device.*` belongs to the hardware and outlasts a discharge.
    """

    name: str
    value: float | str | None

    @property
    def key(self) -> str:
        return self.name


class Admission(Entry, frozen=True, tag="admission"):
    """From here on, entries are this person's. None is a discharge."""

    person: str | None


class Input(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of the 12 features as it was scored."""

    value: float | None
    source: ValueSource | None = None
    age_s: float | None = None  # at the prediction's time
    reason: str | None = None  # why there is no value
    used: bool = True  # by this model
    effect: float | None = None  # probability with it, less the probability were it unknown


class Prediction(Entry, frozen=True, tag="prediction"):
    probability: float | None
    inputs: dict[str, Input]
    range: tuple[float, float] | None = None
    needs: tuple[str, ...] = ()
    reason: str | None = None  # why there is no probability, in words
    model: str | None = None  # the file's SHA-256
    meaning: str = ""
    population: str = ""
