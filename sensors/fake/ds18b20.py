"""A fake DS18B20: the files that the kernel's 1-Wire driver would show for it."""

import shutil
from functools import lru_cache
from pathlib import Path

from sensors.fake.world import World

SERIAL = "28-0000075e1a2b"
FAULT_CELSIUS = {"power_on": 85.0, "failed_conversion": 127.9375, "loose_wire": -110.0}


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x8C * (crc & 1)
    return crc


@lru_cache(maxsize=16)
def w1_slave(sixteenths: int, fault: str = "ok") -> str:
    if fault == "empty":
        return ""
    pad = sixteenths.to_bytes(2, "little", signed=True) + bytes.fromhex("4b467fff")
    pad += bytes((0x0C if fault == "power_on" else 0x10 - (sixteenths & 0x0F), 0x10))
    pad = {"held_low": bytes(9), "bad_crc": b"\xff" * 9}.get(fault, pad + bytes([_crc8(pad)]))
    crc, shown = _crc8(pad[:8]), pad.hex(" ")
    verdict = "YES" if crc == pad[8] else "NO"
    return f"{shown} : crc={crc:02x} {verdict}\n{shown} t={int(sixteenths * 62.5)}\n"


class FakeDs18b20:
    def __init__(self, world: World, devices: Path) -> None:
        self._world = world
        self._folder = devices / (world.settings.ds18b20_id or SERIAL)
        self._shown: str | None = None

    def refresh(self, time: float) -> None:
        state = self._world.scenario.truth(time)
        celsius = FAULT_CELSIUS.get(state.ds18b20) or self._world.patient.probe_temperature(time)
        text = (
            None if "ds18b20" in state.unplugged else w1_slave(round(celsius * 16), state.ds18b20)
        )
        if text == self._shown:
            return
        self._shown = text
        if text is None:
            shutil.rmtree(self._folder)
            return
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / "draft"
        draft.write_text(text)
        draft.replace(self._folder / "w1_slave")  # a reader never sees half of it
