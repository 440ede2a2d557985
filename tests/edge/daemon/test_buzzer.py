import pytest
from gpiozero.pins.mock import MockFactory, MockPWMPin

from edge import commands
from edge.daemon import buzzer as buzzer_module
from edge.daemon.buzzer import Buzzer
from edge.second import ActiveAlarm, AlarmState
from edge.settings import BuzzerSettings
from tests.mosquitto import wait_until

FALL = ActiveAlarm("fall", "Fall", "high", False, 0, latched=True)
ASYSTOLE = ActiveAlarm("asystole", "Asystole", "high", False, 0)


@pytest.fixture
def pins():
    factory = MockFactory(pin_class=MockPWMPin)
    yield factory
    factory.close()


def pulses(pin):
    return sum(bool(change.state) for change in pin.states)


@pytest.mark.parametrize("passive", [False, True])
def test_a_medium_alarm_sounds_three_pulses_and_ends_silent(pins, passive, monkeypatch):
    monkeypatch.setattr(buzzer_module, "UNTENDED_S", 600)
    buzzer = Buzzer(BuzzerSettings(pin=18, passive=passive), lambda: pins)
    buzzer.follow(AlarmState(sound="medium"))
    pin = pins.pin(18)
    wait_until(lambda: pulses(pin) == 3 and not pin.state)
    buzzer.close()
    assert (pulses(pin), bool(pin.state)) == (3, False)


def test_a_frozen_loop_sounds_by_itself(pins, monkeypatch):
    monkeypatch.setattr(buzzer_module, "UNTENDED_S", 0.1)
    buzzer = Buzzer(BuzzerSettings(pin=18), lambda: pins)
    assert wait_until(lambda: pulses(pins.pin(18)) >= 5)
    buzzer.close()


@pytest.mark.parametrize(
    ("active", "expected"),
    [((), commands.SoundTest()), ((FALL,), commands.Reset()), ((ASYSTOLE, FALL), commands.Pause())],
)
def test_the_button_tests_resets_or_pauses(pins, active, expected):
    buzzer = Buzzer(BuzzerSettings(button_pin=16), lambda: pins)
    assert buzzer.pressed(AlarmState(active)) == []
    pins.pin(16).drive_low()
    assert buzzer.pressed(AlarmState(active)) == [expected]
    assert buzzer.pressed(AlarmState(active)) == []
    buzzer.close()


def test_a_pin_that_cannot_be_used_is_reported_not_fatal(pins):
    buzzer = Buzzer(BuzzerSettings(pin=18, button_pin=18), lambda: pins)
    assert "already in use" in buzzer.error
    buzzer.close()


def test_a_frozen_loop_does_not_wait_for_the_next_chime(pins, monkeypatch):
    monkeypatch.setitem(buzzer_module.BURSTS, "low", ((0.01, 3600),))
    monkeypatch.setattr(buzzer_module, "UNTENDED_S", 600)
    buzzer = Buzzer(BuzzerSettings(pin=18), lambda: pins)
    buzzer.follow(AlarmState(sound="low"))
    wait_until(lambda: pulses(pins.pin(18)))
    monkeypatch.setattr(buzzer_module, "UNTENDED_S", 0)
    assert wait_until(lambda: pulses(pins.pin(18)) >= 5)
    buzzer.close()


def test_the_sound_test_is_heard_between_chimes(pins, monkeypatch):
    monkeypatch.setitem(buzzer_module.BURSTS, "low", ((0.01, 3600),))
    monkeypatch.setattr(buzzer_module, "UNTENDED_S", 600)
    buzzer = Buzzer(BuzzerSettings(pin=18), lambda: pins)
    buzzer.follow(AlarmState(sound="low", sound_test=True))
    assert wait_until(lambda: pulses(pins.pin(18)) >= 5)
    buzzer.close()


def test_a_second_press_resets_what_is_latched_beside_another_alarm(pins):
    buzzer = Buzzer(BuzzerSettings(button_pin=16), lambda: pins)
    pins.pin(16).drive_low()
    assert buzzer.pressed(AlarmState((ASYSTOLE, FALL), silence="pause")) == [commands.Reset()]
    buzzer.close()
