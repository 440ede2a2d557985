"""The timed pause and the timed standby. A pause may lie on top of a standby."""

from typing import Literal

from edge.alarms.verdict import Holds, Verdicts
from edge.entries import Silence

Mode = Literal["pause", "standby"]
SENSORS_BACK_S = 30
_SENSOR_OFF = ("leads_off", "probe_off", "apnoea", "no_airflow", "sensor_failed")


class Silences:
    def __init__(self) -> None:
        self._until: dict[Mode, float] = {}
        self._back_s: int | None = None  # None until a sensor has come off in this standby

    @property
    def mode(self) -> Mode | None:
        return "pause" if "pause" in self._until else "standby" if self._until else None

    @property
    def standing_by(self) -> bool:
        return "standby" in self._until

    def left_s(self, now: float) -> float:
        return max(0.0, round(self._until[self.mode] - now, 1)) if self.mode else 0

    def start(self, now: float, mode: Mode, seconds: float, cause: str) -> list[Silence]:
        if mode == "standby":
            self._until.clear()
            self._back_s = None
        self._until[mode] = now + seconds
        return [Silence(now, mode, seconds, cause)]

    def end(self, now: float, cause: str, *modes: Mode) -> list[Silence]:
        """Logs what is then in force, if that has changed."""
        before = self.mode
        for mode in modes:
            self._until.pop(mode, None)
        return [] if self.mode == before else [Silence(now, self.mode, self.left_s(now), cause)]

    def step(self, now: float, verdicts: Verdicts) -> list[Silence]:
        if not self._until:
            return []
        ended = self.end(now, "expired", *(m for m, until in self._until.items() if now >= until))
        if any(isinstance(verdicts.get(kind), Holds) for kind in _SENSOR_OFF):
            self._back_s = 0
        elif self._back_s is not None:
            # A patient who is back early must not lie unwatched for the rest of a standby.
            self._back_s += 1
            if self._back_s >= SENSORS_BACK_S:
                ended += self.end(now, "sensors back on", "standby")
        return ended
