"""What the signals say, this second, about one alarm's condition."""

from enum import Enum
from typing import Literal, NamedTuple

from edge.entries import Priority


class Holds(NamedTuple):
    detail: str = ""
    priority: Priority | None = None  # None is the catalogue's; "low" calms a technical alarm


class _Unknown(Enum):
    UNKNOWN = "the signal is lost"


UNKNOWN: Literal[_Unknown.UNKNOWN] = _Unknown.UNKNOWN

# None, like a missing key, says that the condition does not hold.
Verdict = Holds | Literal[_Unknown.UNKNOWN] | None
Verdicts = dict[str, Verdict]
