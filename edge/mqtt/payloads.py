"""The monitor's results as live messages."""

import math
from datetime import timedelta
from typing import Any

import numpy as np
from msgspec.structs import asdict

from edge.entries import Mode, Prediction
from edge.mqtt.messages import (
    AlarmsMessage,
    PredictionMessage,
    TimedInput,
    Vital,
    VitalsMessage,
    WaveBlock,
    WaveMessage,
    stamp,
)
from edge.readings import VITALS, Reading, WordReading
from edge.second import AlarmState, Second
from sensors.blocks import Block, Tick

SHOWN_CHANNELS = ("ecg", "pleth", "ir", "breath")
DECIMALS = 4  # of a sample with a unit
DIGITS = 6  # of one without, which may be of any size


def wave_block(block: Block) -> WaveBlock:
    samples = block.samples.astype(np.float64)
    decimals = DECIMALS
    if not block.unit and (peak := np.abs(samples).max(initial=0, where=np.isfinite(samples))):
        decimals = DIGITS - math.ceil(math.log10(peak))
    rounded = samples.round(decimals).tolist()  # NaN is encoded as null
    start, rate = round(float(block.start), 4), round(float(block.rate), 4)
    return WaveBlock(block.channel, start, rate, block.unit, block.fault, rounded)


def wave_message(tick: Tick, mode: Mode, boot: str) -> WaveMessage | None:
    shown = [block for block in tick.blocks if block.channel in SHOWN_CHANNELS]
    if any(block.channel == "pleth" for block in shown):
        shown = [block for block in shown if block.channel != "ir"]
    if not shown:
        return None
    blocks = [wave_block(block) for block in shown]
    return WaveMessage(**stamp(mode), boot=boot, tick=round(float(tick.time), 4), blocks=blocks)


def vitals_message(second: Second, mode: Mode, boot: str) -> VitalsMessage:
    vitals = {name: _vital(name, second.readings[name], second.time) for name in VITALS}
    fields: dict[str, Any] = stamp(mode) | vitals
    return VitalsMessage(**fields, boot=boot, tick=second.time, bedside=second.bedside)


def _vital(name: str, reading: Reading | WordReading, now: int) -> Vital:
    if reading.value is None:
        return Vital(None, reason=reading.reason)
    if isinstance(reading, WordReading):
        return Vital(reading.value)
    return Vital(
        round(float(reading.value), VITALS[name].decimals),
        VITALS[name].unit,
        derived_from=reading.derived_from,
        age_s=None if reading.taken is None else round(now - reading.taken),
    )


def alarms_message(alarms: AlarmState, mode: Mode, boot: str, tick: int) -> AlarmsMessage:
    return AlarmsMessage(**stamp(mode), boot=boot, tick=tick, **asdict(alarms))


def prediction_message(prediction: Prediction, mode: Mode, person: str | None) -> PredictionMessage:
    fields = asdict(prediction) | stamp(mode)
    fields["inputs"] = {
        name: TimedInput(
            **asdict(scored),
            time=None if scored.age_s is None else fields["time"] - timedelta(seconds=scored.age_s),
        )
        for name, scored in prediction.inputs.items()
    }
    return PredictionMessage(**fields, person=person)
