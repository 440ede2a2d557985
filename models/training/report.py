"""Writes report.html: one page that needs no other file and no network."""

from pathlib import Path
from typing import Any

import jinja2

from models.card import Card
from models.training.families import label_of
from models.training.figures import draw_all
from models.training.nested import Study
from models.training.treatments import Sample


def write_report(
    path: Path,
    metrics: dict[str, Any],
    timings: dict[str, dict[str, float]],
    card: Card,
    sample: Sample,
    study: Study,
) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"figure": _figure, "label": label_of}
    page = environment.get_template("report.html").render(
        m=metrics, timings=timings, card=card, plots=draw_all(metrics, sample, study)
    )
    path.write_text(page, encoding="utf-8")


def _figure(value: float | None, decimals: int = 3) -> str:
    return "–" if value is None else f"{value:.{decimals}f}"
