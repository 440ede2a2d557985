import json

import pytest
from fhir.resources.R4B.bundle import Bundle

from edge.entries import Hrv, Minute, Prediction, Span, Value
from edge.log.kinds import TEMPERATURE_SITE
from edge.log.writer import Writer
from tests.edge.log.support import FakeClock, stored


def resources(path):
    """Once a validator has passed them. R4B is R4 for these resources."""
    Bundle.model_validate_json(path.read_bytes())
    entries = json.loads(path.read_bytes())["entry"]
    urls = {entry["fullUrl"] for entry in entries}
    assert len(urls) == len(entries)
    for entry in entries:
        for link in ("subject", "device"):
            assert entry["resource"].get(link, {"reference": entry["fullUrl"]})["reference"] in urls
    return [entry["resource"] for entry in entries]


def coded(found, loinc):
    return [r for r in found if "code" in r and r["code"]["coding"][-1]["code"] == loinc]


def test_minutes_spot_readings_and_assessments(stay, export):
    found = resources(export(stay, "fhir"))
    assert all(resource["meta"]["security"][0]["code"] == "HTEST" for resource in found)

    rates = coded(found, "8867-4")
    means = [minute.entry.values["heart_rate"].mean for minute in stored(stay, Minute)]
    assert [rate["valueQuantity"]["value"] for rate in rates] == means
    period = {"start": "2026-03-01T12:01:00Z", "end": "2026-03-01T12:02:00Z"}
    assert rates[1]["effectivePeriod"] == period
    assert [c["code"] for c in coded(found, "59408-5")[0]["code"]["coding"]] == [
        "2708-6",
        "59408-5",
    ]
    assert (len(coded(found, "39106-0")), coded(found, "8310-5")) == (3, [])

    [panel] = coded(found, "85354-9")
    parts = {
        c["code"]["coding"][0]["code"]: c["valueQuantity"]["value"] for c in panel["component"]
    }
    assert parts == pytest.approx({"8480-6": 120, "8462-4": 80, "8478-0": 95}, abs=6)
    assert [r["valueQuantity"]["value"] for r in coded(found, "2339-0")] == [99, 104]

    risk = [resource for resource in found if resource["resourceType"] == "RiskAssessment"][-1]
    percent = 100 * stored(stay, Prediction)[-1].entry.probability
    assert risk["prediction"][0]["probabilityDecimal"] == pytest.approx(percent, abs=0.005)
    assert any("60 years" in basis["display"] for basis in risk["basis"])


def test_live_data_with_gaps_in_it(tmp_path, export):
    site = {TEMPERATURE_SITE: "armpit"}
    with Writer(tmp_path / "bed.db", "live", None, FakeClock(), site) as writer:
        absent = {"spo2": {"motion": 10, "probe_off": 50}}
        writer.add([Minute(160, 60, {"temperature": Span(37.1, 37, 37.2, 60)}, absent)])
        writer.add([Value(161, "resting_bp", 135), Value(162, "glucose", None)])
        writer.add([Hrv(400, {"sdnn": 41.26}), Prediction(400, None, {}, reason="needs age")])
    found = resources(export(tmp_path, "fhir"))
    assert not any("meta" in resource for resource in found)
    assert [r["resourceType"] for r in found] == ["Patient", "Device", *["Observation"] * 4]
    assert coded(found, "8310-5")[0]["valueQuantity"]["value"] == 37.1
    [spo2] = coded(found, "59408-5")
    assert ("valueQuantity" in spo2, spo2["dataAbsentReason"]["text"]) == (False, "Probe off")
    assert "dataAbsentReason" in coded(found, "85354-9")[0]["component"][1]
    assert coded(found, "80404-7")[0]["valueQuantity"]["value"] == 41.3
