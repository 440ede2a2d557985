"""`cardioedge broker`, judged by what a real Mosquitto then allows."""

import getpass
import subprocess

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edge.cli import main
from edge.mqtt.broker.certificates import new_authority, new_server_pair
from edge.mqtt.connection import Connection
from edge.settings import load_settings
from tests.conftest import require_program
from tests.edge.mqtt.parts import Listener
from tests.mosquitto import free_port, listening, wait_until


class Ward:
    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.options = ["--dir", folder, "--port", self.port, "--local-port", free_port()]

    def configure(self, *arguments):
        words = ["broker", "--user", getpass.getuser(), *self.options, *arguments]
        return CliRunner().invoke(main, list(map(str, words)))

    def start(self):
        self.stop()
        config = self.folder / "mosquitto.conf"
        self.process = subprocess.Popen([require_program("mosquitto"), "-c", config])
        wait_until(lambda: listening(self.port))

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def login(self, name):
        return load_settings(self.folder / "clients" / f"{name}.toml").mqtt


@pytest.fixture
def ward(tmp_path):
    ward = Ward(tmp_path / "my broker")
    logins = "--device a --device b --screen bed=a --viewer hall --collector main --home-assistant"
    ward.result = ward.configure("--host", "127.0.0.1", *logins.split())
    assert ward.result.exit_code == 0, ward.result.output
    ward.start()
    yield ward
    ward.stop()


def refusal(settings):
    with Connection(settings) as connection:
        connection.wait(30)
        return connection.error


A, B = "cardioedge/a/", "cardioedge/b/"
FROM_A = [
    *(A + leaf for leaf in ("vitals", "status", "log", "reply", "reply/history/x")),
    *(A + leaf for leaf in ("reply/entries/x", "home_assistant/state")),
    "homeassistant/device/cardioedge_a/config",
]
TO_A = [A + "command", A + "command/history", A + "command/entries", A + "command/errand"]


@pytest.mark.parametrize(
    ("login", "may_write"),
    [
        ("device-a", FROM_A + TO_A),
        ("device-b", [B + "command"]),
        ("screen-bed", [A + "command", A + "command/history"]),
        ("viewer-hall", [A + "command/history"]),
        ("collector-main", [A + "command/entries", A + "command/errand"]),
        ("home-assistant", ["homeassistant/device/cardioedge_a/config"]),
    ],
)
def test_who_may_write_what(ward, login, may_write):
    tried = {*FROM_A, *TO_A, B + "command"}
    with Listener(ward.login(login)) as client:
        for topic in tried:
            client.send(topic, {})
        assert client.drain(30)
        assert tried - client.denied == set(may_write)


@pytest.mark.parametrize(
    ("login", "may_read"),
    [
        ("device-b", []),
        ("screen-bed", ["vitals", "status", "reply", "reply/history/x"]),
        ("viewer-hall", ["vitals", "status", "reply/history/x"]),
        ("collector-main", ["status", "log", "reply/entries/x"]),
        ("home-assistant", ["status", "home_assistant/state", FROM_A[-1]]),
    ],
)
def test_who_may_read_what(ward, login, may_read):
    with Listener(ward.login(login)) as reader:
        for device, sent in (("a", FROM_A), ("b", [B + "status"]), ("a", [])):
            with Listener(ward.login(f"device-{device}")) as sender:
                for topic in sent:
                    sender.send(topic, {}, confirm=True)
        reader.send("anything", {}, confirm=True)  # its answer follows all that was due
        assert reader.drain(30)
        heard = [message.topic.removeprefix(A) for message in reader.heard]
    assert heard == may_read + ([] if login == "screen-bed" else [B + "status"])


def test_strangers_and_unverified_certificates_are_refused(ward):
    good = ward.login("device-a")
    assert good.broker.startswith("mqtts://")
    assert refusal(good) is None
    assert "refused the login" in refusal(replace(good, password="wrong"))
    assert "refused the login" in refusal(replace(good, username=None))
    assert "verify failed" in refusal(replace(good, ca_pem=new_authority().certificate))
    assert "verify failed" in refusal(replace(good, ca_pem=None))
    assert "mismatch" in refusal(replace(good, broker=f"mqtts://localhost:{ward.port}"))


def test_a_password_can_come_from_a_file(ward, tmp_path):
    good = ward.login("device-a")
    (tmp_path / "secret").write_text(good.password + "\n")
    assert refusal(replace(good, password=None, password_file=tmp_path / "secret")) is None


def test_files_are_private_and_no_password_is_printed(ward):
    files = [path for path in ward.folder.rglob("*") if path.is_file()]
    assert {path.stat().st_mode & 0o777 for path in files} == {0o600}
    password = ward.login("device-a").password
    assert password not in ward.result.output + (ward.folder / "passwords").read_text()
    assert load_settings(ward.folder / "clients" / "device-a.toml").device == "a"


def test_running_it_again_adds_and_removes_without_touching_the_rest(ward):
    kept, removed = ward.login("device-a"), ward.login("device-b")
    assert ward.configure("--device", "c", "--device", "a", "--remove", "device-b").exit_code == 0
    ward.start()
    assert refusal(kept) is None
    assert refusal(ward.login("device-c")) is None
    assert "refused the login" in refusal(removed)
    assert not (ward.folder / "clients" / "device-b.toml").exists()


def test_given_certificates_are_used(ward, tmp_path):
    authority = new_authority()
    server = new_server_pair(authority, ["127.0.0.1"])
    options = []
    for name, pem in {"ca": authority[0], "cert": server[0], "key": server[1]}.items():
        (tmp_path / name).write_text(pem)
        options += [f"--{name}", tmp_path / name]
    assert ward.configure(*options).exit_code == 0
    ward.start()
    assert ward.login("device-a").ca_pem == authority.certificate
    assert refusal(ward.login("device-a")) is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--device", "x\ntopic readwrite #"], "cannot be a name"),
        (["--screen", "s=+"], "cannot be a name"),
        (["--viewer", "../up"], "cannot be a name"),
        (["--host", "a\nallow_anonymous true"], "not a host name"),
        (["--remove", "nobody"], "There is no login"),
        (["--cert", __file__, "--key", __file__], "not a PEM certificate"),
    ],
)
def test_bad_input_changes_nothing(ward, arguments, cause):
    before = {path: path.read_bytes() for path in ward.folder.rglob("*") if path.is_file()}
    result = ward.configure("--device", "new", *arguments)
    assert result.exit_code == 1
    assert cause in result.output
    assert {path: path.read_bytes() for path in ward.folder.rglob("*") if path.is_file()} == before
