"""The category codes that copies of the UCI table use under the same column names."""

import hashlib
from dataclasses import dataclass, field

from models.errors import ModelsError
from models.features import plain
from models.tables.cells import is_number, to_number
from models.tables.files import Table
from models.tables.names import feature_named, find_column


@dataclass(frozen=True)
class Codes:
    """For each recoded feature, their code: ours."""

    recoded: dict[str, dict[float, float]] = field(default_factory=dict)
    inverted_labels: tuple[str, ...] = ()  # columns in which 0 means disease

    def inverts(self, heading: str) -> bool:
        return plain(heading) in self.inverted_labels


CODES = {
    "uci": Codes(),
    "zero-based": Codes({"chest_pain": {0: 1, 1: 2, 2: 3, 3: 4}}),
    "kaggle": Codes(
        {"chest_pain": {0: 4, 1: 2, 2: 3, 3: 1}, "resting_ecg": {0: 2, 1: 0, 2: 1}},
        ("target", "output"),
    ),
}
# Of the distinct rows of Kaggle's heart.csv, which its 303- and 1,025-row versions share.
KAGGLE_FINGERPRINT = "02045c64608c3c952c21c2150795a7033c86622fb056fa3484de14ac811b2161"
KAGGLE_NOTE = (
    "This is Kaggle's heart.csv, a recoded copy of UCI's Cleveland table. Its chest pain and "
    "resting ECG codes were translated, and its label 0 is read as disease."
)


def detect_codes(table: Table) -> str:
    """The name of the table's codes. Refuses one that is not UCI's and cannot be identified."""
    named = map(feature_named, table.header)
    features = {feature.name: index for index, feature in enumerate(named) if feature}
    thal = find_column(table, ["thal", "thall"])
    if "chest_pain" in features and 0 in _numbers(table, features["chest_pain"]):
        sign = f"{table.header[features['chest_pain']]} has the code 0"
    elif thal is not None and _numbers(table, thal) & {1, 2}:
        sign = "thal has the code 1 or 2"
    else:
        return "uci"
    if fingerprint(table, features) == KAGGLE_FINGERPRINT:
        return "kaggle"
    raise ModelsError(
        f"{table.source}: {sign}, so it may not use UCI's codes. Name its codes: --codes kaggle "
        "for rows of Kaggle's heart.csv (chest pain 0 none to 3 typical, label inverted), "
        "--codes zero-based (0 typical to 3 none) or --codes uci (1 typical to 4 none)"
    )


def fingerprint(table: Table, features: dict[str, int]) -> str:
    columns = [table.columns[features[name]] for name in sorted(features)]
    rows = {
        tuple(to_number(cell, table.decimal) for cell in row)
        for row in zip(*columns, strict=True)
        if all(map(is_number, row))
    }
    return hashlib.sha256(repr(sorted(rows)).encode()).hexdigest()


def _numbers(table: Table, column: int) -> set[float]:
    return {to_number(cell, ".") for cell in set(table.columns[column]) if is_number(cell)}
