"""Units as files spell them, and the way from each to the unit of a block."""

import re

from sensors.blocks import Channel, Unit

OWN_UNITS: dict[Channel, Unit] = {
    "ecg": "mV",
    "pleth": "",
    "red": "counts",
    "ir": "counts",
    "breath": "Pa",
    "cuff": "mmHg",
    "ax": "g",
    "ay": "g",
    "az": "g",
    "temperature": "°C",
}

_PASCALS = {"pa": 1, "hpa": 100, "mbar": 100, "kpa": 1000, "cmh2o": 98.0665, "mmhg": 133.322}
_FACTORS: dict[Unit, dict[str, float]] = {
    "mV": {"v": 1000, "mv": 1, "uv": 1e-3, "nv": 1e-6},
    "counts": {"": 1, "counts": 1, "count": 1, "adu": 1, "adc": 1, "raw": 1},
    "Pa": dict(_PASCALS),
    "mmHg": {name: pascals / _PASCALS["mmhg"] for name, pascals in _PASCALS.items()},
    "g": {"g": 1, "mg": 1e-3, "m/s2": 1 / 9.80665, "ms2": 1 / 9.80665},
    "°C": {"c": 1, "cel": 1, "celsius": 1, "f": 5 / 9, "fahrenheit": 5 / 9, "k": 1},
}
_SHIFTS = {"f": -160 / 9, "fahrenheit": -160 / 9, "k": -273.15}
_SECONDS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "usec", "micros", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nanoseconds"), 1e-9),
    **dict.fromkeys(("min", "minutes"), 60.0),
}


def _spelling(unit: str) -> str:
    unit = unit.casefold().replace("μ", "u").replace("²", "2")
    return re.sub(r"deg(rees?)?|[\s°º^_]", "", unit)


def conversion(channel: Channel, unit: str) -> tuple[float, float] | None:
    """The factor and shift from `unit` to the channel's own, if it is one of that kind."""
    spelling = _spelling(unit)
    factor = _FACTORS.get(OWN_UNITS[channel], {}).get(spelling)
    return None if factor is None else (factor, _SHIFTS.get(spelling, 0.0))


def seconds_in(unit: str) -> float | None:
    return _SECONDS.get(_spelling(unit))


def is_unit(text: str) -> bool:
    spelling = _spelling(text)
    return bool(spelling) and any(spelling in table for table in (_SECONDS, *_FACTORS.values()))


def split_unit(heading: str) -> tuple[str, str]:
    """The name and unit in a heading such as `Time [s]`, `II (mV)` or `ecg_uV`."""
    heading = heading.strip(" \t'\"#%")
    if match := re.fullmatch(r"([^\[(]+)[\[(]([^\[(]*)[\])]", heading):
        return match[1].strip(), match[2].strip()
    match = re.fullmatch(r"(.+?)[ _/]([^ _]+)", heading)
    # In `ECG V` and `Lead V`, V is the chest lead. `ecg_raw` is all name.
    if match and is_unit(match[2]) and match[2].casefold() not in ("v", "adc", "raw"):
        return match[1], match[2]
    return heading, ""
