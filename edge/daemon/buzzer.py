"""The buzzer and the pause button. Bursts are modelled on IEC 60601-1-8."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from edge import commands
from edge.entries import Priority
from edge.second import AlarmState
from edge.settings import BuzzerSettings
from sensors.board import lgpio_pins

if TYPE_CHECKING:
    from gpiozero import Factory

# (seconds on, seconds off) for each pulse; the last pause is the time between bursts.
_HALF_HIGH = ((0.15, 0.1), (0.15, 0.1), (0.15, 0.35), (0.15, 0.1))
BURSTS: dict[Priority, tuple[tuple[float, float], ...]] = {
    "high": (*_HALF_HIGH, (0.15, 0.6), *_HALF_HIGH, (0.15, 3.0)),
    "medium": ((0.2, 0.2), (0.2, 0.2), (0.2, 8.0)),
    "low": ((0.2, 0.2), (0.2, 30.0)),
}
TONE_HZ = 880
UNTENDED_S = 5  # a loop that says nothing for this long is frozen, which is an alarm
logger = logging.getLogger(__name__)


class Buzzer:
    def __init__(
        self, settings: BuzzerSettings, pins: Callable[[], "Factory"] = lgpio_pins
    ) -> None:
        self._settings = settings
        self._sound: Priority | None = None
        self._told_at = time.monotonic()
        self._changed, self._pressed = threading.Event(), threading.Event()
        self._closing = False
        self._thread: threading.Thread | None = None
        self._output = self._button = None
        self.error: str | None = None
        if settings.pin is not None or settings.button_pin is not None:
            try:
                self._open(pins())
            except Exception as error:  # lgpio's and gpiozero's errors share no other base
                self.error = str(error)
                logger.error("The buzzer or its button cannot be used: %s", self.error)

    def _open(self, pins: "Factory") -> None:
        from gpiozero import Button, DigitalOutputDevice, PWMOutputDevice

        settings = self._settings
        if settings.pin is not None:
            self._output = (
                PWMOutputDevice(settings.pin, frequency=TONE_HZ, pin_factory=pins)
                if settings.passive
                else DigitalOutputDevice(settings.pin, pin_factory=pins)
            )
            self._thread = threading.Thread(target=self._play, name="buzzer", daemon=True)
            self._thread.start()
        if settings.button_pin is not None:
            self._button = button = Button(settings.button_pin, bounce_time=0.05, pin_factory=pins)
            button.when_pressed = lambda: self._pressed.set()

    def follow(self, alarms: AlarmState) -> None:
        """Call at least every few seconds."""
        sound = "high" if alarms.sound_test else alarms.sound
        self._told_at = time.monotonic()
        if sound != self._sound:
            self._sound = sound
            self._changed.set()

    def pressed(self, alarms: AlarmState) -> list[commands.Command]:
        """What a press of the button since the last call asks for."""
        if not self._pressed.is_set():
            return []
        self._pressed.clear()
        if not alarms.active:
            return [commands.SoundTest()]
        latched = [alarm.latched for alarm in alarms.active]
        # A second press resets, or a lead left off would keep a latched alarm for ever.
        if all(latched) or (any(latched) and alarms.silence == "pause"):
            return [commands.Reset()]
        return [commands.Pause()]

    def _play(self) -> None:
        while not self._closing:
            self._changed.clear()
            sound = self._due()
            if sound is None:
                self._changed.wait(1)
                continue
            for on_s, off_s in BURSTS[sound]:
                self._drive(True)
                time.sleep(on_s)
                self._drive(False)
                if not self._rest(off_s, sound):
                    break

    def _due(self) -> Priority | None:
        return "high" if time.monotonic() - self._told_at > UNTENDED_S else self._sound

    def _rest(self, seconds: float, sound: Priority) -> bool:
        """Keeps quiet between pulses. False as soon as another sound is due."""
        until = time.monotonic() + seconds
        while (left_s := until - time.monotonic()) > 0:
            if self._closing or self._changed.wait(min(left_s, 1)) or self._due() != sound:
                return False
        return True

    def _drive(self, on: bool) -> None:
        assert self._output
        self._output.value = on * (0.5 if self._settings.passive else 1)

    def close(self) -> None:
        self._closing = True
        self._changed.set()
        if self._thread:
            self._thread.join()
        for device in (self._output, self._button):
            if device is not None:
                device.close()
