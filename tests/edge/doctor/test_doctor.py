import errno
import json
import os
import pwd
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.doctor import examination, machine
from edge.doctor.bench import FakeBench
from edge.doctor.broker import check_broker
from edge.doctor.buses import check_buses
from edge.doctor.examination import Examination
from edge.doctor.finding import Finding
from edge.doctor.hidden_files import HARDENING
from edge.doctor.led_order import find_order
from edge.doctor.model import check_model
from edge.log.settings import StorageSettings
from edge.log.state import current_state
from edge.log.store import Log
from edge.mqtt.settings import MqttSettings
from edge.settings import BuzzerSettings, Settings
from sensors.board import PiBoard
from sensors.chips.max30102 import ADDRESS
from sensors.settings import SensorSettings
from tests.mosquitto import free_port, wait_until
from tests.sensors.runs import fake_board

SIX = ("ad8232", "max30102", "mpu6050", "mpxv5004dp", "bmp180", "ds18b20")


@pytest.fixture
def quick(monkeypatch):
    """Leaves out the two checks that take real time."""
    monkeypatch.setattr(examination, "measure_lateness", lambda *_: {})
    monkeypatch.setattr(examination, "check_model", lambda _: Finding("skipped", "model", ""))


def examine(folder, scenario, seconds=15, fitted=None, mqtt=None, device=None):
    if not scenario.isidentifier():
        (folder / "scenario.toml").write_text(f"[[steps]]\n{scenario}")
        scenario = str(folder / "scenario.toml")
    settings = Settings(device=device, data_dir=folder, mqtt=mqtt or MqttSettings(broker="off"))
    bench = FakeBench(SensorSettings(fitted=fitted), scenario)
    found = Examination(settings, bench, seconds, lambda: None, print).findings()
    return {finding.subject: finding for finding in found}


def faults(findings):
    return {name: each.detail for name, each in findings.items() if each.verdict == "fault"}


def test_a_sound_device_passes_every_check(cardioedge, mosquitto, tmp_path):
    done = cardioedge("doctor", "--simulate", "--broker", mosquitto.url, "--data-dir", tmp_path)
    verdicts = {line[8:20].strip(): line.split()[0] for line in done.stdout.splitlines()}
    for subject in (*SIX, "I2C", "SPI", "GPIO", "1-Wire", "LED order", "disk", "broker", "model"):
        assert verdicts[subject] == "ok", done.stdout
    assert "99% within" in done.stdout and "simulated" in done.stdout


def test_a_fault_sets_the_exit_status(quick, tmp_path):
    options = ["--simulate", "bmp280", "--broker", "off", "--data-dir", str(tmp_path)]
    done = CliRunner().invoke(main, ["doctor", *options, "--seconds", "10"])
    assert done.exit_code == 1 and "this is a BMP280" in done.output


@pytest.mark.parametrize(
    ("scenario", "fitted", "subject", "fix"),
    [
        ('unplugged = ["max30102"]', "max30102", "max30102", "0x57: check SDA (pin 3)"),
        ("finger = false", "max30102", "max30102", "fingertip"),
        ("sunlight = true", "max30102", "max30102", "shade"),
        ('i2c = "errors"', "mpu6050", "I2C", "SCL (pin 5)"),
        ("mpu6050_dead", "mpu6050", "mpu6050", "0x68 answers 0x00"),
        ('at = 5\nevent = "brown_out"', "mpu6050", "mpu6050", "for a while"),
        ('at = 5\nlasts = 2\ni2c = "stalled"', "max30102", "max30102", "samples were lost"),
        ('leads = "off"', "ad8232", "ad8232", "LO+ goes to GPIO17"),
        ('leads = "dry"', "ad8232", "ad8232", "fresh electrodes"),
        ('unplugged = ["adc"]\nabsent_adc_reads_ones = true', "ad8232", "ad8232", "DOUT (pin 21)"),
        ("lgpio_empty", "ad8232", "GPIO", "sudo apt install python3-lgpio"),
        ("lgpio_unwritable", "ad8232", "GPIO", "working directory"),
        ("cannula = false", "mpxv5004dp", "mpxv5004dp", "marked port"),
        ("breath_zero = 0", "mpxv5004dp", "mpxv5004dp", "ADC channel 1"),
        ('ds18b20 = "power_on"', "ds18b20", "ds18b20", "pin 7"),
    ],
)
def test_each_fault_comes_with_its_fix(quick, tmp_path, scenario, fitted, subject, fix):
    assert fix in faults(examine(tmp_path, scenario, fitted=(fitted,)))[subject]


def test_the_order_that_doctor_stores_corrects_the_daemon(quick, cardioedge, tmp_path):
    found = examine(tmp_path, "max30102_swapped", fitted=("max30102",))
    assert "exchanged" in found["LED order"].detail and "SpO2 97%" in found["max30102"].detail
    options = ("--speed", "max", "--duration", 30, "--broker", "off", "--data-dir", tmp_path)
    cardioedge("run", "--simulate", "max30102_swapped", *options)
    with closing(sqlite3.connect(tmp_path / "simulated.db")) as log:
        rows = log.execute("SELECT body FROM entries WHERE kind = 'vitals' ORDER BY seq").fetchall()
    assert json.loads(rows[-1][0])["values"]["spo2"] == pytest.approx(97, abs=2)


@pytest.mark.parametrize("mode", [None, "live"])
def test_a_simulated_order_never_reaches_a_real_device(quick, tmp_path, mode):
    with Log.open(tmp_path / "bed.db", write=True) as log, log.transaction():
        if mode:
            log.set_meta("mode", mode)
    assert not faults(examine(tmp_path, "max30102_swapped", fitted=("max30102",), device="bed"))
    with Log.open(tmp_path / "bed.db") as log:
        assert (log.mode, len(current_state(log))) == (("live", 0) if mode else ("simulated", 1))


class Installed(FakeBench):
    """Fake chips that doctor must take for real ones, so it has to ask."""

    mode = "live"

    @contextmanager
    def board(self):
        with super().board() as board:
            yield SimpleNamespace(clock=board.clock, i2c=board.i2c)


def test_the_order_is_asked_once_and_again_on_request(quick, tmp_path):
    settings = Settings(data_dir=tmp_path, mqtt=MqttSettings(broker="off"))
    bench = Installed(SensorSettings(fitted=("max30102",)), "max30102_swapped")

    def seen(answers, again=False):
        found = Examination(settings, bench, 15, lambda: answers.pop(0), print, again).findings()
        return {finding.subject: finding.detail for finding in found}["max30102"]

    assert "--leds" in seen([None])
    assert "SpO2 97%" in seen([False, True])
    assert "SpO2 97%" in seen([])
    assert "--leds" in seen([True], again=True)


def test_a_real_device_is_checked_for_sound_and_hidden_files(quick, tmp_path):
    settings = Settings(data_dir=tmp_path, model=Path("/home/pi/m"), mqtt=MqttSettings("off"))
    bench = Installed(SensorSettings(fitted=("max30102",)), "normal")
    bench.root = tmp_path
    (tmp_path / HARDENING).parent.mkdir(parents=True)
    (tmp_path / HARDENING).touch()
    found = Examination(settings, bench, 15, lambda: True, print).findings()
    assert {each.subject for each in found if each.verdict == "fault"} == {"sound", "settings"}


@pytest.mark.parametrize(("swapped", "order"), [(False, "normal"), (True, "swapped")])
def test_one_led_shows_the_order_and_is_then_put_out(swapped, order):
    with closing(fake_board([{"leds_swapped": swapped}])) as board:
        chip = board.chips[ADDRESS]
        assert find_order(board, SensorSettings(), lambda: chip.glows_red) == order
        assert not chip.glows_red


@pytest.mark.parametrize(
    ("answers", "verdict"),
    [([None], "warning"), ([False, None], "warning"), ([False] * 2, "fault")],
)
def test_the_order_is_never_guessed(answers, verdict):
    with closing(fake_board()) as board:
        assert find_order(board, SensorSettings(), iter(answers).__next__).verdict == verdict


def test_a_running_monitor_is_asked_and_not_disturbed(quick, mosquitto, tmp_path):
    options = ["--simulate", "bmp280", "--broker", mosquitto.url, "--data-dir", tmp_path]
    with subprocess.Popen([sys.executable, "-m", "edge", "run", *options]) as daemon:
        try:
            wait_until((tmp_path / "simulated.db").exists)
            mqtt = MqttSettings(broker=mosquitto.url)
            wait_until(lambda: "BMP280" in str(faults(examine(tmp_path, "normal", mqtt=mqtt))))
            found = examine(tmp_path, "normal", mqtt=mqtt)
        finally:
            daemon.terminate()
    assert "systemctl stop" in found["sensors"].detail and "jitter" not in found
    assert found["LED order"].verdict == "warning"


def test_buses_that_are_off_name_their_line_of_config_txt(tmp_path):
    sensors = SensorSettings(fitted=("max30102", "ds18b20"))
    i2c, one_wire = check_buses(PiBoard(sensors, tmp_path), sensors, BuzzerSettings(), tmp_path)
    assert "dtparam=i2c_arm=on" in i2c.detail and "dtoverlay=w1-gpio" in one_wire.detail


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


@pytest.mark.parametrize(("hertz", "verdict"), [(100_000, "warning"), (400_000, "ok")])
def test_a_slow_i2c_bus_is_noticed(tmp_path, hertz, verdict):
    write(tmp_path, {"sys/bus/i2c/devices/i2c-1/of_node/clock-frequency": hertz.to_bytes(4)})
    with closing(fake_board()) as board:
        [i2c] = check_buses(board, SensorSettings(), BuzzerSettings(), tmp_path)
    assert i2c.verdict == verdict


THROTTLED, HWMON = "sys/devices/platform/soc/soc:firmware/get_throttled", "sys/class/hwmon/hwmon1"


@pytest.mark.parametrize(
    ("files", "verdict"),
    [
        ({}, "skipped"),
        ({THROTTLED: b"0\n"}, "ok"),
        ({THROTTLED: b"50000\n"}, "warning"),
        ({THROTTLED: b"50005\n"}, "fault"),
        ({f"{HWMON}/name": b"rpi_volt\n", f"{HWMON}/in0_lcrit_alarm": b"1\n"}, "fault"),
        ({THROTTLED: b"0\n", "sys/class/thermal/thermal_zone0/temp": b"82000\n"}, "warning"),
    ],
)
def test_power(tmp_path, files, verdict):
    write(tmp_path, files)
    assert machine.check_power(tmp_path).verdict == verdict


@pytest.mark.parametrize(("late", "verdict"), [(0.0001, "ok"), (0.003, "warning")])
def test_jitter_is_judged_on_the_ecgs_lane(late, verdict):
    lateness = {"adc": [0.0001] * 95 + [late] * 5, "i2c": [0.01] * 10}
    assert machine.check_jitter(lateness).verdict == verdict


def test_a_full_or_failing_disk(tmp_path, monkeypatch):
    full = Settings(data_dir=tmp_path, storage=StorageSettings(reserve_mb=10**9))
    assert machine.check_disk(full).verdict == "warning"

    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(os, "fsync", fail)
    assert machine.check_disk(Settings(data_dir=tmp_path)).verdict == "fault"


def test_a_broker_that_is_absent_or_denies_the_device(mosquitto, tmp_path):
    absent = check_broker(MqttSettings(broker=f"mqtt://127.0.0.1:{free_port()}"), "bed", "live")
    assert absent.verdict == "fault" and "systemctl status mosquitto" in absent.detail
    (tmp_path / "acl").write_text("topic readwrite cardioedge/other/#\n")
    mosquitto.stop()
    mosquitto.start(f"allow_anonymous true\nacl_file {tmp_path / 'acl'}")
    mqtt = MqttSettings(broker=mosquitto.url)
    assert check_broker(mqtt, "other", "live").verdict == "ok"
    assert "cardioedge broker --device bed" in check_broker(mqtt, "bed", "live").detail


def test_a_bad_model_is_named(tmp_path):
    (tmp_path / "bad.onnx").write_text("no model")
    finding = check_model(tmp_path / "bad.onnx")
    assert finding.verdict == "fault" and "bad.onnx" in finding.detail


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_under_sudo_it_becomes_the_owner_of_the_data():
    code = (
        "import os, pathlib, sys; from edge.doctor.account import become_owner_of as become;"
        "print(become(pathlib.Path(sys.argv[1])), os.getuid(), 0 in os.getgroups(), os.getcwd())"
    )
    uid = pwd.getpwnam("nobody").pw_uid
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, uid, -1)
        said = subprocess.check_output([sys.executable, "-c", code, folder], text=True)
        assert said.split() == ["nobody", str(uid), "False", str(Path(folder).resolve())]
