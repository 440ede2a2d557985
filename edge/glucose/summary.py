"""Time in range, in the bands of the international consensus (Battelino et al., 2019)."""

from bisect import bisect_right
from typing import NamedTuple

from edge.log.kinds import Glucose
from edge.log.reading import Selection, read
from edge.log.store import Log

BAND_STARTS_MG_DL = (54, 70, 181, 251)
LONGEST_STEP_S = 15 * 60  # a reading stands for the time until the next, but no longer than this


class GlucoseSummary(NamedTuple):
    readings: int
    mean: float  # mg/dL
    # Shares of the time measured:
    very_low: float  # under 54 mg/dL
    low: float  # 54 to 69
    in_range: float  # 70 to 180
    high: float  # 181 to 250
    very_high: float


def summarise(log: Log, selection: Selection) -> GlucoseSummary | None:
    """Of the automatic readings only, since people scan when they feel high or low."""
    readings = [s.entry for s in read(log, selection, Glucose) if s.entry.how == "automatic"]
    if not readings:
        return None
    bands = [0.0] * (len(BAND_STARTS_MG_DL) + 1)
    total, step = 0.0, float(LONGEST_STEP_S)
    for reading, following in zip(readings, [*readings[1:], None], strict=True):
        if following:
            step = min(following.time - reading.time, LONGEST_STEP_S)
        seconds = max(step, 1)
        # Whole numbers, so that 10.0 mmol/L is in range as 180 mg/dL is.
        bands[bisect_right(BAND_STARTS_MG_DL, round(reading.mg_dl))] += seconds
        total += seconds * reading.mg_dl
    measured = sum(bands)
    return GlucoseSummary(len(readings), total / measured, *(s / measured for s in bands))
