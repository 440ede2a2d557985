"""The entries that the log makes itself, and the names of people and boots that it reserves."""

import secrets
from typing import Annotated, Literal

import msgspec

from edge.entries import Entry, Mode
from sensors.blocks import Channel, Fault, Unit

DEVICE = ""  # the "person" of what belongs to the device and outlasts a discharge
FIRST_STRETCH = "_first"  # the "person" until somebody is admitted
WALL_BOOT = "wall"  # the "boot" of imported entries, whose time is seconds since 1970
LONGEST_WAVEFORM_S = 10
TEMPERATURE_SITE = "device.temperature_site"  # a Setting; "skin" until there is one
DATA_OF: dict[Mode, str] = {"live": "live", "simulated": "simulated", "replay": "replayed"}

Seq = Annotated[int, msgspec.Meta(ge=1, lt=2**62)]


def new_stretch() -> str:
    """A name for a time with nobody admitted. No pseudonym starts with an underscore."""
    return "_" + secrets.token_hex(4)


def is_named(person: str) -> bool:
    return person != DEVICE and not person.startswith("_")


def pseudonym(person: str) -> str | None:
    return person if is_named(person) else None


class Track(msgspec.Struct, frozen=True, array_like=True):
    """One channel of a waveform entry."""

    unit: Unit
    step: float  # the value of one stored count
    size: Annotated[int, msgspec.Meta(ge=0)]  # its bytes in `data`; 0 if every sample was lost
    order: Literal[1, 2]  # how many times its samples were differenced
    low: int  # the least and greatest sample, in counts
    high: int
    faults: dict[int, Fault]  # by second, from 0


class Waveform(Entry, frozen=True, tag="waveform"):
    """The `seconds` of samples that end at `time`."""

    seconds: Annotated[int, msgspec.Meta(ge=1, le=LONGEST_WAVEFORM_S)]
    channels: dict[Channel, Track]


class Anchor(Entry, frozen=True, tag="anchor"):
    """What the wall clock said at `time`."""

    wall: Annotated[float, msgspec.Meta(ge=0, le=2**35)]
    synced: bool


class Tombstone(Entry, frozen=True, tag="tombstone"):
    """The entries in `ranges` were deleted, to free space or to erase a person."""

    ranges: list[tuple[Seq, Seq]]
    erased: str | None = None  # a digest of the pseudonym; None when freeing space


class Loss(Entry, frozen=True, tag="loss"):
    """`count` entries of one kind, from the `seconds` that end at `time`, are not on the device."""

    what: str
    seconds: float
    count: int
    deleted: bool = False  # to free space, so a collector may have them; otherwise never stored


class Glucose(Entry, frozen=True, tag="glucose"):
    mg_dl: float
    how: Literal["automatic", "scan", "strip"]
    utc_offset_s: int = 0  # of the meter's clock
