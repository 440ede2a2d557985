"""`cardioedge ward`"""

from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.alarms.catalogue import ALARMS
from edge.cli.options import with_settings

if TYPE_CHECKING:
    from edge.settings import Settings


def _show(rows: Iterable[dict[str, object]]) -> None:
    from tabulate import tabulate

    click.echo(tabulate(rows, "keys", disable_numparse=True) or "There are none.")


@click.group("ward")
def command() -> None:
    """List a collector's devices, people and alarms, and roll out a model.

    \b
    Example:
      cardioedge ward status --data-dir ward
    """


@command.command("status")
@with_settings
def status(settings: "Settings") -> None:
    """List each device's person, last reading and model, and what waits to reach it.

    \b
    Example:
      cardioedge ward status --data-dir ward
    """
    from edge.mqtt.errands.outbox import Outbox
    from edge.ward import copies, overview

    _show(overview.devices(copies.require_copies(settings), Outbox(settings.data_dir)))


@command.command("people")
@with_settings
def people(settings: "Settings") -> None:
    """List everyone with their device, dates and diagnosis.

    A name that starts with _ is a time with nobody admitted.

    \b
    Example:
      cardioedge ward people --data-dir ward
    """
    from edge.ward import copies, overview

    _show(overview.people(copies.require_copies(settings)))


@command.command("alarms")
@click.option("--person", help="Default: everyone.")
@click.option(
    "--kind",
    multiple=True,
    type=click.Choice(list(ALARMS), case_sensitive=False),
    metavar="KIND",
    help="Such as asystole. Default: all but the technical ones.",
)
@click.option("--from", "start", metavar="TIME", help="Such as '2026-03-01 22:00', in local time.")
@click.option("--to", "end", metavar="TIME")
@with_settings
def alarms(
    settings: "Settings",
    person: str | None,
    kind: tuple[str, ...],
    start: str | None,
    end: str | None,
) -> None:
    """List past alarms. `report` draws the ECG behind them, and `export` writes it out.

    \b
    Example:
      cardioedge ward alarms --data-dir ward --kind asystole
    """
    from edge.log.moments import parse_time
    from edge.ward import copies, overview

    first = -inf if start is None else parse_time(start)
    last = inf if end is None else parse_time(end)
    kinds = kind or [name for name, alarm in ALARMS.items() if not alarm.technical]
    _show(overview.alarms(copies.require_copies(settings), person, first, last, kinds))


@command.command("rollout")
@click.argument("model", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--only", multiple=True, metavar="PATTERN", help="Such devices, as in 'north-*'.")
@with_settings
def rollout(settings: "Settings", model: Path, only: tuple[str, ...]) -> None:
    """Have the collector send MODEL to each device, now or when it is next online.

    \b
    Example:
      cardioedge ward rollout trained/model.onnx --data-dir ward
    """
    from edge.ward.changes import roll_out

    click.echo(roll_out(settings, model, only))
