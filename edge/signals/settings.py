"""The [signals] section of the settings file."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

TemperatureSite = Literal["skin", "armpit", "oral", "rectal"]

# (a, b, c) of SpO2 = a·R² + b·R + c, where R is red over infrared pulsatility.
Spo2Curve = tuple[float, float, float]
MAXIM_CURVE: Spo2Curve = (1.5958422, -34.6596622, 112.6898759)


class SignalSettings(Struct, frozen=True, forbid_unknown_fields=True):
    temperature_site: TemperatureSite = "skin"
    # The ECG board's own high-pass corner. ST is measured only at 0.05 Hz or below.
    ecg_highpass_hz: Annotated[float, Meta(ge=0, le=10)] = 0.5
    spo2_curve: Spo2Curve = MAXIM_CURVE

    def __post_init__(self) -> None:
        a, b, c = self.spo2_curve
        healthy, hypoxic = (a * ratio**2 + b * ratio + c for ratio in (0.5, 1.5))
        # A curve that cannot read low would hide every desaturation.
        if not (85 <= healthy <= 120 and hypoxic < 90):
            raise ValueError(
                "spo2_curve must be [a, b, c] of a·R² + b·R + c, giving 85 to 120 at R = 0.5 "
                f"and under 90 at R = 1.5; this one gives {healthy:.0f} and {hypoxic:.0f}"
            )
