"""Home Assistant judges our payloads, and runs the manual's automation."""

import itertools
import json
import os
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

from edge.entries import Admission
from edge.readings import VITALS, Reading, WordReading, absent
from tests.edge.mqtt.parts import alarm_state, device, second_at, write
from tests.mosquitto import wait_until

PYTHON = os.environ.get("HOME_ASSISTANT_PYTHON")
MANUAL = Path(__file__).parents[3] / "docs" / "home-assistant.md"
SPO2 = "sensor.cardioedge_bedroom_spo2"


@pytest.fixture
def said(mosquitto, tmp_path):
    """Gives the latest state of each entity."""
    automation = MANUAL.read_text().split("```yaml\n")[1].split("```")[0]
    (tmp_path / "configuration.yaml").write_text(
        f"automation:\n{textwrap.indent(automation, '  ')}"
    )
    core = Path(__file__).with_name("home_assistant_core.py")
    with (tmp_path / "states").open("w") as states, (tmp_path / "errors").open("w") as errors:
        command = [PYTHON, core, tmp_path, str(mosquitto.port)]
        process = subprocess.Popen(command, stdout=states, stderr=errors)
    yield lambda: dict(map(json.loads, (tmp_path / "states").read_text().split("\n")[:-1]))
    process.kill()
    process.wait()
    assert (tmp_path / "errors").read_text() == ""  # it warns of any key or unit that it dislikes


@pytest.mark.skipif(not PYTHON, reason="HOME_ASSISTANT_PYTHON names no Python with homeassistant")
def test_every_entity_appears_expires_and_fires(mosquitto, said, tmp_path):
    write(tmp_path / "bedroom.db", [Admission(0, "p1")])
    readings = dict.fromkeys(VITALS, Reading(97)) | {"posture": WordReading("lying")}
    ticks = itertools.count()

    def publish_until(condition, alarms=None, **changed):
        def holds():
            link.publish_second(second_at(next(ticks), alarms, **readings | changed))
            time.sleep(0.5)
            return condition()

        wait_until(holds, 300)

    with device(mosquitto.url, tmp_path / "bedroom.db", home_assistant=True) as link:
        publish_until(lambda: sum(s in ("97.0", "lying") for s in said().values()) == len(VITALS))
        publish_until(lambda: said()[SPO2] == "unknown", spo2=absent("probe_off"))
        publish_until(lambda: "phone" in said() and said()[SPO2] == "97.0", alarm_state("asystole"))
        assert said()["phone"] == "Bedroom: Asystole"
    wait_until(lambda: said()[SPO2] == "unavailable")

    path = tmp_path / "bedroom.db"
    with device(mosquitto.url, path, mode="simulated", home_assistant=True) as link:
        simulated = "sensor.cardioedge_bedroom_simulated_data_spo2"
        publish_until(lambda: said().get(simulated) == "80.0", spo2=Reading(80))
        assert said()[SPO2] != "80.0"
