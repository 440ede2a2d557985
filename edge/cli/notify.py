"""`cardioedge notify`"""

from typing import TYPE_CHECKING

import click

from edge.cli.options import with_settings

if TYPE_CHECKING:
    from edge.settings import Settings


@click.command("notify")
@with_settings
def command(settings: "Settings") -> None:
    """Send a test message to each of notify.urls in the settings.

    \b
    Example:
      cardioedge notify --config /etc/cardioedge/collector.toml
    """
    from contextlib import closing

    from edge.notify.sender import Notice, Sender

    if not settings.notify.urls:
        raise click.ClickException("There is nobody to tell. Set `urls` under [notify].")
    notice = Notice("cardioedge: a test", "Alarms that nobody answers will come this way.")
    with closing(Sender(settings.notify.urls)) as sender:
        outcomes = sender.try_now(notice)
    for name, taken in outcomes.items():
        click.echo(f"{name}: {'sent' if taken else 'FAILED'}")
    if not all(outcomes.values()):
        raise click.ClickException("Check the network, and the URL's address and token.")
