"""A stream of ticks made in a child process, where busy Python cannot make it miss a slot.

The job goes down the child's stdin, and ticks come up its stdout. The end of stdin stops it, so
it also ends with its parent.
"""

import contextlib
import math
import os
import pickle
import select
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import msgpack

from sensors.errors import SensorsError
from sensors.packets import Packet

if TYPE_CHECKING:
    from sensors.blocks import Tick

# Takes a function that tells whether to stop. It must be one that pickle can name.
Job = Callable[[Callable[[], bool]], Generator[Packet, None, None]]

LENGTH = struct.Struct("<I")
PACKET_OR_END = msgpack.Decoder(Packet | None)
BACKLOG_BYTES = 4 << 20  # about eight minutes of six sensors
CLOSE_WAIT_S = 3.0
STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}
CHILD = "import sys; sys.path.append(sys.argv[1]); from sensors.process import serve; serve()"


class SamplerProcess:
    """The parent's end: a Source."""

    def __init__(self, job: Job, waits_for_reader: bool) -> None:
        request = _framed(pickle.dumps((job, waits_for_reader)))
        # The child keeps these blocked for life: a signal to the whole group or service is for
        # the parent, which then stops the child in order.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", CHILD, str(Path(__file__).parents[1])],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        assert self._child.stdin and self._child.stdout
        self._orders, self._ticks = self._child.stdin, self._child.stdout
        self._poll = select.poll()
        self._poll.register(self._ticks, select.POLLIN)
        self._received = bytearray()
        self._ended = False
        with contextlib.suppress(BrokenPipeError):  # if it has died, `read` tells
            _write_all(self._orders.fileno(), request)

    @property
    def pid(self) -> int:
        return self._child.pid

    def read(self, timeout: float) -> "Tick | None":
        deadline = time.monotonic() + timeout
        while not self._ended:
            if len(self._received) >= LENGTH.size:
                end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
                if len(self._received) >= end:
                    packet = PACKET_OR_END.decode(self._received[LENGTH.size : end])
                    del self._received[:end]
                    if packet is not None:
                        return packet.tick()
                    self._ended = True
                    break
            if not self._poll.poll(math.ceil(max(0, deadline - time.monotonic()) * 1000)):
                return None
            data = os.read(self._ticks.fileno(), 1 << 16)
            if not data:
                code = self._child.wait()
                cause = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
                raise SensorsError(f"the sampler {cause}")
            self._received += data
        raise EOFError

    def stop(self) -> None:
        self._orders.close()

    def close(self) -> None:
        self.stop()
        self._ticks.close()
        try:
            self._child.wait(CLOSE_WAIT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()


def _framed(body: bytes) -> bytes:
    return LENGTH.pack(len(body)) + body


def _write_all(descriptor: int, data: bytes | bytearray) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def serve() -> None:
    """The child's end."""
    (size,) = LENGTH.unpack(sys.stdin.buffer.read(LENGTH.size))
    job, waits_for_reader = pickle.loads(sys.stdin.buffer.read(size))
    out = os.dup(1)
    os.dup2(2, 1)  # so that a library's print cannot corrupt the stream
    os.set_blocking(out, waits_for_reader)
    orders = select.poll()
    orders.register(0, select.POLLIN)
    backlog = bytearray()
    with (
        contextlib.suppress(BrokenPipeError),
        contextlib.closing(job(lambda: bool(orders.poll(0)))) as packets,
    ):
        for packet in packets:
            if len(backlog) < BACKLOG_BYTES:  # past that, the reader finds a gap
                backlog += _framed(msgpack.encode(packet))
            with contextlib.suppress(BlockingIOError):
                del backlog[: os.write(out, backlog)]
        os.set_blocking(out, True)
        _write_all(out, backlog + _framed(msgpack.encode(None)))
