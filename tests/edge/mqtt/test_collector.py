import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

from edge.entries import Admission
from edge.errors import UserError
from edge.log.changes import erase
from edge.log.store import Log
from edge.mqtt.collector import device_filter
from edge.mqtt.follower import Follower
from scripts.fault_run.compare import differences
from tests.edge.mqtt.parts import (
    Listener,
    bytes_in,
    collecting,
    device,
    notes,
    second_at,
    wait_for_copy,
    write,
)
from tests.mosquitto import wait_until


@pytest.fixture
def path(tmp_path):
    """More entries than a device sends unasked."""
    write(tmp_path / "bed.db", [Admission(0, "p1"), *notes("secret", 3000)])
    return tmp_path / "bed.db"


@pytest.fixture
def ward(tmp_path):
    return tmp_path / "ward"


def test_a_late_collector_catches_up_and_the_backlog_falls_to_nothing(mosquitto, path, ward):
    with device(mosquitto.url, path) as link, collecting(mosquitto.url, ward):
        wait_for_copy(path, ward)
        write(path, notes("live", 5))
        wait_for_copy(path, ward)
        with Listener(mosquitto.url, "+/+/status") as listener:
            listener.first("status")

            def no_backlog():
                link.publish_second(second_at(1))
                return listener.on("status")[-1]["log"]["backlog"] == 0

            wait_until(no_backlog)
    assert (ward / "bed.db").stat().st_mode & 0o777 == 0o600


def test_catching_up_takes_a_request_for_a_thousand_entries_not_for_a_page(mosquitto, path, ward):
    with Listener(mosquitto.url, "+/+/command/entries", "+/+/reply/entries/+") as listener:
        with device(mosquitto.url, path), collecting(mosquitto.url, ward):
            wait_for_copy(path, ward)
        wait_until(lambda: any(m.get("through") == 2000 for m in listener.on("")))
    firsts = {request["want"][0] for request in listener.on("/entries") if request["want"]}
    assert firsts <= {1, 1001, 2001, 3001}
    assert all(message["time"] and message["simulated"] is False for message in listener.on(""))


def test_a_device_that_is_stopping_waits_for_a_slow_collector(mosquitto, path, ward, monkeypatch):
    store = Follower.store

    def slowly(follower):
        if follower._unstored:
            time.sleep(1.5)
        store(follower)

    monkeypatch.setattr(Follower, "store", slowly)
    with collecting(mosquitto.url, ward):
        with (
            Listener(mosquitto.url, "+/+/reply/entries/+") as listener,
            device(mosquitto.url, path),
        ):
            listener.first("")
        wait_for_copy(path, ward)


def test_a_last_page_that_the_broker_dropped_is_fetched(mosquitto, path, ward, monkeypatch):
    hear = Follower.hear_page

    def lossy(follower, page):
        if page.id or not page.rows:
            hear(follower, page)

    with collecting(mosquitto.url, ward):
        with device(mosquitto.url, path):
            wait_for_copy(path, ward)
            monkeypatch.setattr(Follower, "hear_page", lossy)
            write(path, notes("last", 5))
        wait_for_copy(path, ward)


def test_entries_from_while_the_broker_was_down_arrive(mosquitto, path, ward):
    with collecting(mosquitto.url, ward), device(mosquitto.url, path) as link:
        wait_for_copy(path, ward)
        mosquitto.stop()
        write(path, notes("offline", 2500))
        mosquitto.start()
        wait_until(
            lambda: link.publish_second(second_at(1)) or not differences(path, ward / "bed.db")
        )


def test_a_replaced_log_overwrites_nothing(mosquitto, path, ward, tmp_path):
    with collecting(mosquitto.url, ward):
        with device(mosquitto.url, path):
            wait_for_copy(path, ward)
        new = tmp_path / "new card" / "bed.db"
        write(new, notes("new", 10))
        with device(mosquitto.url, new, boot="boot2"):
            wait_for_copy(new, ward)
    [archived] = (ward / "archive").rglob("*.db")
    assert not differences(path, archived)


def test_a_log_put_back_from_a_backup_is_noticed(mosquitto, path, ward, tmp_path):
    restored = tmp_path / "backup" / "bed.db"
    restored.parent.mkdir()
    shutil.copy(path, restored)
    write(path, notes("first life", 20))
    write(restored, notes("second life", 2000))  # so far on that nothing sent unasked overlaps
    for source in (path, restored):
        with device(mosquitto.url, source), collecting(mosquitto.url, ward):
            wait_for_copy(source, ward)
    [archived] = (ward / "archive").rglob("*.db")
    assert not differences(path, archived)


def test_two_devices_with_one_name_do_not_take_turns(mosquitto, path, ward, tmp_path, caplog):
    twin = tmp_path / "twin" / "bed.db"
    write(twin, notes("twin", 10))
    with collecting(mosquitto.url, ward), device(mosquitto.url, path):
        wait_for_copy(path, ward)
        with device(mosquitto.url, twin, boot="boot2"):
            wait_until(lambda: "same name" in caplog.text)
            write(path, notes("more", 5))
            wait_for_copy(path, ward)
            assert not (ward / "archive").exists()


def test_an_erasure_made_while_both_were_offline_reaches_the_file(mosquitto, path, ward):
    with device(mosquitto.url, path), collecting(mosquitto.url, ward):
        wait_for_copy(path, ward)
    assert b"secret" in bytes_in(ward)
    with Log.open(path, write=True) as log:
        erase(log, "p1")
    write(path, [Admission(0, "p2"), *notes("later", 2000)])
    with device(mosquitto.url, path), collecting(mosquitto.url, ward):
        wait_for_copy(path, ward)
    assert b"secret" not in bytes_in(ward)


def test_hostile_names_and_payloads_make_no_file_and_stop_nothing(mosquitto, path, ward, tmp_path):
    row = {"seq": 1, "person": "p", "boot": "b", "entry": {"kind": "note", "time": 0}}
    page = {"time": "2027-01-01T00:00:00Z", "simulated": False, "mode": "live"}
    page |= {"log": "abc", "after": 0, "through": 1, "rows": [row]}
    with collecting(mosquitto.url, ward), Listener(mosquitto.url, "none") as stranger:
        for name in ("..", ".", "", "a b", "-x", "x" * 300, "é", "a\\b"):
            stranger.send(f"cardioedge/{name}/log", page)
        for junk in (b"\xff", b"[" * 100_000, b"x" * 1_500_000, json.dumps(page | {"log": "../x"})):
            stranger.send("cardioedge/bed/log", junk)
            stranger.send("cardioedge/bed/status", junk)
        stranger.drain(30)
        with device(mosquitto.url, path):
            wait_for_copy(path, ward)
    assert set(tmp_path.rglob("*.db")) == {path, ward / "bed.db"}


def test_more_devices_than_open_files(mosquitto, tmp_path, ward, monkeypatch):
    monkeypatch.setattr("edge.mqtt.collector.MAX_OPEN_FILES", 1)
    paths = [tmp_path / "a.db", tmp_path / "b.db"]
    for path in paths:
        write(path, notes(path.stem, 2000))
    url = mosquitto.url
    with device(url, paths[0]), device(url, paths[1]), collecting(url, ward):
        for path in paths:
            wait_for_copy(path, ward)


def test_each_device_falls_in_exactly_one_share():
    shares = [device_filter([], f"{k}/3") for k in (1, 2, 3)]
    names = [f"home{number:02}" for number in range(90)]
    assert {sum(wanted(name) for wanted in shares) for name in names} == {1}
    assert min(sum(map(wanted, names)) for wanted in shares) >= 20
    with pytest.raises(UserError, match="K/N"):
        device_filter([], "0/3")


def test_the_command_takes_only_its_devices_and_stops_on_sigterm(mosquitto, path, ward, tmp_path):
    write(tmp_path / "other.db", notes("other", 5))
    arguments = ["collect", "--broker", mosquitto.url, "--data-dir", ward, "--only", "b*"]
    with device(mosquitto.url, tmp_path / "other.db"), device(mosquitto.url, path):
        process = subprocess.Popen(
            [sys.executable, "-m", "edge", *arguments], stderr=subprocess.PIPE
        )
        try:
            wait_for_copy(path, ward)
        finally:
            process.send_signal(signal.SIGTERM)
            said = process.communicate()[1].decode()
    assert process.returncode == 0
    assert "1 of 1 devices online, 3002 entries stored" in said
    assert not (ward / "other.db").exists()
