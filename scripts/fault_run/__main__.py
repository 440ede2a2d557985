"""Breaks a ward on loopback in every way that we know, then compares collector and devices."""

import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import click

from scripts.fault_run import capacity, catch_up, hostile, kills, long_run, stalls, ward
from scripts.fault_run.rig import Outcome

TRIALS = ("kills", "stalls", "hostile", "ward", "long-run", "catch-up", "slow-link", "capacity")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(TRIALS))
@click.option("--short", is_flag=True, help="Small trials, with no target for time or memory.")
@click.option("--seed", default=1)
@click.option("--ward-size", default=200, show_default=True)
@click.option(
    "--day",
    type=click.Path(dir_okay=False, resolve_path=True, path_type=Path),
    help="Keep the long run's log here, or use the one that is here as the backlog.",
)
def main(names: tuple[str, ...], short: bool, seed: int, ward_size: int, day: Path | None) -> None:
    """Runs the trials named, or all. In full it needs 4 GB of disk.

    \b
    Example:
      python -m scripts.fault_run --short
    """
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    logging.basicConfig(level=logging.ERROR)  # a lost broker is the point
    root = Path(tempfile.mkdtemp(prefix="fault-run-"))
    backlog = day or root / "day.db"
    trials: dict[str, Callable[[Path], Outcome]] = {
        "kills": lambda at: kills.kills(at, 8 if short else 200, 1 if short else 4, seed),
        "stalls": stalls.stalls,
        "hostile": lambda at: hostile.hostile(at, 50 if short else 2000, seed),
        "ward": lambda at: ward.ward(at, 5 if short else ward_size, 2 if short else 60),
        "long-run": lambda at: long_run.long_run(at, 0.3 if short else 24, keep_as=backlog),
        "catch-up": lambda at: catch_up.catch_up(at, 2 if short else 20, backlog),
        "slow-link": lambda at: catch_up.slow_link(at, 1 if short else 30, backlog),
        "capacity": lambda at: capacity.capacity(at, 5 if short else ward_size, 3, backlog),
    }
    chosen = set(names or TRIALS)
    if chosen & {"catch-up", "slow-link", "capacity"} and not backlog.exists():
        chosen.add("long-run")
    failed = False
    for name in filter(chosen.__contains__, TRIALS):
        outcome = trials[name](root / name)
        problems = outcome.faults + ([] if short else outcome.misses)
        click.echo(f"{name}: {'FAILED' if problems else 'passed'}")
        for line in (*outcome.figures, *problems):
            click.echo(f"  {line}")
        failed |= bool(problems)
        if not problems:
            shutil.rmtree(root / name)
    if failed:
        raise click.ClickException(f"The logs and journals are in {root}")
    shutil.rmtree(root)


if __name__ == "__main__":
    main()
