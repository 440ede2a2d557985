import gzip

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import ModelsError
from models.features import NAMES
from models.tables import files
from models.tables.cells import to_number
from models.tables.inputs import InputReader

CLEAN = "age,sex,chest_pain,cholesterol,st_depression\n61,1,2,232.02,1.5\n47,0,4,,0.2\n"
EXPECTED = [[61, 1, 2, 232.02, 1.5], [47, 0, 4, np.nan, 0.2]]
SAVED = {
    "clean": CLEAN.encode(),
    "excel utf-8": ("\ufeff" + CLEAN.replace("\n", "\r\n")).encode(),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "european": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title and gaps": ("Clinic list,,,,\nExported,2026-01-05\n\n" + CLEAN + ",,,,\n").encode(),
    "two files joined": CLEAN.replace("47", CLEAN.split("\n")[0] + "\n47").encode(),
    "paper": b"V1,V2,V3,V5,V10\n61,1,2,232.02,1.5\n47,0,4,NA,.2\n",
    "kaggle": b"Age,Sex,ChestPainType,Cholesterol,Oldpeak\n61,M,ATA,232.02,1.5\n47,F,ASY,0,0.2\n",
    "units": b"Age (years),Gender,cp,Chol (mmol/L),oldpeak\n61,Male,2,6,1.5\n47,female,4,?,0.2\n",
    "row of units": b"age,sex,cp,chol,oldpeak\nyears,-,,(mmol/L),mm\n61,1,2,6,1.5\n47,0,4,,0.2\n",
    "full-width digits": CLEAN.replace("232", "２３２").encode("utf-8-sig"),
    "index": b",age,sex,cp,chol,oldpeak\n0,61.0,1.0,2.0,232.02,1.5\n1,47,0,4,nan,0.2\n",
    "no header": b"61,1,2,?,232.02,?,?,?,?,1.5,?,?,?,0\n47,0,4,?,0,?,?,?,?,.2,?,?,?,1\n",
}


def read(path, content=None, codes=None):
    if content is not None:
        path.write_bytes(content)
    tables = list(files.read_chunks(path))
    reader = InputReader(tables[0], NAMES, {}, codes)
    return np.vstack([reader.read(table)[0] for table in tables])[:, [0, 1, 2, 4, 9]]


@pytest.mark.parametrize("form", SAVED)
def test_however_it_is_saved_it_reads_the_same(tmp_path, form):
    np.testing.assert_allclose(read(tmp_path / "t.csv", SAVED[form]), EXPECTED, rtol=1e-6)


def test_excel_and_parquet(tmp_path):
    header = CLEAN.split("\n")[0].split(",")
    rows = [[None if np.isnan(value) else value for value in row] for row in EXPECTED]
    book = openpyxl.Workbook()
    for _ in range(8):
        book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Clinic list"], [], header, *rows):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    columns = dict(zip(header, zip(*rows, strict=True), strict=True))
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        np.testing.assert_allclose(read(tmp_path / name), EXPECTED, rtol=1e-6)


def test_chunks_join_up(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_CELLS", 5)
    np.testing.assert_allclose(read(tmp_path / "t.csv", SAVED["clean"]), EXPECTED, rtol=1e-6)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"age,sex\n", "no rows"),
        (b"61,1\n47,0\n", "no header"),
        (b"age,V1\n61,61\n", "both 'age' and 'V1'"),
        (b"age,chol\n61,230\n47,5.2\n", "line 3: cholesterol.*mmol/L"),
        (b"age,sex\n61,2\n", "line 2: sex must be one of"),
        (b"age,cp\n61,0\n", "--codes kaggle"),
        (b"age,cp,thal\n61,2,2\n", "--codes kaggle"),
        (b"age,restecg,thal\n61,2,2\n", "--codes kaggle"),
        (b"age,oldpeak (mV)\n61,0.2\n", "must be in mm"),
        (b'age,oldpeak\n61,"1,200"\n', "thousands separator"),
        (b"age,sex\n" + b"61,1\n" * 300 + b"61,1,4\n", "line 302 has 3 cells"),
        (b"a," * 200_000, "longer than"),
        (b"PK\x03\x04 not a workbook", "not an .xlsx"),
        (gzip.compress(CLEAN.encode())[:-12], "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_unclear_is_named(tmp_path, content, cause):
    with pytest.raises(ModelsError, match=cause):
        read(tmp_path / "t.csv", content)


def test_a_first_row_of_unknowns_is_a_person_not_units(tmp_path):
    assert len(read(tmp_path / "t.csv", b"age,sex,chol\n?,male,NA\n61,female,200\n")) == 2


def test_the_size_limit_counts_what_a_file_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 20_000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"age\n" + b"61\n" * 10_000))
    pyarrow.parquet.write_table(pyarrow.table({"age": [61] * 30_000}), tmp_path / "t.parquet")
    book = openpyxl.Workbook()
    for cell in ["age", *[61] * 1000]:
        book.active.append([cell])
    book.save(tmp_path / "t.xlsx")
    for path in tmp_path.iterdir():
        assert path.stat().st_size < files.MAX_BYTES
        with pytest.raises(ModelsError, match=f"{path.name}.*holds more than"):
            read(path)


@pytest.mark.parametrize(("codes", "pains"), [("kaggle", [4, 1]), ("zero-based", [1, 4])])
def test_other_codes_are_translated_when_named(tmp_path, codes, pains):
    assert read(tmp_path / "t.csv", b"age,cp\n61,0\n47,3\n", codes)[:, 2].tolist() == pains


def test_kaggles_copy_reads_as_the_cleveland_patients(data):
    kaggle = set(map(tuple, read(data / "tabular/heart_kaggle_1025.csv")))
    cleveland = set(map(tuple, read(data / "tabular/uci/processed.cleveland.data")))
    assert len(kaggle) > 300
    assert kaggle <= cleveland


@pytest.mark.parametrize(
    ("cell", "mark", "number"),
    [
        ("18.393", ",", 18393),
        ("18.393", None, 18.393),
        ("18,393", ".", 18393),
        ("0,125", None, 0.125),
        ("1.234,5", None, 1234.5),
        ("1 234", None, 1234),
        ("−2e3", None, -2000),
    ],
)
def test_numbers(cell, mark, number):
    assert to_number(cell, mark) == number


@given(st.binary(max_size=60) | st.text(',;"\n .-1age', max_size=40).map(str.encode))
def test_any_content_is_read_or_refused(tmp_path_factory, content):
    try:
        assert (
            read(tmp_path_factory.getbasetemp() / "any.csv", b"age,sex\n" + content).shape[1] == 5
        )
    except ModelsError as error:
        assert "any.csv" in str(error)
