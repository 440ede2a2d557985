"""`cardioedge run` as a user runs it, against Mosquitto."""

import csv
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import pytest

from tests.conftest import require_program
from tests.mosquitto import wait_until

ROOT = Path(__file__).parents[3]
PATIENT = ("--age", 60, "--sex", "male", "--chest-pain", "typical")


def logged(folder, kind, device="simulated"):
    with closing(sqlite3.connect(folder / f"{device}.db")) as db:
        rows = db.execute("select body from entries where kind = ? order by seq", [kind])
        return [json.loads(body) for (body,) in rows]


@contextmanager
def daemon(folder, *options, **popen):
    command = [sys.executable, "-m", "edge", "run", "--data-dir", folder, *options]
    with subprocess.Popen(list(map(str, command)), **popen) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGCONT)
            process.terminate()


@contextmanager
def subscriber(broker, folder):
    """Yields a function that gives all that mosquitto_sub has heard on one topic."""
    heard = folder / "heard.txt"
    address = ["-h", "127.0.0.1", "-p", str(broker.port)]
    subprocess.run(
        [require_program("mosquitto_pub"), *address, "-r", "-t", "ready", "-m", "1"], check=True
    )
    topics = [f"cardioedge/+/{name}" for name in ("vitals", "prediction", "alarms", "status")]
    filters = [part for topic in (*topics, "ready") for part in ("-t", topic)]

    def on(topic):
        lines = (line.partition(" ") for line in heard.read_text().split("\n")[:-1])
        return [json.loads(body) for name, _, body in lines if name.endswith(topic)]

    command = [require_program("mosquitto_sub"), *address, "-v", *filters]
    with heard.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        try:
            wait_until(lambda: on("ready"))
            yield on
        finally:
            process.terminate()


def test_a_real_patient_reaches_the_broker_and_the_database(cardioedge, mosquitto, data, tmp_path):
    record = data / "ppg" / "bidmc"
    cardioedge("patient", "set", "--data-dir", tmp_path, "--device", "replay", *PATIENT)
    with subscriber(mosquitto, tmp_path) as heard:
        options = ("--speed", 20, "--broker", mosquitto.url, "--data-dir", tmp_path)
        cardioedge("run", "--replay", record / "bidmc_09_Signals.csv.gz", *options)
        wait_until(lambda: heard("status")[-1]["state"] == "offline")
    with (record / "bidmc_09_Numerics.csv").open() as file:
        numerics = list(csv.DictReader(file, skipinitialspace=True))
    stored = logged(tmp_path, "vitals", "replay")
    for name, column in (("heart_rate", "HR"), ("pulse_rate", "PULSE"), ("breathing_rate", "RESP")):
        published = {m["tick"]: m[name]["value"] for m in heard("vitals")}
        kept = {entry["time"]: entry["values"].get(name) for entry in stored}
        assert published.items() <= kept.items()
        errors = np.array(
            [abs(v - float(numerics[t][column])) for t, v in published.items() if v and t < 480]
        )
        assert len(errors) > 400
        assert np.nanmean(errors) < 2, name
    probability = heard("prediction")[-1]["probability"]
    assert 0.15 < probability < 0.35
    assert logged(tmp_path, "prediction", "replay")[-1]["probability"] == probability


def test_a_trained_model_follows_the_fake_oximeter(cardioedge, mosquitto, tmp_path):
    random = np.random.default_rng(0)
    spans = [(35, 80), (0, 2), (1, 5), (100, 180), (150, 320), (0, 2), (0, 3), (90, 190), (0, 2)]
    spans += [(0, 4), (80, 101), (36, 39)]
    rows = np.column_stack([random.integers(*span, 300) for span in spans])
    ill = rows[:, 10] + random.normal(0, 3, 300) < 91
    header = ",".join([*(f"V{number}" for number in range(1, 13)), "Res"])
    table = np.column_stack([rows, ill])
    np.savetxt(tmp_path / "table.csv", table, "%d", ",", header=header, comments="")
    training = ("--data", tmp_path / "table.csv", "--out", tmp_path / "model", "--budget", "20")
    subprocess.run([sys.executable, ROOT / "scripts" / "train_export.py", *training], check=True)

    (tmp_path / "settings.toml").write_text('model = "model/model.onnx"')
    cardioedge("patient", "set", "--data-dir", tmp_path, "--device", "simulated", *PATIENT)
    with subscriber(mosquitto, tmp_path) as heard:
        options = ("--config", tmp_path / "settings.toml", "--broker", mosquitto.url)
        timing = ("--speed", 20, "--duration", 100, "--data-dir", tmp_path)
        cardioedge("run", "--simulate", "desaturation", *options, *timing)
        wait_until(lambda: heard("status")[-1]["state"] == "offline")
    by_spo2 = {p["inputs"]["spo2"]["value"]: p["probability"] for p in heard("prediction")}
    low, high = (pick(spo2 for spo2 in by_spo2 if spo2) for pick in (min, max))
    assert (low, high) == pytest.approx((82, 97), abs=2)
    assert by_spo2[low] > by_spo2[high] + 0.3


def test_it_records_with_no_broker_connects_later_and_leaves_a_will(mosquitto, tmp_path):
    mosquitto.stop()
    options = ("--simulate", "--speed", 4, "--broker", mosquitto.url)
    with daemon(tmp_path, *options) as process:
        wait_until(lambda: (tmp_path / "simulated.db-wal").exists())
        wait_until(lambda: has_vitals(tmp_path))
        mosquitto.start()
        with subscriber(mosquitto, tmp_path) as heard:
            first = wait_until(lambda: heard("vitals"))[0]
            assert first["simulated"] is True
            assert first["tick"] > 1
            process.kill()
            wait_until(lambda: heard("status")[-1]["state"] == "offline")


def has_vitals(folder):
    try:
        return logged(folder, "vitals")
    except sqlite3.OperationalError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP], ids=lambda stop: stop.name)
def test_a_signal_to_stop_loses_nothing(mosquitto, tmp_path, stop):
    options = ("--simulate", "--speed", 4, "--broker", mosquitto.url)
    no_nohup = {"preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)}
    with (
        subscriber(mosquitto, tmp_path) as heard,
        daemon(tmp_path, *options, **no_nohup) as process,
    ):
        wait_until(lambda: len(heard("vitals")) > 12)
        process.send_signal(stop)
        assert process.wait() == 0
        wait_until(lambda: heard("status")[-1]["state"] == "offline")
    last = heard("vitals")[-1]["tick"]
    assert [entry["time"] for entry in logged(tmp_path, "vitals")] == list(range(1, last + 1))
    assert sum(entry["seconds"] for entry in logged(tmp_path, "waveform")) >= last - 1


def test_a_running_daemon_takes_values_and_limits_and_a_restart_keeps_them(
    cardioedge, mosquitto, tmp_path
):
    where = ("--data-dir", tmp_path, "--device", "simulated")
    options = ("--simulate", "fall", "--speed", 10, "--broker", mosquitto.url)
    with subscriber(mosquitto, tmp_path) as heard:
        with daemon(tmp_path, *options):
            assert wait_until(lambda: heard("prediction"))[0]["probability"] is None
            cardioedge("patient", "set", *where, *PATIENT)
            cardioedge("patient", "limits", *where, "--spo2-low", 86)
            wait_until(lambda: heard("prediction")[-1]["probability"])
            wait_until(lambda: heard("alarms")[-1]["active"])
        boot = heard("vitals")[-1]["boot"]
        with daemon(tmp_path, "--simulate", "--broker", mosquitto.url):
            wait_until(lambda: heard("vitals")[-1]["boot"] != boot != heard("alarms")[-1]["boot"])
    assert heard("vitals")[-1]["bedside"]["limits"]["spo2_low"] == 86
    assert heard("vitals")[-1]["bedside"]["values"]["age"] == 60
    assert [alarm["kind"] for alarm in heard("alarms")[-1]["active"]] == ["fall"]


def test_a_disk_that_works_at_last_ends_no_alarm(mosquitto, tmp_path):
    def active():
        return {alarm["kind"] for message in heard("alarms")[-1:] for alarm in message["active"]}

    blocker = tmp_path / "blocker"
    blocker.touch()
    options = ("--simulate", "fall", "--speed", 10, "--broker", mosquitto.url)
    with subscriber(mosquitto, tmp_path) as heard, daemon(blocker / "data", *options):
        wait_until(lambda: active() == {"fall", "disk_full"})
        blocker.unlink()
        wait_until(lambda: "disk_full" not in active())
        recovered = len(heard("alarms"))
        wait_until(lambda: len(heard("alarms")) > recovered + 5)
    assert active() == {"fall"}


def test_admitting_the_same_person_again_starts_no_new_stay(cardioedge, tmp_path):
    for person in ("P1", "P1", "P2"):
        cardioedge("patient", "admit", person, "--data-dir", tmp_path, "--device", "simulated")
    assert [entry["person"] for entry in logged(tmp_path, "admission")] == ["P1", "P2"]


def test_a_frozen_sampler_alarms_and_is_replaced(mosquitto, tmp_path):
    def stalled():
        return any(alarm["kind"] == "pipeline_stalled" for alarm in heard("alarms")[-1]["active"])

    options = ("--simulate", "--speed", 2, "--broker", mosquitto.url)
    with subscriber(mosquitto, tmp_path) as heard, daemon(tmp_path, *options) as process:
        wait_until(lambda: heard("vitals") and heard("prediction"))
        children = psutil.Process(process.pid).children()
        next(c for c in children if "scoring_worker" not in str(c.cmdline())).suspend()
        wait_until(stalled)
        wait_until(lambda: not stalled())
        wait_until(lambda: heard("vitals")[-1]["heart_rate"]["value"])
    times = [entry["time"] for entry in logged(tmp_path, "vitals")]
    assert times == sorted(set(times))


@pytest.mark.parametrize(
    ("breakage", "cause"),
    [
        ("import os, signal; os.kill(os.getpid(), signal.SIGILL)", "Illegal instruction"),
        ("raise ImportError('no such wheel')", "no such wheel"),
    ],
)
def test_alarms_go_on_when_onnxruntime_cannot(cardioedge, mosquitto, tmp_path, breakage, cause):
    (tmp_path / "onnxruntime.py").write_text(breakage)
    options = ("--speed", 20, "--duration", 70, "--broker", mosquitto.url, "--data-dir", tmp_path)
    with subscriber(mosquitto, tmp_path) as heard:
        broken = os.environ | {"PYTHONPATH": str(tmp_path)}
        cardioedge("run", "--simulate", "desaturation", *options, env=broken)
    assert "low_spo2" in {event["alarm"] for event in logged(tmp_path, "event")}
    assert median(v["values"].get("heart_rate", 0) for v in logged(tmp_path, "vitals")) > 60
    assert any(cause in (s.get("health", {}).get("model_error") or "") for s in heard("status"))


def test_with_no_sensors_it_ticks_feeds_the_watchdog_and_invents_nothing(cardioedge, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(tmp_path / "notify"))
        environment = os.environ | {"NOTIFY_SOCKET": str(tmp_path / "notify")}
        (tmp_path / "settings.toml").write_text('[sensors]\nfitted = []\n[mqtt]\nbroker = "off"')
        options = ("--config", tmp_path / "settings.toml", "--data-dir", tmp_path)
        cardioedge("run", *options, "--device", "bed", "--duration", 3, env=environment)
        systemd.settimeout(1)
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    vitals = logged(tmp_path, "vitals", "bed")
    assert len(vitals) >= 3
    assert all(entry["values"] == {} for entry in vitals)
    mixed = cardioedge("run", *options, "--device", "bed", "--simulate", check=False)
    assert mixed.returncode == 1
    assert "live" in mixed.stderr


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--simulate", "nonesuch"], "nonesuch"),
        (["--replay", "missing.edf"], "missing.edf"),
        (["--simulate", "--speed", "fast"], "fast"),
        (["--simulate", "--speed", "0.01"], "0.1"),
        (["--simulate", "--duration", "nan"], "--duration"),
        (["--speed", "5"], "real time"),
        (["--simulate", "--broker", "http://127.0.0.1"], "mqtt://HOST:PORT"),
    ],
)
def test_bad_options_are_named_and_leave_no_log(cardioedge, tmp_path, options, named):
    result = cardioedge("run", "--broker", "off", *options, "--data-dir", tmp_path, check=False)
    assert result.returncode
    assert named in result.stderr
    assert "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_demo_shows_vitals_and_the_prediction(cardioedge):
    shown = cardioedge("demo", "--duration", 12, "--no-browser").stdout
    assert "Display at http://127.0.0.1:" in shown
    assert re.search(r"SIMULATED . Heart rate 7\d /min .* SpO2 9\d % .* Prediction \d+%", shown)
