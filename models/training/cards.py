"""Writes a trained model's card."""

import numpy as np
from msgspec.structs import replace

from models.card import Card
from models.features import BY_NAME, plain
from models.training import bedside, uci
from models.training.dataset import Dataset
from models.training.declarations import Recipe

PLAUSIBLE_PERCENTILES = (0.05, 0.95)
HEART_LABELS = ("res", "num", "heartdisease", "cardio")
AGE_MARGIN = 15  # years
MAX_CODES = 4
UNIT_FACTOR = 10


def describe(data: Dataset, recipe: Recipe, meaning: str | None, population: str | None) -> Card:
    """The card, but for what only the search can tell: family, threshold and validation."""
    is_uci = data.sites is not None and set(data.sites) <= uci.SITES
    source = uci.POPULATION if is_uci else f"The {len(data.y):,} rows of {data.source}"
    card = Card(
        recipe=recipe.name,
        family="",
        meaning=meaning or (bedside.MEANING if is_uci else _meaning(data.target)),
        population=population or f"{source}, of whom {data.y.mean():.0%} were positive",
        features=data.features,
        uses=data.uses,
        columns=data.columns,
        data_sha256=data.sha256(),
        rows=len(data.y),
        simulated=data.simulated,
    )
    if recipe.needs_record:
        return replace(
            card,
            meaning=meaning or bedside.MEANING,
            population=population or bedside.POPULATION,
            uses=bedside.USES,
            needs=bedside.NEEDS,
            valid={"age": bedside.AGES},
            references=bedside.REFERENCES,
            notes=bedside.NOTES,
        )
    record = [name for name in data.uses if name not in data.columns]
    return replace(
        card,
        needs=tuple(name for name in bedside.NEEDS if name in record),
        valid=_valid_ranges(data, recipe),
        spans={name: _span(name, data.column(name)) for name in record},
        notes=("Its probabilities hold for people like those it was trained on, not for others.",),
    )


def _meaning(target: str) -> str:
    if plain(target) in HEART_LABELS:
        return "The chance of heart disease, as diagnosed in the training table"
    return f"The chance that {target} is positive"


def _valid_ranges(data: Dataset, recipe: Recipe) -> dict[str, tuple[float, float]]:
    """Rules out ages far from the training rows', and other units or codes than theirs."""
    ranges = {}
    if "age" in data.uses and "age" not in data.columns:
        youngest, oldest = np.nanpercentile(data.column("age"), (0, 100)).tolist()
        ranges["age"] = max(youngest - AGE_MARGIN, 0), oldest + AGE_MARGIN
    for name, words in data.columns.items():
        if words or plain(name) in recipe.plausible:
            continue
        values = np.unique(data.column(name)[~np.isnan(data.column(name))])
        low, high = float(values[0]), float(values[-1])
        if len(values) <= MAX_CODES and (values % 1 == 0).all():
            ranges[name] = low, high
        elif 0 < high < UNIT_FACTOR * low:  # a measure with a size of its own, such as height
            ranges[name] = float(f"{low / UNIT_FACTOR:.2g}"), float(f"{high * UNIT_FACTOR:.2g}")
    return ranges


def _span(name: str, values: np.ndarray) -> tuple[float, float]:
    shares = (0, 1) if BY_NAME[name].categories else PLAUSIBLE_PERCENTILES
    low, high = np.nanquantile(values, shares, method="nearest").tolist()
    return round(low, 2), round(high, 2)
