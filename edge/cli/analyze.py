"""cardioedge analyze"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def _channels(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    channels: dict[str, str] = {}
    for text in given:
        channel, _equals, name = (part.strip() for part in text.partition("="))
        if not name:
            raise click.BadParameter(f"write {text!r} as CHANNEL=NAME, such as ecg=MLII.")
        if channels.setdefault(channel.lower(), name) != name:
            raise click.BadParameter(f"{channel} is given twice.")
    return channels


def recording_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --channel and --rate, passed as `channels` and `rate`."""
    channel = click.option(
        "--channel",
        "channels",
        multiple=True,
        callback=_channels,
        metavar="CHANNEL=NAME",
        help="Take ecg, pleth, red, ir, breath, cuff, ax, ay, az, temperature or time from the "
        "signal with this name, or number from 1; `none` leaves it out. "
        "May end in ,unit=uV or ,scale=K,offset=B.",
    )
    rate = click.option(
        "--rate", type=float, metavar="HZ", help="Samples a second, for files that give no rate."
    )
    return channel(rate(command))


@click.command()
@click.argument("recordings", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Each recording's results go in a folder of its name in here.",
)
@recording_options
@click.option(
    "--diagnostic-bandwidth",
    is_flag=True,
    help="The ECG was recorded down to 0.05 Hz, so its ST level can be measured.",
)
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the SpO2 curve and temperature site from this settings file.",
)
@click.option("--jobs", type=click.IntRange(min=1), help="Recordings at once. Default: one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
def command(
    recordings: tuple[Path, ...],
    out: Path,
    channels: dict[str, str],
    rate: float | None,
    diagnostic_bandwidth: bool,
    config: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    """Find beats, vitals and alarms in WFDB, EDF, MATLAB or CSV recordings.

    Writes beats.csv, vitals.csv, events.csv, hrv.csv and report.html for each.

    \b
    Examples:
      cardioedge analyze mitdb/*.hea --out results
      cardioedge analyze capture.txt --channel ecg=2 --rate 250 --out results
    """
    from tqdm import tqdm

    from edge.analysis.batch import analyze_all
    from edge.analysis.run import Options, signal_settings

    options = Options(channels, rate, signal_settings(config, diagnostic_bandwidth))
    failures = 0
    layout = "{percentage:3.0f}% {bar} {elapsed}, {remaining} left"
    with tqdm(total=1.0, bar_format=layout, disable=None, leave=False) as bar:

        def show(share: float) -> None:
            bar.update(min(share, 1.0) - bar.n)

        for outcome in analyze_all(recordings, out, options, jobs, scheduler, show):
            with bar.external_write_mode():
                for note in outcome.notes:
                    click.echo(f"{outcome.path}: {note}", err=True)
                click.echo(("Error: " if outcome.failed else "") + outcome.text, err=outcome.failed)
            failures += outcome.failed
    if failures:
        raise SystemExit(1)
