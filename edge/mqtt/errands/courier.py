"""Takes the outbox's errands to the devices, one at a time each, until each is acknowledged."""

import hashlib
import logging
import math
import secrets
import time
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edge.log.deleting import digest
from edge.mqtt.errands.messages import PART_BYTES, ErrandReply, ErrandRequest, ModelPart
from edge.mqtt.errands.outbox import ERASE, MODEL, Outbox, kind_of, read_errand

logger = logging.getLogger(__name__)

LOOK_EVERY_S = 1
ANSWER_S = 10  # after which it asks again
RETRY_REFUSED_S = 60
MAX_UNDER_WAY = 16


@dataclass
class _Trip:
    errand: Path
    stamp: tuple[int, int]  # of the file: a newer model takes the same name
    sha256: str = ""
    offset: int = 0
    request: str = ""
    ask_at: float = -math.inf


class Courier:
    def __init__(self, data_dir: Path, client: str) -> None:
        self._outbox, self._client = Outbox(data_dir), client
        self._waiting: dict[str, list[Path]] = {}
        self._trips: dict[str, _Trip] = {}
        self._resting: dict[Path, float] = {}  # after a refusal, until then
        self._next_look = 0.0

    @property
    def waiting(self) -> int:
        return sum(map(len, self._waiting.values()))

    def erasing(self, device: str) -> bool:
        """Whether it is about to erase somebody, whose entries are then not worth fetching."""
        return any(kind_of(errand) == ERASE for errand in self._due(device))

    def is_erasing_any(self, device: str, people: Collection[str]) -> bool:
        """Whether one of them is erased here, and the device has yet to follow or has refused."""
        for path in self._waiting.get(device, ()):
            if kind_of(path) == ERASE:
                with suppress(FileNotFoundError):
                    errand = read_errand(path)
                    if any(digest(errand.id, person) == errand.person for person in people):
                        return True
        return False

    def erase_again(self, device: str, person: str) -> None:
        logger.warning("A backup on %s holds somebody who was erased. Erasing again.", device)
        self._outbox.add_erasure(device, person)
        self._waiting = self._outbox.waiting()

    def requests(self, online: Container[str]) -> Iterator[tuple[str, ErrandRequest]]:
        """Each device that should be asked now, and what."""
        now = time.monotonic()
        if now >= self._next_look:
            self._next_look, self._waiting = now + LOOK_EVERY_S, self._outbox.waiting()
            self._resting = {path: end for path, end in self._resting.items() if end > now}
        due = {device: self._due(device) for device in self._waiting if device in online}
        self._trips = {
            d: trip for d, trip in self._trips.items() if trip.errand in due.get(d, [])[:1]
        }
        for device, errands in due.items():
            try:
                if errands and (request := self._request(device, errands[0], now)):
                    yield device, request
            except FileNotFoundError:  # withdrawn since the last look
                self._forget(device, errands[0])
            except (OSError, msgspec.DecodeError) as error:
                logger.error("Cannot read %s: %s", errands[0], error)
                self._resting[errands[0]] = now + RETRY_REFUSED_S

    def hear(self, device: str, reply: ErrandReply) -> None:
        trip = self._trips.get(device)
        if trip is None or reply.id != trip.request:
            return
        if reply.ok and reply.resume_at is not None:
            trip.offset, trip.ask_at = reply.resume_at, -math.inf
            return
        del self._trips[device]
        if not trip.errand.exists() or _stamp(trip.errand) != trip.stamp:
            return
        if reply.ok:
            outcome = "no longer holds the person of" if reply.moot else "has done"
            logger.info("%s %s its errand: %s.", device, outcome, kind_of(trip.errand))
            self._outbox.remove(trip.errand)
            self._forget(device, trip.errand)
            return
        self._resting[trip.errand] = time.monotonic() + RETRY_REFUSED_S
        cause = "".join(filter(str.isprintable, reply.error or ""))[:500]
        if cause != self._outbox.refusal(trip.errand):
            logger.warning("%s refused its errand, %s: %s", device, kind_of(trip.errand), cause)
            self._outbox.note_refusal(trip.errand, cause)

    def _due(self, device: str) -> list[Path]:
        return [errand for errand in self._waiting.get(device, ()) if errand not in self._resting]

    def _forget(self, device: str, errand: Path) -> None:
        self._waiting[device] = [other for other in self._waiting[device] if other != errand]

    def _request(self, device: str, errand: Path, now: float) -> ErrandRequest | None:
        trip = self._trips.get(device)
        if trip and now < trip.ask_at:
            return None
        if trip is None and kind_of(errand) == MODEL and len(self._trips) >= MAX_UNDER_WAY:
            return None
        if trip is None or trip.stamp != _stamp(errand):
            trip = self._trips[device] = _Trip(errand, _stamp(errand))
        trip.request, trip.ask_at = secrets.token_hex(4), now + ANSWER_S
        task = _next_part(trip) if kind_of(errand) == MODEL else read_errand(errand)
        return ErrandRequest(trip.request, self._client, task)


def _stamp(errand: Path) -> tuple[int, int]:
    status = errand.stat()
    return status.st_ino, status.st_mtime_ns


def _next_part(trip: _Trip) -> ModelPart:
    with trip.errand.open("rb") as model:
        trip.sha256 = trip.sha256 or hashlib.file_digest(model, "sha256").hexdigest()
        model.seek(trip.offset)
        return ModelPart(
            trip.sha256, trip.errand.stat().st_size, trip.offset, model.read(PART_BYTES)
        )
