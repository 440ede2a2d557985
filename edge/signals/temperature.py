"""Temperature, shown only while the probe is on a person and has caught up with them."""

from collections import deque
from itertools import islice

from edge.readings import Reading, absent
from edge.signals.frames import Frame
from edge.signals.settings import TemperatureSite
from edge.signals.window import trouble

# Outside this is a fault code (85, 127.9, -110) or a hot-water bottle.
PLAUSIBLE_C = (0.0, 44.0)
# Under this the probe reads the room.
ROOM_SKIN_C, ROOM_BODY_C = 26.0, 29.0
# A probe that drops quickly to under this has come off, in a warm room or a warm bed.
FALLEN_OFF_SKIN_C, FALLEN_OFF_BODY_C = 29.0, 33.0
LOW_BODY_C = 36.0
# A probe that is still warming reads too low, so a fever on it is real already.
FEVER_C = 38.0

STEADY_C = 0.15  # two of the DS18B20's steps, and a little
# A warming probe has caught up when the two ends of this long differ by less than a step.
STEADY_S, END_S, CAUGHT_UP_C = 75, 15, 0.06
FIRST_S, FIRST_LOW_S = 3, 20  # a low reading can alarm, so it must hold for longer
# No body cools this fast.
DROP_C, DROP_S = 0.5, 10
BACK_ON_C = 1.0


class Temperature:
    def __init__(self, site: TemperatureSite) -> None:
        self._body = site != "skin"
        self._room = ROOM_BODY_C if self._body else ROOM_SKIN_C
        self._fallen_off = FALLEN_OFF_BODY_C if self._body else FALLEN_OFF_SKIN_C
        self._recent: deque[float] = deque(maxlen=STEADY_S)
        self._shown_s = 0
        self._warming = False
        self._coldest_off: float | None = None  # while the probe is off

    def step(self, frame: Frame) -> Reading:
        trace = frame.traces.get("temperature")
        if trace is None:
            return absent("no_sensor")
        if reason := trouble(trace):
            return absent(reason)
        value = float(trace.samples[0])
        if not PLAUSIBLE_C[0] < value < PLAUSIBLE_C[1]:
            return absent("implausible")
        self._recent.append(value)
        reason = self._off(value) or self._unsettled(value)
        self._shown_s = 0 if reason else self._shown_s + 1
        return absent(reason) if reason else Reading(value)

    def _last(self, seconds: int) -> list[float]:
        return list(islice(reversed(self._recent), seconds))

    def _off(self, value: float) -> str | None:
        dropping = max(self._last(DROP_S)) - value > DROP_C
        if self._coldest_off is not None and value < self._coldest_off + BACK_ON_C:
            self._coldest_off = min(self._coldest_off, value)
        elif value < self._room or (dropping and value < self._fallen_off):
            self._coldest_off = value
        else:
            self._coldest_off = None
        return "probe_off" if dropping or self._coldest_off is not None else None

    def _unsettled(self, value: float) -> str | None:
        low = self._body and value < LOW_BODY_C
        recent = list(self._recent)
        # Once the probe has held steady, a rise is the person's own, unless it could still alarm.
        doubted = low or self._shown_s < STEADY_S
        self._warming |= doubted and value - min(recent) > STEADY_C
        if self._warming and len(recent) == STEADY_S:
            rise = (sum(recent[-END_S:]) - sum(recent[:END_S])) / END_S
            self._warming = rise > CAUGHT_UP_C
        if self._warming and value < FEVER_C:
            return "warming_up"
        if self._shown_s:
            return None
        if max(self._last(DROP_S)) - value > STEADY_C:
            return "starting"
        return "starting" if len(recent) < (FIRST_LOW_S if low else FIRST_S) else None
