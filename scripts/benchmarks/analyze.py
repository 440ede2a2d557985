"""`cardioedge analyze` against NeuroKit2, each as a whole command on one core, and its memory.

python -m scripts.benchmarks.analyze [--data ../shared/data] [--only speed|memory]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
STRIP_RATE = 500  # cpsc2019's files state none
WORKLOADS = {
    "One strip of 10 s": ("ecg/cpsc2019/data_*.mat", 1),
    "25 strips of 10 s": ("ecg/cpsc2019/data_*.mat", 25),
    "40 strips of about 30 s": ("ecg/af/cinc2017/*.hea", 40),
    "2 x 30 min of ECG": ("ecg/mitdb/*.hea", 2),
    "5 x 8 min of ECG and pulse": ("ppg/bidmc/*Signals.csv.gz", 5),
}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


class Cost(NamedTuple):
    cpu_s: float
    peak_mb: float


def cost_of(*arguments: object) -> Cost:
    """Of a Python process. This one imports little, since a child inherits its peak memory."""
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | ONE_THREAD)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise click.ClickException(f"{' '.join(command)} failed")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(paths: Sequence[Path], out: Path) -> Cost:
    rate = ("--rate", STRIP_RATE) if paths[0].suffix == ".mat" else ()
    return cost_of("-m", "edge", "analyze", *paths, *rate, "--jobs", 1, "--out", out)


def step(name: str, *arguments: object) -> Cost:
    return cost_of("-W", "ignore", "-m", "scripts.benchmarks.analyze", name, *arguments)


@click.group(invoke_without_command=True, help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default=DATA)
@click.option("--only", type=click.Choice(["speed", "memory"]))
@click.pass_context
def main(context: click.Context, data: Path, only: str | None) -> None:
    if context.invoked_subcommand:
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if only != "memory":
            click.echo("| Work | CPU, s | NeuroKit2 | Times as fast | Memory, MB | NeuroKit2 |")
            for label, (pattern, count) in WORKLOADS.items():
                paths = sorted(data.glob(pattern))[:count]
                we, they = ours(paths, scratch), step("neurokit", *paths)
                click.echo(
                    f"| {label} | {we.cpu_s:.1f} | {they.cpu_s:.1f} | {they.cpu_s / we.cpu_s:.1f} "
                    f"| {we.peak_mb:.0f} | {they.peak_mb:.0f} |"
                )
        if only != "speed":
            click.echo("| Hours of ECG, pulse and breathing | CPU, s | Memory, MB |")
            for hours in (1, 24):
                step("repeat", min(data.glob("ppg/bidmc/*Signals.csv.gz")), hours, scratch)
                we = ours([scratch / "long.hea"], scratch)
                click.echo(f"| {hours} | {we.cpu_s:.1f} | {we.peak_mb:.1f} |")


@main.command(hidden=True)
@click.argument("paths", nargs=-1, type=Path)
def neurokit(paths: Sequence[Path]) -> None:
    """Reads each file with its usual library, and writes nothing."""
    import neurokit2
    import pandas

    for path in paths:
        if path.suffix == ".mat":
            from scipy.io import loadmat

            neurokit2.ecg_process(loadmat(path)["ecg"].ravel(), STRIP_RATE)
        elif path.suffix == ".hea":
            import wfdb

            record = wfdb.read_record(path, layout="uniform", channels=[0])
            neurokit2.ecg_process(record.signals.values[:, 0], record.metadata.fs)
        else:
            table = pandas.read_csv(path, skipinitialspace=True)
            neurokit2.ecg_process(table["II"], 125)
            neurokit2.ppg_process(table["PLETH"], 125)


@main.command(hidden=True)
@click.argument("path", type=Path)
@click.argument("hours", type=int)
@click.argument("folder", type=Path)
def repeat(path: Path, hours: int, folder: Path) -> None:
    """Writes a bidmc recording over and over, as the WFDB record `long`."""
    import numpy as np
    import pandas

    names, length = ["II", "PLETH", "RESP"], 125 * 3600 * hours
    table = pandas.read_csv(path, skipinitialspace=True)[names].to_numpy()
    np.resize((4000 * table).astype("<i2"), (length, len(names))).tofile(folder / "long.dat")
    signals = "".join(f"long.dat 16 4000/mV 16 0 0 0 0 {name}\n" for name in names)
    (folder / "long.hea").write_text(f"long {len(names)} 125 {length}\n{signals}")


if __name__ == "__main__":
    main()
