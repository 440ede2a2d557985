"""`cardioedge broker`"""

from pathlib import Path

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
PORT = click.IntRange(1, 65535)
SCOPED = "NAME[=DEVICE,...]"


@click.command("broker")
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="/etc/mosquitto/cardioedge",
    show_default=True,
    help="Where the files go.",
)
@click.option("--device", multiple=True, metavar="NAME", help="Add a device.")
@click.option("--screen", multiple=True, metavar=SCOPED, help="Add a screen that sends commands.")
@click.option("--viewer", multiple=True, metavar=SCOPED, help="Add a read-only screen.")
@click.option("--collector", multiple=True, metavar=SCOPED, help="Add a collector.")
@click.option("--home-assistant", is_flag=True, help="Add a login for Home Assistant.")
@click.option("--remove", multiple=True, metavar="LOGIN", help="Such as device-home01.")
@click.option(
    "--host",
    multiple=True,
    help="Name or address by which other machines reach the broker. Turns on TLS.",
)
@click.option("--port", type=PORT, help="For TLS.  [default: 8883]")
@click.option("--local-port", type=PORT, help="For this machine, without TLS.  [default: 1883]")
@click.option("--cert", type=FILE, help="Your own certificate, in place of a private CA's.")
@click.option("--key", type=FILE, help="Its key.")
@click.option("--ca", type=FILE, help="Its authority, unless the clients trust that already.")
@click.option("--user", help="The account that Mosquitto runs as.  [default: mosquitto, for root]")
def command(
    folder: Path,
    device: tuple[str, ...],
    screen: tuple[str, ...],
    viewer: tuple[str, ...],
    collector: tuple[str, ...],
    home_assistant: bool,
    remove: tuple[str, ...],
    host: tuple[str, ...],
    port: int | None,
    local_port: int | None,
    cert: Path | None,
    key: Path | None,
    ca: Path | None,
    user: str | None,
) -> None:
    """Write Mosquitto's logins, ACLs and TLS settings, and a settings file for each client.

    Run it again to add or remove a login. Everything else stays as it was.

    \b
    Example:
      cardioedge broker --dir broker --host ward.example.org \\
          --device home01 --screen home01=home01 --viewer hall --collector main
    """
    from edge.mqtt.broker.folder import CONFIG, client_file, load_plan, write_folder

    if bool(cert) != bool(key) or (ca and not cert):
        raise click.UsageError("--cert and --key go together, and --ca needs both.")
    plan = load_plan(folder)
    for login in remove:
        plan.remove(login)
    for name in device:
        plan.add("device", name)
    for name in screen:
        plan.add("screen", name)
    for name in viewer:
        plan.add("viewer", name)
    for name in collector:
        plan.add("collector", name)
    if home_assistant:
        plan.add("home-assistant", "")
    if not plan.logins and not remove:
        raise click.UsageError("Name at least one --device, --screen, --viewer or --collector.")
    plan.port, plan.local_port = port or plan.port, local_port or plan.local_port
    plan.user = user or plan.user
    if host:
        plan.set_hosts(host)
    if cert and key:
        plan.use_certificate(cert, key, ca)
    write_folder(folder, plan)

    click.echo(f"Broker at {plan.url()}. Give each client its file, to use with --config:")
    for name, details in plan.logins.items():
        click.echo(
            f"  {client_file(folder, name)}  ({', '.join(details.devices) or 'all devices'})"
        )
    config = folder.resolve() / CONFIG
    click.echo(f"Then start Mosquitto with `mosquitto -c {config}`, or as a service:")
    click.echo(f"  sudo ln -sf {config} /etc/mosquitto/conf.d/cardioedge.conf")
    click.echo("  sudo systemctl restart mosquitto")
