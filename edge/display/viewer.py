"""One open page. A page that falls behind is dropped: it would show the past as the present."""

import asyncio
from contextlib import suppress

import msgspec
from aiohttp import WSMsgType, web

MAX_WAITING_MESSAGES = 256
MAX_UNANSWERED_BEATS = 4  # the page answers each beat, which shows what socket buffers hide


def envelope(topic: str, data: object) -> bytes:
    return msgspec.json.encode({"topic": topic, "data": data})


class Viewer:
    def __init__(self, device: str | None, transport: asyncio.Transport) -> None:
        self.device = device  # None for the ward
        self._transport = transport
        self._waiting: asyncio.Queue[bytes] = asyncio.Queue(MAX_WAITING_MESSAGES)
        self._unanswered = 0

    def send(self, message: bytes) -> None:
        try:
            self._waiting.put_nowait(message)
        except asyncio.QueueFull:
            self.drop()

    def beat(self, message: bytes) -> None:
        self._unanswered += 1
        if self._unanswered > MAX_UNANSWERED_BEATS:
            self.drop()
        else:
            self.send(message)

    def drop(self) -> None:
        self._transport.abort()

    async def serve(self, socket: web.WebSocketResponse) -> None:
        """Until the page leaves or is dropped."""
        writer = asyncio.create_task(self._write(socket))
        try:
            async for _ in socket:
                self._unanswered = max(0, self._unanswered - 1)
        finally:
            writer.cancel()

    async def _write(self, socket: web.WebSocketResponse) -> None:
        with suppress(ConnectionError):
            while True:
                await socket.send_frame(await self._waiting.get(), WSMsgType.TEXT)
