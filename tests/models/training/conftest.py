import pytest

from models.training.checks import check
from models.training.dataset import Reading, build_dataset
from models.training.recipes import RECIPES
from models.training.sources import load_table
from tests.models.people import save


@pytest.fixture
def dataset(tmp_path):
    """Saves columns as a table, and reads and checks it as training does."""

    def build(columns, recipe="ten-classifiers", **reading):
        table = load_table(save(tmp_path / "table.csv", columns))
        data = build_dataset(table, RECIPES[recipe], Reading(**reading))
        return check(data, RECIPES[recipe], reading.get("keep", ()), 0)

    return build
