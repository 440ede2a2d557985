"""Keeps a copy of each device's log. What the broker drops is noticed and asked for again."""

import hashlib
import logging
import queue
import re
import secrets
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from edge.errors import UserError
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.errands.courier import Courier
from edge.mqtt.errands.messages import ErrandReply
from edge.mqtt.errands.people import back_from_backup
from edge.mqtt.follower import Follower
from edge.mqtt.messages import Request, StatusMessage, decode, encode
from edge.mqtt.pages import LogMessage
from edge.mqtt.settings import MqttSettings
from edge.notify.settings import NotifySettings
from edge.notify.ward import MAX_DEVICES, WardWatch

logger = logging.getLogger(__name__)

TURN_S = 0.25
MAX_OPEN_FILES = 250  # three descriptors each, and paho's select() cannot go past 1024
MAX_FETCHING = 16  # devices that are asked for entries at one time
MAX_WAITING_BYTES = 32_000_000
MAX_WAITING = 20_000
COMPLAIN_EVERY_S = 60
MAX_COMPLAINTS = 50
REPORT_EVERY_S = 60


def device_filter(patterns: Sequence[str], share: str) -> Callable[[str], bool]:
    """Whether a device is this collector's. Each name falls in exactly one of N shares."""
    parts = re.fullmatch(r"(\d{1,4})/(\d{1,4})", share)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise UserError(f"The share must be K/N with K from 1 to N, such as 2/3, not {share!r}.")
    own, shares = int(parts[1]) - 1, int(parts[2])

    def wanted(device: str) -> bool:
        lot = int.from_bytes(hashlib.sha256(device.encode()).digest()[:4]) % shares
        return lot == own and any(fnmatchcase(device, pattern) for pattern in patterns or "*")

    return wanted


class Collector:
    def __init__(
        self,
        mqtt: MqttSettings,
        notify: NotifySettings,
        folder: Path,
        wanted: Callable[[str], bool],
    ) -> None:
        if not mqtt.enabled:
            raise UserError("A collector needs a broker. Give --broker, or set mqtt.broker.")
        self._folder, self._wanted = folder, wanted
        self._client = f"collector-{secrets.token_hex(4)}"
        replies = [f"{leaf}/{self._client}" for leaf in (topics.ENTRIES, topics.ERRAND)]
        leaves = [topics.STATUS, topics.LOG, *replies]
        if notify.urls:
            leaves.append(topics.ALARMS)
        subscriptions = [topics.topic("+", leaf) for leaf in leaves]
        self._connection = Connection(mqtt, subscriptions, self._receive)
        self._ward = WardWatch(notify)
        self._courier = Courier(folder, self._client)
        self._waiting: queue.Queue[tuple[str, str, Received]] = queue.Queue(MAX_WAITING)
        self._bytes_in = self._bytes_out = 0  # each is written by one thread
        self._heard_until = 0.0  # all that arrived before this has been dealt with
        self._followers: OrderedDict[str, Follower] = OrderedDict()  # the last asked is last
        self._open: OrderedDict[str, Follower] = OrderedDict()  # the last used is last
        self._complained: set[str] = set()
        self._forget_complaints = 0.0

    @property
    def connected(self) -> bool:
        return self._connection.connected

    def run(self, stop: threading.Event) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._ward.expect_logs(p for p in self._folder.glob("*.db") if self._wanted(p.stem))
        next_turn, next_report = 0.0, time.monotonic() + REPORT_EVERY_S
        self._send_errands()  # to learn of erasures before any entry arrives
        with self._connection, self._ward.watching(lambda: self.connected):
            while not stop.is_set():
                self._store_waiting(TURN_S)
                now = time.monotonic()
                if now >= next_turn:
                    next_turn = now + TURN_S
                    self._send_errands()
                    self._ask()
                if now >= next_report:
                    next_report = now + REPORT_EVERY_S
                    logger.info("%s", self.summary())
            self._ask()  # a last confirmation, so that no device waits for one
        self._store_waiting(0)
        for follower in self._open.values():
            follower.close()

    def summary(self) -> str:
        followers = self._followers.values()
        online = sum(follower.online for follower in followers)
        stored = sum(follower.stored for follower in followers)
        behind = sum(follower.behind for follower in followers)
        counts = f"{online} of {len(followers)} devices online, {stored} entries stored"
        errands = f"Errands waiting: {self._courier.waiting}." if self._courier.waiting else None
        problems = filter(None, (errands, self._connection.error, self._ward.error))
        return " ".join((f"{counts}, up to {behind} still to come.", *problems))

    def _receive(self, message: Received) -> None:
        """On the network's thread, so that no backlog stands between an alarm and the phone."""
        address = topics.split(message.topic)
        if address is None:
            self._complain("", f"Ignored {message.topic[:80]!r}, which names no possible device.")
            return
        device, leaf = address
        if not self._wanted(device) or not message.payload:
            return
        if leaf == topics.ALARMS:
            self._guarded(device, lambda: self._ward.hear(device, message))
        elif self._bytes_in - self._bytes_out < MAX_WAITING_BYTES and not self._waiting.full():
            self._bytes_in += len(message.payload)
            self._waiting.put((device, leaf, message))

    def _store_waiting(self, timeout: float) -> None:
        batch: dict[str, list[tuple[str, Received]]] = defaultdict(list)
        with suppress(queue.Empty):
            for _ in range(max(1, self._waiting.qsize())):
                device, leaf, message = self._waiting.get(timeout=timeout)
                batch[device].append((leaf, message))
        taken = time.monotonic()
        for device, messages in batch.items():
            for leaf, message in messages:
                self._bytes_out += len(message.payload)
                self._guarded(device, partial(self._hear, device, leaf, message))
            if follower := self._followers.get(device):
                self._guarded(device, follower.store)
            if any(leaf.startswith(topics.ENTRIES) for leaf, _ in messages):
                self._ask()  # an answer frees a place for whoever is next
        self._heard_until = taken

    def _hear(self, device: str, leaf: str, message: Received) -> None:
        if leaf == topics.STATUS:
            status = decode(message.payload, StatusMessage)
            self._follower(device).hear_status(status)
            self._ward.expect(device, status.mode)
        elif message.retained:
            return  # it could outlive an erasure, or the log that it is from
        elif leaf.startswith(topics.ERRAND):
            self._courier.hear(device, decode(message.payload, ErrandReply))
            self._send_errands()
        else:
            self._hear_page(device, decode(message.payload, LogMessage))

    def _hear_page(self, device: str, page: LogMessage) -> None:
        if self._courier.is_erasing_any(device, {row.person for row in page.rows}):
            return
        follower = self._follower(device)
        returned = back_from_backup(follower.path, page.log, page.rows)
        for person in returned:
            self._courier.erase_again(device, person)
        if not returned:
            follower.hear_page(page)

    def _follower(self, device: str) -> Follower:
        if device not in self._followers:
            if len(self._followers) >= MAX_DEVICES:
                raise UserError(f"One collector takes {MAX_DEVICES} devices. Start another.")
            logger.info("Found %s.", device)
            self._followers[device] = Follower(device, self._folder, self._client, self._using)
        return self._followers[device]

    def _using(self, follower: Follower) -> None:
        self._open[follower.device] = follower
        self._open.move_to_end(follower.device)
        if len(self._open) > MAX_OPEN_FILES:
            self._open.popitem(last=False)[1].close()

    def _ask(self) -> None:
        followers = list(self._followers.values()) if self.connected else []
        room = MAX_FETCHING - sum(follower.fetching(self._heard_until) for follower in followers)
        for follower in followers:
            may_fetch = room > 0 and not self._courier.erasing(follower.device)
            if request := follower.next_request(may_fetch, self._heard_until):
                self._send(follower, topics.ASK_ENTRIES, request)
                if request.want:
                    room -= 1
                    self._followers.move_to_end(follower.device)

    def _send_errands(self) -> None:
        online = {name for name, follower in self._followers.items() if follower.online}
        for device, request in self._courier.requests(online if self.connected else ()):
            self._send(self._followers[device], topics.ASK_ERRAND, request)

    def _send(self, follower: Follower, leaf: str, request: Request) -> None:
        stamped = replace(request, simulated=follower.simulated)
        self._connection.publish(topics.topic(follower.device, leaf), encode(stamped))

    def _guarded(self, device: str, work: Callable[[], None]) -> None:
        """Neither one device's bad message nor a full disk stops the others."""
        try:
            work()
        except Exception as error:
            self._complain(device, f"Refused a message from {device}: {error}")

    def _complain(self, device: str, text: str) -> None:
        now = time.monotonic()
        if now >= self._forget_complaints:
            self._complained, self._forget_complaints = set(), now + COMPLAIN_EVERY_S
        if device not in self._complained and len(self._complained) < MAX_COMPLAINTS:
            self._complained.add(device)
            logger.warning("%s", text if text.isprintable() else ascii(text))
