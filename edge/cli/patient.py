"""`cardioedge patient`"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click
import msgspec

from edge.alarms.limits import Limits, changed_limits, limit_settings, with_setting
from edge.cli.options import with_settings
from edge.commands import Admit
from edge.entries import Admission, Entry, Value
from edge.person.values import LIFETIMES_S, VALUES, checked_values

if TYPE_CHECKING:
    from edge.settings import Settings

UNKNOWN = "unknown"
Callback = Callable[..., Any]


def _options(helps: dict[str, str], metavar: str) -> Callable[[Callback], Callback]:
    def add(callback: Callback) -> Callback:
        for name, text in reversed(helps.items()):
            option = click.option(f"--{name.replace('_', '-')}", metavar=metavar, help=text)
            callback = option(callback)
        return callback

    return add


def _value_help(name: str) -> str:
    feature = VALUES[name]
    words = ", ".join(words[0] for words in feature.categories.values())
    return f"{feature.label}: {words or feature.unit}."


def _append(settings: "Settings", entries: Sequence[Entry], person: str | None = None) -> None:
    from edge.log.changes import append
    from edge.log.store import Log
    from edge.ward.copies import is_collectors

    if is_collectors(settings):
        raise click.ClickException(
            f"{settings.data_dir} holds a collector's copies. Do this on the device, or in its "
            "screen's forms."
        )
    with Log.open(settings.log_path(), write=True) as log:
        append(log, entries, person)
    click.echo(f"Saved in {settings.log_path()}")


def _state(settings: "Settings", person: str | None = None) -> list[Entry]:
    from edge.log.state import current_state
    from edge.log.store import Log

    with Log.open(settings.log_path()) as log:
        return current_state(log, person)


@click.group("patient")
def command() -> None:
    """Enter values and limits; admit, discharge or erase a person.

    A running monitor notices within a second.

    \b
    Example:
      cardioedge patient set --age 60 --sex male --chest-pain typical
    """


@command.command("set")
@_options({name: _value_help(name) for name in VALUES}, "VALUE")
@click.option("--person", help="Someone who has been discharged, such as for a diagnosis.")
@with_settings
def set_values(settings: "Settings", person: str | None, **options: str | None) -> None:
    """Enter values. Another unit may follow a number, and `unknown` withdraws a value.

    \b
    Example:
      cardioedge patient set --age 60 --sex male --cholesterol '5.2 mmol/L'
    """
    given = {n: None if v.lower() == UNKNOWN else v for n, v in options.items() if v is not None}
    if not given:
        raise click.UsageError("Give at least one value, such as --age 60.")
    from edge.ward import changes, copies

    values = checked_values(0, given)
    if copies.is_collectors(settings):
        click.echo(changes.diagnose(settings, person, values))
    else:
        _append(settings, values, person)


@command.command("limits")
@_options({n: f"Default: {v:g}." for n, v in msgspec.structs.asdict(Limits()).items()}, "N|default")
@with_settings
def set_limits(settings: "Settings", **options: str | None) -> None:
    """Change this person's alarm limits, and list them all.

    \b
    Example:
      cardioedge patient limits --spo2-low 86
    """
    limits = Limits()
    for entry in _state(settings) if settings.log_path().exists() else ():
        limits = with_setting(limits, entry)
    changes = {n: _limit(n, text) for n, text in options.items() if text is not None}
    limits = changed_limits(limits, changes)
    if changes:
        _append(settings, limit_settings(0, changes))
    for name, level in msgspec.structs.asdict(limits).items():
        click.echo(f"{name:24} {level:g}")


def _limit(name: str, text: str) -> float | None:
    try:
        return None if text.lower() == "default" else float(text)
    except ValueError:
        raise click.UsageError(f"{name} must be a number or `default`, not {text!r}.") from None


@command.command("show")
@click.option("--person", help="Default: whoever is admitted now.")
@with_settings
def show(settings: "Settings", person: str | None) -> None:
    """List the stored values, with their source and age.

    \b
    Example:
      cardioedge patient show --device simulated
    """
    for entry in _state(settings, person):
        if isinstance(entry, Admission):
            click.echo(f"Person: {entry.person or 'nobody admitted'}")
        elif isinstance(entry, Value) and entry.value is not None:
            age_s, shown = -entry.time, VALUES[entry.name].show(entry.value)
            expired = ", expired" if age_s > LIFETIMES_S[entry.name] else ""
            click.echo(f"{entry.name:16} {shown:16} {entry.source}, {_ago(age_s)}{expired}")


def _ago(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit} ago"
    return "just now"


@command.command("admit")
@click.argument("pseudonym")
@with_settings
def admit(settings: "Settings", pseudonym: str) -> None:
    """Record from now on under PSEUDONYM. Nothing passes on from the person before.

    \b
    Example:
      cardioedge patient admit P014
    """
    try:
        msgspec.convert({"person": pseudonym}, Admit)
    except msgspec.ValidationError:
        raise click.UsageError(
            f"{pseudonym!r} is no pseudonym: use up to 40 letters, digits, dots, - or _."
        ) from None
    if _is_admitted(settings, pseudonym):  # a new stay would end their latched alarms
        click.echo(f"{pseudonym} is already admitted.")
    else:
        _append(settings, [Admission(0, pseudonym)])


def _is_admitted(settings: "Settings", pseudonym: str) -> bool:
    from edge.log.store import Log

    if not settings.log_path().exists():
        return False
    with Log.open(settings.log_path()) as log:
        return log.person == pseudonym


@command.command("discharge")
@with_settings
def discharge(settings: "Settings") -> None:
    """End the current person's stay. Their data is kept.

    \b
    Example:
      cardioedge patient discharge
    """
    _append(settings, [Admission(0, None)])


@command.command("erase")
@click.argument("pseudonym")
@click.confirmation_option(prompt="Erase all of this person's data, for good?")
@with_settings
def erase_person(settings: "Settings", pseudonym: str) -> None:
    """Remove a person's data from the device and the collector. Run it on either.

    The other side follows when the two are next in touch.

    \b
    Example:
      cardioedge patient erase P014 --yes
    """
    from edge.log.changes import erase
    from edge.log.store import Log
    from edge.ward import changes, copies

    if copies.is_collectors(settings):
        click.echo(changes.erase(settings, pseudonym))
        return
    if not settings.log_path().exists():
        raise click.ClickException(f"There is no log at {settings.log_path()}.")
    with Log.open(settings.log_path(), write=True) as log:
        click.echo(f"Erased {erase(log, pseudonym)} entries of {pseudonym}.")
