"""Sums each minute of vitals into one entry."""

from collections import Counter, defaultdict

from edge.entries import Minute, Span, Vitals
from edge.readings import VITALS

SECONDS = 60


class MinuteSummer:
    def __init__(self) -> None:
        self._seconds: list[Vitals] = []

    def add(self, vitals: Vitals) -> list[Minute]:
        self._seconds.append(vitals)
        return self.flush() if len(self._seconds) == SECONDS else []

    def flush(self) -> list[Minute]:
        """The part of a minute so far, if any."""
        seconds, self._seconds = self._seconds, []
        if not seconds:
            return []
        numbers: defaultdict[str, list[float]] = defaultdict(list)
        absent: defaultdict[str, Counter[str]] = defaultdict(Counter)
        derived: dict[str, str] = {}
        for second in seconds:
            derived |= second.derived
            for name, value in second.values.items():
                if not isinstance(value, str):
                    numbers[name].append(value)
            for name, reason in second.absent.items():
                absent[name][reason] += 1
        spans = {
            name: Span(round(sum(v) / len(v), VITALS[name].decimals), min(v), max(v), len(v))
            for name, v in numbers.items()
        }
        reasons = {name: dict(counts) for name, counts in absent.items()}
        return [Minute(seconds[-1].time, len(seconds), spans, reasons, derived)]
