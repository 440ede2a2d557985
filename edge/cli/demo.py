"""`cardioedge demo`"""

import click


@click.command("demo")
@click.argument("scenario", default="normal")
@click.option(
    "--duration",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop after this long.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: a free one.")
@click.option("--browser/--no-browser", default=True, help="Open the display. Default: yes.")
def command(scenario: str, duration: float | None, port: int, browser: bool) -> None:
    """Watch a simulated patient, with no hardware or broker. Nothing is kept afterwards.

    \b
    Example:
      cardioedge demo desaturation
    """
    from edge.demo.session import run_demo

    run_demo(scenario, duration, port, browser)
