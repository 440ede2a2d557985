"""The kiosk's own server, and its watch on a real Chromium."""

import json
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil
import pytest

from tests.edge.display.rig import QUIET, end
from tests.mosquitto import free_port, wait_until

INSTALLER = Path(__file__).parents[2] / "scripts/installer"
FOR_A_TABLET = """
[display]
host = "0.0.0.0"
password_file = "password"
certificate = "display.crt"
private_key = "display.key"
read_only = true
"""


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(script, *arguments):
            command = [sys.executable, INSTALLER / script, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            stack.callback(end, process)
            return process

        yield start


@pytest.fixture
def url(start, mosquitto, tmp_path):
    (settings := tmp_path / "settings.toml").write_text(
        f'[mqtt]\nbroker = "{mosquitto.url}"\n{FOR_A_TABLET}'
    )
    return start("kiosk_server.py", settings, free_port()).stdout.readline().split()[-1]


def test_a_tablets_login_does_not_reach_the_kiosk_but_read_only_does(url):
    assert url.startswith("http://127.0.0.1:")
    with urlopen(f"{url}api/setup") as answer:
        setup = json.load(answer)
    assert setup["read_only"] and not setup["login"]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_the_kiosk_ends_when_its_page_crashes_or_freezes(start, url, chromium, tmp_path, blow):
    flags = (*QUIET, "--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}")
    kiosk = start("kiosk_browser.py", chromium, *flags, url)
    assert kiosk.stdout.readline() == "The page is showing\n"
    with pytest.raises(subprocess.TimeoutExpired):
        kiosk.wait(3)
    browser = psutil.Process(kiosk.pid).children(recursive=True)
    for process in browser:
        with suppress(psutil.NoSuchProcess):
            if "--type=renderer" in " ".join(process.cmdline()):
                process.send_signal(blow)
    assert kiosk.wait(90) == 1
    wait_until(lambda: all(map(is_gone, browser)))
