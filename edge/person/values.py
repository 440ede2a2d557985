"""What can be entered or spot-measured for a person, and how long each stays true."""

from collections.abc import Mapping
from math import inf

from edge.entries import Value, ValueSource
from edge.errors import UserError
from models.errors import ModelsError
from models.features import BY_NAME, Feature, Unit

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
YEAR_S = 365 * DAY_S
HIGH_FASTING_SUGAR_MG_DL = 120

_NO_YES = BY_NAME["fasting_sugar"].categories
_MMOL_GLUCOSE = Unit("mmol/L", 18.016)
_OTHERS = (
    Feature("", "diastolic_bp", "Diastolic pressure", "mmHg", 20, 200),
    Feature("", "mean_bp", "Mean pressure", "mmHg", 30, 250),
    Feature("", "exercise_bp", "Systolic pressure on exertion", "mmHg", 50, 300),
    Feature("", "heart_rate", "Pulse, counted by hand", "/min", 20, 300),
    Feature("", "breathing_rate", "Breathing rate, counted by hand", "/min", 2, 80),
    Feature("", "glucose", "Glucose", "mg/dL", 20, 900, {}, _MMOL_GLUCOSE),
    Feature("", "fasting_glucose", "Fasting glucose", "mg/dL", 20, 900, {}, _MMOL_GLUCOSE),
    Feature("", "consciousness", "Consciousness", "", 0, 1, {0: ("alert",), 1: ("not alert",)}),
    Feature("", "on_oxygen", "On oxygen", "", 0, 1, _NO_YES),
    Feature("", "spo2_scale", "NEWS2 SpO2 scale", "", 1, 2, {1: ("scale 1",), 2: ("scale 2",)}),
    Feature("", "diagnosis", "Coronary disease diagnosed", "", 0, 1, _NO_YES),
)
VALUES = BY_NAME | {feature.name: feature for feature in _OTHERS}

LIFETIMES_S = {
    "age": YEAR_S,
    "sex": inf,
    "chest_pain": 90 * DAY_S,
    "resting_bp": 30 * DAY_S,
    "cholesterol": YEAR_S,
    "fasting_sugar": YEAR_S,
    "resting_ecg": 90 * DAY_S,
    "max_heart_rate": YEAR_S,
    "exercise_angina": YEAR_S,
    "st_depression": YEAR_S,
    "spo2": 4 * HOUR_S,
    "temperature": 12 * HOUR_S,
    "diastolic_bp": 30 * DAY_S,
    "mean_bp": 30 * DAY_S,
    "exercise_bp": DAY_S,
    "heart_rate": 4 * HOUR_S,
    "breathing_rate": 4 * HOUR_S,
    "glucose": 12 * HOUR_S,
    "fasting_glucose": YEAR_S,
    "consciousness": 12 * HOUR_S,
    "on_oxygen": 12 * HOUR_S,
    "spo2_scale": inf,
    "diagnosis": inf,
}


def checked_values(
    time: float, given: Mapping[str, float | str | None], source: ValueSource = "entered"
) -> list[Value]:
    """Entries for `given` and what follows from it, or a UserError that names the bad value."""
    values = {name: _checked(name, value) for name, value in given.items()}
    systolic = values.get("resting_bp") or values.get("exercise_bp")
    if systolic is not None and (values.get("diastolic_bp") or 0) >= systolic:
        raise UserError(f"diastolic_bp must be below the systolic pressure, {systolic:g} mmHg.")
    if "resting_bp" in values or "exercise_bp" in values:
        # A screen must not pair this pressure with the rest of an older one.
        values = {"diastolic_bp": None, "mean_bp": None} | values
    elif values.get("diastolic_bp") or values.get("mean_bp"):
        raise UserError("Give resting_bp, the systolic pressure of the same reading, too.")
    if "fasting_glucose" in values:
        fasting = values["fasting_glucose"]
        high = None if fasting is None else float(fasting > HIGH_FASTING_SUGAR_MG_DL)
        values.setdefault("fasting_sugar", high)
    return [Value(time, name, value, source) for name, value in values.items()]


def _checked(name: str, given: float | str | None) -> float | None:
    if name not in VALUES:
        raise UserError(f"There is no value {name!r}. The values are: {', '.join(VALUES)}.")
    try:
        return None if given is None else round(VALUES[name].parse(given), 2)
    except ModelsError as error:
        raise UserError(str(error)) from error
