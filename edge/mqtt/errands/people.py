"""Finding and erasing a person who is known only by a salted digest."""

from edge.errors import UserError
from edge.log.changes import erase
from edge.log.deleting import digest, erase_from_archives, scrub
from edge.log.store import Log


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
