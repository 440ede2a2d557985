"""The FHIR R4 export: one Bundle, written a resource at a time."""

import uuid
from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from edge.entries import Hrv, Minute, Prediction, Value
from edge.errors import UserError
from edge.exports.output import private_output
from edge.exports.sites import SKIN, Sites
from edge.log.history import is_spot_reading
from edge.log.kinds import Glucose
from edge.log.moments import iso
from edge.log.reading import Selection, Stored, read
from edge.log.store import Log
from edge.person.values import VALUES
from edge.readings import REASONS

Json = dict[str, Any]
HL7 = "http://terminology.hl7.org/CodeSystem"
SIMULATED = {"system": f"{HL7}/v3-ActReason", "code": "HTEST", "display": "test health data"}
OUR_TAGS = "urn:cardioedge:tag"
HRV_S = 300


class Measure(NamedTuple):
    label: str
    loinc: tuple[str, ...]
    ucum: str
    category: str = "vital-signs"


MEASURES = {
    "heart_rate": Measure("Heart rate", ("8867-4",), "/min"),
    "pulse_rate": Measure("Heart rate by pulse oximetry", ("8867-4", "8889-8"), "/min"),
    "breathing_rate": Measure("Respiratory rate", ("9279-1",), "/min"),
    "spo2": Measure("Oxygen saturation by pulse oximetry", ("2708-6", "59408-5"), "%"),
    "temperature": Measure("Body temperature", ("8310-5",), "Cel"),
    "skin_temperature": Measure("Skin temperature", ("39106-0",), "Cel"),
    "glucose": Measure("Glucose", ("2339-0",), "mg/dL", "laboratory"),
    "fasting_glucose": Measure("Fasting glucose", ("2339-0",), "mg/dL", "laboratory"),
    "sdnn": Measure("Standard deviation of normal R-R intervals", ("80404-7",), "ms", "exam"),
}
PANEL = Measure("Blood pressure", ("85354-9",), "")
SYSTOLIC = Measure("Systolic blood pressure", ("8480-6",), "mm[Hg]")
DIASTOLIC = Measure("Diastolic blood pressure", ("8462-4",), "mm[Hg]")
MEAN = Measure("Mean blood pressure", ("8478-0",), "mm[Hg]")
PRESSURES = {
    "resting_bp": SYSTOLIC,
    "exercise_bp": SYSTOLIC,
    "diastolic_bp": DIASTOLIC,
    "mean_bp": MEAN,
}


def export_fhir(log: Log, selection: Selection, out: Path) -> list[Path]:
    builder = _Resources(log, selection)
    resources = chain(builder.minutes(), builder.spot_readings(), builder.assessments())
    if (first := next(resources, None)) is None:
        raise UserError("There are no readings for that person and time.")
    bundle = {"resourceType": "Bundle", **builder.meta(), "type": "collection"}
    with private_output(out) as file:
        separator = msgspec.json.encode(bundle)[:-1] + b',"entry":[\n'
        for resource in chain([builder.patient, builder.device, first], resources):
            entry = {"fullUrl": f"urn:uuid:{resource['id']}", "resource": resource}
            file.write(separator + msgspec.json.encode(entry))
            separator = b",\n"
        file.write(b"\n]}\n")
    return [out]


class _Resources:
    def __init__(self, log: Log, selection: Selection) -> None:
        self._log, self._selection, self._simulated = log, selection, log.simulated
        # The same fact gets the same id in every export, from the device or a collector.
        self._namespace = uuid.uuid5(uuid.NAMESPACE_URL, f"urn:cardioedge:log:{log.id}")
        pseudonym = {"system": "urn:cardioedge:pseudonym", "value": selection.person}
        self.patient = self._resource("Patient", selection.person) | {"identifier": [pseudonym]}
        name = {"name": log.path.stem, "type": "user-friendly-name"}
        self.device = self._resource("Device", "") | {"deviceName": [name]}

    def meta(self, synced: bool = True) -> Json:
        tags = ["simulated"] * self._simulated + ["clock-never-synced"] * (not synced)
        meta = {"security": [SIMULATED]} if self._simulated else {}
        tagged = {"tag": [{"system": OUR_TAGS, "code": tag} for tag in tags]}
        return {"meta": meta | tagged} if tags else {}

    def minutes(self) -> Iterator[Json]:
        sites = Sites(self._log)
        for stored in read(self._log, self._selection, Minute):
            minute = stored.entry
            on_skin = sites.at(stored.seq) == SKIN
            for name in filter(MEASURES.__contains__, minute.values | minute.absent):
                measure = MEASURES[
                    "skin_temperature" if name == "temperature" and on_skin else name
                ]
                observation = self._observation(stored, measure, minute.seconds)
                observation["device"] = _reference(self.device)
                if span := minute.values.get(name):
                    derived = (
                        f", derived from the {minute.derived[name]}"
                        if name in minute.derived
                        else ""
                    )
                    observation["method"] = {"text": f"Mean of {span.seconds} s{derived}"}
                    yield observation | _quantity(measure, span.mean)
                else:
                    reasons = minute.absent[name]
                    reason = max(reasons, key=reasons.__getitem__, default="not_measured")
                    yield observation | _absent(REASONS.get(reason, reason))
        for hrv in read(self._log, self._selection, Hrv):
            if (sdnn := hrv.entry.measures.get("sdnn")) is not None:
                seconds = hrv.entry.measures.get("seconds", HRV_S)
                observation = self._observation(hrv, MEASURES["sdnn"], seconds)
                yield observation | _quantity(MEASURES["sdnn"], round(sdnn, 1))

    def spot_readings(self) -> Iterator[Json]:
        values = filter(lambda s: is_spot_reading(s.entry), read(self._log, self._selection, Value))
        for _, together in groupby(values, lambda stored: (stored.boot, stored.entry.time)):
            pressures = {}
            for stored in together:
                name, value = stored.entry.name, stored.entry.value
                if name in PRESSURES:
                    pressures[PRESSURES[name]] = value
                else:
                    observation = self._spot(stored, MEASURES[name], stored.entry.source)
                    yield observation | _quantity(MEASURES[name], value)
            if pressures:
                components = [
                    {"code": _code(part)}
                    | (
                        _quantity(part, pressures[part])
                        if part in pressures
                        else _absent("Not given")
                    )
                    for part in dict.fromkeys([SYSTOLIC, DIASTOLIC, *pressures])
                ]
                yield self._spot(stored, PANEL, stored.entry.source) | {"component": components}
        for reading in read(self._log, self._selection, Glucose):
            measure, how = MEASURES["glucose"], f"FreeStyle Libre, {reading.entry.how}"
            yield self._spot(reading, measure, how) | _quantity(measure, reading.entry.mg_dl)

    def assessments(self) -> Iterator[Json]:
        """One for each change, though the log repeats the prediction every minute."""
        predictions = read(self._log, self._selection, Prediction)
        for _, same in groupby(
            predictions, lambda s: (s.entry.probability, s.entry.model, _basis(s.entry))
        ):
            stored = next(same)
            prediction = stored.entry
            if prediction.probability is None:
                continue
            outcome: Json = {"probabilityDecimal": round(100 * prediction.probability, 2)}
            if prediction.meaning:
                outcome["outcome"] = {"text": prediction.meaning}
            notes = [
                "The probability is in percent. Not from a medical device.",
                prediction.population,
            ]
            if prediction.range:
                low, high = prediction.range
                notes.append(f"Unknown risk factors could make it {low:.1%} to {high:.1%}.")
            basis = [{"display": text} for text in _basis(prediction)]
            yield self._about_patient("RiskAssessment", stored, "") | {
                "occurrenceDateTime": iso(stored.wall),
                "method": {"text": f"cardioedge model {prediction.model}"},
                **({"basis": basis} if basis else {}),
                "prediction": [outcome],
                "note": [{"text": note} for note in notes if note.strip()],
            }

    def _resource(self, kind: str, name: str, synced: bool = True) -> Json:
        identity = str(uuid.uuid5(self._namespace, f"{kind} {name}"))
        return {"resourceType": kind, "id": identity, **self.meta(synced)}

    def _about_patient(self, kind: str, stored: Stored[Any], part: str) -> Json:
        resource = self._resource(kind, f"{stored.seq} {part}", stored.synced)
        return resource | {"status": "final", "subject": _reference(self.patient)}

    def _observation(self, stored: Stored[Any], measure: Measure, seconds: float = 0) -> Json:
        category = {"system": f"{HL7}/observation-category", "code": measure.category}
        end = iso(stored.wall)
        period = {"effectivePeriod": {"start": iso(stored.wall - seconds), "end": end}}
        return self._about_patient("Observation", stored, measure.label) | {
            "category": [{"coding": [category]}],
            "code": _code(measure),
            **(period if seconds else {"effectiveDateTime": end}),
        }

    def _spot(self, stored: Stored[Any], measure: Measure, method: str) -> Json:
        return self._observation(stored, measure) | {"method": {"text": method}}


def _reference(resource: Json) -> Json:
    return {"reference": f"urn:uuid:{resource['id']}"}


def _code(measure: Measure) -> Json:
    codings = [{"system": "http://loinc.org", "code": code} for code in measure.loinc]
    return {"coding": codings, "text": measure.label}


def _quantity(measure: Measure, value: float | None) -> Json:
    unit = {"unit": measure.ucum, "system": "http://unitsofmeasure.org", "code": measure.ucum}
    return {"valueQuantity": {"value": value, **unit}}


def _absent(reason: str) -> Json:
    coding = {"system": f"{HL7}/data-absent-reason", "code": "unknown"}
    return {"dataAbsentReason": {"coding": [coding], "text": reason}}


def _basis(prediction: Prediction) -> list[str]:
    return [
        f"{VALUES[name].label}: {VALUES[name].show(given.value)} ({given.source})"
        for name, given in prediction.inputs.items()
        if given.used and given.value is not None
    ]
