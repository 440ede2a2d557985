"""Entries as rows of the table `entries`, and back."""

import sqlite3
from typing import Any, NamedTuple, Union

import msgspec

from edge.entries import Entry, Setting
from edge.log.kinds import DEVICE, Anchor, Tombstone

# Importing edge.log.kinds has added the log's own kinds to the subclasses.
_ANY_ENTRY: Any = Union[tuple(Entry.__subclasses__())]  # noqa: UP007
_encoder = msgspec.json.Encoder(enc_hook=lambda numpy_scalar: numpy_scalar.item())
_decoder = msgspec.json.Decoder(_ANY_ENTRY)


class DamagedEntry(sqlite3.DatabaseError, ValueError):
    """SQLite has no checksums, so damage inside a row shows only when it is decoded."""

    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Record(NamedTuple):
    """A row, in the order of the table's columns. With `seq` None, it gets the next number."""

    seq: int | None
    person: str
    boot: str
    time: float
    kind: str
    key: str | None
    body: str
    data: bytes | None


def kind_of(entry_type: type[Entry]) -> str:
    return str(entry_type.__struct_config__.tag)


def decode(body: str | msgspec.Raw) -> Entry:
    try:
        return _decoder.decode(body)
    except msgspec.DecodeError as error:
        raise DamagedEntry(str(error)) from error


def record_of(entry: Entry, person: str, boot: str, data: bytes | None = None) -> Record:
    """Raises msgspec.ValidationError for an entry that could not be read back, as with NaN."""
    body = _encoder.encode(entry).decode()
    entry = _decoder.decode(body)
    owner = DEVICE if is_the_devices(entry) else person
    return Record(None, owner, boot, entry.time, kind_of(type(entry)), entry.key, body, data)


def at(entry: Entry, time: float) -> Entry:
    return msgspec.structs.replace(entry, time=time)


def is_the_devices(entry: Entry) -> bool:
    if isinstance(entry, Setting):
        return entry.name.startswith("device.")
    return isinstance(entry, Anchor | Tombstone)
