"""Frames as compressed waveform entries, and back.

Each channel is rounded to whole steps. The differences between neighbours, or the differences of
those where they are smaller, are folded to unsigned 32-bit numbers, split into four planes of
bytes, lowest first, and deflated.
"""

import math
import zlib
from collections.abc import Container, Sequence
from typing import Literal

import numpy as np

from edge.log.kinds import Track, Waveform
from edge.log.rows import DamagedEntry
from edge.signals.frames import RATES, Frame
from sensors.blocks import CHANNELS, Channel, Samples, Unit

# Rounding to each adds less error than the chip that gives that unit has noise.
STEPS: dict[Unit, float] = {
    "mV": 2**-8,
    "counts": 1.0,
    "Pa": 2**-3,
    "mmHg": 2**-7,
    "g": 2**-8,
    "°C": 2**-7,
}
UNKNOWN_SCALE_LEVELS = 4096  # across the range of a signal whose unit is not known
LIGHT_LEVELS = 2**16  # of an oximeter's level, since its noise grows with the light
MOTION_LEVELS = 2  # of the mean change from one sample to the next
COARSEST_MOTION_G = 2**-6
LARGEST_COUNT = 2**30
LARGEST_SAMPLE = 1e30  # beyond it is no measurement, and rounding up could overflow
LOST = -(2**31)
IDLE_CUFF_MMHG = 10.0


def pack(frames: Sequence[Frame]) -> tuple[Waveform, bytes]:
    """Consecutive frames, with the same channels and units, as an entry and its data."""
    tracks, parts = {}, []
    for channel, first in frames[0].traces.items():
        traces = [frame.traces[channel] for frame in frames]
        samples = np.concatenate([trace.samples for trace in traces])
        present = np.abs(samples) < LARGEST_SAMPLE
        values = samples[present]
        if channel == "cuff" and first.unit == "mmHg" and (values < IDLE_CUFF_MMHG).all():
            continue
        faults = {second: trace.fault for second, trace in enumerate(traces) if trace.fault}
        if not len(values):
            tracks[channel] = Track(first.unit, 1, 0, 1, 0, 0, faults)
            continue
        low, high = float(values.min()), float(values.max())
        whole_motion = first.unit == "g" and present.all()
        coarse = _motion_step(samples, len(frames)) if whole_motion else 0
        step = _step(low, high, first.unit, coarse)
        order, folded = _residuals(np.where(present, np.rint(samples / np.float64(step)), LOST))
        parts.append(_deflate(folded))
        tracks[channel] = Track(
            first.unit, step, len(parts[-1]), order, round(low / step), round(high / step), faults
        )
    return Waveform(frames[-1].time, len(frames), tracks), b"".join(parts)


def continues(previous: Frame, frame: Frame) -> bool:
    """Whether two frames can share an entry."""
    return (
        frame.start == previous.time
        and frame.traces.keys() == previous.traces.keys()
        and all(trace.unit == previous.traces[name].unit for name, trace in frame.traces.items())
    )


def unpack(
    waveform: Waveform, data: bytes | None, channels: Container[Channel] = CHANNELS
) -> dict[Channel, Samples]:
    """Each channel's samples at its fixed rate, NaN where lost."""
    signals, end = {}, 0
    for channel, track in waveform.channels.items():
        length, end = waveform.seconds * RATES[channel], end + track.size
        if channel not in channels:
            continue
        if track.size:
            counts = _counts(_inflate((data or b"")[end - track.size : end], length), track.order)
            samples = (counts * track.step).astype(np.float32)
            samples[counts == LOST] = np.nan
        else:
            samples = np.full(length, np.nan, np.float32)
        signals[channel] = samples
    return signals


def _motion_step(samples: Samples, seconds: int) -> float:
    """Steady movement needs no fine steps. The stillest second decides, so a fall keeps them."""
    change = np.abs(np.diff(samples.reshape(seconds, -1))).mean(axis=1).min()
    return min(float(change) / MOTION_LEVELS, COARSEST_MOTION_G)


def _step(low: float, high: float, unit: Unit, coarse: float) -> float:
    finest = max(-low, high) / (LIGHT_LEVELS if unit == "counts" else LARGEST_COUNT)
    wanted = max(STEPS.get(unit, (high - low) / UNKNOWN_SCALE_LEVELS), finest, coarse)
    return 2.0 ** math.floor(math.log2(wanted) + 0.5) if wanted else 1.0


def _residuals(counts: np.ndarray) -> tuple[Literal[1, 2], np.ndarray]:
    """Differences wrap around at LOST, and so do the sums that undo them."""
    once = np.diff(counts.astype("<i4"), prepend=np.int32(0))
    twice = np.diff(once, prepend=np.int32(0))
    first, second = (((each << 1) ^ (each >> 31)).view("<u4") for each in (once, twice))
    return (1, first) if first[2:].sum() <= second[2:].sum() else (2, second)


def _counts(folded: np.ndarray, order: int) -> np.ndarray:
    counts = ((folded >> 1) ^ -(folded & 1)).view(np.int32)
    for _ in range(order):
        counts = counts.cumsum(dtype=np.int32)
    return counts


def _deflate(folded: np.ndarray) -> bytes:
    planes = folded.view(np.uint8).reshape(-1, 4).T
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    # The lowest plane is noise and the others are nearly all zeros, so each gets its own code.
    noise = compressor.compress(planes[0].tobytes()) + compressor.flush(zlib.Z_BLOCK)
    return noise + compressor.compress(planes[1:].tobytes()) + compressor.flush()


def _inflate(part: bytes, length: int) -> np.ndarray:
    inflater = zlib.decompressobj()
    try:
        planes = inflater.decompress(part, 4 * length + 1)
    except zlib.error as error:
        raise DamagedEntry(f"its samples are damaged: {error}") from error
    if len(planes) != 4 * length or not inflater.eof:
        raise DamagedEntry("its samples do not fill its seconds")
    return np.frombuffer(planes, np.uint8).reshape(4, -1).T.copy().view("<u4").ravel()
