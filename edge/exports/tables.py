"""A person's entries as flat tables, for the CSV export and for data frames."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from edge.entries import Event, Hrv, Note, Prediction, Setting, Silence, Value, Vitals
from edge.exports.sites import Sites
from edge.log.kinds import Glucose, Loss
from edge.log.reading import Selection, Stored, read
from edge.log.store import Log
from edge.person.values import VALUES
from edge.readings import VITALS
from models.features import FEATURES

Cells = list[Any]
CONTINUOUS = [name for name, vital in VITALS.items() if not vital.spot]


class Column(NamedTuple):
    name: str
    meaning: str
    unit: str = ""


class Table(NamedTuple):
    kind: type[Any]
    own_columns: list[Column]
    rows_of: Callable[[Stored[Any], Sites], Iterable[Cells]]

    @property
    def columns(self) -> list[Column]:
        return COMMON + self.own_columns

    def rows(self, log: Log, selection: Selection) -> Iterator[Cells]:
        """The first cell is the time, in seconds since 1970."""
        simulated, sites = log.simulated, Sites(log)
        for stored in read(log, selection, self.kind):
            for cells in self.rows_of(stored, sites):
                yield [stored.wall, stored.person, simulated, stored.synced, *cells]


COMMON = [
    Column("time", "When, in UTC"),
    Column("person", "Pseudonym; one that starts with _ is a time with nobody admitted"),
    Column("simulated", "True for a simulated patient or a replayed recording"),
    Column("clock_synced", "False if the device's clock was never set, so the time may be wrong"),
]
VITALS_COLUMNS = [
    *(Column(n, f"{VITALS[n].label}; empty where absent", VITALS[n].unit) for n in CONTINUOUS),
    *(
        Column(f"{name}_reason", f"Why {name} is absent from a fitted sensor")
        for name in CONTINUOUS
    ),
    Column("breathing_derived_from", "ecg or pulse, if there was no cannula"),
]


def vitals_cells(vitals: Vitals) -> Cells:
    return [
        *map(vitals.values.get, CONTINUOUS),
        *map(vitals.absent.get, CONTINUOUS),
        vitals.derived.get("breathing_rate"),
    ]


def _vitals(stored: Stored[Vitals], sites: Sites) -> Iterable[Cells]:
    site = sites.at(stored.seq) if "temperature" in stored.entry.values else None
    return [[*vitals_cells(stored.entry), site]]


def _value(stored: Stored[Value], _: Sites) -> Iterable[Cells]:
    value = stored.entry
    unit = VALUES[value.name].unit if value.name in VALUES else None
    return [[value.name, value.value, unit, value.source]]


def _prediction(stored: Stored[Prediction], _: Sites) -> Iterable[Cells]:
    prediction = stored.entry
    inputs = [getattr(prediction.inputs.get(f.name), "value", None) for f in FEATURES]
    low, high = prediction.range or (None, None)
    return [[prediction.probability, low, high, prediction.reason, prediction.model, *inputs]]


def _fields(kind: type[Any], *columns: Column) -> Table:
    """A table whose columns are fields of the entry."""
    return Table(kind, [*columns], lambda s, _: [[getattr(s.entry, c.name) for c in columns]])


def _coded(name: str) -> str:
    codes = ", ".join(f"{code} {words[0]}" for code, words in VALUES[name].categories.items())
    return f"{VALUES[name].label} ({codes})" if codes else VALUES[name].label


TABLES = {
    "vitals": Table(
        Vitals,
        [*VITALS_COLUMNS, Column("temperature_site", "skin is not body temperature")],
        _vitals,
    ),
    "events": _fields(
        Event,
        Column("alarm", "Its kind"),
        Column("state", "raised, changed, latched (its cause is gone) or ended"),
        Column("priority", "low, medium or high"),
        Column("detail", "What the screen said"),
    ),
    "silences": _fields(
        Silence,
        Column("mode", "pause or standby; empty when either ended"),
        Column("seconds", "How long it was set for", "s"),
        Column("cause", "What began or ended it"),
    ),
    "values": Table(
        Value,
        [
            Column("name", "; ".join(f"{name}: {_coded(name)}" for name in VALUES)),
            Column("value", "Empty if the earlier value was withdrawn"),
            Column("unit", "Of the value"),
            Column("source", "entered, or what measured it"),
        ],
        _value,
    ),
    "glucose": _fields(
        Glucose, Column("mg_dl", "Glucose", "mg/dL"), Column("how", "automatic, scan or strip")
    ),
    "notes": _fields(
        Note,
        Column("symptom", "If one was chosen"),
        Column("text", "As typed, but with ' before anything that looks like a formula"),
    ),
    "predictions": Table(
        Prediction,
        [
            Column("probability", "From 0 to 1"),
            Column("probability_low", "The least that unknown risk factors could make it"),
            Column("probability_high", "The most that they could make it"),
            Column("reason", "Why there is no probability"),
            Column("model", "The model file's SHA-256"),
            *(Column(f.name, f"Input {f.code}: {_coded(f.name)}", f.unit) for f in FEATURES),
        ],
        _prediction,
    ),
    "hrv": Table(
        Hrv,
        [
            Column("measure", "Of heart rate variability, over the five minutes until then"),
            Column("value", "Intervals in ms, powers in ms², shares in %"),
        ],
        lambda stored, _: map(list, stored.entry.measures.items()),
    ),
    "settings": _fields(
        Setting, Column("name", "What was changed"), Column("value", "Empty for the default")
    ),
    "losses": _fields(
        Loss,
        Column("what", "The kind of entry that the disk could not take or keep"),
        Column("seconds", "How long before `time` the loss began", "s"),
        Column("count", "Entries lost"),
        Column("deleted", "True if the device deleted them for space; a collector may hold them"),
    ),
}
