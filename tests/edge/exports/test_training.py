from click.testing import CliRunner

from edge.cli import main
from edge.entries import Admission, Input, Prediction, Value, Vitals
from edge.log.changes import append, erase
from edge.log.files import set_aside
from edge.log.store import Log
from edge.log.writer import Writer
from tests.edge.exports.stays import rows_of
from tests.edge.log.support import DAY, NOON, FakeClock


def live(path, *entries, wall=NOON):
    with Writer(path, "live", clock=FakeClock(f"boot{wall:.0f}", 0, wall)) as writer:
        writer.add(entries)


def table(path, *columns):
    return [tuple(row[column] for column in ("person", *columns)) for row in rows_of(path)]


def test_simulated_people_are_left_out_unless_asked_for(stay, tmp_path, export):
    assert "--include-simulated" in export(stay, "training", refused=True)
    (tmp_path / "sim.db").write_bytes(stay.read_bytes())
    live(tmp_path / "bed.db", Admission(0, "P1"), Value(0, "age", 70))
    assert table(export(tmp_path, "training"), "V1", "simulated") == [("P1", "70", "0")]
    both = export(tmp_path, "training", "--include-simulated")
    assert table(both, "V1", "simulated") == [("P1", "70", "0"), ("P1", "60", "1")]
    assert list(rows_of(both)[0])[1:-1] == [*(f"V{n}" for n in range(1, 13)), "Res"]


def test_a_resting_pulse_and_a_skin_temperature_are_not_features(stay, export):
    path = export(stay, "training", "--include-simulated")
    assert table(path, "V8", "V12", "Res") == [("P1", "", "", "")]


def test_a_later_diagnosis_counts_and_an_erased_person_does_not(tmp_path, export):
    stays = [[Admission(0, name), Value(0, "age", 60), Vitals(1, {})] for name in ("A", "B", "C")]
    live(tmp_path / "bed.db", *stays[0], *stays[1], *stays[2])
    later = FakeClock("later", 0, NOON + 400 * DAY)
    with Log.open(tmp_path / "bed.db", write=True) as log:
        append(log, [Value(0, "diagnosis", 1)], "A", later)
        erase(log, "B", later)
    expected = [("A", "60", "1"), ("C", "60", "")]
    assert table(export(tmp_path, "training"), "V1", "Res") == expected
    assert table(export(tmp_path, "training", "--to", "2026-03-02"), "V1", "Res") == expected


def test_sensors_give_their_median_and_expired_values_nothing(tmp_path, export):
    readings = [
        Prediction(40 * DAY + n, None, {"spo2": Input(value, "oximeter")})
        for n, value in enumerate([96, 97, 96, 71])
    ]
    old = [Value(0, "resting_bp", 150), Value(0, "cholesterol", 200)]
    live(tmp_path / "bed.db", Admission(0, "A"), *old, *readings, Vitals(40 * DAY, {}))
    assert table(export(tmp_path, "training"), "V4", "V5", "V11") == [("A", "", "200", "96")]


def test_one_person_on_two_devices_is_one_row_unless_they_cannot_be(tmp_path, export):
    live(tmp_path / "b.db", Admission(0, "A"), Value(0, "sex", 1), Value(0, "age", 60))
    live(tmp_path / "a.db", Admission(0, "A"), Value(0, "age", 61), wall=NOON + DAY)
    assert table(export(tmp_path, "training"), "V1", "V2") == [("A", "61", "1")]
    live(tmp_path / "c.db", Admission(0, "A"), Value(0, "sex", 0))
    assert "two people may share" in export(tmp_path, "training", refused=True)


def test_people_on_a_replaced_card_still_count(tmp_path, export):
    live(tmp_path / "bed.db", Value(0, "age", 50), Admission(0, "A"), Value(0, "age", 60))
    set_aside(tmp_path / "bed.db", "replaced")
    live(tmp_path / "bed.db", Admission(0, "B"), Value(0, "age", 70))
    assert table(export(tmp_path, "training"), "V1") == [("A", "60"), ("B", "70")]


def test_a_damaged_log_is_not_left_out_in_silence(tmp_path):
    live(tmp_path / "bed.db", Admission(0, "A"), Value(0, "age", 60))
    earlier = set_aside(tmp_path / "bed.db", "damaged")
    live(tmp_path / "bed.db", Admission(0, "B"), Value(0, "age", 70))
    arguments = ["export", "--format=training", f"--out={tmp_path}/t.csv", f"--data-dir={tmp_path}"]
    assert f"--data-dir {earlier.parent}" in CliRunner().invoke(main, arguments).output
