"""The labels, units and ranges that the page needs, from their one definition in Python."""

from typing import Any, get_args

import msgspec
from msgspec.inspect import FloatType, StructType, type_info

from edge.alarms.catalogue import ALARMS, RANK
from edge.alarms.limits import Limits
from edge.commands import Pause, Symptom
from edge.display.advice import ADVICE, SENSORS_OFF
from edge.hardware_checks import DIAL_TOLERANCE_MMHG, LOWEST_CHECK_MMHG
from edge.person.values import VALUES
from edge.readings import REASONS, VITALS

# The number that is marked while an alarm is up.
ALARMS_OF_VITAL = {
    "heart_rate": (
        "asystole",
        "ventricular_fibrillation",
        "ventricular_tachycardia",
        "extreme_bradycardia",
        "extreme_tachycardia",
        "bradycardia",
        "tachycardia",
    ),
    "pulse_rate": ("pulse_lost",),
    "spo2": ("low_spo2",),
    "breathing_rate": ("apnoea", "low_breathing_rate", "high_breathing_rate"),
    "systolic": ("low_pressure", "high_pressure", "cuff_too_long"),
    "temperature": ("low_temperature", "high_temperature"),
}


def definitions() -> dict[str, Any]:
    vital_of = {kind: vital for vital, kinds in ALARMS_OF_VITAL.items() for kind in kinds}
    return {
        "vitals": {name: vital._asdict() for name, vital in VITALS.items()},
        "reasons": REASONS,
        "alarms": {
            kind: {
                "label": alarm.label,
                "vital": vital_of.get(kind),
                "advice": ADVICE.get(kind),
                "sensor_off": kind in SENSORS_OFF,
            }
            for kind, alarm in ALARMS.items()
        },
        "ranks": RANK,
        "values": VALUES,
        "limits": _limits(),
        "symptoms": get_args(Symptom),
        "pause_s": Pause().seconds,
        "cuff_check": {"lowest": LOWEST_CHECK_MMHG, "tolerance": DIAL_TOLERANCE_MMHG},
    }


def _limits() -> list[dict[str, Any]]:
    """A limit's name is its vital's, then its side: `heart_rate_extreme_low`."""
    prefixes = {name: name for name in VITALS} | {"breathing": "breathing_rate"}
    limits = type_info(Limits)
    assert isinstance(limits, StructType)
    defaults = msgspec.structs.asdict(Limits())
    described = []
    for field in limits.fields:
        assert isinstance(field.type, FloatType)
        prefix = next((p for p in prefixes if field.name.startswith(f"{p}_")), None)
        described.append(
            {
                "name": field.name,
                "vital": prefix and prefixes[prefix],  # None for a time, in seconds
                "side": field.name.removeprefix(f"{prefix}_").removesuffix("_s"),
                "default": defaults[field.name],
                "low": field.type.ge,
                "high": field.type.le,
            }
        )
    return described
