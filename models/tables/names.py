"""Finds the 12 features, and other columns, under the names that tables give them."""

import re
from collections.abc import Container, Iterable
from dataclasses import replace

from models.errors import ModelsError
from models.features import FEATURES, Feature, Unit, plain
from models.tables.files import Table

# Beside our own names, labels and V1-V12: those of UCI, its Kaggle copies and Framingham.
_ALIASES = {
    "age": "ageyears",
    "sex": "gender male",
    "chest_pain": "cp chestpaintype",
    "resting_bp": "trestbps trtbps restbp restingbps restingbloodpressure sysbp systolicbp",
    "cholesterol": "chol cholestoral serumcholesterol serumcholestoral totchol",
    "fasting_sugar": "fbs fastingbs fastingbloodsugar fbsover120",
    "resting_ecg": "restecg restingelectrocardiographicresults ekgresults",
    "max_heart_rate": "thalach thalch thalachh maxhr maxheartrateachieved maximumheartrate",
    "exercise_angina": "exang exng exerciseinducedangina",
    "st_depression": "oldpeak",
    "spo2": "oxygensaturation",
    "temperature": "temp bodytemp",
}
_FEATURE_NAMED = {
    plain(name): feature
    for feature in FEATURES
    for name in (feature.name, feature.code, feature.label, *_ALIASES[feature.name].split())
}
_UNIT_SPELLINGS = {
    "years": ("y", "yr", "yrs", "year"),
    "/min": ("bpm", "beatsmin", "1min"),
    "%": ("percent",),
    "°C": ("celsius", "degc"),
    "°F": ("fahrenheit", "degf"),
}
_NAME_AND_BRACKET = re.compile(r"([^(\[]*)[(\[](.*)[)\]]")


def feature_named(heading: str) -> Feature | None:
    return _FEATURE_NAMED.get(plain(_split(heading)[0]))


def find_features(table: Table) -> dict[str, int]:
    """The column of each feature that the table has."""
    found: dict[str, int] = {}
    for index, heading in enumerate(table.header):
        if feature := feature_named(heading):
            if feature.name in found:
                raise ModelsError(
                    f"{table.source}: both {table.header[found[feature.name]]!r} and {heading!r} "
                    f"would be {feature.name}; rename one"
                )
            found[feature.name] = index
    return found


def find_column(table: Table, names: Iterable[str]) -> int | None:
    """The column of the first of these names that the table has, in any case or spacing."""
    headings = [_comparable(heading) for heading in table.header]
    for name in names:
        if name in table.header:
            return table.header.index(name)
        if plain(name) and _comparable(name) in headings:
            return headings.index(_comparable(name))
    return None


def require_column(table: Table, name: str) -> int:
    index = find_column(table, [name])
    if index is None:
        raise ModelsError(f"{table.source} has no column {name!r}, only: {', '.join(table.header)}")
    return index


def without_names(table: Table, hidden: Container[int | None]) -> Table:
    """The table with these columns' names blank, so that nothing finds them."""
    return replace(table, header=["" if i in hidden else h for i, h in enumerate(table.header)])


def stated_unit(heading: str, feature: Feature) -> Unit | None:
    """The unit to convert from, for a heading such as "Cholesterol (mmol/L)"."""
    stated = _split(heading)[1]
    if not stated or feature.categories or feature_named(stated) or _is(stated, feature.unit):
        return None
    if feature.other_unit and _is(stated, feature.other_unit.name):
        return feature.other_unit
    raise ModelsError(f"Column {heading!r}: {feature.name} must be in {feature.unit}")


def _comparable(heading: str) -> str:
    """Public HRV tables spell three measures differently from the hrv.csv of `analyze`."""
    name = plain(heading).replace("sdrr", "sdnn")
    return {"higuci": "higuchi", "heartrate": "hr"}.get(name, name)


def _split(heading: str) -> tuple[str, str]:
    match = _NAME_AND_BRACKET.fullmatch(heading)
    return (match[1], match[2]) if match else (heading, "")


def _is(stated: str, unit: str) -> bool:
    return plain(stated) in (plain(unit), *_UNIT_SPELLINGS.get(unit, ()))
