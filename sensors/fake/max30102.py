"""A fake MAX30102: its registers, its FIFO of 32 samples, and an oscillator a little off."""

from sensors.fake.world import LIGHT, World

RATES = (50, 100, 200, 400, 800, 1000, 1600, 3200)
TOP_RATE_CODES = (6, 5, 4, 3)  # with both LEDs, for each pulse width
DEPTH, FULL_SCALE = 32, 0x3FFFF


class FakeMax30102:
    name = "max30102"

    def __init__(self, world: World) -> None:
        self._world = world
        self._speed = 1 + world.scenario.truth(0).max30102_clock
        self.power_up()

    def power_up(self) -> None:
        self._reset()
        self.registers[0x00] = 0x01

    def _reset(self) -> None:
        self.registers = bytearray(256)
        self._fifo, self._last_byte = bytearray(), 0
        self._next_sample = 0.0

    @property
    def glows_red(self) -> bool:
        mode = self.registers[0x09]
        return mode == 3 or (mode == 2 and not self._world.state().leds_swapped)

    @property
    def _width(self) -> int:
        return 3 if self.registers[0x09] == 2 else 6

    def transfer(self, write: bytes, read: int) -> bytes:
        self._sample()
        register, registers = write[0], self.registers
        for offset, value in enumerate(write[1:]):
            self._write(register + offset, value)
        if register == 0x07:
            return self._pop(read)
        registers[0xFF] = self._world.state().max30102_id
        reply = bytes(registers[register : register + read])
        if register == 0x00 and read:
            registers[0x00] = 0
        return reply

    def _write(self, register: int, value: int) -> None:
        if register == 0x09 and value & 0x40:
            self._reset()
            return
        if register == 0x0A:
            value = value & 0xE3 | min(value >> 2 & 7, TOP_RATE_CODES[value & 3]) << 2
        self.registers[register] = value
        if register == 0x09:
            self._next_sample = self._world.now() + self._period()
        if register in (0x04, 0x06):
            self._fifo.clear()

    def _period(self) -> float:
        averaged = 1 << min(self.registers[0x08] >> 5, 5)
        return averaged / RATES[self.registers[0x0A] >> 2 & 7] / self._speed

    def _sample(self) -> None:
        registers, now = self.registers, self._world.now()
        if registers[0x09] not in (2, 3) or now < self._next_sample:
            return
        state, period, width = self._world.state(), self._period(), self._width
        start, due = self._next_sample, int((now - self._next_sample) / period) + 1
        self._next_sample += due * period
        room, rollover = DEPTH - len(self._fifo) // width, registers[0x08] & 0x10
        kept = min(due, DEPTH if rollover else room)
        light = self._world.samples(
            LIGHT, start + (due - kept) * period * bool(rollover), period, kept
        )
        gain = 2 / (1 << (registers[0x0A] >> 5 & 3))
        leds = (light[::-1] if state.leds_swapped else light)[: width // 3]
        counts = [0] * (kept * len(leds))
        for led, values in enumerate(leds):
            scale = gain * registers[0x0C + led]
            counts[led :: len(leds)] = [int(value * scale) for value in values]
        if state.sunlight or max(counts, default=0) > FULL_SCALE:
            counts = [FULL_SCALE if state.sunlight else min(each, FULL_SCALE) for each in counts]
        # The six bits above a sample are not zero.
        self._fifo += b"".join([(each | 0xFC0000).to_bytes(3) for each in counts])
        del self._fifo[: -DEPTH * width]
        registers[0x04] = (registers[0x04] + (due if rollover else kept)) % DEPTH
        if due > room:
            registers[0x05] = min(registers[0x05] + due - room, 31)
            if rollover and state.rollover_moves_read_pointer:
                registers[0x06] = registers[0x04]
        flags = 0x40 | 0x20 * state.sunlight | 0x80 * (room - due <= registers[0x08] & 0x0F)
        registers[0x00] |= flags & registers[0x02] if state.flags_need_enabling else flags

    def _pop(self, count: int) -> bytes:
        """A sample leaves on its first byte, so the rest of one that is half read is lost."""
        width = self._width
        data = bytes(self._fifo[:count])
        popped = -(-len(data) // width)
        del self._fifo[: popped * width]
        if popped:
            self._last_byte = data[-1]
            self.registers[0x05] = 0
            self.registers[0x06] = (self.registers[0x06] + popped) % DEPTH
        return data.ljust(count, bytes([self._last_byte * self._world.state().empty_fifo_repeats]))
