"""The payload of every topic. docs/mqtt.md describes them for other programs."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from edge.commands import AnyCommand
from edge.entries import Input, Mode, Priority
from edge.errors import UserError
from edge.log.history import DiaryLine, PastAlarm, Strip, StripBlock, Trends
from edge.readings import VITALS
from edge.second import ActiveAlarm, Bedside
from edge.settings import DEVICE_NAME

MAX_REQUEST_BYTES = 8192
MAX_MESSAGE_BYTES = 1_000_000
MAX_PACKET_BYTES = 2 * MAX_MESSAGE_BYTES  # the broker drops what is larger still
WEEK_S = 7 * 86400

Name = Annotated[str, Meta(pattern=rf"^{DEVICE_NAME.pattern}\Z")]
Seq = Annotated[int, Meta(ge=0, lt=2**62)]
T = TypeVar("T")

encode = msgspec.json.encode


def decode(payload: bytes, kind: type[T], max_bytes: int = MAX_MESSAGE_BYTES) -> T:
    """`payload` as a `kind`, or a UserError that names what is wrong with it."""
    if len(payload) > max_bytes:
        raise UserError(f"The message is oversized: {len(payload)} bytes, of at most {max_bytes}.")
    try:
        return msgspec.json.decode(payload, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"The message is malformed: {str(error)[:200]}") from error


class Message(Struct, frozen=True, kw_only=True):
    """What a device puts in everything that it publishes."""

    time: datetime
    simulated: bool  # true unless the mode is live
    mode: Mode


def stamp(mode: Mode) -> dict[str, Any]:
    """The fields of a Message made now."""
    return {"time": datetime.now(UTC), "simulated": mode != "live", "mode": mode}


class Vital(Struct, frozen=True, omit_defaults=True):
    value: float | str | None
    unit: str | None = None
    reason: str | None = None  # a key of REASONS, when there is no value
    derived_from: str | None = None
    age_s: float | None = None  # of a spot reading


class VitalsMessage(Message, frozen=True, kw_only=True):
    boot: str
    tick: int  # seconds on that boot's clock; a command echoes both
    heart_rate: Vital
    pulse_rate: Vital
    spo2: Vital
    perfusion_index: Vital
    breathing_rate: Vital
    temperature: Vital
    activity: Vital
    posture: Vital
    st_level: Vital
    systolic: Vital
    diastolic: Vital
    mean_pressure: Vital
    glucose: Vital
    bedside: Bedside

    def vitals(self) -> dict[str, Vital]:
        return {name: getattr(self, name) for name in VITALS}


class WaveBlock(StripBlock, frozen=True):
    """Its `start` is on the same clock as `tick`. A lost sample is None."""


class WaveMessage(Message, frozen=True, kw_only=True):
    boot: str
    tick: float  # the moment that `time` names
    blocks: list[WaveBlock]


class AlarmsMessage(Message, frozen=True, kw_only=True):
    """The fields of edge.second.AlarmState. It goes on while the pipeline is stalled."""

    boot: str
    tick: int
    active: tuple[ActiveAlarm, ...]
    sound: Priority | None
    silence: Literal["pause", "standby"] | None
    silence_left_s: float
    sound_test: bool


class TimedInput(Input, frozen=True, omit_defaults=False):
    time: datetime | None = None  # when the value was taken


class PredictionMessage(Message, frozen=True, kw_only=True):
    """The fields of edge.entries.Prediction."""

    person: str | None
    probability: float | None
    inputs: dict[str, TimedInput]
    range: tuple[float, float] | None
    needs: tuple[str, ...]
    reason: str | None
    model: str | None
    meaning: str
    population: str


class SensorStatus(Struct, frozen=True):
    channels: tuple[str, ...]
    error: str | None
    lost_samples: int


class Health(Struct, frozen=True):
    """What only the daemon knows about itself."""

    disk_error: str | None = None  # why it is not recording
    clock_synced: bool | None = None
    model: str | None = None  # the file's SHA-256
    model_error: str | None = None


class LogStatus(Struct, frozen=True):
    id: Name
    seq: Seq  # of the last committed entry
    backlog: int  # entries that no collector has confirmed


class StatusMessage(Message, frozen=True, kw_only=True):
    """Retained, so it holds no health data and no person. An offline one has only the first fields.

    In a last will, `time` is when the device connected.
    """

    state: Literal["online", "offline"]
    stopped: bool = False  # offline by a clean shutdown, not a lost connection
    boot: str
    sensors: dict[str, SensorStatus] = {}
    valid_signal: float | None = None  # share of the last hour with a heart or pulse rate
    log: LogStatus | None = None
    disk_free_bytes: int | None = None
    disk_total_bytes: int | None = None
    health: Health = Health()
    versions: dict[str, str] = {}
    denied: tuple[str, ...] = ()  # topics that the broker refuses
    notify_error: str | None = None  # why a message to a phone has not gone


class Request(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What is sent to a device may be stamped like all else. The device trusts neither field."""

    time: datetime | float = msgspec.field(default_factory=lambda: datetime.now(UTC))
    simulated: bool | None = None


class CommandRequest(Request, frozen=True):
    id: Name  # unique; a repeat gets the first outcome again
    boot: Name
    tick: int
    command: AnyCommand


class Reply(Message, frozen=True, kw_only=True):
    id: str | None  # None if the request had no readable id
    ok: bool
    error: str | None = None


class Query(Struct, frozen=True, tag_field="ask", forbid_unknown_fields=True):
    """A question about the current person."""


class AskTrends(Query, frozen=True, tag="trends"):
    seconds: Annotated[float, Meta(ge=60, le=WEEK_S)] = 3600
    points: Annotated[int, Meta(ge=1, le=600)] = 300


class AskAlarms(Query, frozen=True, tag="alarms"):
    seconds: Annotated[float, Meta(ge=60, le=WEEK_S)] = WEEK_S
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class AskDiary(Query, frozen=True, tag="diary"):
    seconds: Annotated[float, Meta(ge=60, le=WEEK_S)] = WEEK_S
    limit: Annotated[int, Meta(ge=1, le=500)] = 100


class AskStrip(Query, frozen=True, tag="strip"):
    alarm: Seq  # a PastAlarm's id


class AskPrediction(Query, frozen=True, tag="prediction"):
    pass


class HistoryRequest(Request, frozen=True):
    id: Name
    client: Name  # the answer comes on reply/history/<client>
    query: AskTrends | AskAlarms | AskDiary | AskStrip | AskPrediction


class HistoryReply(Reply, frozen=True, kw_only=True):
    """If ok, the field that was asked for is filled."""

    person: str | None = None
    trends: Trends | None = None
    alarms: list[PastAlarm] | None = None  # newest first
    diary: list[DiaryLine] | None = None  # newest first
    strip: Strip | None = None
    prediction: PredictionMessage | None = None
