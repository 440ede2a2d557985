"""A fake MPU-6050: its registers, and a FIFO of bytes that loses its framing when it overflows."""

import struct

from sensors.fake.world import ACCELERATION, World

ASLEEP = 0x40
OFFSET_G = (0.02, -0.015, 0.03)
# Words that each bit of register 23 adds after the accelerometer's. They read as zero.
OTHER_WORDS = (0x80, 0x40, 0x20, 0x10)


class FakeMpu6050:
    name = "mpu6050"

    def __init__(self, world: World) -> None:
        self._world = world
        self._speed = 1 + world.scenario.truth(0).mpu6050_clock
        self.power_up()

    def power_up(self) -> None:
        self.registers = bytearray(128)
        self.registers[0x6B] = ASLEEP
        self._fifo, self._last_byte = bytearray(), 0
        self._next_sample = 0.0

    def transfer(self, write: bytes, read: int) -> bytes:
        self._sample()
        register = write[0]
        for offset, value in enumerate(write[1:]):
            self._write(register + offset, value)
        if register == 0x74:
            data = bytes(self._fifo[:read])
            del self._fifo[:read]
            self._last_byte = data[-1] if data else self._last_byte
            return data.ljust(read, bytes([self._last_byte]))
        self.registers[0x72:0x74] = len(self._fifo).to_bytes(2)
        self.registers[0x75] = self._world.state().mpu6050_id
        reply = bytes(self.registers[register : register + read])
        if register <= 0x3A < register + read:
            self.registers[0x3A] = 0
        return reply

    def _write(self, register: int, value: int) -> None:
        if register == 0x6B and value & 0x80:
            self.power_up()
            return
        if register == 0x6A and value & 0x04:
            if not self.registers[0x6A] & 0x40:
                self._fifo.clear()
            value &= ~0x04
        self.registers[register] = value
        if register == 0x6B:
            self._next_sample = self._world.now()

    def _sample(self) -> None:
        registers, now = self.registers, self._world.now()
        if registers[0x6B] & ASLEEP or now < self._next_sample:
            return
        period = (1 + registers[0x19]) / (1000 if registers[0x1A] & 7 else 8000) / self._speed
        due = int((now - self._next_sample) / period) + 1
        self._next_sample += due * period
        depth = 512 if self._world.state().mpu6050_id == 0x70 else 1024
        kept = min(due, depth)
        g = self._world.samples(ACCELERATION, self._next_sample - kept * period, period, kept)
        per_g = 16384 >> (registers[0x1C] >> 3 & 3)
        others = [bit for bit in OTHER_WORDS if registers[0x23] & bit]
        width = 3 + len(others)
        words = [0] * (kept * width)
        for axis, values in enumerate(g):
            offset = OFFSET_G[axis]
            words[axis::width] = [int((value + offset) * per_g) for value in values]
        if max(words) > 32767 or min(words) < -32768:
            words = [min(max(word, -32768), 32767) for word in words]
        data = struct.pack(f">{len(words)}h", *words)
        registers[0x3B:0x41] = data[-2 * width :][:6]
        registers[0x3A] |= 0x01
        if registers[0x6A] & 0x40 and registers[0x23] & 0x08:
            self._fifo += data
            if len(self._fifo) > depth:
                del self._fifo[:-depth]
                registers[0x3A] |= 0x10
