import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.mosquitto import Mosquitto

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def require_program(*names):
    """The path of the first of these programs. Without one the test skips, or in CI fails."""
    search = os.environ["PATH"] + os.pathsep + "/usr/sbin"
    for name in names:
        if path := shutil.which(name, path=search):
            return path
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and tables."""
    if not DATA.is_dir():
        pytest.skip("needs the recordings in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def chromium():
    return require_program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def mosquitto(tmp_path):
    """A running broker on loopback."""
    broker = Mosquitto(require_program("mosquitto"), tmp_path / "mosquitto")
    broker.start()
    yield broker
    broker.stop()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """Keeps tests away from the user's own data and settings."""
    home = tmp_path_factory.mktemp("home")
    (home / "empty.toml").touch()
    os.environ["XDG_DATA_HOME"] = str(home / "data")
    os.environ["XDG_CACHE_HOME"] = str(home / "cache")
    os.environ["CARDIOEDGE_CONFIG"] = str(home / "empty.toml")


@pytest.fixture(scope="session")
def cardioedge():
    """Runs the command line as a user would, and returns the finished process."""

    def run(*arguments, check=True, **options):
        command = [sys.executable, "-m", "edge", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert not check or result.returncode == 0, result.stderr
        return result

    return run
