"""Breathing rate, and whether a still cannula means apnoea or a cannula off the face."""

from edge.alarms.comparing import Context, outside
from edge.alarms.verdict import UNKNOWN, Holds, Verdicts
from edge.signals.pipeline import Findings

HYSTERESIS = 1
BREATHING_PAUSE_S = 10  # the shortest apnoea that sleep medicine counts
# Nobody stops breathing for this long with a normal SpO2: the cannula is off.
LONGEST_SILENT_APNOEA_S = 120
UNDRESSING_S = 60  # sensors that come off within this time of each other were taken off


class BreathingRules:
    def __init__(self) -> None:
        self._both_on_at = float("-inf")
        self._taken_off = self._breathing_unseen = False

    def step(self, found: Findings, context: Context) -> Verdicts:
        breathing, limits = found.breathing, context.limits
        still_s = breathing.no_airflow_s
        undressed = self._just_undressed(found)
        if still_s < min(BREATHING_PAUSE_S, limits.apnoea_s):
            self._taken_off = self._breathing_unseen = False
            return _rate(found, context)
        # Only before it is a high alarm: sensors also come off a patient who has collapsed.
        self._taken_off |= undressed and still_s <= limits.apnoea_s
        spo2 = found.pulse.spo2.value
        saturated = spo2 is not None and spo2 >= limits.spo2_low
        # Once shown, this stands until the SpO2 really falls, not whenever the finger moves.
        self._breathing_unseen &= "low_spo2" not in context.raised
        self._breathing_unseen |= saturated and still_s > LONGEST_SILENT_APNOEA_S
        cannula_off = self._taken_off or self._breathing_unseen
        detail, too_long = f"for {still_s:.0f} s", still_s >= limits.apnoea_s
        if breathing.was_breathing and not cannula_off:
            return {"apnoea": Holds(detail, None if too_long else "low")}
        return {
            "apnoea": None if cannula_off else UNKNOWN,  # a restart forgets the breaths before
            "no_airflow": Holds(detail) if too_long else None,
        }

    def _just_undressed(self, found: Findings) -> bool:
        leads_off = found.ecg.heart_rate.reason == "leads_off"
        probe_off = found.pulse.pulse_rate.reason == "probe_off"
        if not leads_off and not probe_off:
            self._both_on_at = found.time
        return leads_off and probe_off and found.time - self._both_on_at <= UNDRESSING_S


def _rate(found: Findings, context: Context) -> Verdicts:
    rate, limits = found.breathing.breathing_rate, context.limits
    kinds = ("low_breathing_rate", "high_breathing_rate")
    usual = (limits.breathing_low, limits.breathing_high)
    verdicts = outside(kinds, rate.value, usual, HYSTERESIS, context.raised, "/min")
    if rate.reason in ("sensor_fault", "no_signal", "saturated", "starting"):
        verdicts["apnoea"] = UNKNOWN
    return verdicts
