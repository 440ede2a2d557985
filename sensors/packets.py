"""Blocks and ticks as plain bytes. The sampler makes these, and so needs no numpy."""

from typing import TYPE_CHECKING

from msgspec import Struct

from sensors.channels import Channel, Fault, Unit

if TYPE_CHECKING:
    from sensors.blocks import Tick

SAMPLE_BYTES = 4


class RawBlock(Struct, array_like=True, gc=False):
    channel: Channel
    start: float
    rate: float
    data: bytes  # float32
    unit: Unit
    fault: Fault | None


class Packet(Struct, array_like=True, gc=False):
    time: float
    blocks: list[RawBlock]
    sensors: dict[str, tuple[tuple[Channel, ...], str | None, int]]  # the fields of SensorState

    def tick(self) -> "Tick":
        from numpy import float32, frombuffer

        from sensors.blocks import Block, SensorState, Tick

        blocks = [
            Block(b.channel, b.start, b.rate, frombuffer(b.data, float32), b.unit, b.fault)
            for b in self.blocks
        ]
        states = {name: SensorState(*state) for name, state in self.sensors.items()}
        return Tick(self.time, tuple(blocks), states)
