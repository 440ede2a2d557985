from pathlib import PosixPath

import pytest

from edge.errors import UserError
from edge.settings import load_settings


@pytest.fixture
def load(tmp_path):
    def from_text(text, **overrides):
        (tmp_path / "cardioedge.toml").write_text(text)
        return load_settings(tmp_path / "cardioedge.toml", **overrides)

    return from_text


def test_paths_are_relative_to_the_file_and_options_win(load, tmp_path):
    settings = load('device = "bed-1"\ndata_dir = "data"', device="bed-2")
    assert settings.log_path("simulated") == tmp_path / "data" / "bed-2.db"


def test_each_mode_has_its_own_default_device(load):
    names = [load("").device_name(mode) for mode in ("live", "simulated", "replay")]
    assert names[1:] == ["simulated", "replay"]
    assert names[0] not in names[1:]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("devise = 'a'", "devise"),
        ("[mqtt]\nbrokr = 'a'", "brokr"),
        ("[buzzer]\npin = 99", "buzzer.pin"),
        ("[signals]\ntemperature_site = 'ear'", "signals.temperature_site"),
        ("model = 3", "model"),
        ("data_dir = '~no-such-user/a'", "unknown user.*data_dir"),
        ("device = '../other'", "device name"),
        ("device = 'a/#'", "device name"),
        ("a = 1\ndevice = ", "line 2|end of document"),
        ("a = " + "[" * 5000, "not valid"),
        ("#" * 2_000_000, "too large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_cause(load, text, named):
    with pytest.raises(UserError, match=named):
        load(text)


def test_system_settings_in_a_closed_folder_are_not_taken_as_absent(monkeypatch):
    class Closed(PosixPath):  # root, as in CI, can open any real folder
        def stat(self, **_):
            raise PermissionError

    monkeypatch.setattr("edge.settings.SYSTEM_FILE", Closed("/closed/cardioedge.toml"))
    with pytest.raises(UserError, match="sudo"):
        load_settings()
