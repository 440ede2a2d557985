"""What one second of ECG adds to what is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from edge.readings import Reading, absent


class Beat(NamedTuple):
    time: float  # of the QRS peak
    label: Literal["N", "V", "Q"]  # not ventricular, ventricular, unclassifiable
    interval: float | None  # since the beat before; None if a gap or bad signal lies between
    amplitude: float  # of the QRS in the trace's unit, which breathing modulates


class Peek(NamedTuple):
    """The beats of the last moments, which are not confirmed yet."""

    beats: tuple[Beat, ...] = ()
    searched_until: float = 0.0


@dataclass(frozen=True, slots=True)
class EcgFindings:
    heart_rate: Reading = absent("no_sensor")
    beats: tuple[Beat, ...] = ()  # newly confirmed, in order
    searched_until: float = 0.0  # every beat before this time has been reported
    # Samples are arriving and no lead-off is flagged. Lethal alarms need only this, not quality.
    attached: bool = False
    quality: float = 0.0  # 0 to 1, of the last few seconds
    noisy: bool = False  # artefact large enough to hide beats, unlike a quiet line
    fibrillation_s: float = 0.0  # how long ventricular flutter or fibrillation has lasted
    atrial_fibrillation: bool | None = None  # None when it cannot be judged
    st_level: Reading = absent("no_sensor")  # mm, elevation positive
    resting_ecg: int | None = None  # V7, in the second that completes five clean resting minutes
    peek: Callable[[], Peek] = Peek  # costly, and good only until the next step
