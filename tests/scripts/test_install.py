"""The installer's parts that can be tried on scratch files. scripts/try_install tries the whole."""

import shutil
import subprocess
from pathlib import Path

import pytest

from edge.doctor.account import REAL_TIME_LIMIT
from sensors.acquisition import PRIORITIES
from tests.conftest import require_program

CHECKOUT = Path(__file__).parents[2]
UNITS = CHECKOUT / "systemd"
CONFIG = "dtoverlay=vc4-kms-v3d\n[cm4]\notg_mode=1\n"


def edit(config, *functions):
    calls = "; ".join(f'{function} "$1"' for function in functions)
    script = f'set -eu; say() {{ printf "%s\\n" "$@"; }}; step() {{ :; }}; . "$0"; {calls}'
    part = CHECKOUT / "scripts/installer/buses.sh"
    subprocess.run(["bash", "-c", script, part, config], check=True)
    return config.read_text()


@pytest.mark.parametrize("before", [CONFIG, CONFIG.rstrip(), CONFIG.replace("\n", "\r\n")])
def test_buses_are_turned_on_once_for_every_model_and_off_again(tmp_path, before):
    (config := tmp_path / "config.txt").write_text(before)
    lines = edit(config, "enable_buses", "enable_buses").splitlines()
    for line in ("dtparam=i2c_arm=on", "dtparam=spi=on", "dtoverlay=w1-gpio"):
        assert lines.count(line) == 1 and lines.index(line) > lines.index("[all]")
    assert edit(config, "disable_buses", "disable_buses") == CONFIG


def test_the_owners_lines_stay(tmp_path):
    (config := tmp_path / "config.txt").write_text("dtoverlay=w1-gpio,gpiopin=5\n")
    text = edit(config, "enable_buses")
    assert text.count("w1-gpio") == 1
    config.write_text(text + "hdmi_safe=1\n")
    assert edit(config, "disable_buses") == "dtoverlay=w1-gpio,gpiopin=5\nhdmi_safe=1\n"
    config.write_text(unended := "# cardioedge: start\nhdmi_safe=1\n")
    assert edit(config, "disable_buses") == unended


@pytest.mark.parametrize("unit", sorted(path.name for path in UNITS.glob("*.service")))
def test_each_unit_verifies_and_never_gives_up(tmp_path, unit):
    shutil.copy(UNITS / unit, tmp_path)
    text = (UNITS / unit).read_text()
    if "hardening.conf" in text:
        (tmp_path / f"{unit}.d").mkdir()
        shutil.copy(UNITS / "hardening.conf", tmp_path / f"{unit}.d")
    verify = [require_program("systemd-analyze"), "verify", tmp_path / unit]
    done = subprocess.run(verify, capture_output=True, text=True)
    assert done.returncode == 0 and "cardioedge" not in done.stderr, done.stderr
    assert {"StartLimitIntervalSec=0", "Restart=always"} <= set(text.splitlines())


def test_the_monitors_unit_allows_the_samplers_priorities():
    assert f"LimitRTPRIO={REAL_TIME_LIMIT}\n" in (UNITS / "cardioedge.service").read_text()
    assert max(PRIORITIES.values()) <= REAL_TIME_LIMIT


# A systemd in which a service behaves as the file `behaviour` in the current release says.
UPGRADE = r"""
set -euo pipefail
say() { printf '%s\n' "$@"; }; step() { :; }; fail() { say "$@" >&2; exit 1; }
checkout=$0 role=collector release=$1/new
for part in program settings services; do . "$checkout/scripts/installer/$part.sh"; done
PROGRAM=$1 COMMAND=$1/command UNITS=$1/units BROKER=$1/broker
is_running() { :; }; sleep() { :; }
systemctl() {
    case "$* $(<"$PROGRAM/current/behaviour")" in
        restart*fails | *is-active*ends) return 1 ;;
        restart*) readlink "$PROGRAM/current" >"$PROGRAM/running" ;;
        show*loops) say "$SRANDOM" ;;
    esac
}
start_release
"""


def upgrade(folder, old, new):
    for name, behaviour in (("old", old), ("new", new)):
        (folder / name).mkdir()
        (folder / name / "behaviour").write_text(behaviour)
    (folder / "current").symlink_to(folder / "old")
    (folder / "units").mkdir()
    (folder / "units/cardioedge-display.service").write_text("old unit")
    return subprocess.run(["bash", "-c", UPGRADE, CHECKOUT, folder], capture_output=True, text=True)


@pytest.mark.parametrize("new", ["works", "fails", "ends", "loops"])
def test_an_upgrade_is_kept_only_if_it_stays_up(tmp_path, new):
    done, undone = upgrade(tmp_path, "works", new), new != "works"
    assert (done.returncode, "earlier one is running" in done.stderr) == (undone, undone)
    kept = tmp_path / ("old" if undone else "new")
    assert (tmp_path / "current").readlink() == kept
    assert (tmp_path / "running").read_text() == f"{kept}\n"
    assert ((tmp_path / "units/cardioedge-display.service").read_text() == "old unit") == undone


def test_an_earlier_version_that_fails_too_is_not_called_running(tmp_path):
    done = upgrade(tmp_path, "loops", "fails")
    assert done.returncode == 1 and "does not stay up either" in done.stderr
