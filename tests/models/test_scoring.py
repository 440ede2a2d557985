import csv
import io
import subprocess
import sys

import pytest

from models.errors import ModelsError
from models.runtime import Model
from models.scoring import score_table


def scored(path, text=None, **options):
    if text:
        path.write_text(text)
    out = io.StringIO()
    score_table(path, Model(), out, **options)
    return list(csv.DictReader(io.StringIO(out.getvalue())))


def test_rows_get_a_probability_or_a_reason(tmp_path):
    rows = scored(tmp_path / "t.csv", "age,sex,cp\n60,male,none\n60,,\n20,F,1\n")
    assert float(rows[0]["probability"]) == pytest.approx(0.056, abs=0.001)
    assert [row["probability"] for row in rows[1:]] == ["", ""]
    assert rows[1]["reason"] == "needs sex, chest_pain"
    assert "30 to 80" in rows[2]["reason"]


def test_formulas_stay_text(tmp_path):
    (row,) = scored(tmp_path / "t.csv", "=note,age,sex,cp,oldpeak\n@SUM(A1),60,1,4,-1\n")
    assert (row["'=note"], row["oldpeak"]) == ("'@SUM(A1)", "-1")


def test_an_impossible_value_refuses_the_table_or_only_its_row(tmp_path):
    with pytest.raises(ModelsError, match="line 3: age must be"):
        scored(tmp_path / "t.csv", "age,sex,cp\n60,1,4\n600,1,4\n")
    good, bad = scored(tmp_path / "t.csv", skip_invalid=True)
    assert good["probability"]
    assert (bad["probability"], bad["reason"][:11]) == ("", "age must be")


def test_a_table_of_other_things_is_refused(tmp_path):
    with pytest.raises(ModelsError, match="lacks columns that the model uses: age, sex"):
        scored(tmp_path / "t.csv", "height,weight\n170,70\n")


def test_every_man_in_framingham_without_symptoms_is_under_half(data, cardioedge):
    result = cardioedge("predict", data / "tabular/framingham.csv", "--assume", "chest_pain=none")
    men = [row for row in csv.DictReader(io.StringIO(result.stdout)) if row["sex"] == "1"]
    assert len(men) == 1820
    assert max(float(row["probability"]) for row in men) < 0.5


def test_scoring_a_csv_loads_no_training_library(tmp_path):
    (tmp_path / "t.csv").write_text("age,sex,cp\n60,1,4\n")
    program = (
        "import sys; from edge.cli import main;"
        "main(['predict', 't.csv'], standalone_mode=False);"
        "sys.exit(bool({'sklearn', 'pandas', 'scipy', 'onnx', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
