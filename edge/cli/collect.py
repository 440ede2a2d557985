"""`cardioedge collect`"""

from typing import TYPE_CHECKING

import click

from edge.cli.options import log_to_stderr, with_settings

if TYPE_CHECKING:
    from edge.settings import Settings


@click.command("collect")
@click.option("--broker", metavar="URL", help="Default: mqtt.broker in the settings.")
@click.option(
    "--only", multiple=True, metavar="PATTERN", help="Take only such devices, as in 'north-*'."
)
@click.option(
    "--share", default="1/1", metavar="K/N", help="Be the Kth of N collectors that share devices."
)
@with_settings
def command(settings: "Settings", broker: str | None, only: tuple[str, ...], share: str) -> None:
    """Keep a copy of each device's log, as DATA_DIR/<device>.db, until stopped.

    It finds the devices on the broker, and asks each for the entries that it lacks.

    \b
    Example:
      cardioedge collect --broker mqtt://127.0.0.1:1883 --data-dir ward
    """
    import signal
    import threading

    from msgspec.structs import replace

    from edge.mqtt.collector import Collector, device_filter

    log_to_stderr()
    wanted = device_filter([*only, settings.device] if settings.device else only, share)
    mqtt = replace(settings.mqtt, broker=broker or settings.mqtt.broker)
    collector = Collector(mqtt, settings.notify, settings.data_dir, wanted)
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    click.echo(f"Collecting {settings.device or 'devices'} into {settings.data_dir}", err=True)
    collector.run(stop)
    click.echo(collector.summary(), err=True)
