"""Runs the daemon on an emulated Pi 4 processor with aarch64 wheels, beside a native run.

It shows what runs, not how fast. Needs qemu-aarch64-static, micromamba and uv.

    python -m scripts.try_pi4 FOLDER [--python 3.11 --python 3.13]
"""

import argparse
import os
import shlex
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from edge.entries import Event, Prediction, Vitals
from edge.log.rows import decode

CHECKOUT = Path(__file__).resolve().parents[1]
PLATFORM = "aarch64-manylinux_2_34"  # the emulated system's glibc; Bookworm's is newer
CRASHING = "onnxruntime==1.21.0"
# onnxruntime picks its instructions from this file, and would otherwise read the host's.
CPUINFO = "".join(
    f"processor\t: {core}\nBogoMIPS\t: 108.00\nFeatures\t: fp asimd evtstrm crc32 cpuid\n"
    "CPU implementer\t: 0x41\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: 0xd08\n"
    "CPU revision\t: 3\n\n"
    for core in range(4)
)
SLOWNESS = "pipeline_stalled"  # which an emulator on a busy machine may well raise
TOLERANCES = {"heart_rate": 0.5, "pulse_rate": 0.5, "spo2": 0.2, "breathing_rate": 0.5}


class Outcome(NamedTuple):
    vitals: dict[str, float]
    alarms: set[str]
    prediction: Prediction


def run(*command: object, **variables: str) -> None:
    words = [str(word) for word in command]
    done = subprocess.run(words, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{shlex.join(words)} failed:\n{done.stderr}")


def install_wheels(target: Path, version: str, *wanted: object) -> None:
    # Nothing may need a compiler. sdnotify has no wheel, but is plain Python.
    run(
        *("uv", "pip", "install", "--python", sys.executable, "--target", target),
        *("--python-version", version, "--python-platform", PLATFORM),
        *("--only-binary", ":all:", "--no-binary", "sdnotify", *wanted),
    )


def emulated_python(prefix: Path, version: str) -> Path:
    """A script that stands in for python, so that the daemon's children are emulated too."""
    if not (prefix / "conda-meta").exists():
        run(
            *("micromamba", "create", "--yes", "--prefix", prefix, "--platform", "linux-aarch64"),
            *("--channel", "conda-forge", f"python={version}", "sysroot_linux-aarch64=2.34"),
            CONDA_OVERRIDE_GLIBC="2.34",
        )
    sysroot = prefix / "aarch64-conda-linux-gnu/sysroot"
    (sysroot / "proc").mkdir(exist_ok=True)
    (sysroot / "proc/cpuinfo").write_text(CPUINFO)
    packages = prefix / f"lib/python{version}/site-packages"
    install_wheels(packages, version, "-r", CHECKOUT / "pyproject.toml", "--extra", "display")
    python, real = prefix / "bin/pi4-python", prefix / f"bin/python{version}"
    python.write_text(
        "#!/bin/sh\nulimit -c 0\nexec qemu-aarch64-static -cpu cortex-a72 "
        f'-L {shlex.quote(str(sysroot))} -0 "$0" {shlex.quote(str(real))} "$@"\n'
    )
    python.chmod(0o755)
    return python


def desaturate(python: Path, *first_on_path: Path) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "settings.toml")
        settings.write_text('device = "pi4"\ndata_dir = "."\n[mqtt]\nbroker = "off"\n')
        for arguments in (
            "patient set --age 60 --sex male --chest-pain typical",
            "run --simulate desaturation --speed max --duration 90",
        ):
            run(
                *(python, "-P", "-m", "edge", *arguments.split(), "--config", settings),
                PYTHONPATH=os.pathsep.join(map(str, (*first_on_path, CHECKOUT))),
            )
        with closing(sqlite3.connect(Path(folder, "pi4.db"))) as log:
            entries = [decode(body) for (body,) in log.execute("SELECT body FROM entries")]
    last = [entry for entry in entries if isinstance(entry, Vitals)][-1]
    return Outcome(
        {name: float(last.values[name]) for name in TOLERANCES},
        {entry.alarm for entry in entries if isinstance(entry, Event)} - {SLOWNESS},
        [entry for entry in entries if isinstance(entry, Prediction)][-1],
    )


def monitors_alike(one: Outcome, other: Outcome) -> bool:
    close = all(abs(one.vitals[n] - other.vitals[n]) <= most for n, most in TOLERANCES.items())
    return close and one.alarms == other.alarms and "low_spo2" in one.alarms


def report(name: str, outcome: Outcome, passed: bool) -> bool:
    risk = outcome.prediction.probability or outcome.prediction.reason
    print(f"{'ok' if passed else 'FAIL':5}{name}: {outcome.vitals} {outcome.alarms} {risk}")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the emulated systems are kept")
    parser.add_argument("--python", action="append", help="default: 3.11 and 3.13")
    options = parser.parse_args()
    native = desaturate(Path(sys.executable))
    expected = native.prediction.probability or 0
    passed = [report("native", native, expected > 0)]
    for version in options.python or ("3.11", "3.13"):
        prefix = options.folder.absolute() / f"pi4-{version}"
        python = emulated_python(prefix, version)
        outcome = desaturate(python)
        scores_alike = abs((outcome.prediction.probability or 0) - expected) < 1e-4
        passed.append(report(version, outcome, monitors_alike(native, outcome) and scores_alike))

        install_wheels(prefix / "crashing", version, "--no-deps", CRASHING)
        outcome = desaturate(python, prefix / "crashing")
        says_why = "crashed" in (outcome.prediction.reason or "")
        survives = monitors_alike(native, outcome) and says_why
        passed.append(report(f"{version}, {CRASHING}", outcome, survives))
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
