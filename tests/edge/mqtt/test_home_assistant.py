import numpy as np
import pytest

from edge.entries import Admission
from edge.mqtt import home_assistant
from edge.readings import Reading, absent
from sensors.blocks import Block, Tick
from tests.edge.mqtt.parts import Listener, alarm_state, device, second_at, write
from tests.mosquitto import wait_until

CONFIG = "homeassistant/device/cardioedge_bed/config"


class Home:
    """A device whose Home Assistant throttle runs on the test's clock."""

    def __init__(self, link, listener):
        self.link, self.listener, self.now = link, listener, 0

    def monotonic(self):
        return self.now

    def seconds(self, count, alarms=None, **readings):
        for _ in range(count):
            self.now += 1
            self.link.publish_second(second_at(self.now, alarms, **readings))

    def heard(self, ending):
        """Once a wave that was sent after all else has arrived."""
        self.link.publish_tick(Tick(self.now, (Block("ecg", 0, 250, np.zeros(1, np.float32)),)))
        self.listener.first("wave", tick=self.now)
        return self.listener.on(ending)


@pytest.fixture
def home(mosquitto, tmp_path, monkeypatch):
    write(tmp_path / "bed.db", [Admission(0, "p1")])
    with (
        Listener(mosquitto.url) as listener,
        device(mosquitto.url, tmp_path / "bed.db", mode="simulated", home_assistant=True) as link,
    ):
        home = Home(link, listener)
        monkeypatch.setattr(home_assistant, "time", home)
        yield home


def test_only_fitted_sensors_appear_and_simulation_is_marked(home):
    home.seconds(3, spo2=Reading(97), temperature=absent("warming_up"))
    [config] = home.heard(CONFIG)
    assert "SIMULATED" in config["device"]["name"]
    parts = {name.removeprefix("simulated_"): part for name, part in config["components"].items()}
    assert set(parts) == {"spo2", "temperature", "alarm_priority", "alarm"}
    assert parts["temperature"]["name"] == "Temperature (skin)"
    assert parts["spo2"]["expire_after"] > home_assistant.STATE_EVERY_S


def test_states_are_throttled_but_a_lost_value_goes_at_once(home):
    home.seconds(25, spo2=Reading(97))
    home.seconds(1, spo2=absent("probe_off"))
    assert [state["spo2"] for state in home.heard("/state")] == [97] * 4 + [None]  # 1, 4, 14, 24


def test_a_stall_blanks_the_values_and_a_command_does_not(home):
    home.seconds(1, spo2=Reading(97))
    home.now += 1
    home.link.publish_alarms(alarm_state())
    home.now += 2
    home.link.publish_alarms(alarm_state("pipeline_stalled"))
    states = [(state["spo2"], state["alarm_priority"]) for state in home.heard("/state")]
    assert states == [(97, "off"), (None, "high")]


def test_an_alarm_fires_once_and_again_only_if_worse_or_new(home):
    home.seconds(5, alarm_state("low_spo2"))
    home.seconds(5, alarm_state("low_spo2", priority="high"))
    home.seconds(5)
    home.seconds(5, alarm_state("low_spo2"))
    assert [event["priority"] for event in home.heard("/event")] == ["medium", "high", "medium"]


def test_a_signal_that_comes_and_goes_is_one_alarm_and_a_second_fall_is_another(home):
    for age_s in range(6):
        home.seconds(1, alarm_state("fall", latched=bool(age_s % 2), age_s=age_s))
    assert len(home.heard("/event")) == 1
    home.seconds(1, alarm_state("fall", age_s=0))
    assert len(home.heard("/event")) == 2


def test_a_simulation_says_nothing_where_the_live_entities_listen(home):
    home.seconds(3, alarm_state("fall"), spo2=Reading(97))
    [config] = home.heard(CONFIG)
    live = home_assistant.discovery("bed", "live", "1", {"spo2"}, "skin")
    used = {message.topic for message in home.listener.heard}
    assert {config["state_topic"], config["components"]["simulated_alarm"]["state_topic"]} <= used
    assert not {live["state_topic"], live["components"]["live_alarm"]["state_topic"]} & used


def test_an_alarm_that_passed_while_offline_fires_nothing(home, mosquitto):
    mosquitto.stop()
    wait_until(lambda: not home.link.connected and not home.listener.connected)
    home.seconds(5, alarm_state("fall"))
    mosquitto.start()
    wait_until(lambda: home.link.connected and home.listener.connected)
    home.seconds(5, alarm_state("fall", latched=True))
    assert home.heard("/event") == []
    assert home.heard("/state")[-1]["alarm_priority"] == "high"


def test_it_is_announced_again_when_home_assistant_starts(home):
    home.seconds(1)
    home.listener.send("homeassistant/status", b"online")
    wait_until(lambda: home.seconds(1) or len(home.listener.on(CONFIG)) == 2)


def test_it_is_off_by_default(mosquitto, tmp_path):
    write(tmp_path / "bed.db", [Admission(0, "p1")])
    with Listener(mosquitto.url) as listener:
        with device(mosquitto.url, tmp_path / "bed.db") as link:
            link.publish_second(second_at(1, alarm_state("fall")))
        listener.first("status", state="offline")
    assert not [message for message in listener.heard if "assistant" in message.topic]
