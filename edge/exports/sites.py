"""Where the thermometer was, which decides whether a temperature is the body's."""

from bisect import bisect_right

from edge.entries import Setting
from edge.log.kinds import DEVICE, TEMPERATURE_SITE
from edge.log.reading import Selection, read
from edge.log.store import Log

SKIN = "skin"


class Sites:
    def __init__(self, log: Log) -> None:
        settings = read(log, Selection(DEVICE), Setting)
        changes = sorted(
            (s.seq, s.entry.value) for s in settings if s.entry.name == TEMPERATURE_SITE
        )
        self._seqs = [seq for seq, _ in changes]
        self._sites = [SKIN, *(str(site or SKIN) for _, site in changes)]

    def at(self, seq: int) -> str:
        return self._sites[bisect_right(self._seqs, seq)]
