"""The [sensors] section of the settings file."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from sensors.chips import chip_names

GpioPin = Annotated[int, Meta(ge=0, le=27)]
AdcChannel = Annotated[int, Meta(ge=0, le=7)]

ADS1115_CHANNELS = 4
SELF_IDENTIFYING = ("max30102", "mpu6050", "bmp180", "ds18b20")
# Kept in the log, not the settings file: "normal" or "swapped", once someone has looked.
LED_ORDER = "device.led_order"


class SensorSettings(Struct, frozen=True, forbid_unknown_fields=True):
    # Unset: whichever chips identify themselves. An analogue part cannot, and an open ADC input
    # floats, so those are read only when listed.
    fitted: tuple[str, ...] | None = None
    adc: Literal["mcp3008", "mcp3208", "ads1115"] = "mcp3008"
    ecg_channel: AdcChannel = 0
    breath_channel: AdcChannel = 1
    lead_off_pins: tuple[GpioPin, GpioPin] = (17, 27)
    # The share of the MPXV5004DP's output that reaches the ADC: 33 kΩ over 47 kΩ.
    breath_divider: Annotated[float, Meta(ge=0.1, le=1)] = 0.5875
    mpr_variant: Literal["0300YG", "0025PA"] = "0300YG"
    i2c_bus: Annotated[int, Meta(ge=0, le=255)] = 1
    spi_bus: Annotated[int, Meta(ge=0, le=6)] = 0
    spi_device: Annotated[int, Meta(ge=0, le=2)] = 0
    mpu6050_address: Literal[0x68, 0x69] = 0x68
    ads1115_address: Literal[0x48, 0x49, 0x4A, 0x4B] = 0x48
    # Which probe is on the patient, as in /sys/bus/w1/devices. Needed only with several.
    ds18b20_id: Annotated[str, Meta(pattern="^28-[0-9a-f]{12}$")] | None = None

    @property
    def sought(self) -> tuple[str, ...]:
        """The parts whose drivers run."""
        return SELF_IDENTIFYING if self.fitted is None else self.fitted

    def __post_init__(self) -> None:
        fitted = self.fitted or ()
        for name in fitted:
            if name not in chip_names():
                raise ValueError(f"fitted names {name!r}; choose from {', '.join(chip_names())}")
        if "bmp180" in fitted and "mpr" in fitted:
            raise ValueError("fitted names two cuff sensors; keep bmp180 or mpr")
        if "ad8232" in fitted and "mpxv5004dp" in fitted:  # noqa: SIM102
            if self.ecg_channel == self.breath_channel:
                raise ValueError("ecg_channel and breath_channel must differ")
        if self.adc == "ads1115" and max(self.ecg_channel, self.breath_channel) >= ADS1115_CHANNELS:
            raise ValueError("on an ADS1115, ecg_channel and breath_channel must be 0 to 3")
        if self.lead_off_pins[0] == self.lead_off_pins[1]:
            raise ValueError("lead_off_pins must be two different pins")
