"""Frames as compressed waveform entries, and back.

Each channel is rounded to whole steps. The differences between neighbours are folded to unsigned
32-bit numbers, split into four planes of bytes, lowest first, and deflated.
"""

import math
import zlib
from collections.abc import Sequence

import numpy as np

from edge.log.kinds import Track, Waveform
from edge.signals.frames import RATES, Frame
from sensors.blocks import Channel, Samples, Unit

# Each is below the noise of the chip that gives that unit.
STEPS: dict[Unit, float] = {
    "mV": 2**-9,
    "counts": 1.0,
    "Pa": 2**-5,
    "mmHg": 2**-7,
    "g": 2**-9,
    "°C": 2**-7,
}
UNKNOWN_SCALE_LEVELS = 4096  # across the range of a signal whose unit is not known
LARGEST_COUNT = 2**30
LOST = -(2**31)
IDLE_CUFF_MMHG = 10.0


def pack(frames: Sequence[Frame]) -> tuple[Waveform, bytes]:
    """Consecutive frames, with the same channels and units, as an entry and its data."""
    tracks, parts = {}, []
    for channel, first in frames[0].traces.items():
        traces = [frame.traces[channel] for frame in frames]
        samples = np.concatenate([trace.samples for trace in traces])
        present = np.isfinite(samples)
        values = samples[present]
        if channel == "cuff" and first.unit == "mmHg" and (values < IDLE_CUFF_MMHG).all():
            continue
        low, high, step, part = 0.0, 0.0, 1.0, b""
        if len(values):
            low, high = float(values.min()), float(values.max())
            step = _step(low, high, first.unit)
            part = _deflate(np.where(present, np.rint(samples / np.float64(step)), LOST))
        faults = {second: trace.fault for second, trace in enumerate(traces) if trace.fault}
        tracks[channel] = Track(
            first.unit, step, len(part), round(low / step), round(high / step), faults
        )
        parts.append(part)
    return Waveform(frames[-1].time, len(frames), tracks), b"".join(parts)


def continues(previous: Frame, frame: Frame) -> bool:
    """Whether two frames can share an entry."""
    return (
        frame.start == previous.time
        and frame.traces.keys() == previous.traces.keys()
        and all(trace.unit == previous.traces[name].unit for name, trace in frame.traces.items())
    )


def unpack(waveform: Waveform, data: bytes | None) -> dict[Channel, Samples]:
    """Each channel's samples at its fixed rate, NaN where lost. ValueError if they are damaged."""
    signals, offset = {}, 0
    for channel, track in waveform.channels.items():
        length = waveform.seconds * RATES[channel]
        if track.size:
            counts = _inflate((data or b"")[offset : offset + track.size], length)
            samples = (counts * track.step).astype(np.float32)
            samples[counts == LOST] = np.nan
        else:
            samples = np.full(length, np.nan, np.float32)
        signals[channel] = samples
        offset += track.size
    return signals


def _step(low: float, high: float, unit: Unit) -> float:
    finest = max(-low, high) / LARGEST_COUNT
    wanted = max(STEPS.get(unit, (high - low) / UNKNOWN_SCALE_LEVELS), finest)
    return 2.0 ** math.floor(math.log2(wanted) + 0.5) if wanted else 1.0


def _deflate(counts: np.ndarray) -> bytes:
    differences = counts.astype("<i4")
    differences[1:] -= differences[:-1].copy()  # wraps around at LOST, and so does the sum
    folded = (differences << 1) ^ (differences >> 31)
    compressor = zlib.compressobj(strategy=zlib.Z_RLE)
    return (
        compressor.compress(folded.view(np.uint8).reshape(-1, 4).T.tobytes()) + compressor.flush()
    )


def _inflate(part: bytes, length: int) -> np.ndarray:
    try:
        planes = zlib.decompressobj().decompress(part, 4 * length + 1)
    except zlib.error as error:
        raise ValueError(f"its samples are damaged: {error}") from error
    if len(planes) != 4 * length:
        raise ValueError("its samples do not fill its seconds")
    folded = np.frombuffer(planes, np.uint8).reshape(4, -1).T.copy().view("<u4").ravel()
    return ((folded >> 1) ^ -(folded & 1)).view(np.int32).cumsum(dtype=np.int32)
