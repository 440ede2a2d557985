"""The Pi itself: how promptly it samples, and its power, clock and disk."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from edge.doctor.finding import Finding
from edge.log.clock import Clock
from edge.settings import Settings

# By lane: half of an ECG slot, and a third of the time that the MAX30102's FIFO has to spare.
MOST_LATE_MS = {"adc": 2, "i2c": 40}
# Bits of the firmware's get_throttled.
LOW_VOLTAGE_NOW, LOW_VOLTAGE_SINCE_BOOT = 1, 1 << 16
HOT_C = 80
DAY_OF_RECORDING_MB = 100


def check_jitter(lateness: Mapping[str, Sequence[float]]) -> Finding:
    lane = next((lane for lane in MOST_LATE_MS if lateness.get(lane)), None)
    if lane is None:
        return Finding("skipped", "jitter", "no sensor needs exact timing")
    median, worst = np.percentile(lateness[lane], (50, 99)) * 1000
    seen = f"reads are {median:.2f} ms late, and 99% within {worst:.2f} ms"
    if worst <= MOST_LATE_MS[lane]:
        return Finding("ok", "jitter", seen)
    advice = "stop other programs (see top), and use sudo for the service's real-time priority"
    return Finding("warning", "jitter", f"{seen}, against {MOST_LATE_MS[lane]} ms: {advice}")


def check_power(root: Path) -> Finding:
    # The first keeps its history, but newer kernels may have only the second.
    flags = [
        *(int(f.read_text(), 16) for f in root.glob("sys/devices/platform/*/*/get_throttled")),
        *(
            int(alarm.read_text())
            for alarm in root.glob("sys/class/hwmon/*/in0_lcrit_alarm")
            if alarm.with_name("name").read_text().strip() == "rpi_volt"
        ),
    ]
    if not flags:
        return Finding("skipped", "power", "only a Raspberry Pi reports its supply")
    advice = "use a charged battery that gives 5 V at 3 A, and a short, thick cable"
    if any(each & LOW_VOLTAGE_NOW for each in flags):
        return Finding("fault", "power", f"the supply is too low: {advice}")
    if any(each & LOW_VOLTAGE_SINCE_BOOT for each in flags):
        return Finding("warning", "power", f"the supply has dipped since boot: {advice}")
    heat = root / "sys/class/thermal/thermal_zone0/temp"
    if heat.exists() and (celsius := int(heat.read_text()) / 1000) >= HOT_C:
        advice = "fit a heat sink, and keep it clear of bedding"
        return Finding("warning", "power", f"the processor is at {celsius:.0f} °C: {advice}")
    return Finding("ok", "power", "no low voltage")


def check_clock(clock: Clock) -> Finding:
    if clock.synced():
        return Finding("ok", "clock", "set by a time server")
    advice = "join a network, and run sudo timedatectl set-ntp true"
    return Finding("warning", "clock", f"no time server has set it, so dates may be off: {advice}")


def check_disk(settings: Settings) -> Finding:
    folder = settings.data_dir
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"probe")
            os.fsync(probe.fileno())
    except OSError as error:
        advice = f"run this with sudo, or set data_dir; see also df -h {folder}"
        return Finding("fault", "disk", f"cannot write in {folder} ({error.strerror}): {advice}")
    total, _, free = shutil.disk_usage(folder)
    spare_mb = (free - settings.storage.reserve_bytes(total)) // 10**6
    seen = f"{free / 10**9:.1f} GB free in {folder}"
    if spare_mb < DAY_OF_RECORDING_MB:
        advice = "free some space (sudo apt clean), or fit a larger card"
        return Finding("warning", "disk", f"{seen}, so old waveforms will be deleted: {advice}")
    return Finding("ok", "disk", seen)
