"""DS18B20: a temperature probe, read through the kernel's 1-Wire files."""

import os

# Or importing it runs modprobe, and raises where there is no 1-Wire bus.
os.environ["W1THERMSENSOR_NO_KERNEL_MODULE"] = "1"

from w1thermsensor import (
    NoSensorFoundError,
    ResetValueError,
    Sensor,
    SensorNotReadyError,
    W1ThermSensor,
)

from sensors.board import AbsentError
from sensors.driver import Driver, Steps
from sensors.errors import SensorsError

PERIOD_S = 2.0
# Wider than any body or room, and narrower than the chip's error values.
LOWEST_C, HIGHEST_C = -20.0, 60.0
WIRING = "check the data wire (pin 7), its 4.7 kΩ to 3.3 V, and the probe's power"


class Ds18b20(Driver):
    channels = ("temperature",)
    unit = "°C"
    lane = "w1"  # a read blocks for 750 ms

    def run(self) -> Steps[None]:
        try:
            probe = self._find()
            while True:
                due = self.now() + PERIOD_S
                celsius = probe.get_temperature()
                if not LOWEST_C < celsius < HIGHEST_C:
                    raise SensorsError(f"it reads {celsius:.0f} °C, which is an error: {WIRING}")
                self.emit(self.now(), 1 / PERIOD_S, [celsius])
                yield due
        except ResetValueError as error:
            raise SensorsError(f"it reads 85 °C, its value at power-on: {WIRING}") from error
        except SensorNotReadyError as error:
            raise SensorsError(f"its reply is empty or corrupt: {WIRING}") from error
        except NoSensorFoundError as error:
            raise AbsentError(f"the probe has gone: {WIRING}") from error

    def _find(self) -> W1ThermSensor:
        devices, wanted = self.board.w1_folder(), self.settings.ds18b20_id
        found = sorted(path.name for path in devices.glob(wanted or "28-*"))
        if not found:
            raise AbsentError(f"no probe {wanted + ' ' if wanted else ''}is on the bus: {WIRING}")
        if len(found) > 1:
            raise SensorsError(f"set ds18b20_id to the patient's probe: {' or '.join(found)}")

        class Probe(W1ThermSensor):
            BASE_DIRECTORY = devices

        return Probe(Sensor.DS18B20, found[0].removeprefix("28-"))


DRIVER = Ds18b20
