"""The payloads that carry a log's entries from a device to a collector."""

from edge.log.transfer import Row
from edge.mqtt.messages import Message, Name, Request, Seq

MAX_WANTED = 1000  # numbers that one request is answered for, in as many pages as they take


class LogMessage(Message, frozen=True, kw_only=True):
    """Every entry after `after`, through `through`. A deleted one comes as its tombstone."""

    id: str | None = None  # of the request that it answers
    log: Name
    after: Seq
    through: Seq
    rows: list[Row]


class EntriesRequest(Request, frozen=True):
    id: Name
    client: Name  # the answer comes on reply/entries/<client>
    log: Name
    want: tuple[Seq, Seq] | None = None  # first and last
    collected: Seq = 0  # the asker has stored everything through here
