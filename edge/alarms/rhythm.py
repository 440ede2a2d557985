"""Lethal and extreme rhythms, from the ECG's beats checked against the pulse."""

from collections import deque
from itertools import takewhile

from edge.alarms.limits import Limits
from edge.alarms.verdict import UNKNOWN, Holds, Verdict, Verdicts
from edge.signals.ecg.findings import Beat
from edge.signals.pipeline import Findings

ASYSTOLE_S = 4
FIBRILLATION_S = 4
BRADYCARDIA_BEATS = 5
TACHYCARDIA_BEATS = 17
VENTRICULAR_BEATS = 5
VENTRICULAR_RATE = 100
PULSE_TRANSIT_S = 0.7  # the longest that a beat takes to show at the finger
UNREADABLE_S = 10
RHYTHM_ALARMS = (
    "asystole",
    "ventricular_fibrillation",
    "ventricular_tachycardia",
    "extreme_bradycardia",
    "extreme_tachycardia",
)


def _rate(first: float, last: float, intervals: int) -> float:
    return 60 * intervals / (last - first)


class RhythmRules:
    def __init__(self) -> None:
        self._beats: deque[Beat] = deque(maxlen=48)
        self._pulses: deque[float] = deque(maxlen=48)
        self._readable_since: float | None = None  # leads on, and no artefact that hides beats
        self._rate_seen: float | None = None

    def step(self, found: Findings, limits: Limits) -> Verdicts:
        ecg = found.ecg
        self._beats.extend(ecg.beats)
        self._pulses.extend(found.pulse.pulses)
        if not ecg.attached:
            self._beats.clear()
            self._readable_since = self._rate_seen = None
            return dict.fromkeys(RHYTHM_ALARMS, UNKNOWN)
        if self._rate_seen is None or ecg.heart_rate.value is not None:
            self._rate_seen = found.time
        if ecg.noisy or ecg.fibrillation_s:
            self._readable_since = None
        elif self._readable_since is None:
            self._readable_since = found.time - 1
        verdicts = self._lethal(found)
        if not any(isinstance(verdict, Holds) for verdict in verdicts.values()):
            verdicts["extreme_bradycardia"] = self._slow(found, limits.heart_rate_extreme_low)
            verdicts["extreme_tachycardia"] = self._fast(found, limits.heart_rate_extreme_high)
            if found.time - self._rate_seen >= UNREADABLE_S:
                # With no pulse either, nothing is watching the heart.
                blind = found.pulse.pulse_rate.value is None
                verdicts["ecg_unreadable"] = Holds("poor signal", "medium" if blind else None)
        if not ecg.fibrillation_s >= FIBRILLATION_S:
            verdicts["ventricular_tachycardia"] = self._ventricular_run(found)
        return verdicts

    def _lethal(self, found: Findings) -> Verdicts:
        ecg = found.ecg
        if ecg.fibrillation_s >= FIBRILLATION_S:
            if self._pulse_beats_since(found, found.time - FIBRILLATION_S):
                return {"ecg_unreadable": Holds("noise, but the pulse is good")}
            return {"ventricular_fibrillation": Holds()}
        if self._readable_since is None:
            return {"asystole": UNKNOWN}
        silent_since = max(self._readable_since, self._beats[-1].time if self._beats else 0)
        silent_s = ecg.searched_until - silent_since
        if silent_s < ASYSTOLE_S:
            beating = self._beats and self._beats[-1].time > self._readable_since
            return {"asystole": None if beating else UNKNOWN}
        if self._pulse_beats_since(found, max(silent_since, found.time - 2 * ASYSTOLE_S)):
            return {"ecg_unreadable": Holds("no beats, but the pulse is good")}
        return {"asystole": Holds(f"no beat for {silent_s:.0f} s")}

    def _pulse_beats_since(self, found: Findings, start: float) -> bool:
        """Whether a good pulse shows that the heart went on beating after `start`."""
        pulses = sum(time > start + PULSE_TRANSIT_S for time in self._pulses)
        return found.pulse.good and pulses >= 2

    def _unbroken(self, count: int) -> list[Beat]:
        """Up to `count` of the latest beats, with no gap or bad signal between them."""
        beats: list[Beat] = []
        for beat in reversed(self._beats):
            beats.append(beat)
            if beat.interval is None or len(beats) == count:
                break
        return beats[::-1]

    def _slow(self, found: Findings, limit: float) -> Verdict:
        beats = self._unbroken(BRADYCARDIA_BEATS)
        if len(beats) < BRADYCARDIA_BEATS or self._readable_since is None:
            return UNKNOWN
        intervals = BRADYCARDIA_BEATS - 1
        # A beat that is already overdue counts now, or a very slow heart would alarm late.
        first, last = max(
            (beats[0].time, beats[-1].time),
            (beats[1].time, found.ecg.searched_until),
            key=lambda span: span[1] - span[0],
        )
        rate = _rate(first, last, intervals)
        if rate >= limit:
            return None
        pulses = sum(first < time <= last for time in self._pulses)
        if found.pulse.good and pulses > intervals + 1:
            return None  # the ECG missed beats
        return Holds(f"{rate:.0f}/min")

    def _fast(self, found: Findings, limit: float) -> Verdict:
        beats = self._unbroken(TACHYCARDIA_BEATS)
        if len(beats) < TACHYCARDIA_BEATS or found.ecg.searched_until - beats[-1].time > 2:
            return UNKNOWN if found.ecg.heart_rate.value is None else None
        rate = _rate(beats[0].time, beats[-1].time, len(beats) - 1)
        if rate <= limit or self._is_artefact(found, rate):
            return None
        return Holds(f"{rate:.0f}/min")

    def _ventricular_run(self, found: Findings) -> Verdict:
        beats = self._unbroken(len(self._beats))
        # A run may have ended among this second's beats.
        for end in range(len(beats), max(0, len(beats) - max(1, len(found.ecg.beats))), -1):
            run = list(takewhile(lambda beat: beat.label == "V", reversed(beats[:end])))
            if len(run) < VENTRICULAR_BEATS or found.ecg.searched_until - run[0].time > 2:
                continue
            rate = _rate(run[VENTRICULAR_BEATS - 1].time, run[0].time, VENTRICULAR_BEATS - 1)
            if rate > VENTRICULAR_RATE and not self._is_artefact(found, rate):
                return Holds(f"{len(run)} beats at {rate:.0f}/min")
        return UNKNOWN if found.ecg.noisy else None

    @staticmethod
    def _is_artefact(found: Findings, rate: float) -> bool:
        """A disturbed ECG races while a good pulse keeps its own, slower pace."""
        pulse_rate = found.pulse.pulse_rate.value
        disturbed = found.ecg.noisy or found.motion.moving or found.ecg.heart_rate.value is None
        return disturbed and found.pulse.good and pulse_rate is not None and pulse_rate < 0.8 * rate
