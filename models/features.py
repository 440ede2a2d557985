"""The one definition of the 12 features: names, units, ranges and category words."""

import math
import re
from functools import lru_cache

import msgspec

from models.errors import ModelsError


class Unit(msgspec.Struct, frozen=True):
    """Another unit that people use: ours = (theirs - zero) * factor."""

    name: str
    factor: float
    zero: float = 0.0

    def convert(self, number: float) -> float:
        return (number - self.zero) * self.factor


class Feature(msgspec.Struct, frozen=True):
    code: str
    name: str
    label: str
    unit: str
    low: float
    high: float
    # For a category: each code's words, of which the first is the one to show.
    categories: dict[int, tuple[str, ...]] = {}
    other_unit: Unit | None = None

    def show(self, value: float) -> str:
        """The value as a person would say it: "male", "120 mmHg"."""
        if self.categories:
            return self.categories[int(value)][0]
        return f"{value:g} {self.unit}"

    def parse(self, given: str | float) -> float:
        """A number, a number with its unit or a category word, as a checked value."""
        number = self._read(given) if isinstance(given, str) else float(given)
        if self.categories and number not in self.categories:
            choices = ", ".join(f"{words[0]} ({code})" for code, words in self.categories.items())
            raise ModelsError(f"{self.name} must be one of {choices}, not {given!r}")
        if not self.low <= number <= self.high:
            message = f"{self.name} must be from {self.low:g} to {self.show(self.high)}"
            other = self.other_unit
            if other and self.low <= other.convert(number) <= self.high:
                raise ModelsError(f"{message}, not {given!r}, which looks like {other.name}")
            raise ModelsError(f"{message}, not {given!r}")
        return number

    def _read(self, text: str) -> float:
        """NaN for text that means nothing here."""
        if match := _NUMBER_AND_UNIT.fullmatch(text.strip()):
            number, unit = float(match[1]), match[2]
            if not unit or (self.unit and plain(unit) == plain(self.unit)):
                return number
            if self.other_unit and plain(unit) == plain(self.other_unit.name):
                return self.other_unit.convert(number)
        for code, words in self.categories.items():
            if plain(text) in map(plain, words):
                return float(code)
        return math.nan


_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(%|[^\d%]*)")
_NO_YES: dict[int, tuple[str, ...]] = {0: ("no", "n", "false"), 1: ("yes", "y", "true")}
_SEXES: dict[int, tuple[str, ...]] = {0: ("female", "f", "woman"), 1: ("male", "m", "man")}
_CHEST_PAINS: dict[int, tuple[str, ...]] = {
    1: ("typical", "typical angina", "ta", "typ angina"),
    2: ("atypical", "atypical angina", "ata", "atyp angina", "nontypical"),
    3: ("non-anginal", "non-anginal pain", "nap"),
    4: ("none", "asymptomatic", "asy", "asympt"),
}
_RESTING_ECGS: dict[int, tuple[str, ...]] = {
    0: ("normal",),
    1: ("abnormal", "st", "st-t abnormality", "st-t wave abnormality"),
    2: ("hypertrophy", "lvh", "lv hypertrophy", "left ventricular hypertrophy"),
}
_MMOL_CHOLESTEROL = Unit("mmol/L", 38.67)
_FAHRENHEIT = Unit("°F", 5 / 9, zero=32)

FEATURES = (
    Feature("V1", "age", "Age", "years", 1, 120),
    Feature("V2", "sex", "Sex", "", 0, 1, _SEXES),
    Feature("V3", "chest_pain", "Chest pain", "", 1, 4, _CHEST_PAINS),
    Feature("V4", "resting_bp", "Resting systolic pressure", "mmHg", 50, 300),
    Feature("V5", "cholesterol", "Total cholesterol", "mg/dL", 40, 1000, {}, _MMOL_CHOLESTEROL),
    Feature("V6", "fasting_sugar", "Fasting sugar over 120 mg/dL", "", 0, 1, _NO_YES),
    Feature("V7", "resting_ecg", "Resting ECG", "", 0, 2, _RESTING_ECGS),
    Feature("V8", "max_heart_rate", "Peak heart rate in an exercise test", "/min", 40, 250),
    Feature("V9", "exercise_angina", "Angina in an exercise test", "", 0, 1, _NO_YES),
    Feature("V10", "st_depression", "ST depression in an exercise test", "mm", -5, 10),
    Feature("V11", "spo2", "SpO2", "%", 30, 100),
    Feature("V12", "temperature", "Body temperature", "°C", 25, 45, {}, _FAHRENHEIT),
)
BY_NAME = {feature.name: feature for feature in FEATURES}
NAMES = tuple(BY_NAME)


def parse_value(name: str, given: str | float) -> float:
    """The checked value of a feature. Raises ModelsError, naming the feature."""
    if name not in BY_NAME:
        raise ModelsError(f"{name!r} is not a feature. They are: {', '.join(NAMES)}")
    return BY_NAME[name].parse(given)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Text without case, spaces or punctuation, for comparing names and words."""
    return "".join(filter(str.isalnum, text.casefold()))
