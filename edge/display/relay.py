"""Carries what devices publish to the open pages, and the pages' requests back."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from edge.display.beds import Bed
from edge.display.viewer import Viewer, envelope
from edge.errors import UserError
from edge.mqtt import messages, topics
from edge.mqtt.connection import Connection, Received
from edge.mqtt.messages import CommandRequest, HistoryRequest, Message, Reply
from edge.mqtt.settings import MqttSettings

logger = logging.getLogger(__name__)

MAX_DEVICES = 1000
BEAT_S = 1
REPLY_S = 8
DENIAL_POLL_S = 0.5


class Relay:
    """All methods but `_receive` run on the event loop."""

    def __init__(self, settings: MqttSettings, device: str | None) -> None:
        self.client = f"display-{secrets.token_hex(6)}"
        self.viewers: set[Viewer] = set()
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self._kinds: dict[str, type[Message]] = {
            topics.VITALS: messages.VitalsMessage,
            topics.ALARMS: messages.AlarmsMessage,
            topics.STATUS: messages.StatusMessage,
            topics.PREDICTION: messages.PredictionMessage,
            topics.REPLY: Reply,
            f"{topics.HISTORY}/{self.client}": messages.HistoryReply,
        }
        self._connection = self._connect([topics.topic(device or "+", t) for t in self._kinds])
        self._kinds[topics.WAVE] = messages.WaveMessage
        # Waves are most of the traffic, so only watched devices' are asked for.
        self._waves: dict[str, Connection] = {}
        self._beds: dict[str, Bed] = {}
        self._awaited: dict[tuple[str, str | None], asyncio.Future[Reply]] = {}
        self._complained = False

    def _connect(self, subscriptions: Sequence[str]) -> Connection:
        return Connection(self._settings, subscriptions, self._receive)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._connection.start()
        beats = asyncio.create_task(self._beat_for_ever())
        try:
            yield
        finally:
            beats.cancel()
            await asyncio.to_thread(self._connection.close)

    @asynccontextmanager
    async def showing(self, viewer: Viewer) -> AsyncIterator[None]:
        device = viewer.device
        if device and device not in self._waves:
            self._waves[device] = self._connect([topics.topic(device, topics.WAVE)])
            self._waves[device].start()
        if device in self._beds and (status := self._beds[device].status):
            viewer.send(envelope(topics.STATUS, status))
        self.viewers.add(viewer)
        self._beat([viewer])
        try:
            yield
        finally:
            self.viewers.remove(viewer)
            if device and all(other.device != device for other in self.viewers):
                await asyncio.to_thread(self._waves.pop(device).close)

    async def ask(self, device: str, request: CommandRequest | HistoryRequest) -> Reply:
        """The device's reply, or a UserError that says why there is none."""
        is_command = isinstance(request, CommandRequest)
        topic = topics.topic(device, topics.COMMAND if is_command else topics.ASK_HISTORY)
        if not self._connection.publish(topic, messages.encode(request), confirm=True):
            raise UserError("Not sent: the display has no link to the broker.")
        reply = self._awaited[device, request.id] = self._loop.create_future()
        try:
            for _ in range(round(REPLY_S / DENIAL_POLL_S)):
                await asyncio.wait([reply], timeout=DENIAL_POLL_S)
                if reply.done():
                    return reply.result()
                if topic in self._connection.denied:
                    raise UserError("The broker does not let this screen's login do that.")
        finally:
            self._awaited.pop((device, request.id), None)
        raise UserError("The monitor did not answer.")

    def _receive(self, received: Received) -> None:
        device, topic = topics.split(received.topic) or ("", "")
        if topic not in self._kinds or (received.retained and topic != topics.STATUS):
            return
        if not received.payload:  # it clears a retained message
            if topic == topics.STATUS:
                self._loop.call_soon_threadsafe(self._beds.pop, device, None)
            return
        try:
            message = messages.decode(received.payload, self._kinds[topic])
        except UserError as error:
            self._complain(f"Ignored a message on {received.topic}. {error}")
        else:
            self._loop.call_soon_threadsafe(self._deliver, device, topic, message)

    def _deliver(self, device: str, topic: str, message: Message) -> None:
        if isinstance(message, Reply):
            if reply := self._awaited.pop((device, message.id), None):
                reply.set_result(message)
            return
        now = time.monotonic()
        if device not in self._beds:
            if len(self._beds) >= MAX_DEVICES:
                self._complain(f"Ignored {device}: a display shows at most {MAX_DEVICES} devices.")
                return
            self._beds[device] = Bed(device, found=now)
        if self._beds[device].delay.too_long(message, now):
            self._complain(f"Ignored a message from {device} that was held up on the way.")
            return
        self._beds[device].hear(message, now, time.time())
        if watching := [viewer for viewer in self.viewers if viewer.device == device]:
            text = envelope(topic, message)
            for viewer in watching:
                viewer.send(text)

    def _complain(self, text: str) -> None:
        """At most once a beat, so that a flood cannot fill the journal."""
        if not self._complained:
            logger.warning("%s", text)
        self._complained = True

    async def _beat_for_ever(self) -> None:
        while True:
            await asyncio.sleep(BEAT_S)
            self._complained = False
            if self.viewers:
                self._beat(list(self.viewers))

    def _beat(self, viewers: list[Viewer]) -> None:
        """Tells pages that this server lives, and how the ward is."""
        now = time.monotonic()
        rows = [bed.row(now) for bed in self._beds.values() if not bed.finished]
        state = {
            "server": self.client,
            "broker_error": self._connection.error,
            "devices": len(rows),
            "live": [row.device for row in rows if row.mode == "live"],
        }
        for viewer in viewers:
            shown = rows
            if viewer.device:
                shown = [row for row in rows if row.needs_attention and row.device != viewer.device]
            viewer.beat(envelope("beat", state | {"rows": shown}))
