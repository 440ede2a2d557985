"""A board whose buses lead to fake chips, on a simulated clock or the real one."""

import errno
import math
import os
import tempfile
import time
from pathlib import Path
from types import ModuleType
from typing import Protocol

from gpiozero import Factory
from gpiozero.pins.mock import MockFactory, MockPin

from sensors.board import Board, Spi, check_lgpio
from sensors.clock import Clock
from sensors.fake.adcs import FakeAds1115, FakeMcp3x08
from sensors.fake.ds18b20 import FakeDs18b20
from sensors.fake.max30102 import FakeMax30102
from sensors.fake.mpu6050 import FakeMpu6050
from sensors.fake.pressure import FakeBmp180, FakeMpr
from sensors.fake.scenario import Scenario
from sensors.fake.world import World
from sensors.settings import SensorSettings

I2C_BYTE_S = 9 / 400_000
I2C_TIMEOUT_S = 3.0


class SimulatedClock(Clock):
    """Time that passes only when waited for."""

    def __init__(self) -> None:
        self.time = 0.0

    def now(self) -> float:
        return self.time

    def wait_until(self, when: float) -> None:
        if when > self.time:
            self.time = when


class Stopwatch(Clock):
    """Real time, from 0."""

    def __init__(self) -> None:
        self.started = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self.started


class I2cChip(Protocol):
    name: str

    def power_up(self) -> None: ...

    def transfer(self, write: bytes, read: int) -> bytes: ...


class FakeBoard(Board):
    """Holds the parts that `settings` lists as fitted. Close it, to remove its 1-Wire files."""

    def __init__(self, scenario: Scenario, settings: SensorSettings, clock: Clock) -> None:
        self.clock = clock
        self.world = world = World(scenario, settings, clock.now)
        fitted = settings.fitted or ()
        chips: dict[int, I2cChip] = {
            0x57: FakeMax30102(world),
            0x77: FakeBmp180(world),
            0x18: FakeMpr(world),
            settings.mpu6050_address: FakeMpu6050(world),
        }
        self.chips = {address: chip for address, chip in chips.items() if chip.name in fitted}
        if settings.adc == "ads1115":
            self.chips[settings.ads1115_address] = FakeAds1115(world)
        self._last_used: dict[int, float] = {}
        self._pins: Factory | None = None
        self._files = tempfile.TemporaryDirectory(prefix="cardioedge-w1-")
        self.w1_devices = Path(self._files.name)
        self._probe = FakeDs18b20(world, self.w1_devices) if "ds18b20" in fitted else None
        self.refresh_files(0.0)

    def refresh_files(self, time: float) -> None:
        if self._probe:
            self._probe.refresh(time)

    def close(self) -> None:
        self._files.cleanup()

    def i2c(self, address: int, write: bytes, read: int = 0) -> bytes:
        world, clock = self.world, self.clock
        state = world.state()
        if state.i2c == "stalled":
            timeout = clock.now() + I2C_TIMEOUT_S
            while (state := world.state()).i2c == "stalled":
                if clock.now() >= timeout:
                    raise _os_error(errno.ETIMEDOUT)
                clock.wait_until(clock.now() + 0.01)
        if state.i2c == "errors":
            raise _os_error(errno.EIO)
        chip, now = self.chips.get(address), clock.now()
        if chip is None:
            raise _os_error(errno.EREMOTEIO)
        if chip.name in state.unplugged:
            chip.power_up()
            raise _os_error(errno.EREMOTEIO)
        if world.scenario.events("brown_out", self._last_used.get(address, -math.inf), now):
            chip.power_up()
        self._last_used[address] = now
        reply = chip.transfer(write, read)
        clock.wait_until(now + (2 + len(write) + read) * I2C_BYTE_S)
        return reply

    def open_spi(self) -> Spi:
        return FakeMcp3x08(self.world, 12 if self.world.settings.adc == "mcp3208" else 10)

    def pins(self) -> Factory:
        world = self.world
        if world.state().lgpio != "ok":
            check_lgpio(self._broken_lgpio)

        class LeadOffPin(MockPin):
            def _get_state(self) -> bool:
                state = world.state()
                if "ad8232" in state.unplugged:
                    return self.pull == "up"
                if state.leads == "chatter":
                    return world.now() * state.mains_hz % 1 < 0.35
                return state.leads == "off"

        if self._pins is None:
            self._pins = MockFactory(pin_class=LeadOffPin)
        return self._pins

    def _broken_lgpio(self, name: str) -> ModuleType:
        if self.world.state().lgpio == "unwritable":
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), ".lgd-nfy-3")
        return ModuleType(name)


def _os_error(number: int) -> OSError:
    return OSError(number, os.strerror(number))
