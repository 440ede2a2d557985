"""`cardioedge run`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.analyze import recording_options
from edge.cli.options import log_to_stderr, simulate_option, with_settings

if TYPE_CHECKING:
    from edge.settings import Settings

SLOWEST = 0.1  # any slower, and the wait for each tick would be a stall


def _speed(_context: click.Context, _option: click.Parameter, text: str) -> float | None:
    if text.lower() == "max":
        return None
    try:
        if SLOWEST <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise click.BadParameter(f"{text!r} is neither a number from {SLOWEST} up nor max.")


def _duration(_context: click.Context, _option: click.Parameter, s: float | None) -> float | None:
    if s is not None and not 0 < s < float("inf"):
        raise click.BadParameter(f"{s:g} is not a number of seconds above 0.")
    return s


@click.command("run")
@simulate_option("Run the real drivers on fake chips. A scenario's name or file; default: normal.")
@click.option("--replay", metavar="RECORDING", type=Path, help="Play a WFDB, EDF or CSV file.")
@recording_options
@click.option(
    "--speed", default="1", metavar="N|max", callback=_speed, help="Times real time. Default: 1."
)
@click.option(
    "--duration",
    type=float,
    callback=_duration,
    metavar="SECONDS",
    help="Stop after this much signal.",
)
@click.option("--broker", metavar="URL", help="mqtt://HOST:PORT, mqtts://HOST:PORT or off.")
@with_settings
def command(
    settings: "Settings",
    simulate: str | None,
    replay: Path | None,
    channels: dict[str, str],
    rate: float | None,
    speed: float | None,
    duration: float | None,
    broker: str | None,
) -> None:
    """Run the monitor on sensors, a simulated patient or a recording.

    It records to <data-dir>/<device>.db and publishes on cardioedge/<device>/. The device is
    this host's name, `simulated` or `replay` unless --device names it.

    \b
    Example:
      cardioedge run --simulate desaturation --speed 10 --duration 300
    """
    if simulate is not None and replay:
        raise click.UsageError("Give --simulate or --replay, not both.")
    if (channels or rate) and not replay:
        raise click.UsageError("--channel and --rate describe a recording: give --replay too.")
    if speed != 1 and simulate is None and not replay:
        raise click.UsageError(
            "Real sensors run in real time: --speed needs --simulate or --replay."
        )

    from msgspec.structs import replace

    from edge.daemon import runs
    from edge.daemon.start import run_daemon

    log_to_stderr()
    if broker:
        settings = replace(settings, mqtt=replace(settings.mqtt, broker=broker))
    if replay:
        from sensors.recordings import open_recording

        run = runs.replayed(open_recording(replay, channels, rate), speed, duration)
    elif simulate is not None:
        run = runs.simulated(settings.sensors, simulate, speed, duration)
    else:
        run = runs.live(settings.sensors, duration)
    run_daemon(settings, run)
