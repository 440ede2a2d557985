"""cardioedge train."""

import os
import time
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from edge.cli.predict import codes_option, skip_invalid_option

RECIPES = ("ten-classifiers", "survey", "checkup", "hrv-stress", "elastic-net", "bedside")
EXISTING = click.Path(exists=True, path_type=Path)


@click.command()
@click.option("--recipe", type=click.Choice(RECIPES), default=RECIPES[0], show_default=True)
@click.option(
    "--data",
    type=EXISTING,
    help="A CSV, Excel or Parquet table, or a folder. Default: download the UCI tables.",
)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="Result folder."
)
@click.option(
    "--target", metavar="COLUMN", help="The label. Default: Res, num, target or the like."
)
@click.option("--positive", multiple=True, metavar="VALUE", help="A label value that means yes.")
@click.option("--group", metavar="COLUMN", help="Keep rows with one value here in one fold.")
@click.option("--labels", type=EXISTING, help="Labels for a folder that `analyze` wrote.")
@click.option("--only", multiple=True, metavar="COLUMN", help="Use no inputs but these.")
@click.option("--drop", multiple=True, metavar="COLUMN", help="Do not use this column.")
@click.option("--keep", multiple=True, metavar="COLUMN", help="Use a column that was left out.")
@codes_option
@skip_invalid_option
@click.option("--validate", type=EXISTING, help="Also score the model on this outside table.")
@click.option("--family", help="Export this family, such as forest. Default: the cheapest best.")
@click.option(
    "--search", type=click.Choice(["grid", "random", "bayesian"]), help="Default: the recipe's."
)
@click.option(
    "--trials",
    type=click.IntRange(1, 1000),
    default=8,
    show_default=True,
    help="Candidates a family, in a random or Bayesian search.",
)
@click.option(
    "--recall",
    type=click.FloatRange(0, 1, min_open=True),
    help="Find the threshold for this recall. Default: 0.9, or 0.88 for survey.",
)
@click.option("--seed", type=click.IntRange(0, 2**30), default=0, show_default=True)
@click.option(
    "--budget",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Finish in about this time, with fewer candidates, families or rows.",
)
@click.option("--jobs", type=click.IntRange(1), help="Processes. Default: one for each core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the search on this Dask cluster.")
@click.option("--meaning", help="For the model card: what the probability is the chance of.")
@click.option("--population", help="For the model card: who the rows are.")
def command(**options: Any) -> None:
    """Train, evaluate and export a model: model.onnx, metrics.json and report.html.

    An interrupted run resumes when the same command is given again.

    \b
    Examples:
      cardioedge train --data patients.csv --out run
      cardioedge train --recipe checkup --data checkups.xlsx --target cardio --out run
      cardioedge train --recipe bedside --out run
    """
    started = time.time()
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the search uses processes instead
    try:
        from models.training.dataset import Reading
        from models.training.workbench import Job, train
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f"Training needs {error.name}, from the train extra: pip install 'cardioedge[train]'"
        ) from error

    reading = Reading(**{field.name: options.pop(field.name) for field in fields(Reading)})
    job = Job(reading=reading, **options)
    metrics = train(job, lambda note: click.echo(note, err=True), started)
    for note in metrics["card"]["notes"]:
        click.echo(note, err=True)
    (low, high), cut = metrics["auc_ci"], metrics["at_recall"]
    click.echo(
        f"{metrics['model']}: AUC {metrics['auc']:.3f} (95% CI {low:.3f} to {high:.3f}), "
        f"accuracy {metrics['accuracy']:.3f}, by nested cross-validation.\n"
        f"At recall {cut['recall']:.3f}, accuracy is {cut['accuracy']:.3f}.\n"
        f"Wrote model.onnx, metrics.json and report.html in {job.out}"
    )
