import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from edge.cli.notify import command
from edge.entries import Admission
from edge.errors import UserError
from edge.mqtt.payloads import alarms_message
from edge.notify.sender import Notice, Sender
from edge.notify.settings import NotifySettings
from edge.notify.watch import QuietDevices, UnansweredAlarms
from tests.edge.mqtt.parts import Listener, alarm_state, collecting, device, second_at, write
from tests.mosquitto import wait_until


class Phone(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), PhoneHandler)
        self.url = f"json://127.0.0.1:{self.server_port}/secret-token"
        self.working, self.received = True, []

    def titles(self):
        return [message["title"] for message in self.received]


class PhoneHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, working = self.rfile.read(int(self.headers["Content-Length"])), self.server.working
        if working:
            self.server.received.append(json.loads(body))
        self.send_response(200 if working else 503)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def new_phone():
    phones = []

    def start():
        phones.append(Phone())
        threading.Thread(target=phones[-1].serve_forever, args=[0.02]).start()
        return phones[-1]

    yield start
    for phone in phones:
        phone.shutdown()
        phone.server_close()


@pytest.fixture
def path(tmp_path):
    write(tmp_path / "bed.db", [Admission(0, "ada-l")])
    return tmp_path / "bed.db"


def told(script, mode="live", stalled=False, **settings):
    """(second, title) of each message, for a script of (seconds, alarm state)."""
    watch = UnansweredAlarms(NotifySettings(**settings), "bed")
    states = [state for seconds, state in script for _ in range(seconds)]
    return [
        (second, notice.title)
        for second, state in enumerate(states)
        for notice in watch.step(alarms_message(state, mode, "b", 0 if stalled else second))
    ]


def test_an_unanswered_alarm_is_sent_repeated_and_called_off():
    assert told([(1000, alarm_state("fall")), (5, alarm_state())]) == [
        (30, "bed: Fall"),
        (930, "bed: Fall"),
        (1000, "bed: the alarm has ended"),
    ]


def test_a_pause_is_an_answer_until_it_runs_out():
    sounding, paused = alarm_state("fall"), alarm_state("fall", silence="pause")
    assert told([(20, sounding), (120, paused), (40, sounding)]) == [(170, "bed: Fall")]


def test_lesser_alarms_wait_longer_unless_they_get_worse():
    assert told([(800, alarm_state("leads_off"))]) == []
    script = [(130, alarm_state("low_spo2")), (5, alarm_state("low_spo2", priority="high"))]
    assert [second for second, _ in told(script)] == [120, 130]


def test_there_is_no_all_clear_when_a_worse_alarm_takes_over():
    script = [(130, alarm_state("low_spo2")), (40, alarm_state("asystole")), (5, alarm_state())]
    assert [second for second, _ in told(script)] == [120, 160, 170]
    script[1] = (10, alarm_state("asystole"))
    assert told(script)[1:] == [(140, "bed: the alarm has ended")]


def test_a_stalled_monitor_is_reported_though_its_clock_stands_still():
    script = [(40, alarm_state("pipeline_stalled"))]
    assert told(script, stalled=True) == [(30, "bed: Monitor stalled")]


@pytest.mark.parametrize("mode", ["simulated", "replay"])
def test_made_up_data_sends_nothing_unless_asked_and_is_then_marked(mode):
    script = [(40, alarm_state("fall"))]
    assert told(script, mode) == []
    assert told(script, mode, simulated=True) == [(30, f"[{mode.upper()}] bed: Fall")]


def test_a_lost_broker_is_one_message_and_no_device_is_blamed():
    quiet = QuietDevices(NotifySettings(), now=0)
    for name in ("a", "b"):
        quiet.expect(name, "live", 0)
    titles = []
    for now in range(1000):
        titles += [(now, notice.title) for notice in quiet.step(now, connected=now >= 500)]
        if now >= 510:
            titles += quiet.heard("a", "live", now)
    assert titles == [
        (120, "The collector has lost its broker"),
        (500, "The collector has its broker again"),
        (619, "b has gone quiet"),
    ]


def test_a_link_that_keeps_dropping_does_not_hide_a_quiet_device():
    quiet = QuietDevices(NotifySettings(), now=0)
    quiet.expect("a", "live", 0)
    notices = [notice for now in range(200) for notice in quiet.step(now, connected=now % 60 > 2)]
    assert [notice.title for notice in notices] == ["a has gone quiet"]


def test_a_bad_url_is_refused_without_quoting_it(caplog):
    with pytest.raises(UserError, match="URL 1 in") as refusal:
        Sender(["nonsense://secret-token"])
    assert "secret-token" not in str(refusal.value) + caplog.text


def test_a_failing_service_is_retried_alone(new_phone, caplog):
    caplog.set_level(logging.INFO)
    broken, sound = new_phone(), new_phone()
    broken.working = False
    sender = Sender([broken.url, sound.url])
    sender.send(Notice("one", "body"))
    wait_until(lambda: sender.error and sound.received)
    broken.working = True
    wait_until(lambda: not sender.error)
    sender.close()
    assert broken.titles() == sound.titles() == ["one"]
    assert "URL 1 in notify.urls (JSON) failed" in caplog.text
    assert "secret-token" not in caplog.text


def test_a_device_needs_no_broker_to_send_and_names_nobody(new_phone, path):
    phone = new_phone()
    with device("off", path, wait=False, notify=NotifySettings((phone.url,))) as link:
        for time in range(40):
            link.publish_second(second_at(time, alarm_state("asystole"), person="ada-l"))
        wait_until(phone.titles)
    assert phone.titles() == ["bed: Asystole"]
    assert "ada-l" not in json.dumps(phone.received)


def test_a_failed_send_shows_in_status(mosquitto, new_phone, path):
    phone = new_phone()
    phone.working = False
    notify = NotifySettings((phone.url,), high_after_s=0)
    with Listener(mosquitto.url) as listener, device(mosquitto.url, path, notify=notify) as link:

        def shown():
            link.publish_second(second_at(1, alarm_state("fall")))
            return [
                status["notify_error"] for status in listener.on("status") if status["notify_error"]
            ]

        assert "failed" in wait_until(shown)[0]


def test_the_collector_tells_of_an_alarm_and_of_silence(mosquitto, new_phone, path, tmp_path):
    phone = new_phone()
    notify = NotifySettings((phone.url,), quiet_after_s=3)
    with collecting(mosquitto.url, tmp_path / "ward", notify):
        with device(mosquitto.url, path) as link:
            for time in range(40):
                link.publish_second(second_at(time, alarm_state("fall")))
            wait_until(lambda: "bed: Fall" in phone.titles())
        wait_until(lambda: phone.titles()[-1] == "bed has gone quiet")
        with device(mosquitto.url, path, boot="boot2") as link:
            link.publish_second(second_at(1))
            wait_until(lambda: "bed is back" in phone.titles())


def test_the_test_message_names_the_service_that_failed(new_phone, tmp_path):
    working, broken = new_phone(), new_phone()
    broken.working = False
    (tmp_path / "s.toml").write_text(f'[notify]\nurls = ["{working.url}", "{broken.url}"]')
    result = CliRunner().invoke(command, ["--config", str(tmp_path / "s.toml")])
    assert result.exit_code == 1
    assert [line.split()[-1] for line in result.output.splitlines()[:2]] == ["sent", "FAILED"]
    assert "secret-token" not in result.output
    assert working.titles() == ["cardioedge: a test"]
