"""Which alarm conditions hold this second."""

from edge.alarms.breathing import BreathingRules
from edge.alarms.comparing import Context, outside
from edge.alarms.rhythm import PULSE_GONE, RhythmRules
from edge.alarms.verdict import UNKNOWN, Holds, Verdict, Verdicts
from edge.readings import REASONS
from edge.signals.pipeline import Findings

# How far back inside its limit a value must come before its alarm ends.
RATE_HYSTERESIS = 3
TEMPERATURE_HYSTERESIS = 0.2
SPO2_HYSTERESIS = 0.5

UNWATCHED_S = 60
WATCHED_AGAIN_S = 30
PULSE_GONE_S = 4
# A slow pulse is called gone later, so fewer such seconds come before the window is all noise.
SLOW_PULSE, SLOW_PULSE_GONE_S = 55, 2
CUFF_LONGEST_S = 180
CUFF_HIGHEST_MMHG = 300
_PULSE_UNREADABLE = ("poor_signal", "weak_signal", "saturated", "motion", *PULSE_GONE)
_LOOSE = ("sensor_failed", "leads_off", "ecg_unreadable", "probe_off", "pulse_unreadable")


class AlarmRules:
    def __init__(self) -> None:
        self._rhythm = RhythmRules()
        self._breathing = BreathingRules()
        self._heart_seen: int | None = None
        self._watched_s = 0
        self._had_pulse = self._had_temperature = False
        self._pulse_gone_s, self._gone_enough_s = 0, PULSE_GONE_S
        self._inflated_s = 0

    def step(self, found: Findings, context: Context) -> Verdicts:
        verdicts = self._rhythm.step(found, context.limits)
        verdicts |= self._heart_rate(found, context, verdicts)
        verdicts |= self._sensors(found, context)
        if self._watched_s >= WATCHED_AGAIN_S:
            for kind in _LOOSE:
                if isinstance(verdict := verdicts.get(kind), Holds):
                    verdicts[kind] = Holds(verdict.detail, "low")
        verdicts |= self._cuff(found, context)
        verdicts |= self._breathing.step(found, context)
        verdicts |= _temperature(found, context)
        verdicts["low_spo2"] = _spo2(found, context)
        verdicts["atrial_fibrillation"] = Holds() if found.ecg.atrial_fibrillation else None
        verdicts["fall"] = Holds() if found.motion.fall else None
        return verdicts

    def _heart_rate(self, found: Findings, context: Context, rhythm: Verdicts) -> Verdicts:
        limits, raised = context.limits, context.raised
        if any(isinstance(rhythm.get(k), Holds) for k in ("asystole", "ventricular_fibrillation")):
            return {}
        rate = found.ecg.heart_rate.value
        verdicts: Verdicts = {}
        if rate is None and (rate := found.pulse.pulse_rate.value) is not None and found.pulse.good:
            # The pulse stands in where the ECG cannot say.
            kinds = ("extreme_bradycardia", "extreme_tachycardia")
            extremes = (limits.heart_rate_extreme_low, limits.heart_rate_extreme_high)
            by_pulse = outside(kinds, rate, extremes, RATE_HYSTERESIS, raised, "/min by pulse")
            verdicts = {k: by_pulse[k] for k in kinds if not isinstance(rhythm.get(k), Holds)}
        self._watched_s = 0 if rate is None else self._watched_s + 1
        if rate is not None:
            self._heart_seen = found.time
        usual = (limits.heart_rate_low, limits.heart_rate_high)
        kinds = ("bradycardia", "tachycardia")
        return verdicts | outside(kinds, rate, usual, RATE_HYSTERESIS, raised, "/min")

    def _sensors(self, found: Findings, context: Context) -> Verdicts:
        verdicts: Verdicts = {}
        # A loose sensor is a chime, until it leaves a patient's heart unwatched.
        unwatched = self._heart_seen is not None and found.time - self._heart_seen >= UNWATCHED_S
        loose = Holds("the heart is not being watched", "medium") if unwatched else Holds()
        if failed := [name for name, sensor in context.sensors.items() if sensor.error]:
            verdicts["sensor_failed"] = Holds(", ".join(failed), loose.priority)
        if found.ecg.heart_rate.reason == "leads_off":
            verdicts["leads_off"] = loose
        # One that has lain on the table since the start is not in use.
        self._had_temperature |= found.temperature.value is not None
        if self._had_temperature and found.temperature.reason == "probe_off":
            verdicts["thermometer_off"] = Holds()

        reason = found.pulse.pulse_rate.reason
        if reason == "probe_off":
            verdicts["probe_off"] = loose
        if rate := found.pulse.pulse_rate.value:
            self._gone_enough_s = SLOW_PULSE_GONE_S if rate < SLOW_PULSE else PULSE_GONE_S
        if reason is None or reason == "probe_off" or found.cuff.inflated:
            self._had_pulse, self._pulse_gone_s = reason is None, 0
        elif reason in PULSE_GONE and self._had_pulse:
            self._pulse_gone_s += 1
        # Once the last beat has left the window, a pulseless finger is only noise.
        if reason in _PULSE_UNREADABLE and self._pulse_gone_s >= self._gone_enough_s:
            beating = found.ecg.heart_rate.value is not None
            verdicts["pulse_lost"] = Holds(priority=None if beating else "high")
        elif reason is not None:
            verdicts["pulse_lost"] = UNKNOWN
        oximetry = found.pulse.spo2.reason
        trouble = next((r for r in (reason, oximetry) if r in _PULSE_UNREADABLE), None)
        if trouble and "pulse_lost" not in context.raised:
            verdicts["pulse_unreadable"] = Holds(REASONS[trouble].lower(), loose.priority)
        return verdicts

    def _cuff(self, found: Findings, context: Context) -> Verdicts:
        cuff, limits = found.cuff, context.limits
        verdicts: Verdicts = {}
        if cuff.pressure.value is None:
            verdicts["cuff_too_long"] = UNKNOWN
        elif not cuff.inflated:
            self._inflated_s = 0
        else:
            self._inflated_s += 1
            if self._inflated_s > CUFF_LONGEST_S or cuff.pressure.value >= CUFF_HIGHEST_MMHG:
                verdicts["cuff_too_long"] = Holds()
        if reading := cuff.result:
            shown = Holds(f"{reading.systolic:.0f}/{reading.diastolic:.0f} mmHg")
            checks = (
                (round(reading.systolic), limits.systolic_low, limits.systolic_high),
                (round(reading.diastolic), limits.diastolic_low, limits.diastolic_high),
                (round(reading.mean), limits.mean_pressure_low, limits.mean_pressure_high),
            )
            if any(value < low for value, low, _ in checks):
                verdicts["low_pressure"] = shown
            if any(value > high for value, _, high in checks):
                verdicts["high_pressure"] = shown
        return verdicts


def _spo2(found: Findings, context: Context) -> Verdict:
    spo2, limits = found.pulse.spo2.value, context.limits
    if spo2 is None or found.cuff.inflated:
        return UNKNOWN
    recovering = "low_spo2" in context.raised
    if spo2 >= limits.spo2_low - SPO2_HYSTERESIS * (not recovering):
        return None
    doubt = "; red/infrared order unconfirmed" if context.led_order_unconfirmed else ""
    return Holds(f"{spo2:.0f}%{doubt}", "high" if round(spo2) < limits.spo2_severe else None)


def _temperature(found: Findings, context: Context) -> Verdicts:
    limits = context.limits
    low = limits.temperature_low if context.body_temperature else float("-inf")
    return outside(
        ("low_temperature", "high_temperature"),
        found.temperature.value,
        (low, limits.temperature_high),
        TEMPERATURE_HYSTERESIS,
        context.raised,
        " °C",
        decimals=1,
    )
