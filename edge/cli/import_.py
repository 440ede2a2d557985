"""`cardioedge import`."""

from pathlib import Path
from time import time
from typing import TYPE_CHECKING

import click

from edge.cli.options import with_settings

if TYPE_CHECKING:
    from edge.glucose.timestamps import DateOrder
    from edge.settings import Settings


@click.group()
def command() -> None:
    """Import readings from another device.

    \b
    Example:
      cardioedge import glucose libreview.csv --timezone Europe/Berlin
    """


@command.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--timezone", metavar="ZONE", help="Of the meter's clock. Default: this machine's.")
@click.option(
    "--date-order",
    type=click.Choice(["dmy", "mdy"], case_sensitive=False),
    help="Needed only if the file's own dates cannot settle it.",
)
@click.option("--fasting", metavar="TIME", help="A reading taken fasting, which then sets V6.")
@click.option("--person", help="Default: whoever is admitted now.")
@with_settings
def glucose(
    settings: "Settings",
    file: Path,
    timezone: str | None,
    date_order: "DateOrder | None",
    fasting: str | None,
    person: str | None,
) -> None:
    """Import a LibreView CSV export. Readings that the log already has are skipped.

    \b
    Example:
      cardioedge import glucose libreview.csv --fasting '2026-03-01 07:30'
    """
    from edge.glucose.importing import fasting_reading, import_readings
    from edge.glucose.libreview import read_export
    from edge.log.kinds import is_named
    from edge.log.moments import find_zone, iso, parse_time
    from edge.log.store import Log
    from edge.person.values import LIFETIMES_S
    from edge.ward.copies import is_collectors

    if is_collectors(settings):
        raise click.ClickException(
            f"{settings.data_dir} holds a collector's copies. Import on the device itself."
        )
    zone = find_zone(timezone)
    export = read_export(file, zone, date_order)
    fasted = fasting_reading(export, None if fasting is None else parse_time(fasting, zone))
    if person is not None and not settings.log_path().exists():
        raise click.ClickException(f"There is no {settings.log_path()}, so nothing of {person!r}.")
    with Log.open(settings.log_path(), write=True) as log:
        imported = import_readings(log, export.readings, fasted, person)

    readings = export.readings
    whose = f" for {imported.person}" if is_named(imported.person) else ""
    click.echo(
        f"Added {imported.added} readings{whose} to {log.path}; "
        f"{len(readings) - imported.added} were there already.\n"
        f"They run from {iso(readings[0].time)} to {iso(readings[-1].time)}, "
        f"taking the meter's clock as {timezone or 'local time'}."
    )
    if imported.in_another_zone:
        click.echo(
            f"{imported.in_another_zone} were first imported in another time zone, "
            "and keep the times that they got then."
        )
    if export.out_of_range:
        click.echo(f"{export.out_of_range} readings of LO or HI have no number and were left out.")
    if fasted and imported.fasting_used and time() - fasted.time > LIFETIMES_S["fasting_sugar"]:
        click.echo(
            f"The fasting {fasted.mg_dl:g} mg/dL at {iso(fasted.time)} is stored, "
            "but is over a year old, so it no longer counts as V6."
        )
    elif fasted and imported.fasting_used:
        click.echo(f"V6 is set from the fasting {fasted.mg_dl:g} mg/dL at {iso(fasted.time)}.")
    elif fasted:
        click.echo("V6 is unchanged: the log has a fasting value that is at least as recent.")
    else:
        click.echo("V6 is unchanged: no reading is known to be fasting (see --fasting).")
