"""People through the sensors, the training export, training, and the new model in the daemon."""

import hashlib
import subprocess
import sys
from pathlib import Path

import numpy as np

from edge import commands
from edge.daemon.start import SIMULATED_CUFF_CHECK
from edge.entries import Prediction, Value
from edge.log.changes import append
from edge.log.store import Log
from edge.log.writer import Writer
from edge.person.prediction import Score
from models.card import Assessment
from tests.edge.bedside import Bed
from tests.edge.exports.stays import record_until, rows_of
from tests.edge.log.support import stored

PEOPLE = 300
# Everyone's V11 and V12 are measured. Slower ones are measured on some, and entered for others.
EXERCISED = 30  # V8 and V10
RESTED = 2  # V4, and V7 after five minutes
TRAIN = Path(__file__).parents[3] / "scripts" / "train_export.py"


def someone(random, ill):
    """Illness shows most in SpO2 and temperature, which the bundled model cannot use."""
    return {
        "age": random.integers(40, 75) + 4 * ill,
        "sex": random.integers(2),
        "chest_pain": random.integers(1, 5),
        "resting_bp": round(random.normal(128 + 6 * ill, 10)),
        "cholesterol": round(random.normal(220 + 15 * ill, 30)),
        "fasting_sugar": random.integers(2),
        "resting_ecg": random.integers(2),
        "max_heart_rate": round(random.uniform(100, 135) - 8 * ill),
        "exercise_angina": random.random() < 0.3 + 0.2 * ill,
        "st_depression": round(random.uniform(0, 1.5) + 0.4 * ill, 1),
        "spo2": min(round(random.normal(97 - 4 * ill, 1.5)), 99),
        "temperature": round(random.normal(36.7 + 0.5 * ill, 0.2), 1),
    }


def visit(path, number, person):
    rests, exercises = number < RESTED, number < EXERCISED
    rest_s = 320 if rests else 40 if exercises else 13
    at_rest = {name: float(person[name]) for name in ("spo2", "temperature")}
    effort = {"heart_rate": float(person["max_heart_rate"]), "st_shift": -person["st_depression"]}
    steps = [
        at_rest | {"systolic": float(person["resting_bp"]), "diastolic": 70},
        {"at": 15, "event": "cuff"} if rests else {},
        effort | {"at": rest_s + 2, "over": 5},
    ]
    bed = Bed(
        steps,
        ["max30102", "ds18b20"] + ["ad8232"] * exercises + ["bmp180", "mpu6050"] * rests,
        lambda known: Score(Assessment(reason="no model yet")),
        temperature_site="oral",
        ecg_highpass_hz=0.05,
    )
    asked = ["age", "sex", "chest_pain", "cholesterol", "fasting_sugar"]
    asked += [] if rests else ["resting_bp", "resting_ecg"]
    asked += [] if exercises else ["max_heart_rate", "exercise_angina", "st_depression"]
    with Writer(path, "simulated") as writer:

        def tell(command):
            writer.add(bed.monitor.command(command))

        tell(commands.Admit(person=f"P{number}"))
        bed.monitor.restore([SIMULATED_CUFF_CHECK])
        tell(commands.Enter(values={name: float(person[name]) for name in asked}))
        record_until(bed, writer, rest_s)
        if exercises:
            tell(commands.StartExercise())
            record_until(bed, writer, rest_s + 30)
            tell(commands.StopExercise(outcome="completed", angina=bool(person["exercise_angina"])))


def test_a_model_learnt_from_300_visits_runs_on_all_12_features(tmp_path, export, cardioedge):
    random, path = np.random.default_rng(0), tmp_path / "clinic.db"
    people = [someone(random, ill=number % 2) for number in range(PEOPLE)]
    for number, person in enumerate(people):
        visit(path, number, person)
    with Log.open(path, write=True) as log:
        for number in range(PEOPLE):
            append(log, [Value(0, "diagnosis", number % 2)], f"P{number}")

    table = export(path, "training", "--include-simulated", out="people.csv")
    rows = rows_of(table)
    assert [(row["person"], row["Res"]) for row in rows] == [
        (f"P{number}", str(number % 2)) for number in range(PEOPLE)
    ]
    exported = np.array([[row[f"V{n}"] or "nan" for n in range(1, 13)] for row in rows], float)
    truth = np.array([list(person.values()) for person in people], float)
    truth[:RESTED, 6] = 0  # a simulated ECG is normal at rest
    close = np.abs(exported - truth) <= [0, 0, 0, 8, 0, 0, 0, 5, 0, 0.5, 1, 0.11]
    assert close[:RESTED].all(), (exported[:RESTED], truth[:RESTED])
    assert close[:EXERCISED].mean(axis=0).min() >= 0.9
    assert close.mean(axis=0).min() >= 0.95

    quick = ["--family", "logistic", "--budget", "1", "--jobs", "1"]
    subprocess.run([sys.executable, TRAIN, "--data", table, "--out", tmp_path, *quick], check=True)
    model, settings = tmp_path / "model.onnx", tmp_path / "settings.toml"
    settings.write_text('model = "model.onnx"\n[signals]\ntemperature_site = "oral"\n')
    scenario = tmp_path / "worsening.toml"
    scenario.write_text("[[steps]]\nat = 25\nspo2 = 89\n")
    where = ["--config", settings, "--data-dir", tmp_path, "--device", "ward"]
    entered = list(people[0].items())[:10]
    cardioedge("patient", "set", *where, *(f"--{n.replace('_', '-')}={v:g}" for n, v in entered))
    fast = ["--speed", "max", "--duration", "60", "--broker", "off"]
    cardioedge("run", "--simulate", scenario, *fast, *where)

    scored = [s.entry for s in stored(tmp_path / "ward.db", Prediction)]
    well, *_, ill = [p for p in scored if all(i.value is not None for i in p.inputs.values())]
    assert ill.model == hashlib.sha256(model.read_bytes()).hexdigest()
    assert [given.used for given in ill.inputs.values()] == [True] * 12
    assert (ill.inputs["spo2"].source, ill.inputs["temperature"].source) == (
        "oximeter",
        "thermometer",
    )
    assert well.probability < 0.3 < 0.7 < ill.probability
