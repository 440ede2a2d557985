"""The EDF+ export, written a few records at a time. edfio would hold it all in memory.

It is continuous EDF+, because some readers refuse the kind with gaps and others close them up.
Gaps are filled with the digital minimum, which no real sample takes, and are annotated.
"""

import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import IO

import numpy as np

from edge.entries import Note
from edge.errors import UserError
from edge.exports.output import private_output
from edge.log.history import episodes
from edge.log.kinds import LONGEST_WAVEFORM_S, Waveform
from edge.log.moments import iso
from edge.log.reading import Selection, Stored, read
from edge.log.store import Log
from edge.log.waveforms import unpack
from edge.signals.frames import RATES
from sensors.blocks import CHANNELS, Channel, Samples, Unit

LOST, HIGHEST = -32768, 32767
YEARS = range(1985, 2085)
MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905
MAX_GAPS_S = 7 * 86400
MAX_SHIFT_S = 60  # to fit in a recording whose clock puts it a little before the last one's end
GAP_RECORDS_AT_ONCE = 600
# Each record has room for its time, a fault on every channel and one more annotation.
ANNOTATION_BYTES, FAULT_BYTES = 96, 44
LONGEST_TEXT = 48

Annotation = tuple[int, int | None, str]  # onset, duration, text


@dataclass
class _Signal:
    unit: Unit
    low: float
    high: float

    def limits(self) -> tuple[str, str]:
        """A little wider than the samples, in the header's eight characters."""
        margin = max((self.high - self.low) / 1000, 0.001)
        return _number(self.low - margin, math.floor), _number(self.high + margin, math.ceil)


def _number(value: float, outwards: Callable[[float], int]) -> str:
    for decimals in range(6, -1, -1):
        text = f"{outwards(value * 10**decimals) / 10**decimals:.{decimals}f}"
        if len(text) <= 8:
            return text
    raise UserError(f"A sample of {value:g} is too large for EDF.")


def export_edf(log: Log, selection: Selection, out: Path) -> list[Path]:
    signals, start, end, synced = _survey(log, selection)
    events: list[Annotation] = [(0, None, "SIMULATED")] if log.simulated else []
    events += [] if synced else [(0, None, "clock never synced")]
    events += _events(log, Selection(selection.person, start, end))
    with private_output(out) as file:
        records = _Records(file, signals, events)
        marks = ["UTC"] + ["simulated"] * log.simulated + ["replay"] * (log.mode == "replay")
        file.write(records.header(selection.person, start, marks))
        for stored in _waveforms(log, Selection(selection.person, start, end)):
            records.add(stored.entry, stored.data, _begin(stored) - start, end - start)
        records.finish()
        file.seek(0)
        file.write(records.header(selection.person, start, marks))
    return [out]


def _begin(stored: Stored[Waveform]) -> int:
    return round(stored.wall) - stored.entry.seconds


def _waveforms(log: Log, selection: Selection) -> Iterator[Stored[Waveform]]:
    """Those that have a second in the selection."""
    wider = selection._replace(end=selection.end + LONGEST_WAVEFORM_S)
    for stored in read(log, wider, Waveform):
        if _begin(stored) < selection.end and round(stored.wall) > selection.start:
            yield stored


def _survey(log: Log, selection: Selection) -> tuple[dict[Channel, _Signal], int, int, bool]:
    """The channels with their ranges, the start and end, and whether every clock was synced."""
    signals: dict[Channel, _Signal] = {}
    start, end, recorded, synced = math.inf, -math.inf, 0, True
    for stored in _waveforms(log, selection):
        start, end = min(start, _begin(stored)), max(end, round(stored.wall))
        recorded, synced = recorded + stored.entry.seconds, synced and stored.synced
        when = stored.wall
        if recorded - (end - start) > MAX_SHIFT_S:
            raise UserError(
                f"Two recordings overlap at {iso(when)}, since the device's clock was wrong. "
                "Export the times around them with --from and --to."
            )
        if end - start - recorded > MAX_GAPS_S:
            raise UserError(
                f"The gaps before {iso(when)} add up to over a week, which EDF would have to fill. "
                "Export the times before and after it apart, with --to and --from."
            )
        for channel, track in stored.entry.channels.items():
            if track.size:
                low, high = track.low * track.step, track.high * track.step
                signal = signals.setdefault(channel, _Signal(track.unit, low, high))
                signal.low, signal.high = min(signal.low, low), max(signal.high, high)
                if signal.unit != track.unit:
                    raise UserError(
                        f"The unit of {channel} changes at {iso(_begin(stored))}. Export the "
                        "times before and after it apart, with --to and --from."
                    )
    if not signals:
        raise UserError("There are no waveforms for that person and time.")
    start, end = math.floor(max(start, selection.start)), math.ceil(min(end, selection.end))
    if datetime.fromtimestamp(start, UTC).year not in YEARS:
        raise UserError(f"EDF cannot hold the date {iso(start)}: the device's clock was never set.")
    return {name: signals[name] for name in CHANNELS if name in signals}, start, end, synced


def _events(log: Log, selection: Selection) -> list[Annotation]:
    """Alarms and symptoms. The words of notes stay out, since they may name someone."""
    events: list[Annotation] = []
    last = round(selection.end - selection.start) - 1
    for alarm in episodes(log, selection):
        begin = max(alarm.start, selection.start)
        duration = min(alarm.end or math.inf, selection.end) - begin
        onset = min(round(begin - selection.start), last)
        events.append((onset, round(duration), f"alarm {alarm.kind}"))
    for stored in read(log, selection, Note):
        if stored.entry.symptom:
            onset = min(round(stored.wall - selection.start), last)
            events.append((onset, None, f"symptom {stored.entry.symptom}"))
    return sorted(events, key=lambda event: event[0])


class _Records:
    """The file's one-second data records."""

    def __init__(
        self, file: IO[bytes], signals: dict[Channel, _Signal], events: list[Annotation]
    ) -> None:
        self._file, self._signals, self._events = file, signals, deque(events)
        self._limits = {name: [*map(float, signal.limits())] for name, signal in signals.items()}
        self._width = sum(RATES[channel] for channel in signals)
        self._text_bytes = ANNOTATION_BYTES + FAULT_BYTES * len(signals)
        self._count = 0

    def header(self, person: str, start: int, marks: list[str]) -> bytes:
        when = datetime.fromtimestamp(start, UTC)
        date = f"{when.day:02}-{MONTHS[when.month - 1]}-{when.year}"
        signals: list[tuple[object, ...]] = [
            (name, "", s.unit.replace("°", "deg"), *s.limits(), LOST, HIGHEST, "", RATES[name], "")
            for name, s in self._signals.items()
        ]
        signals.append(
            ("EDF Annotations", "", "", "-1", "1", LOST, HIGHEST, "", self._text_bytes // 2, "")
        )
        fields = [
            (0, 8),
            (f"{person} X X X", 80),
            (" ".join([f"Startdate {date} X X cardioedge", *marks]), 80),
            (f"{when:%d.%m.%y%H.%M.%S}", 16),
            (256 * (len(signals) + 1), 8),
            ("EDF+C", 44),
            (self._count, 8),
            (1, 8),
            (len(signals), 4),
        ]
        for index, width in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)):
            fields += [(signal[index], width) for signal in signals]
        return "".join(str(value).ljust(width) for value, width in fields).encode("ascii")

    def add(self, waveform: Waveform, data: bytes | None, begin: int, limit: int) -> None:
        """Writes the seconds of a waveform that lie between 0 and `limit`."""
        first, stop = max(-begin, 0), min(waveform.seconds, limit - begin)
        if begin > self._count:
            self._events.appendleft((self._count, begin - self._count, "gap"))
            self._fill(begin - self._count)
        samples = unpack(waveform, data)
        columns = [
            self._digital(channel, samples.get(channel), waveform.seconds)
            for channel in self._signals
        ]
        faults: dict[int, bytes] = {}
        for channel, track in waveform.channels.items():
            if track.faults and channel in self._signals:
                for fault, run in groupby(range(first, stop), track.faults.get):
                    onsets = [self._count + second - first for second in run]
                    if fault:
                        text = _annotation((onsets[0], len(onsets), f"{fault} {channel}"))
                        faults[onsets[0]] = faults.get(onsets[0], b"") + text
        self._write(np.hstack(columns)[first:stop], faults)

    def finish(self) -> None:
        while self._events:  # those that found no room in the last records
            self._fill(1)

    def _digital(self, channel: Channel, samples: Samples | None, seconds: int) -> np.ndarray:
        if samples is None:
            return np.full((seconds, RATES[channel]), LOST, "<i2")
        low, high = self._limits[channel]
        digital = np.rint((samples - low) * ((HIGHEST - LOST) / (high - low)) + LOST)
        # fmax turns NaN into LOST. The limits' margin keeps real samples well above it.
        return np.fmax(digital, LOST).astype("<i2").reshape(seconds, -1)

    def _fill(self, seconds: int) -> None:
        for done in range(0, seconds, GAP_RECORDS_AT_ONCE):
            count = min(GAP_RECORDS_AT_ONCE, seconds - done)
            self._write(np.full((count, self._width), LOST, "<i2"), {})

    def _write(self, records: np.ndarray, faults: dict[int, bytes]) -> None:
        parts = []
        for record in records:
            text = b"+%d\x14\x14\0" % self._count + faults.get(self._count, b"")
            while self._events and self._events[0][0] <= self._count:
                longer = text + _annotation(self._events[0])
                if len(longer) > self._text_bytes:
                    break
                text = longer
                self._events.popleft()
            parts += [record.tobytes(), text.ljust(self._text_bytes, b"\0")]
            self._count += 1
        self._file.write(b"".join(parts))


def _annotation(annotation: Annotation) -> bytes:
    onset, duration, text = annotation
    lasting = "" if duration is None else f"\x15{duration}"
    printable = re.sub(r"[^ -~]", "?", text[:LONGEST_TEXT])
    return f"+{onset}{lasting}\x14{printable}\x14\0".encode()
