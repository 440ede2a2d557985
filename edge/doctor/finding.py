"""The result of one check."""

from typing import Literal, NamedTuple

# A warning leaves the monitor working. A fault does not, or not wholly.
Verdict = Literal["ok", "warning", "fault", "skipped"]


class Finding(NamedTuple):
    verdict: Verdict
    subject: str
    detail: str  # what was seen and, unless it is ok, what to do
