"""`cardioedge doctor`"""

import sys
from collections import Counter
from typing import TYPE_CHECKING

import click

from edge.cli.options import simulate_option, with_settings

if TYPE_CHECKING:
    from edge.settings import Settings

COLOURS = {"ok": "green", "warning": "yellow", "fault": "red", "skipped": None}


def _ask_if_it_glows() -> bool | None:
    if not sys.stdin.isatty():
        return None
    answers = {"yes": True, "no": False, "skip": None}
    question = "Take your finger off the MAX30102. Is it glowing bright red now?"
    return answers[click.prompt(question, type=click.Choice(list(answers), case_sensitive=False))]


@click.command("doctor")
@simulate_option("Check the fake chips of a scenario. Default: normal.")
@click.option(
    "--seconds",
    type=click.FloatRange(1, 600),
    help="How long to sample. Default: 15, or with --simulate 60 of simulated time.",
)
@click.option("--leds", is_flag=True, help="Confirm the MAX30102's LED order again.")
@click.option("--broker", metavar="URL", help="mqtt://HOST:PORT, mqtts://HOST:PORT or off.")
@with_settings
def command(
    settings: "Settings",
    simulate: str | None,
    seconds: float | None,
    leds: bool,
    broker: str | None,
) -> None:
    """Check the power, clock, disk, broker, model, buses and sensors, and say what to fix.

    Wear the sensors. The first time, it lights one of the oximeter's LEDs and asks what you see.
    A running monitor is never interrupted. The exit status is 1 if there is a fault.

    \b
    Example:
      cardioedge doctor --simulate bmp280
    """
    import logging

    from msgspec.structs import replace

    from edge.doctor.account import become_owner_of
    from edge.doctor.bench import Bench, FakeBench, RealBench
    from edge.doctor.examination import Examination

    logging.disable()  # the findings say it all
    click.get_current_context().call_on_close(lambda: logging.disable(logging.NOTSET))
    mqtt = replace(settings.mqtt, broker=broker or settings.mqtt.broker)
    settings = replace(settings, mqtt=mqtt, data_dir=settings.data_dir.absolute())
    bench: Bench
    if simulate is None:
        bench, seconds = RealBench(settings.sensors), seconds or 15
    else:
        bench, seconds = FakeBench(settings.sensors, simulate), seconds or 60
        click.echo(f"The sensors are simulated: {simulate}")
    if user := become_owner_of(settings.data_dir):
        click.echo(f"Checking as the user {user}")

    counts: Counter[str] = Counter()
    examination = Examination(settings, bench, seconds, _ask_if_it_glows, click.echo, leds)
    for verdict, subject, detail in examination.findings():
        counts[verdict] += 1
        click.echo(f"{click.style(f'{verdict:8}', fg=COLOURS[verdict])}{subject:12}{detail}")
    click.echo(f"Faults: {counts['fault']}. Warnings: {counts['warning']}.")
    sys.exit(1 if counts["fault"] else 0)
