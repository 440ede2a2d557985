"""The command line. Each command lives in its own module, imported only when it runs."""

import os
from importlib import import_module
from typing import Any

import click

# name: (module, summary). The summaries stand here so that --help imports nothing.
COMMANDS = {
    "demo": ("demo", "Watch a simulated patient, with no hardware or broker."),
    "run": ("run", "Run the monitor on sensors, a simulated patient or a recording."),
    "display": ("display", "Serve the bedside and ward screens."),
    "patient": ("patient", "Enter values and limits; admit, discharge or erase a person."),
    "doctor": ("doctor", "Check the wiring, sensors, clock, disk, broker and model."),
    "calibrate": ("calibrate", "Fit the SpO2 curve against a reference oximeter."),
    "analyze": ("analyze", "Find beats, vitals and alarms in recordings."),
    "report": ("report", "Write a night or a week as one printable page."),
    "import": ("import_", "Import glucose readings."),
    "export": ("export", "Export a log as CSV, EDF, FHIR or a training table."),
    "collect": ("collect", "Copy the logs of many devices to this machine."),
    "ward": ("ward", "List a collector's devices, people and alarms, and roll out a model."),
    "notify": ("notify", "Send a test message to the phones that get unanswered alarms."),
    "broker": ("broker", "Write Mosquitto's logins, ACLs and TLS settings."),
    "predict": ("predict", "Score each row of a table with a model."),
    "train": ("train", "Train, evaluate and export a model."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return import_module(f"edge.cli.{COMMANDS[cmd_name][0]}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except Exception as error:
            if not _is_for_the_user(error):
                raise
            raise click.ClickException(str(error)) from error


def _is_for_the_user(error: Exception) -> bool:
    from edge.errors import UserError
    from models.errors import ModelsError
    from sensors.errors import SensorsError

    return isinstance(error, UserError | ModelsError | SensorsError | OSError)


@click.group(cls=LazyGroup)
@click.version_option(package_name="cardioedge")
def main() -> None:
    """A bedside heart monitor. Not a medical device.

    \b
    Example:
      cardioedge demo
    """
    # Our matrices are tiny: a BLAS thread pool would only spin. Set before numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
