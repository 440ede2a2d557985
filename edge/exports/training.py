"""The training table: one row for each person, with the 12 features and the diagnosis."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from edge.entries import Prediction, Value, Vitals
from edge.errors import UserError
from edge.exports.csv_files import as_text
from edge.exports.output import private_output
from edge.log.files import archived
from edge.log.kinds import is_named
from edge.log.reading import Selection, extent, read
from edge.log.store import Log
from edge.person.values import LIFETIMES_S
from models.features import FEATURES

COLUMNS = {feature.name: feature.code for feature in FEATURES} | {"diagnosis": "Res"}
CONTINUOUS_SOURCES = ("oximeter", "thermometer")


class Known(NamedTuple):
    wall: float
    value: float | None  # None if it was withdrawn


class Written(NamedTuple):
    people: int
    undiagnosed: int
    simulated_logs_left_out: int
    never_known: list[str]  # the features that nobody has


def export_training(
    logs: Sequence[Path],
    out: Path,
    person: str | None = None,
    start: float = -math.inf,
    end: float = math.inf,
    include_simulated: bool = False,
) -> Written:
    """A pseudonym that is on several devices is one person, whose latest values count."""
    people: dict[tuple[str, bool], dict[str, Known]] = defaultdict(dict)
    left_out = 0
    # A replaced card's people count too. Not its unnamed ones, who cannot be told from the new.
    sources = [(old, True) for path in logs for old in archived(path, "replaced")]
    for path, named_only in [*sources, *((path, False) for path in logs)]:
        with Log.open(path) as log:
            if log.simulated and not include_simulated:
                left_out += 1
                continue
            for found in filter(is_named if named_only else None, log.people()):
                if person in (None, found) and (known := _known(log, Selection(found, start, end))):
                    name = found if is_named(found) else f"{path.stem}{found}"
                    _merge(name, people[name, log.simulated], known)
    if not people:
        hint = " Simulated and replayed logs count only with --include-simulated." * bool(left_out)
        raise UserError(f"Nobody has values to export.{hint}")

    undiagnosed = 0
    with private_output(out, "utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["person", *COLUMNS.values(), "simulated"])
        for (name, simulated), known in people.items():
            values = [known[column].value if column in known else None for column in COLUMNS]
            cells = ["" if value is None else f"{value:g}" for value in values]
            rows.writerow([as_text(name), *cells, int(simulated)])
            undiagnosed += values[-1] is None
    filled = {n for known in people.values() for n in known if known[n].value is not None}
    never_known = [f"{f.code} {f.name}" for f in FEATURES if f.name not in filled]
    return Written(len(people), undiagnosed, left_out, never_known)


def _known(log: Log, selection: Selection) -> dict[str, Known]:
    """The record as it stood when monitoring ended, and whatever was entered since."""
    monitored = extent(log, selection, Vitals)
    known = {}
    entered = read(log, Selection(selection.person), Value)
    active = monitored is not None
    for stored in sorted(entered, key=lambda stored: stored.seq):
        name = stored.entry.name
        active |= selection.start <= stored.wall <= selection.end
        if name in COLUMNS and (name == "diagnosis" or stored.wall <= selection.end):
            expired = monitored and monitored[1] - stored.wall > LIFETIMES_S[name]
            known[name] = Known(stored.wall, None if expired else stored.entry.value)

    # The last reading is often of a probe coming off, so sensors give their median.
    measured: dict[str, Counter[float]] = defaultdict(Counter)
    for scored in read(log, selection, Prediction):
        for name, given in scored.entry.inputs.items():
            if given.source in CONTINUOUS_SOURCES and given.value is not None:
                measured[name][given.value] += 1
    for name, counts in measured.items():
        known[name] = Known(scored.wall, median_low(counts.elements()))
    return known if active else {}


def _merge(person: str, into: dict[str, Known], more: dict[str, Known]) -> None:
    sexes = {known["sex"].value for known in (into, more) if "sex" in known} - {None}
    if len(sexes) > 1:
        raise UserError(
            f"{person} is male on one device and female on another, so two people may share that "
            "pseudonym. Correct it, or export each --device apart."
        )
    for name, known in more.items():
        if name not in into or known.wall >= into[name].wall:
            into[name] = known
