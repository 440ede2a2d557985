"""Who may look at the display, and who may command through it."""

import getpass
import json
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from edge.display.exposure import read_password, tls_context
from edge.display.settings import DisplaySettings
from edge.errors import UserError
from edge.mqtt.broker.certificates import new_authority, new_server_pair
from edge.mqtt.broker.folder import CONFIG, client_file, write_folder
from edge.mqtt.broker.plan import Plan
from tests.edge.display.rig import Rig
from tests.mosquitto import free_port

PASSWORD = "correct horse"
COMMAND = "/api/devices/bed-1/command"
PAUSE = json.dumps({"boot": "b", "tick": 1, "command": {"action": "pause"}})
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def ask(url, path, body=None, **headers):
    """The response to a request from the display's own page, unless `headers` say otherwise."""
    headers = {"Origin": url.rstrip("/")} | headers
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    method = "GET" if body is None else "POST"
    connection.request(method, path, body, {name: v for name, v in headers.items() if v})
    with connection.getresponse() as response:
        connection.close()
        return response


@pytest.fixture
def password_file(tmp_path):
    (path := tmp_path / "password").write_text(f"{PASSWORD}\n")
    return path


def test_other_sites_and_other_host_names_are_refused(rig):
    url = rig.display("--device", "bed-1").url
    assert url.startswith("http://127.0.0.1:")
    page = ask(url, "/", Origin=None)
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert ask(url, "/api/socket", **SOCKET).status == 101
    for origin in ("https://other.example", "http://127.0.0.1:1", "null"):
        assert ask(url, "/api/setup", Origin=origin).status == 403
    for origin in ("https://other.example", "http://127.0.0.1:1", "null", None):
        assert ask(url, "/api/socket", Origin=origin, **SOCKET).status == 403
        assert ask(url, COMMAND, PAUSE, Origin=origin).status == 403
    renamed = {"Host": "other.example", "Origin": "http://other.example"}
    assert ask(url, "/api/setup", **renamed).status == 421
    assert ask(url, COMMAND, PAUSE, **renamed).status == 421

    assert ask(url, "/api/devices/bed-2/command", PAUSE).status == 404
    assert ask(url, COMMAND, "x" * 10_000).status == 413
    for body in ("{", "[]", "[" * 8000, PAUSE.replace("pause", "unknown")):
        assert ask(url, COMMAND, body).status == 400


def test_nothing_is_served_without_the_password_and_guessing_is_slowed(rig, password_file):
    url = rig.display("--password-file", password_file).url
    assert ask(url, "/").headers["Location"] == "/login"
    cookie = ask(url, "/login", PASSWORD).headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie
    cookie = cookie.partition(";")[0]
    assert ask(url, "/api/socket", Cookie=cookie, **SOCKET).status == 101
    for wrong in (None, cookie[:-1], cookie.replace("=", "=1"), "cardioedge=é.x"):
        assert ask(url, "/api/setup", Cookie=wrong).status == 401
        assert ask(url, "/api/socket", Cookie=wrong, **SOCKET).status == 401
        assert ask(url, COMMAND, PAUSE, Cookie=wrong).status == 401
    assert [ask(url, "/login", "guess").status for _ in range(6)] == [401] * 5 + [429]


def test_a_login_over_tls_outlasts_a_restart_but_not_a_new_password(
    rig, open_screen, password_file, tmp_path
):
    pair = new_server_pair(new_authority(), ["127.0.0.1"])
    (pem := tmp_path / "display.pem").write_text(pair.certificate + pair.key)
    options = ("--password-file", password_file, "--certificate", pem, "--port", free_port())
    display = rig.display(*options)
    assert display.url.startswith("https://")
    rig.crowd(["bed-1"])
    screen = open_screen(display.url, ignore_https_errors=True)
    for password in ("wrong", PASSWORD):
        screen.page.get_by_label("Password").fill(password)
        screen.press("Log in")
        screen.expect_text("No alarms" if password == PASSWORD else "Wrong password.")

    for password, banner in ((PASSWORD, "No alarms"), ("a new password", "is logged out")):
        display.kill()
        screen.expect_alarm("No link to the display server", "high")
        password_file.write_text(password)
        display = rig.display(*options)
        expect(screen.banner).to_contain_text(banner)


def test_a_read_only_screen_shows_an_alarm_and_changes_nothing(rig, open_screen):
    url = rig.display("--read-only").url
    rig.daemon({"spo2": 85}, options=("--speed", 3))
    screen = open_screen(url)
    screen.expect_alarm("Low SpO2", "medium")
    expect(screen.pause).to_be_disabled()
    screen.menu("Alarm limits")
    expect(screen["[name=spo2_low]"]).to_be_disabled()
    screen.tab("Alarms")
    expect(screen["summary"].first).to_contain_text("Low SpO2")
    assert ask(url, COMMAND, PAUSE).status == 403


def test_the_broker_stops_a_viewers_login_from_pausing(mosquitto, tmp_path, open_screen):
    plan = Plan(local_port=mosquitto.port, user=getpass.getuser())
    plan.add("device", "bed-1")
    plan.add("viewer", "hall")
    write_folder(folder := tmp_path / "broker", plan)
    mosquitto.stop()
    files = re.findall(r"^(?:password|acl)_file .*", (folder / CONFIG).read_text(), re.MULTILINE)
    mosquitto.start("\n".join(files))
    with Rig(mosquitto.url, tmp_path) as rig:
        login = ("--config", client_file(folder, "device-bed-1"))
        rig.daemon({"spo2": 85}, options=("--speed", 3, *login))
        screen = open_screen(rig.display("--config", client_file(folder, "viewer-hall")).url)
        screen.expect_alarm("Low SpO2", "medium")
        screen.pause.click()
        screen.expect_text("The broker does not let this screen's login do that.")
        screen.expect_sound("medium")


@pytest.mark.parametrize(
    "exposed", [{"host": "0.0.0.0"}, {"host": "::"}, {"names": ("ward.example",)}]
)
def test_an_address_that_others_can_reach_needs_a_password(exposed):
    with pytest.raises(UserError, match="needs a login"):
        read_password(DisplaySettings(**exposed))


def test_it_needs_tls_too_unless_plain_text_was_chosen():
    with pytest.raises(UserError, match="plain text"):
        tls_context(DisplaySettings(host="0.0.0.0"))
    assert tls_context(DisplaySettings(host="0.0.0.0", send_health_data_in_plain_text=True)) is None


def test_a_short_password_or_a_bad_certificate_is_refused_by_name(password_file):
    password_file.write_text("short")
    with pytest.raises(UserError, match="at least 10 characters"):
        read_password(DisplaySettings(password_file=password_file))
    with pytest.raises(UserError, match="Cannot load the certificate"):
        tls_context(DisplaySettings(certificate=password_file))
