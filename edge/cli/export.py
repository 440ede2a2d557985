"""`cardioedge export`."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import with_settings

if TYPE_CHECKING:
    from edge.settings import Settings

OTHERS_NAMED = 20


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "edf", "fhir", "training"], case_sensitive=False),
    required=True,
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    required=True,
    help="The file to write. For csv, a folder or the name of the vitals file.",
)
@click.option("--person", help="Default: the current or last person; for training, everyone.")
@click.option("--from", "start", metavar="TIME", help="Such as '2026-03-01 22:00'.")
@click.option("--to", "end", metavar="TIME")
@click.option("--timezone", metavar="ZONE", help="Of --from and --to. Default: this machine's.")
@click.option(
    "--include-simulated", is_flag=True, help="For training: use simulated and replayed logs too."
)
@with_settings
def command(
    settings: "Settings",
    kind: str,
    out: Path,
    person: str | None,
    start: str | None,
    end: str | None,
    timezone: str | None,
    include_simulated: bool,
) -> None:
    """Export one person's log, or a training table of everyone in the data directory.

    \b
    Example:
      cardioedge export --format edf --out night.edf --from '2026-03-01 22:00'
    """
    from edge.exports.csv_files import export_csv
    from edge.exports.edf import export_edf
    from edge.exports.fhir import export_fhir
    from edge.exports.training import export_training
    from edge.log.files import archived, find_logs
    from edge.log.kinds import DATA_OF, pseudonym
    from edge.log.moments import find_zone, parse_time
    from edge.log.reading import has_data, log_of, select
    from edge.log.store import Log

    zone = find_zone(timezone)
    first = -inf if start is None else parse_time(start, zone)
    last = inf if end is None else parse_time(end, zone)
    if last <= first:
        raise click.UsageError("--to must come after --from.")
    if kind == "training":
        logs = find_logs(settings)
        written = export_training(logs, out, person, first, last, include_simulated)
        click.echo(
            f"Wrote {out}: {written.people} people, {written.undiagnosed} with no diagnosis."
        )
        if written.never_known:
            click.echo(f"Nobody has a value of: {', '.join(written.never_known)}.")
        if written.simulated_logs_left_out:
            click.echo(f"Simulated or replayed logs left out: {written.simulated_logs_left_out}.")
        for damaged in (earlier for log in logs for earlier in archived(log, "damaged")):
            click.echo(f"A damaged log is left out. To try it: --data-dir {damaged.parent}")
        return
    export = {"csv": export_csv, "edf": export_edf, "fhir": export_fhir}[kind]
    with Log.open(log_of(settings, person)) as log:
        selection = select(log, person, first, last)
        paths = export(log, selection, out)
        others = [p for p in log.people() if p != selection.person and has_data(log, p)]
        data = DATA_OF[log.mode] + " data" if log.mode and log.simulated else "data"
    click.echo(f"Wrote the {data} of {pseudonym(selection.person) or 'an unnamed person'} to:")
    for path in paths:
        click.echo(f"  {path}")
    if others and person is None:
        click.echo(f"Others in this log, for --person: {', '.join(others[-OTHERS_NAMED:])}")
    for earlier in archived(log.path):
        click.echo(f"This device has an earlier log. To export it: --data-dir {earlier.parent}")
