"""All that the monitor holds about one person. The next person gets a new one."""

from collections.abc import Mapping

import msgspec

from edge.alarms.board import AlarmBoard
from edge.alarms.limits import Limits, with_setting
from edge.alarms.rules import AlarmRules
from edge.entries import Entry, Event, Setting, Value, ValueSource
from edge.person.exercise import ExerciseTest
from edge.person.minutes import MinuteSummer
from edge.person.prediction import Predictor, Scorer
from edge.person.record import Record
from edge.person.values import VALUES, checked_values
from edge.readings import Reading
from edge.signals.findings import BloodPressure
from edge.signals.hrv import HrvTracker
from edge.signals.pipeline import Findings, Pipeline
from edge.signals.settings import SignalSettings

UPRIGHT = "upright"
# A clinician is watching, and means the heart and breathing to race.
_EXERCISE_LIMITS = {"heart_rate_high": 200, "heart_rate_extreme_high": 220, "breathing_high": 70}


class Patient:
    def __init__(self, person: str | None, settings: SignalSettings, scorer: Scorer | None) -> None:
        self.person = person
        self.pipeline = Pipeline(settings)
        self.hrv = HrvTracker()
        self.record = Record()
        self.limits = Limits()
        self.rules = AlarmRules()
        self.board = AlarmBoard()
        self.exercise = ExerciseTest()
        self.known_keys: set[str] = set()
        self.minutes = MinuteSummer()
        self.predictor = Predictor(scorer) if scorer else None

    def apply(self, entry: Entry) -> None:
        """Takes on a fact about this person."""
        if entry.key:
            self.known_keys.add(entry.key)
        match entry:
            case Value():
                self.record.add(entry)
            case Event():
                self.board.restore(entry)
            case Setting(name=name, value=str(axes)) if name == UPRIGHT:
                x, y, z = map(float, axes.split())
                self.pipeline.motion.upright = (x, y, z)
            case Setting():
                self.limits = with_setting(self.limits, entry)

    def limits_in_force(self) -> Limits:
        if not self.exercise.exerted:
            return self.limits
        raised = {name: max(v, getattr(self.limits, name)) for name, v in _EXERCISE_LIMITS.items()}
        return msgspec.structs.replace(self.limits, **raised)

    def spot_values(self, found: Findings, pressure: BloodPressure | None) -> list[Value]:
        """The values that this second's measurements add to the record."""
        now, resting = found.time, self.exercise.at_rest(found.time)
        values: list[Value] = []
        if pressure:
            measured = {
                "resting_bp" if resting else "exercise_bp": round(pressure.systolic),
                "diastolic_bp": round(pressure.diastolic),
                "mean_bp": round(pressure.mean),
            }
            values += measured_values(now, measured, "cuff")
        if found.ecg.resting_ecg is not None and resting:
            known = self.record.get("resting_ecg", now)
            # One lead cannot overrule what a clinician found on twelve.
            if not (known and known.source == "entered" and known.value):
                values.append(Value(now, "resting_ecg", found.ecg.resting_ecg, "ecg"))
        return values


def measured_values(
    time: float, measured: Mapping[str, float | None], source: ValueSource
) -> list[Value]:
    """As `checked_values`, but a measurement out of range is withdrawn: nobody can correct it."""
    plausible = {
        name: value
        if value is not None and VALUES[name].low <= value <= VALUES[name].high
        else None
        for name, value in measured.items()
    }
    return checked_values(time, plausible, source)


def scored_readings(found: Findings, body_temperature: bool) -> dict[str, Reading]:
    """The live readings that the model and NEWS2 may use."""
    heart_rate = found.ecg.heart_rate
    return {
        "heart_rate": found.pulse.pulse_rate if heart_rate.value is None else heart_rate,
        "breathing_rate": found.breathing.breathing_rate,
        "spo2": found.pulse.spo2,
        "temperature": found.temperature if body_temperature else Reading(reason="skin_site"),
    }
