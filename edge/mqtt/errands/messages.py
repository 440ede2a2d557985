"""The payloads that carry an errand to a device, and its outcome back."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.mqtt.messages import Name, Reply, Request

MAX_MODEL_BYTES = 64 << 20
PART_BYTES = 48_000
MAX_ERRAND_BYTES = 2 * PART_BYTES

ModelBytes = Annotated[int, Meta(ge=0, le=MAX_MODEL_BYTES)]


class Errand(Struct, frozen=True, tag_field="errand", forbid_unknown_fields=True):
    pass


class PersonErrand(Errand, frozen=True):
    """Names the person by a digest, so that the outbox keeps no erased pseudonym."""

    id: Name  # salts the digest, and lets the device do the errand only once
    person: Name


class Erase(PersonErrand, frozen=True, tag="erase"):
    pass


class Diagnose(PersonErrand, frozen=True, tag="diagnosis"):
    diagnosed: bool | None  # None withdraws it


class ModelPart(Errand, frozen=True, tag="model"):
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
    size: ModelBytes
    offset: ModelBytes
    data: bytes


class ErrandRequest(Request, frozen=True):
    id: Name
    client: Name  # the answer comes on reply/errand/<client>
    errand: Erase | Diagnose | ModelPart


class ErrandReply(Reply, frozen=True, kw_only=True):
    moot: bool = False  # the device holds nothing of that person, so there was nothing to do
    resume_at: ModelBytes | None = None  # the next byte of a model that is not yet whole
