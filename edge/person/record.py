"""One person's entered values and spot readings, and the 12-feature record made from them."""

from collections.abc import Mapping

from edge.entries import Input, Value, ValueSource
from edge.person.news2 import news2
from edge.person.values import DAY_S, HOUR_S, LIFETIMES_S
from edge.readings import Reading, absent
from edge.second import News2
from models.features import BY_NAME

# An older spot reading is no longer shown, or scored, as the patient's state.
SHOWN_FOR_S = DAY_S
NEWS2_FOR_S = 12 * HOUR_S
_SPOT_VITALS = {
    "systolic": ("resting_bp", "exercise_bp"),
    "diastolic": ("diastolic_bp",),
    "mean_pressure": ("mean_bp",),
    "glucose": ("glucose", "fasting_glucose"),
}
# name: (source, decimals). Finer digits would only be noise to a model.
_LIVE_FEATURES: dict[str, tuple[ValueSource, int]] = {
    "spo2": ("oximeter", 0),
    "temperature": ("thermometer", 1),
}


class Record:
    def __init__(self) -> None:
        self._values: dict[str, Value] = {}

    def add(self, value: Value) -> None:
        if value.value is None:
            self._values.pop(value.name, None)
        else:
            self._values[value.name] = value

    def get(self, name: str, now: float, within_s: float = float("inf")) -> Value | None:
        """The value, unless it has expired."""
        value = self._values.get(name)
        fresh = value and now - value.time <= min(within_s, LIFETIMES_S.get(name, 0))
        return value if fresh else None

    def current(self, now: float) -> dict[str, float]:
        return {
            name: value.value
            for name, value in self._values.items()
            if value.value is not None and self.get(name, now)
        }

    def spot_readings(self, now: float) -> dict[str, Reading]:
        return {vital: self._spot(names, now) for vital, names in _SPOT_VITALS.items()}

    def _spot(self, names: tuple[str, ...], now: float, within_s: float = SHOWN_FOR_S) -> Reading:
        if self._values.keys().isdisjoint(names):
            return absent("not_measured")
        if fresh := [value for name in names if (value := self.get(name, now, within_s))]:
            latest = max(fresh, key=lambda value: value.time)
            return Reading(latest.value, taken=latest.time)
        return absent("expired")

    def features(self, now: float, live: Mapping[str, Reading]) -> dict[str, Input]:
        """The 12 features. A live reading comes before an entered one."""
        return {name: self._feature(name, now, live.get(name)) for name in BY_NAME}

    def _feature(self, name: str, now: float, live: Reading | None) -> Input:
        if name in _LIVE_FEATURES and live and live.value is not None:
            source, decimals = _LIVE_FEATURES[name]
            if BY_NAME[name].low <= live.value <= BY_NAME[name].high:
                return Input(round(live.value, decimals), source, 0.0)
            live = absent("implausible")
        if stored := self.get(name, now):
            age_s = now - stored.time
            known_age = max(0.0, round(age_s, 1)) if age_s < float("inf") else None
            return Input(stored.value, stored.source, known_age)
        if name in _LIVE_FEATURES and live:
            return Input(None, reason=live.reason)
        return Input(None, reason="expired" if name in self._values else "not_measured")

    def news2(self, now: float, live: Mapping[str, Reading]) -> News2:
        inputs = {"systolic": self._spot(_SPOT_VITALS["systolic"], now, NEWS2_FOR_S).value}
        for name in ("consciousness", "on_oxygen", *live):
            inputs[name] = live[name].value if name in live else None
            if inputs[name] is None and (stored := self.get(name, now, NEWS2_FOR_S)):
                inputs[name] = stored.value
        scale = self.get("spo2_scale", now)
        return news2(inputs, 2 if scale and scale.value == 2 else 1)
