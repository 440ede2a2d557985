"""A vital sign at one moment: a value, or the reason that there is none."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

REASONS = {
    "no_sensor": "No sensor",
    "sensor_fault": "Sensor fault",
    "no_signal": "Samples lost",
    "starting": "Measuring",
    "leads_off": "Lead off",
    "probe_off": "Probe off",
    "saturated": "Signal out of range",
    "flat": "Flat signal",
    "poor_signal": "Poor signal",
    "weak_signal": "Weak signal",
    "motion": "Movement",
    "no_beats": "No beats",
    "fibrillation": "Fibrillation",
    "irregular": "Irregular rhythm",
    "no_pulse": "No pulse found",
    "no_airflow": "No airflow",
    "one_wavelength": "Needs red and infrared",
    "implausible": "Implausible reading",
    "warming_up": "Probe warming up",
    "skin_site": "Skin, not body temperature",
    "unknown_scale": "Unknown scale",
    "uncalibrated": "Not calibrated",
    "front_end_unfit": "Needs a 0.05 Hz ECG board",
    "cuff_inflated": "Cuff inflated",
    "cuff_unchecked": "Cuff sensor not checked against the dial",
    "cuff_moved": "Moved during the reading",
    "cuff_too_fast": "Cuff let down too fast",
    "cuff_too_low": "Cuff not pumped high enough",
    "cuff_cut_short": "Cuff released too early",
    "not_measured": "Not measured",
    "expired": "Too old",
    "stalled": "Monitor stalled",
}


class Vital(NamedTuple):
    label: str
    unit: str
    decimals: int = 1  # kept in the log and on MQTT; a screen may round further
    spot: bool = False  # taken now and then, and shown with its age


VITALS = {
    "heart_rate": Vital("Heart rate", "/min"),
    "pulse_rate": Vital("Pulse rate", "/min"),
    "spo2": Vital("SpO2", "%"),
    "perfusion_index": Vital("Perfusion index", "%", 2),
    "breathing_rate": Vital("Breathing rate", "/min", 2),
    "temperature": Vital("Temperature", "°C", 2),
    "activity": Vital("Activity", "g", 3),
    "posture": Vital("Posture", ""),  # "upright", "reclined" or "lying"
    "st_level": Vital("ST level", "mm"),
    "systolic": Vital("Systolic", "mmHg", spot=True),
    "diastolic": Vital("Diastolic", "mmHg", spot=True),
    "mean_pressure": Vital("Mean pressure", "mmHg", spot=True),
    "glucose": Vital("Glucose", "mg/dL", spot=True),
}


@dataclass(frozen=True, slots=True)
class Reading:
    value: float | None = None
    reason: str | None = None  # a key of REASONS, exactly when there is no value
    derived_from: str | None = None  # "ecg" or "pulse", for breathing with no cannula
    taken: float | None = None  # when a spot reading was taken


@dataclass(frozen=True, slots=True)
class WordReading:
    """A reading whose value is a word, such as a posture."""

    value: str | None = None
    reason: str | None = None


@cache
def absent(reason: str) -> Reading:
    return Reading(reason=reason)
