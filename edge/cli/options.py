"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click


def simulate_option(text: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """--simulate, with or without a scenario."""
    return click.option(
        "--simulate", metavar="[SCENARIO]", is_flag=False, flag_value="normal", help=text
    )


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds --config, --data-dir and --device, and passes the result as `settings`."""

    @click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        envvar="CARDIOEDGE_CONFIG",
        help="Settings file. Default: /etc/cardioedge/cardioedge.toml, if it exists.",
    )
    @click.option(
        "--data-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Folder that holds <device>.db.",
    )
    @click.option("--device", help="Device name. Default: this host's name.")
    @wraps(command)
    def load_then_run(
        config: Path | None, data_dir: Path | None, device: str | None, **others: Any
    ) -> Any:
        from edge.settings import load_settings

        return command(settings=load_settings(config, data_dir=data_dir, device=device), **others)

    return load_then_run


def log_to_stderr() -> None:
    """For commands that run as a service. The journal adds the time."""
    import logging

    logging.basicConfig(level=logging.INFO, format="%(message)s")
