"""Puts a digest on one self-contained page."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined

from edge.alarms.catalogue import ALARMS
from edge.entries import Mode
from edge.reports import charts, figures, strips
from edge.reports.digest import Digest
from edge.reports.timescale import Timescale, duration

# What fits on one sheet of A4 or Letter, in the charts' units. The rest shows only on a screen.
PRINTED_ALARM_KINDS = 8
PRINTED_STRIPS = 3
PRINTED_NOTES = 2
LISTED = 500
FREE_HEIGHT = 880
STRIP_HEIGHT = 120
LINE_HEIGHT = 19


@dataclass(frozen=True)
class Heading:
    title: str
    source: str
    mode: Mode | Literal["recording"]
    notes: Sequence[str] = ()


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("edge.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"duration": duration, "percent": figures.percent}
    environment.globals |= {"ALARMS": ALARMS, "charts": charts, "STRIP_HEIGHT": strips.HEIGHT}
    return environment


def render(
    heading: Heading, digest: Digest, timescale: Timescale, read: strips.ReadExcerpts
) -> str:
    drawn, alarms = strips.strips(digest, read), figures.alarm_rows(digest)
    coverage = figures.coverage(digest)
    # One line for each kind of alarm, and up to two for each vital's time monitored.
    lines = max(min(len(alarms), PRINTED_ALARM_KINDS) + 3, 1.7 * len(coverage) + 1)
    lines += min(len(digest.notes), PRINTED_NOTES) + len(heading.notes)
    lines += 2 * bool(digest.prediction)
    height = FREE_HEIGHT - STRIP_HEIGHT * len(drawn[:PRINTED_STRIPS]) - LINE_HEIGHT * lines
    return (
        _templates()
        .get_template("page.html")
        .render(
            heading=heading,
            digest=digest,
            clock=timescale,
            tiles=figures.tiles(digest),
            chart=charts.trend_chart(digest, timescale, height),
            coverage=coverage,
            alarms=alarms[:PRINTED_ALARM_KINDS],
            other_alarms=alarms[PRINTED_ALARM_KINDS:],
            strips=drawn[:PRINTED_STRIPS],
            other_strips=drawn[PRINTED_STRIPS:],
            notes=digest.notes[-PRINTED_NOTES:],
            listed=LISTED,
            was_paused=partial(figures.was_paused, digest),
        )
    )
