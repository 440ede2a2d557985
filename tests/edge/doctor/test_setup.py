"""Settings that load, yet leave an installed device silent or without its files."""

from pathlib import Path

import pytest

from edge.doctor.hidden_files import HARDENING, check_hidden_files
from edge.doctor.sound import KIOSK_UNIT, check_sound
from edge.settings import load_settings


def settings_of(folder, text):
    (file := folder / "settings.toml").write_text(text)
    return load_settings(file, data_dir=Path("/var/lib/cardioedge"))


@pytest.mark.parametrize(
    ("text", "kiosk", "verdict"),
    [
        ("", False, "fault"),
        ("buzzer.button_pin = 16", False, "fault"),
        ('mqtt.broker = "off"', True, "fault"),
        ("", True, "warning"),
        ('display.host = "0.0.0.0"', False, "warning"),
        ('mqtt.ward_file = "ward.toml"', False, "warning"),
        ("buzzer.pin = 0", False, "ok"),
    ],
)
def test_a_device_that_cannot_sound_is_told_how_to(tmp_path, text, kiosk, verdict):
    if kiosk:
        (tmp_path / KIOSK_UNIT).parent.mkdir(parents=True)
        (tmp_path / KIOSK_UNIT).symlink_to("unit")
    found = check_sound(settings_of(tmp_path, text), tmp_path)
    assert found.verdict == verdict and ("[buzzer]" in found.detail) == (verdict != "ok")


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ('model = "/home/pi/model.onnx"', ["model"]),
        ('model = "/srv/../tmp/model.onnx"', ["model"]),
        ('display.certificate = "/root/display.crt"', ["certificate"]),
        ('model = "/homework/model.onnx"', []),
        ('model = "/etc/cardioedge/model.onnx"', []),
    ],
)
def test_files_that_the_installed_services_cannot_see_are_faults(tmp_path, text, hidden):
    settings = settings_of(tmp_path, text)
    assert not list(check_hidden_files(settings, tmp_path))
    (tmp_path / HARDENING).parent.mkdir(parents=True)
    (tmp_path / HARDENING).touch()
    found = list(check_hidden_files(settings, tmp_path))
    assert [each.detail.split()[0] for each in found] == hidden
    assert all(each.verdict == "fault" and "/etc/cardioedge" in each.detail for each in found)
