"""Lethal and extreme rhythms, from the ECG's beats checked against the pulse."""

from collections import deque

from edge.alarms.beat_patterns import EARLY_INTERVALS, TACHYCARDIA_BEATS, Recent
from edge.alarms.limits import Limits
from edge.alarms.verdict import UNKNOWN, Holds, Verdict, Verdicts
from edge.signals.ecg.findings import Beat
from edge.signals.ecg.heart_rate import SHOWN_INTERVALS
from edge.signals.pipeline import Findings

ASYSTOLE_S = 4
FIBRILLATION_S = 4
FLUTTER_S = 2.5  # long enough to hold five waves, and so a ventricular tachycardia
VENTRICULAR_RATE = 100
# With the shown rate past the limit, the 17 beats need only average this share of it.
NEARLY = 0.95
CLOSE = 1.15  # of the slow limit: the next beat may pass it
PULSE_TRANSIT_S = 0.7  # the longest that a beat takes to show at the finger
UNREADABLE_S = 10
PULSE_GONE = ("no_pulse", "flat")
RHYTHM_ALARMS = (
    "asystole",
    "ventricular_fibrillation",
    "ventricular_tachycardia",
    "extreme_bradycardia",
    "extreme_tachycardia",
)


class RhythmRules:
    def __init__(self) -> None:
        self._beats: deque[Beat] = deque(maxlen=32)
        self._pulses: deque[float] = deque(maxlen=48)
        self._attached_since: float | None = None
        self._readable_since: float | None = None  # and with no artefact that hides beats
        self._rate_seen = 0.0

    def step(self, found: Findings, limits: Limits) -> Verdicts:
        ecg = found.ecg
        self._pulses.extend(found.pulse.pulses)
        if not ecg.attached:
            self._beats.clear()
            self._attached_since = self._readable_since = None
            return dict.fromkeys(RHYTHM_ALARMS, UNKNOWN)
        self._beats.extend(ecg.beats)
        if self._attached_since is None:
            self._attached_since, self._rate_seen = found.time - 1, found.time
        if ecg.heart_rate.value is not None:
            self._rate_seen = found.time
        if ecg.noisy or ecg.fibrillation_s:
            self._readable_since = None
        elif self._readable_since is None:
            self._readable_since = found.time - 1

        recent = Recent(list(self._beats), len(ecg.beats), ecg.searched_until)
        if self._readable_since is not None and self._rate_seen == found.time:
            slow, fast = CLOSE * limits.heart_rate_extreme_low, limits.heart_rate_extreme_high
            if recent.is_calm(slow, NEARLY * fast):
                return {}
        verdicts = self._verdicts(found, recent, limits)
        if _a_beat_from_alarm(recent, verdicts, limits):
            # Waiting for the last beats to be confirmed would cost most of a second.
            beats, until = ecg.peek()
            latest = Recent([*recent.beats, *beats], recent.fresh + len(beats), until)
            if until > recent.until:
                early = self._verdicts(found, latest, limits).items()
                verdicts |= {kind: each for kind, each in early if isinstance(each, Holds)}
        return verdicts

    def _verdicts(self, found: Findings, recent: Recent, limits: Limits) -> Verdicts:
        verdicts = self._lethal(found, recent)
        if not any(isinstance(verdict, Holds) for verdict in verdicts.values()):
            verdicts["extreme_bradycardia"] = self._slow(
                found, recent, limits.heart_rate_extreme_low
            )
            verdicts["extreme_tachycardia"] = _fast(found, recent, limits.heart_rate_extreme_high)
            if found.time - self._rate_seen >= UNREADABLE_S:
                # With no pulse either, nothing is watching the heart.
                blind = found.pulse.pulse_rate.value is None
                verdicts["ecg_unreadable"] = Holds("poor signal", "medium" if blind else None)
        if found.ecg.fibrillation_s < FIBRILLATION_S:
            verdicts["ventricular_tachycardia"] = self._ventricular(found, recent)
        return verdicts

    def _lethal(self, found: Findings, recent: Recent) -> Verdicts:
        if found.ecg.fibrillation_s >= FIBRILLATION_S:
            if self._pulses_on(found, found.time - FIBRILLATION_S, found.time):
                return {"ecg_unreadable": Holds("noise, but the pulse is good")}
            return {"ventricular_fibrillation": Holds()}
        since = self._readable_since
        if since is None and not found.ecg.fibrillation_s and self._pulse_stopped(found):
            since = self._attached_since  # artefact may hide beats, but it cannot stop a pulse
        if since is None:
            return {"asystole": UNKNOWN}
        start, end, _ = recent.pause(since)
        if end - start < ASYSTOLE_S:
            beating = recent.beats and recent.beats[-1].time > since
            return {"asystole": None if beating else UNKNOWN}
        if self._pulses_on(found, max(start, end - 2 * ASYSTOLE_S), end):
            return {"ecg_unreadable": Holds("no beats, but the pulse is good")}
        return {"asystole": Holds(f"no beat for {end - start:.0f} s")}

    def _pulses_on(self, found: Findings, start: float, end: float) -> bool:
        """Whether a good pulse shows that the heart went on beating between these times."""
        pulses = sum(start + PULSE_TRANSIT_S < time <= end for time in self._pulses)
        return found.pulse.good and pulses >= 2

    def _pulse_stopped(self, found: Findings) -> bool:
        """The probe is on, and its pulse ended with the ECG's last beat."""
        if found.pulse.pulse_rate.reason not in PULSE_GONE or found.cuff.inflated:
            return False
        return bool(self._pulses and self._beats) and (
            abs(self._pulses[-1] - self._beats[-1].time) < ASYSTOLE_S
        )

    def _slow(self, found: Findings, recent: Recent, limit: float) -> Verdict:
        slowest = recent.slowest()
        if slowest is None:
            return UNKNOWN
        if slowest.rate >= limit:
            return None
        pulses = sum(slowest.start < time <= slowest.end for time in self._pulses)
        if found.pulse.good and pulses > slowest.intervals + 1:
            return None  # the ECG missed beats
        if self._readable_since is None or recent.beats[-1].time < self._readable_since - 1:
            return UNKNOWN  # the beat that seems overdue may have been hidden
        return Holds(f"{int(slowest.rate)}/min")

    def _ventricular(self, found: Findings, recent: Recent) -> Verdict:
        rate = recent.ventricular_rate() or 0
        if rate > VENTRICULAR_RATE and not _is_artefact(found, rate):
            return Holds(f"{rate:.0f}/min")
        flutter_s = found.ecg.fibrillation_s
        if flutter_s >= FLUTTER_S and not self._pulses_on(
            found, found.time - flutter_s, found.time
        ):
            return Holds("flutter")
        return UNKNOWN if found.ecg.noisy else None


def _fast(found: Findings, recent: Recent, limit: float) -> Verdict:
    rate = recent.fastest(TACHYCARDIA_BEATS - 1)
    if rate is None:
        return None if (found.ecg.heart_rate.value or limit) < limit else UNKNOWN
    if rate > NEARLY * limit:
        rate = max(rate, recent.fastest(SHOWN_INTERVALS) or 0)
    return (
        Holds(f"{rate:.0f}/min") if round(rate) > limit and not _is_artefact(found, rate) else None
    )


def _is_artefact(found: Findings, rate: float) -> bool:
    """A disturbed ECG races while a good pulse keeps its own, slower pace."""
    pulse_rate = found.pulse.pulse_rate.value
    disturbed = found.ecg.noisy or found.motion.moving or found.ecg.heart_rate.value is None
    return disturbed and found.pulse.good and pulse_rate is not None and pulse_rate < 0.8 * rate


def _a_beat_from_alarm(recent: Recent, verdicts: Verdicts, limits: Limits) -> bool:
    """Whether the next second could complete an alarm that does not hold yet."""
    if not recent.beats:
        return False
    slowest, silent_s = recent.slowest(3), recent.until - recent.beats[-1].time
    close = {
        "asystole": ASYSTOLE_S - 1 < silent_s < ASYSTOLE_S,
        "extreme_bradycardia": silent_s < ASYSTOLE_S
        and (slowest.rate if slowest else float("inf")) < CLOSE * limits.heart_rate_extreme_low,
        "extreme_tachycardia": (recent.fastest(EARLY_INTERVALS) or 0)
        > limits.heart_rate_extreme_high,
        "ventricular_tachycardia": recent.ventricular_rate(2) is not None,
    }
    return any(near and not isinstance(verdicts.get(k), Holds) for k, near in close.items())
