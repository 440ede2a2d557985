"""cardioedge predict."""

import sys
from pathlib import Path

import click

codes_option = click.option(
    "--codes",
    type=click.Choice(["uci", "kaggle", "zero-based"]),
    help="The table's category codes, if they are numbers and not UCI's.",
)
skip_invalid_option = click.option(
    "--skip-invalid",
    is_flag=True,
    help="Pass over rows with impossible values, instead of refusing the table.",
)


@click.command()
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--model",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="An .onnx file from `cardioedge train`. Default: the bundled bedside model.",
)
@click.option(
    "--assume",
    multiple=True,
    metavar="FEATURE=VALUE",
    help="Use this value wherever the table does not give one.",
)
@codes_option
@skip_invalid_option
def command(
    table: Path, model: Path | None, assume: tuple[str, ...], codes: str | None, skip_invalid: bool
) -> None:
    """Score each row of a CSV, Excel or Parquet table.

    Prints the table as CSV with a `probability` column. Where that is empty, `reason` says why.

    \b
    Examples:
      cardioedge predict patients.csv > scored.csv
      cardioedge predict framingham.csv --assume chest_pain=none
      cardioedge predict patients.csv --model run/model.onnx
    """
    from models.features import parse_value
    from models.runtime import Model
    from models.scoring import score_table

    pairs = (text.partition("=") for text in assume)
    assumed = {name: parse_value(name, value) for name, _, value in pairs}
    for note in score_table(table, Model(model), sys.stdout, assumed, codes, skip_invalid):
        click.echo(note, err=True)
