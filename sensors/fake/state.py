"""Everything that a scenario can set: the patient's true values, and the state of the parts."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Rhythm = Literal["sinus", "af", "pvc", "bigeminy", "vt", "vf", "asystole"]
Posture = Literal["upright", "reclined", "supine", "prone", "left", "right"]
Byte = Annotated[int, Meta(ge=0, le=255)]
ClockError = Annotated[float, Meta(ge=-0.1, le=0.1)]


class State(Struct, frozen=True, forbid_unknown_fields=True):
    # The patient
    rhythm: Rhythm = "sinus"
    heart_rate: Annotated[float, Meta(ge=15, le=300)] = 72.0
    st_shift: Annotated[float, Meta(ge=-10, le=10)] = 0.0  # mm; depression is negative
    spo2: Annotated[float, Meta(ge=40, le=100)] = 97.0
    perfusion: Annotated[float, Meta(ge=0, le=20)] = 2.0  # the infrared pulse, % of its level
    breathing_rate: Annotated[float, Meta(ge=0, le=80)] = 15.0  # 0 is apnoea
    breath_depth: Annotated[float, Meta(ge=0, le=200)] = 35.0  # peak Pa in the cannula
    temperature: Annotated[float, Meta(ge=20, le=45)] = 36.6
    systolic: Annotated[float, Meta(ge=50, le=260)] = 120.0
    diastolic: Annotated[float, Meta(ge=30, le=160)] = 80.0
    posture: Posture = "reclined"
    movement: Annotated[float, Meta(ge=0, le=2)] = 0.0  # g; walking is about 0.25

    # How the sensors sit
    leads: Literal["on", "off", "chatter", "dry"] = "on"  # dry: all noise, with the pins low
    hum: Annotated[float, Meta(ge=0, le=20)] = 0.01  # mV
    mains_hz: Annotated[float, Meta(ge=45, le=65)] = 50.0
    finger: bool = True
    transmission: Annotated[float, Meta(ge=0.01, le=20)] = 1.0  # of light, against a usual finger
    sunlight: bool = False
    cannula: bool = True
    thermometer: bool = True  # on the body, or else in the room
    room_temperature: Annotated[float, Meta(ge=-10, le=60)] = 22.0
    air_pressure: Annotated[float, Meta(ge=500, le=1085)] = 1013.0  # hPa
    cuff_on_probe_arm: bool = False
    cuff_held: Annotated[float, Meta(ge=0, le=300)] = 0.0  # mmHg, as for a check against the dial
    pump_above: Annotated[float, Meta(ge=-60, le=100)] = 35.0  # mmHg over systolic
    deflation: Annotated[float, Meta(ge=1, le=50)] = 3.0  # mmHg a second

    # Faults of the parts
    unplugged: tuple[str, ...] = ()
    i2c: Literal["ok", "errors", "stalled"] = "ok"
    lgpio: Literal["ok", "empty", "unwritable"] = "ok"
    ds18b20: Literal[
        "ok", "power_on", "failed_conversion", "loose_wire", "empty", "bad_crc", "held_low"
    ] = "ok"
    breath_zero: Annotated[float, Meta(ge=0, le=5)] = 1.0  # V
    leds_swapped: bool = False
    max30102_id: Byte = 0x15
    mpu6050_id: Byte = 0x68
    bmp180_id: Byte = 0x55
    mpr_memory_fault: bool = False
    max30102_clock: ClockError = 0.012
    mpu6050_clock: ClockError = -0.008
    ads1115_clock: ClockError = 0.0

    # What is not known of the real parts, so is offered both ways
    ecg_gain: Annotated[float, Meta(ge=100, le=2000)] = 1100.0
    ecg_rails_high: bool = True  # with a lead off
    absent_adc_reads_ones: bool = False
    flags_need_enabling: bool = True  # MAX30102
    empty_fifo_repeats: bool = True  # or gives zeros
    rollover_moves_read_pointer: bool = True
    bmp180_saturates: bool = False  # at the 1100 hPa that it is rated to
    senses_suction: bool = True  # MPXV5004DP
