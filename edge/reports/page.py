"""Puts a digest on one self-contained page."""

import math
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

# What fits on one sheet of A4 or Letter. The rest shows only on a screen.
PRINTED_ALARM_ROWS = 8
PRINTED_STRIPS = range(2, 5)  # more only where the trends leave room
PRINTED_NOTES = 3
LISTED = 500
# Heights are in the charts' units. Should the text run longer, page.css shrinks the trends.
FREE_HEIGHT = 925
STRIP_HEIGHT = 119
LINE_HEIGHT = 18.5
KINDS_ON_A_LINE = 7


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
    one_by_one = len(digest.episodes) <= PRINTED_ALARM_ROWS
    alarm_lines = 1 + len(digest.episodes if one_by_one else alarms[:PRINTED_ALARM_ROWS])
    lines = max(alarm_lines + bool(digest.quiet), sum(1 + 0.7 * bool(r.why_not) for r in coverage))
    lines += math.ceil(len(alarms[PRINTED_ALARM_ROWS:]) / KINDS_ON_A_LINE)
    lines += min(len(digest.notes), PRINTED_NOTES) + len(heading.notes)
    lines += 2 * bool(digest.prediction) + bool(digest.glucose)
    room = FREE_HEIGHT - LINE_HEIGHT * lines
    spare = room - charts.good_height(digest)
    fitting = [count for count in PRINTED_STRIPS if STRIP_HEIGHT * count <= spare]
    printed = drawn[: max(fitting, default=PRINTED_STRIPS[0])]
    return (
        _templates()
        .get_template("page.html")
        .render(
            heading=heading,
            digest=digest,
            clock=timescale,
            tiles=figures.tiles(digest),
            chart=charts.trend_chart(digest, timescale, room - STRIP_HEIGHT * len(printed)),
            coverage=coverage,
            one_by_one=one_by_one,
            alarms=alarms[:PRINTED_ALARM_ROWS],
            other_alarms=alarms[PRINTED_ALARM_ROWS:],
            strips=printed,
            other_strips=drawn[len(printed) :],
            glucose_share=figures.glucose_share(digest),
            notes=digest.notes[-PRINTED_NOTES:],
            listed=LISTED,
            was_paused=partial(figures.was_paused, digest),
        )
    )
