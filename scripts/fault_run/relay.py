"""A TCP relay on loopback that can go silent without closing anything, as lost Wi-Fi does."""

import socket
import threading
import time
from contextlib import suppress
from typing import Self

CHUNK = 4096


class Relay:
    def __init__(self, port: int, bytes_per_s: float | None = None) -> None:
        self._target, self._bytes_per_s = ("127.0.0.1", port), bytes_per_s
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port: int = self._server.getsockname()[1]
        self._sockets: list[socket.socket] = []
        self._silenced: set[socket.socket] = set()

    def __enter__(self) -> Self:
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for link in (self._server, *self._sockets):
            _hang_up(link)
            link.close()

    def go_silent(self) -> None:
        """The connections now open carry nothing more, not even their end. New ones work."""
        self._silenced.update(self._sockets)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client = self._server.accept()[0]
                try:
                    broker = socket.create_connection(self._target)
                except OSError:
                    client.close()
                    continue
                self._sockets += [client, broker]
                for ends in ((client, broker), (broker, client)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (data := source.recv(CHUNK)) and source not in self._silenced:
                sink.sendall(data)
                if self._bytes_per_s:
                    time.sleep(len(data) / self._bytes_per_s)
        if source not in self._silenced:
            _hang_up(sink)


def _hang_up(link: socket.socket) -> None:
    with suppress(OSError):
        link.shutdown(socket.SHUT_RDWR)
