"""A meter's timestamps, which name neither their date order nor their zone."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from dateutil import parser, tz

from edge.errors import UserError

DateOrder = Literal["dmy", "mdy"]
ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")

YEARS = range(2000, 2100)
LONGEST_STEP = timedelta(minutes=20)  # between automatic readings, which are 15 minutes apart
JITTER = timedelta(minutes=1)
_DATE_AND_TIME = re.compile(r"(.*\d.*?)[\sT,]+(\d{1,2})[:.](\d\d(?![./-]\d{4}).*)")
_HALF_DAY_FIRST = re.compile(r"([上下]午|午[前後]|오[전후])\s*(\d[\d:]+)$")
_CJK_MARKS = str.maketrans("年月日년월일", "-- -- ")
_TWO_NUMBERS = re.compile(r"(\d{1,2})\W+(\d{1,2})\W")
_YEAR_FIRST = re.compile(r"\d{4}")
_NO_DATE = datetime(1904, 1, 1)


class _Words(parser.parserinfo):
    AMPM = [("am", "a", "上午", "午前", "오전", "ص"), ("pm", "p", "下午", "午後", "오후", "م")]


_parser = parser.parser(_Words())


class Stamp(NamedTuple):
    text: str
    dates: dict[DateOrder, date]  # what it means in each order that fits
    time: time

    def read_as(self, order: DateOrder) -> datetime:
        return datetime.combine(self.dates[order], self.time)


def parse_stamp(text: str) -> Stamp | None:
    spelt = _HALF_DAY_FIRST.sub(r" \2 \1", text[:60].strip()).translate(_CJK_MARKS)
    match = _DATE_AND_TIME.fullmatch(spelt)
    try:
        if match and (dates := _dates(match[1])):
            return Stamp(text, dates, _time(f"{match[2]}:{match[3]}"))
    except (ValueError, OverflowError):
        pass
    return None


@lru_cache(maxsize=4096)
def _dates(text: str) -> dict[DateOrder, date]:
    numbers = _TWO_NUMBERS.match(text)
    dates = {}
    for order in ORDERS:
        day_first = bool(numbers) and order == "dmy"
        day = _parser.parse(text, _NO_DATE, dayfirst=day_first).date()
        # dateutil swaps day and month when the order asked for does not fit.
        fits = not numbers or int(numbers[1 if day_first else 2]) == day.day
        if fits and day.year in YEARS:
            dates[order] = day
    return dates


@lru_cache(maxsize=4096)
def _time(text: str) -> time:
    return _parser.parse(re.sub(r"(?i)([ap])\.\s?m\.?", r"\1m", text), _NO_DATE).timetz()


def settle_order(stamps: Sequence[Stamp], made: Stamp | None, given: DateOrder | None) -> DateOrder:
    """The one order that fits the readings and the date on which the file was `made`."""
    _refuse_half_converted(stamps)
    misfits = {o: next((s for s in stamps if o not in s.dates), None) for o in ORDERS}
    if given and (misfit := misfits[given]):
        raise UserError(f"the date {misfit.text!r} is not in the order {given}")
    fitting = [order for order in ORDERS if misfits[order] is None]
    if not fitting:
        examples = " and ".join(repr(misfit.text) for misfit in misfits.values() if misfit)
        raise UserError(f"its dates mix day-first and month-first, as in {examples}")
    unclear = next((s for s in stamps if len(set(s.dates.values())) > 1), None)
    if given or len(fitting) == 1 or unclear is None:
        return given or fitting[0]
    # The wrong order would put a month between the readings on either side of a midnight.
    running = [order for order in ORDERS if _runs_past_midnight(stamps, order)]
    if len(running) == 1:
        return running[0]
    # A spreadsheet rewrites the readings' dates but not the title's, and then the two look unlike.
    if made and len(made.dates) == 1 and _pattern(made) == _pattern(unclear):
        return next(iter(made.dates))
    raise UserError(
        f"the date {unclear.text!r} could be day first or month first, and nothing in the file "
        "settles it. Give --date-order dmy or --date-order mdy"
    )


def _refuse_half_converted(stamps: Sequence[Stamp]) -> None:
    """A spreadsheet set to the other order swaps the dates that it can, and leaves the rest."""
    left = [stamp for stamp in stamps if len(stamp.dates) == 1]
    if not left or len(left) == len(stamps):
        return
    converted = [stamp for stamp in stamps if len(stamp.dates) > 1]
    if all(_YEAR_FIRST.match(s.text) and s.dates["dmy"].day <= 12 for s in converted):
        raise UserError(
            f"a spreadsheet may have swapped day and month in {converted[0].text!r}, as it could "
            f"not read {left[0].text!r}. Import the CSV as LibreView gave it"
        )


def _pattern(stamp: Stamp) -> str:
    return re.sub(r"\d", "0", stamp.text.split()[0])


def _runs_past_midnight(stamps: Sequence[Stamp], order: DateOrder) -> bool:
    moments = sorted(stamp.read_as(order).replace(tzinfo=None) for stamp in stamps)
    return any(a.date() != b.date() and b - a <= LONGEST_STEP for a, b in pairwise(moments))


def localise(moments: Sequence[datetime], zone: tzinfo, periodic: bool) -> list[datetime]:
    """One meter's readings of one type, in the file's order, as times in `zone`.

    The hour that comes twice in autumn is told apart by the clock going back, or, where the rows
    were sorted, by the spacing of `periodic` readings.
    """
    clock = [moment.replace(tzinfo=None) for moment in moments]
    # By most steps, since LibreView may put a later block of days before an earlier one.
    if sum((later > earlier) - (later < earlier) for earlier, later in pairwise(clock)) < 0:
        return localise(moments[::-1], zone, periodic)[::-1]
    placed = [moment.replace(tzinfo=moment.tzinfo or zone) for moment in moments]
    changes = {day for day in {moment.date() for moment in moments} if _changes_on(day, zone)}
    repeated = defaultdict(list)
    for index, moment in enumerate(placed):
        if moment.date() in changes:
            if not tz.datetime_exists(moment):  # the meter has yet to be put forward
                before = (moment - timedelta(1)).utcoffset() or timedelta()
                placed[index] = moment.replace(tzinfo=timezone(before))
            elif tz.datetime_ambiguous(moment):
                repeated[moment.date()].append(index)
    for indices in repeated.values():
        for index in _second_pass(placed, indices, periodic):
            placed[index] = placed[index].replace(fold=1)
    return placed


def _changes_on(day: date, zone: tzinfo) -> bool:
    midnight = datetime.combine(day, time(), zone)
    return (midnight - timedelta(1)).utcoffset() != (midnight + timedelta(2)).utcoffset()


def _second_pass(moments: list[datetime], repeated: list[int], periodic: bool) -> list[int]:
    for position, (earlier, later) in enumerate(pairwise(repeated), 1):
        if moments[later] < moments[earlier]:
            return repeated[position:]
    if not periodic or len(moments) < 2:
        return []
    steps = sorted(later - earlier for earlier, later in pairwise(moments))
    period = steps[len(steps) // 2]
    second = []
    previous = moments[repeated[0] - 1] if repeated[0] else None
    for index in repeated:
        if previous and moments[index] - previous < period - JITTER:
            second.append(index)
        else:
            previous = moments[index]
    return second
