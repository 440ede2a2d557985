"""Finding and erasing a person who is known only by a salted digest."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from edge.errors import UserError
from edge.log.changes import erase
from edge.log.deleting import digest, erase_from_archives, erased_through, scrub
from edge.log.files import archived
from edge.log.kinds import DEVICE
from edge.log.store import DamagedLog, Log
from edge.log.transfer import Row


def find_person(log: Log, salt: str, wanted: str) -> str | None:
    return next((person for person in log.people() if digest(salt, person) == wanted), None)


def erase_everywhere(log: Log, salt: str, wanted: str) -> int:
    """From the log and those before it, whichever hold them. Returns the count in this one."""
    if person := find_person(log, salt, wanted):
        return erase(log, person)
    scrub(log)  # an earlier attempt may have stopped short of it
    if damaged := erase_from_archives(log.path, salt, wanted):
        names = ", ".join(map(str, damaged))
        raise UserError(f"The person may remain in files too damaged to change. Delete {names}")
    return 0


def back_from_backup(copy: Path, log_id: str, rows: Iterable[Row]) -> set[str]:
    """Whose rows these are, of those that an earlier copy of the same log had erased."""
    firsts: dict[tuple[str, str], int] = {}
    for row in rows:
        firsts.setdefault((row.person, row.boot), row.seq)
    people = set()
    for earlier in archived(copy, "replaced"):
        with suppress(DamagedLog), Log.open(earlier) as log:
            # A boot that it never saw came after the backup, and may reuse a number or a name.
            boots = set(log.distinct("boot", "person = ? AND kind = 'anchor'", DEVICE))
            people |= {
                person
                for (person, boot), seq in firsts.items()
                if log.id == log_id and boot in boots and seq <= _erased_through(log, person)
            }
    if not people:
        return people
    with Log.open(copy) as log:  # one who was erased again since is back by a new admission
        return {person for person in people if not _erased_through(log, person)}


def _erased_through(log: Log, person: str) -> int:
    return erased_through(log, digest(log.id, person))
