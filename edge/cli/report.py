"""cardioedge report"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from edge.cli.options import with_settings

if TYPE_CHECKING:
    from edge.settings import Settings

_SECONDS = {"m": 60, "min": 60, "h": 3600, "d": 86400}


def _length(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d+\.?\d*) ?(m|min|h|d)", text.strip().lower())
    if not match or not float(match[1]):
        raise click.BadParameter(f"write {text!r} as a length of time, such as 90m, 12h or 7d.")
    return float(match[1]) * _SECONDS[match[2]]


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="report.html",
    show_default=True,
    help="The page to write. Print it, or save it as a PDF, from a browser.",
)
@click.option("--person", help="Default: the current or last person.")
@click.option("--from", "start", metavar="TIME", help="Such as '2026-03-01 22:00'.")
@click.option("--to", "end", metavar="TIME", help="Default: the latest reading.")
@click.option(
    "--last",
    callback=_length,
    metavar="LENGTH",
    help="In place of --from: such as 12h or 7d. Default: all there is, up to 7d.",
)
@click.option("--timezone", metavar="ZONE", help="Such as Europe/Berlin. Default: this machine's.")
@with_settings
def command(
    settings: "Settings",
    out: Path,
    person: str | None,
    start: str | None,
    end: str | None,
    last: float | None,
    timezone: str | None,
) -> None:
    """Write one person's night or week as one printable page.

    \b
    Example:
      cardioedge report --last 12h --out night.html
    """
    from edge.log.moments import find_zone, parse_time
    from edge.log.reading import log_of, select
    from edge.log.store import Log
    from edge.reports.from_log import write_report

    if out.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("--out must end in .html. For a PDF, print the page from a browser.")
    if last and start:
        raise click.UsageError("Give --last or --from, not both.")
    zone = find_zone(timezone)
    first, final = (None if text is None else parse_time(text, zone) for text in (start, end))
    with Log.open(log_of(settings, person)) as log:
        period = write_report(log, select(log, person, first, final), out, zone, last)
    click.echo(f"Wrote {out}: {period}.")
