import json
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge.commands import Pause
from edge.entries import Admission, Event, Input, Minute, Note, Prediction, Span
from edge.errors import UserError
from edge.log.changes import erase
from edge.log.store import Log
from edge.mqtt import requests
from edge.mqtt.connection import Received
from edge.mqtt.embedded import embedded_broker
from edge.mqtt.messages import Health, VitalsMessage
from edge.readings import VITALS, Reading, absent
from sensors.blocks import Block, SensorState, Tick
from tests.edge.mqtt.parts import Listener, alarm_state, device, second_at, write
from tests.mosquitto import Mosquitto, wait_until

BED = "cardioedge/bed/"
PREDICTION = Prediction(7, 0.3, {"age": Input(60, "entered", age_s=3600)}, model="abc")


@pytest.fixture
def listener(mosquitto):
    with Listener(mosquitto.url) as listener:
        yield listener


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "bed.db", [Admission(0, "p1")])
    return tmp_path / "bed.db"


@pytest.fixture
def link(mosquitto, listener, path):
    with device(mosquitto.url, path) as link:
        yield link


def test_vitals_have_a_field_for_each_vital():
    assert set(VITALS) < set(VitalsMessage.__struct_fields__)


def test_a_second_becomes_vitals_alarms_and_a_prediction(link, listener):
    readings = {
        "heart_rate": Reading(np.float32(72.04)),
        "spo2": absent("probe_off"),
        "systolic": Reading(121, taken=2),
    }
    link.publish_second(second_at(7, alarm_state("fall"), PREDICTION, **readings))
    vitals, prediction = listener.first("vitals"), listener.first("prediction")
    assert vitals["heart_rate"] == {"value": 72, "unit": "/min"}
    assert vitals["spo2"] == {"value": None, "reason": "probe_off"}
    assert vitals["systolic"] == {"value": 121, "unit": "mmHg", "age_s": 5}
    assert (vitals["boot"], vitals["tick"]) == ("boot1", 7)
    assert [alarm["kind"] for alarm in listener.first("alarms")["active"]] == ["fall"]
    made, taken = prediction["time"], prediction["inputs"]["age"]["time"]
    assert datetime.fromisoformat(made) - datetime.fromisoformat(taken) == timedelta(hours=1)
    for message in listener.on(""):
        assert (message["simulated"], message["mode"], message["time"][-1]) == (False, "live", "Z")


def test_a_tick_becomes_a_wave_of_the_shown_channels(link, listener):
    blocks = (
        Block("ecg", 1, 250, np.array([0.00123, np.nan], np.float32), fault="leads_off"),
        Block("ir", 1, 100, np.array([262143], np.float32), "counts"),
        Block("ax", 1, 100, np.zeros(3, np.float32)),
    )
    link.publish_tick(Tick(1.2, blocks))
    sent = {block["channel"]: block["samples"] for block in listener.first("wave")["blocks"]}
    assert sent == {"ecg": [0.00123, None], "ir": [262143]}


def test_a_fault_in_the_vitals_neither_raises_nor_holds_back_alarms(link, listener):
    link.publish_second(second_at(1, alarm_state("asystole"), heart_rate=Reading("seventy")))
    assert listener.first("alarms")["sound"] == "high"


def test_only_status_is_retained_and_it_names_nobody(mosquitto, listener, path):
    with device(mosquitto.url, path, mode="replay") as link:
        link.health = Health(disk_error="full")
        link.publish_tick(Tick(1, sensors={"max30102": SensorState(("ir",), "unplugged")}))
        link.publish_second(
            second_at(1, person="p1", prediction=PREDICTION, pulse_rate=Reading(60))
        )
        status = listener.first("status", valid_signal=1)
    assert status["sensors"]["max30102"]["error"] == "unplugged"
    assert status["health"]["disk_error"] == "full"
    assert status["log"]["backlog"] == status["log"]["seq"] > 0
    assert "p1" not in json.dumps(status)
    with Listener(mosquitto.url) as late:
        late.send("end", {})
        late.first("end")
        assert [message.topic for message in late.heard] == [BED + "status", "end"]
        assert late.first("status", state="offline", stopped=True, simulated=True)


def test_a_broker_that_comes_late_gets_no_past_but_the_current_prediction(mosquitto, path):
    mosquitto.stop()
    with device(mosquitto.url, path, wait=False) as link:
        link.publish_second(second_at(1, alarm_state("asystole"), PREDICTION))
        mosquitto.start()
        with Listener(mosquitto.url) as listener:
            listener.first("status", state="online")
            link.publish_second(second_at(2))
            assert listener.first("prediction")["probability"] == 0.3
            assert [(m["tick"], m["active"]) for m in listener.on("alarms")] == [(2, [])]


def test_the_bedside_broker_and_the_wards_each_work_without_the_other(mosquitto, path, tmp_path):
    far = Mosquitto(mosquitto.program, tmp_path / "far")
    (tmp_path / "ward.toml").write_text(f'device = "bed"\n[mqtt]\nbroker = "{far.url}"\n')

    def obeys(broker, name):
        with Listener(broker.url) as screen:
            wait_until(lambda: link.publish_second(second_at(100)) or screen.on("vitals"))
            screen.send(BED + "command", pause(name))
            return replies(link, screen, 1, lambda command: None)[0]["ok"]

    with device(mosquitto.url, path, ward_file=tmp_path / "ward.toml") as link:
        assert obeys(mosquitto, "near")
        mosquitto.stop()
        far.start()
        try:
            assert obeys(far, "far")
        finally:
            far.stop()


def test_another_devices_ward_login_is_refused(mosquitto, path, tmp_path):
    (tmp_path / "ward.toml").write_text(f'device = "b2"\n[mqtt]\nbroker = "{mosquitto.url}"\n')
    with (
        pytest.raises(UserError, match="login of b2, and this device is bed"),
        device(mosquitto.url, path, ward_file=tmp_path / "ward.toml"),
    ):
        pass


def test_it_runs_with_no_broker_at_all(path):
    with device("off", path, wait=False) as link:
        link.publish_second(second_at(1))
        link.apply_commands(pytest.fail)


def test_the_log_is_sent_in_sequence_and_whole_before_going_offline(mosquitto, listener, path):
    with device(mosquitto.url, path):
        listener.first("log")
        write(path, [Note(0, "x" * 100)] * 3000)
    listener.first("status", state="offline")
    with Log.open(path) as log:
        expected = list(range(1, log.last_seq + 1))
    assert [row["seq"] for page in listener.on("log") for row in page["rows"]] == expected
    assert listener.heard[-1].topic == BED + "status"


def test_a_denied_publish_shows_in_status_and_the_journal(mosquitto, path, tmp_path, caplog):
    (tmp_path / "acl").write_text(f"topic readwrite #\ntopic deny {BED}vitals\n")
    mosquitto.stop()
    mosquitto.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    with Listener(mosquitto.url) as listener, device(mosquitto.url, path) as link:
        wait_until(lambda: link.publish_second(second_at(1)) or listener.on("status")[1:])
        wait_until(lambda: link.publish_second(second_at(2)) or listener.on("status")[-1]["denied"])
        assert listener.on("status")[-1]["denied"] == [BED + "vitals"]
    assert f"denied {BED}vitals" in caplog.text


def test_it_works_on_the_embedded_broker(path):
    with embedded_broker() as settings, Listener(settings) as listener:
        with device(settings, path) as link:
            link.publish_second(second_at(1, heart_rate=Reading(60)))
            assert listener.first("vitals")["heart_rate"]["value"] == 60
            assert listener.first("log")["rows"]
        assert listener.first("status", state="offline")


def pause(id="c1", boot="boot1", tick=100, **changes):
    return {"id": id, "boot": boot, "tick": tick, "command": {"action": "pause"} | changes}


def replies(link, listener, count, apply):
    wait_until(lambda: link.apply_commands(apply) or len(listener.on("/reply")) >= count)
    return listener.on("/reply")


def test_a_command_is_applied_once_and_answered_each_time(link, listener):
    applied = []
    link.publish_second(second_at(100))
    for count in (1, 2):
        listener.send(BED + "command", pause(seconds=60) | {"time": 0, "simulated": False})
        assert replies(link, listener, count, applied.append)[-1]["ok"]
    assert applied == [Pause(seconds=60)]


def test_the_monitors_refusal_is_the_reply(link, listener):
    def refuse(command):
        raise UserError("Nothing is sounding.")

    link.publish_second(second_at(100))
    listener.send(BED + "command", pause())
    [reply] = replies(link, listener, 1, refuse)
    assert (reply["id"], reply["ok"], reply["error"]) == ("c1", False, "Nothing is sounding.")


@pytest.mark.parametrize(
    ("payload", "retain", "cause"),
    [
        (pause(boot="boot0"), False, "stale"),
        (pause(tick=99), False, "stale"),
        (pause(tick=101), False, "stale"),
        (pause(), True, "retained"),
        (pause(seconds=9999), False, "seconds"),
        (pause(action="reboot"), False, "reboot"),
        (pause(text="x" * 9000), False, "oversized"),
        (b"\xff\xfe", False, "malformed"),
        (b'{"command":' + b"[" * 8000, False, "malformed"),
    ],
)
def test_bad_commands_are_refused_with_the_cause(link, listener, payload, retain, cause):
    applied = []
    link.publish_second(second_at(100))
    listener.send(BED + "command", payload, retain=retain)
    [reply] = replies(link, listener, 1, applied.append)
    assert cause in reply["error"]
    assert not applied


class Desk:
    """Commands with no broker, on a clock that the test moves."""

    def __init__(self, monkeypatch):
        self.now, self.replies, self.applied = 0.0, [], []
        monkeypatch.setattr(requests, "time", self)
        self.commands = requests.Commands("live", "boot1", self.replies.append)

    def monotonic(self):
        return self.now

    def send(self, payload):
        self.commands.receive(Received("t", json.dumps(payload).encode(), False))

    def apply(self):
        self.commands.apply(self.applied.append)


@pytest.mark.parametrize("speed", [1, 500])
def test_staleness_is_in_real_seconds_at_any_speed(monkeypatch, speed):
    desk = Desk(monkeypatch)
    for tick in range(30 * speed + 1):
        desk.now = tick / speed
        desk.commands.advance(tick)
    desk.send(pause("old", tick=18 * speed))
    desk.send(pause("new", tick=22 * speed))
    desk.apply()
    assert [(reply.id, reply.ok) for reply in desk.replies] == [("old", False), ("new", True)]


def test_a_command_that_waited_through_a_freeze_is_not_applied(monkeypatch):
    desk = Desk(monkeypatch)
    desk.commands.advance(100)
    desk.send(pause())
    desk.now += 60
    desk.apply()
    assert not desk.applied
    assert "stale" in desk.replies[0].error


def test_a_flood_is_cut_off_and_junk_does_not_lock_out_a_pause(monkeypatch):
    desk = Desk(monkeypatch)
    desk.commands.advance(100)
    for number in range(1000):
        desk.send(pause(f"c{number}"))
        desk.apply()
    assert len(desk.applied) == requests.BURST
    assert len(desk.replies) == 2 * requests.BURST
    assert "too frequent" in desk.replies[-1].error
    desk.now += 1
    for _ in range(1000):
        desk.send("junk")
    desk.send(pause("real"))
    desk.apply()
    assert (desk.replies[-1].id, desk.replies[-1].ok) == ("real", True)


@given(st.binary(), st.integers(0, 70))
def test_a_damaged_command_raises_nothing_and_is_answered(junk, at):
    answers = []
    commands = requests.Commands("live", "boot1", answers.append)
    whole = json.dumps(pause(tick=0)).encode()
    commands.receive(Received("t", whole[:at] + junk + whole[at + 1 :] or b"?", False))
    commands.apply(lambda command: None)
    assert len(answers) == 1


def ask(listener, id, **query):
    listener.send(BED + "command/history", {"id": id, "client": "me", "query": query})
    return listener.first("reply/history/me", id=id)


def test_history_is_the_current_persons(link, listener, path):
    minute = Minute(0, 60, {"spo2": Span(95, 93, 97, 60)})
    write(path, [minute, Event(0, "fall", "raised", "high")])
    link.publish_second(second_at(7, prediction=PREDICTION, person="p1"))
    [(_, *figures)] = ask(listener, "a", ask="trends")["trends"]["vitals"]["spo2"]
    assert figures == [95, 93, 97]
    [alarm] = ask(listener, "b", ask="alarms")["alarms"]
    assert ask(listener, "c", ask="strip", alarm=alarm["id"])["strip"]["alarm"]["kind"] == "fall"
    assert ask(listener, "d", ask="prediction")["prediction"]["probability"] == 0.3

    write(path, [Admission(0, "p2")])
    link.publish_second(second_at(8, person="p2"))
    assert ask(listener, "e", ask="trends")["trends"]["vitals"] == {}
    assert "no such alarm" in ask(listener, "f", ask="strip", alarm=alarm["id"])["error"]
    assert ask(listener, "g", ask="prediction")["prediction"] is None


def test_the_history_topic_takes_no_command(link, listener):
    link.publish_second(second_at(100))
    listener.send(BED + "command/history", pause())
    assert "malformed" in replies(link, listener, 1, pytest.fail)[0]["error"]


def test_an_erasure_clears_retained_messages(mosquitto, link, listener, path):
    listener.send(BED + "prediction", {"person": "p1"}, retain=True)
    listener.first("prediction")
    with Log.open(path, write=True) as log:
        erase(log, "p1")
    wait_until(lambda: b"tombstone" in listener.heard[-1].payload)
    with Listener(mosquitto.url) as late:
        late.send("end", {})
        late.first("end")
        assert not late.on("prediction")
