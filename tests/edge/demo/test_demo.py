import os
import re
import subprocess
import sys

import psutil
import pytest

from tests.edge.display.rig import end, open_browser
from tests.edge.display.screen import Screen
from tests.mosquitto import wait_until

VITALS = re.compile(r"SIMULATED \| Heart rate 7\d .* SpO2 9\d %.* Prediction \d+%")


@pytest.fixture
def start_demo(tmp_path):
    """Starts the demo on a machine with no desktop, and its scratch folder in `tmp_path`."""
    demos = []

    def start(**variables):
        environment = os.environ | dict.fromkeys(("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"), "")
        environment |= {"TMPDIR": str(tmp_path)} | variables
        command = [sys.executable, "-m", "edge", "demo"]
        demos.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment))
        return demos[-1]

    yield start
    for demo in demos:
        end(demo)


def test_with_no_browser_the_terminal_shows_vitals_and_nothing_is_left(start_demo, tmp_path):
    demo = start_demo()
    assert any(map(VITALS.match, demo.stdout))
    children = psutil.Process(demo.pid).children(recursive=True)
    demo.terminate()
    assert demo.wait(60) == 0
    assert not psutil.wait_procs(children, 60)[1]
    assert not list(tmp_path.glob("cardioedge-demo-*"))


def test_it_opens_a_page_that_shows_the_patient_and_takes_commands(start_demo, tmp_path, chromium):
    opened, opener = tmp_path / "opened", tmp_path / "opener"
    opener.write_text(f'#!/bin/sh\necho "$1" > "{opened}"\n')
    opener.chmod(0o700)
    start_demo(BROWSER=str(opener))
    url = wait_until(lambda: opened.exists() and opened.read_text().strip(), 120)
    with open_browser(chromium) as browser:
        screen = Screen(browser, url)
        screen.wait_for_vitals()
        screen.expect_trace("ecg")
        screen.pause.click()
        screen.expect_text("Tap to resume")
        screen.tab("Assessment")
        screen.expect_text("Of 100 people with this record")
        assert not screen.faults


def test_an_unknown_scenario_is_refused_by_name(cardioedge):
    result = cardioedge("demo", "no_such_night", "--no-browser", check=False)
    assert result.returncode and "no_such_night" in result.stderr
    assert "Traceback" not in result.stderr
