"""Notices live messages that a slow link held up, without trusting the device's clock."""

from math import inf

from edge.mqtt.messages import AlarmsMessage, Message, VitalsMessage, WaveMessage

LONGEST_S = 3
DRIFT = 0.001  # between two clocks, with room to spare


class Delay:
    """Compares each message with the quickest so far, on both of the device's clocks.

    A wall clock can step, and ticks stop while a machine sleeps. Only a delay holds back both.
    """

    def __init__(self) -> None:
        self._boot: str | None = None
        self._quickest = [inf, inf]
        self._now = 0.0

    def too_long(self, message: Message, now: float) -> bool:
        if not isinstance(message, VitalsMessage | AlarmsMessage | WaveMessage):
            return False
        if message.boot != self._boot:
            self._boot, self._quickest = message.boot, [inf, inf]
        offsets = (now - message.tick, now - message.time.timestamp())
        drift, self._now = DRIFT * (now - self._now), now
        self._quickest = list(map(min, offsets, (best + drift for best in self._quickest)))
        return all(
            offset - best > LONGEST_S for offset, best in zip(offsets, self._quickest, strict=True)
        )
