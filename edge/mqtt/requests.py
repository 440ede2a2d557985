"""Checks what is asked of a device, before it can reach the monitor or the log."""

import logging
import threading
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from typing import Generic, TypeVar

import msgspec

from edge.commands import AnyCommand
from edge.entries import Mode
from edge.errors import UserError
from edge.mqtt.connection import Received
from edge.mqtt.messages import MAX_REQUEST_BYTES, CommandRequest, Name, Reply, decode, stamp

logger = logging.getLogger(__name__)

STALE_S = 10
COMMANDS_PER_S = 5
BURST = 20
REMEMBERED = 1000  # far more commands than are let in before the first is stale

T = TypeVar("T")
SendReply = Callable[[Reply, str | None], object]  # to the client named, if the request named one


class RateLimit:
    def __init__(self, per_second: float, burst: int) -> None:
        self._per_second, self._burst = per_second, burst
        self._allowance, self._checked = float(burst), time.monotonic()

    def allows(self) -> bool:
        now = time.monotonic()
        earned = (now - self._checked) * self._per_second
        self._allowance, self._checked = min(self._burst, self._allowance + earned), now
        if self._allowance < 1:
            return False
        self._allowance -= 1
        return True


class _Sender(msgspec.Struct):
    id: Name | None = None
    client: Name | None = None


class Door(Generic[T]):
    """Lets in well-formed requests at a bounded rate. In a flood most refusals go unanswered."""

    def __init__(
        self,
        kind: type[T],
        per_second: float,
        mode: Mode,
        reply: SendReply,
        max_bytes: int = MAX_REQUEST_BYTES,
    ) -> None:
        self._kind, self._mode, self._reply, self._max_bytes = kind, mode, reply, max_bytes
        self._requests = RateLimit(per_second, max(BURST, int(per_second)))
        self._refusals = RateLimit(1, BURST)

    def admit(self, message: Received) -> T | None:
        if not message.payload:
            return None  # someone is clearing a retained message
        try:
            if message.retained:
                raise UserError("A retained request is never applied. Send it without retain.")
            request = decode(message.payload, self._kind, self._max_bytes)
            if not self._requests.allows():
                raise UserError("Requests are too frequent. Wait a second.")
            return request
        except UserError as error:
            self.refuse(message, str(error))
            return None

    def refuse(self, message: Received, error: str) -> None:
        if not self._refusals.allows():
            return
        try:
            sender = decode(message.payload, _Sender, self._max_bytes)
        except UserError:
            sender = _Sender()
        # The error may quote the payload, which has no place in the journal.
        logger.warning("Refused a request on %s.", message.topic)
        self._reply(Reply(**stamp(self._mode), id=sender.id, ok=False, error=error), sender.client)


class Commands:
    """Commands wait here between the network's thread and the daemon's loop."""

    def __init__(self, mode: Mode, boot: str, reply: Callable[[Reply], object]) -> None:
        self._mode, self._boot, self._reply = mode, boot, reply
        self._door = Door(CommandRequest, COMMANDS_PER_S, mode, lambda answer, _: reply(answer))
        self._lock = threading.Lock()
        self._waiting: deque[tuple[float, CommandRequest]] = deque()
        self._outcomes: OrderedDict[str, Reply | None] = OrderedDict()  # None while waiting
        self._ticks: deque[tuple[float, int]] = deque()  # (real time, tick), oldest first
        self._tick = 0

    def advance(self, tick: int) -> None:
        """Staleness is judged in real time, whatever the speed of a replay."""
        now = time.monotonic()
        with self._lock:
            self._tick = tick
            if not self._ticks or now - self._ticks[-1][0] >= 0.5:
                self._ticks.append((now, tick))
            while len(self._ticks) > 1 and now - self._ticks[1][0] >= STALE_S:
                self._ticks.popleft()

    def receive(self, message: Received) -> None:
        request = self._door.admit(message)
        if request is None:
            return
        with self._lock:
            if request.id in self._outcomes:
                if outcome := self._outcomes[request.id]:
                    self._reply(outcome)
            elif not self._fresh(request):
                error = "The command is stale. Send it with the latest boot and tick."
                self._door.refuse(message, error)
            elif len(self._waiting) >= BURST:
                self._door.refuse(message, "The monitor is not taking commands.")
            else:
                self._outcomes[request.id] = None
                self._waiting.append((time.monotonic(), request))
                if len(self._outcomes) > REMEMBERED:
                    self._outcomes.popitem(last=False)

    def apply(self, apply: Callable[[AnyCommand], object]) -> None:
        while self._waiting:
            received, request = self._waiting.popleft()
            error = None
            try:
                if time.monotonic() - received > STALE_S:
                    raise UserError("The command went stale while the monitor was stalled.")
                apply(request.command)
            except UserError as refusal:
                error = str(refusal)
            except Exception:
                logger.exception("A command failed")
                error = "The command failed. The device's journal has the cause."
            outcome = Reply(**stamp(self._mode), id=request.id, ok=error is None, error=error)
            with self._lock:
                self._outcomes[request.id] = outcome
            self._reply(outcome)

    def _fresh(self, request: CommandRequest) -> bool:
        oldest = self._ticks[0][1] if self._ticks else self._tick
        return request.boot == self._boot and oldest <= request.tick <= self._tick
