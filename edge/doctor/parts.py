"""Each sensor's identity and live signal, as the monitor itself sees them."""

from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from edge.doctor.finding import Finding, Verdict
from edge.hardware_checks import CUFF_CHECKED_MMHG, UNRATED_CUFF_CHIP
from edge.monitor import Monitor
from edge.readings import REASONS, Reading
from edge.signals.settings import SignalSettings
from sensors.blocks import Block, SensorState, Tick
from sensors.settings import SensorSettings

LEAST_BREATH_PA = 8
GRAVITY_G = (0.8, 1.2)
DOUBTFUL_SPO2 = 85
MOST_LOST = 0.01
WAIT_LONGER = "sit still, and give it longer with --seconds 30"


class Trial:
    """What came of sampling for a while."""

    def __init__(
        self,
        ticks: Iterable[Tick],
        sensors: SensorSettings,
        signals: SignalSettings,
        stored: Mapping[str, object],
    ) -> None:
        self.sensors, self.stored = sensors, stored
        self.states: dict[str, SensorState] = {}
        self.errors: dict[str, str] = {}  # the latest of each part, even if it has recovered
        self.blocks: dict[str, list[Block]] = {}
        self._readings: dict[str, Reading] = {}
        monitor = Monitor(signals)
        for tick in ticks:
            self.states = tick.sensors
            self.errors |= {name: s.error for name, s in tick.sensors.items() if s.error}
            for block in tick.blocks:
                self.blocks.setdefault(block.channel, []).append(block)
            for second in monitor.advance(tick):
                self._readings = {
                    name: each
                    for name, each in second.readings.items()
                    if isinstance(each, Reading)
                }

    def reading(self, vital: str) -> Reading:
        return self._readings.get(vital, Reading(reason="starting"))

    def samples(self, channel: str) -> np.ndarray:
        every = np.concatenate([[], *(block.samples for block in self.blocks.get(channel, []))])
        return every[~np.isnan(every)]


def check_parts(trial: Trial) -> Iterator[Finding]:
    listed = trial.sensors.fitted is not None
    for name, state in trial.states.items():
        count = len(trial.samples(state.channels[0]))
        if error := trial.errors.get(name):
            if listed or count or not trial.blocks:
                yield Finding("fault", name, error if state.error else f"for a while, {error}")
            else:
                yield Finding("skipped", name, f"not in use. If it is fitted, {error}")
        elif not count:
            yield Finding("fault", name, f"it gave no samples: {WAIT_LONGER}")
        elif state.lost_samples > MOST_LOST * count:
            advice = "stop other programs, and keep its wires under 30 cm"
            lost = f"{state.lost_samples} of {count + state.lost_samples} samples were lost"
            yield Finding("fault", name, f"{lost}: {advice}")
        else:
            judge = SIGNALS.get(state.channels[0])
            verdict, detail = judge(trial) if judge else ("ok", f"{count} samples")
            yield Finding(verdict, name, detail)
    if not listed:
        advice = "a missing part raises no alarm, and ECG and breathing are not read"
        yield Finding("warning", "parts list", f"{advice}: list yours as fitted under [sensors]")


def _absent(reading: Reading, advice: Mapping[str, str], usual: str) -> tuple[Verdict, str]:
    reason = reading.reason or "starting"
    if reason in ("starting", "motion"):
        return "warning", f"it answers, but there is no reading yet: {WAIT_LONGER}"
    return "fault", f"{REASONS[reason].lower()}: {advice.get(reason, usual)}"


def _ecg(trial: Trial) -> tuple[Verdict, str]:
    rate, sensors = trial.reading("heart_rate"), trial.sensors
    if rate.value is not None:
        return "ok", f"heart rate {rate.value:.0f}/min, through the {sensors.adc.upper()}"
    plus, minus = sensors.lead_off_pins
    wired = f"check the wire from OUTPUT to ADC channel {sensors.ecg_channel}, and 3.3 V (pin 1)"
    advice = {
        "leads_off": f"put on all three electrodes; LO+ goes to GPIO{plus} and LO- to GPIO{minus}",
        "poor_signal": f"use fresh electrodes, run from the battery, away from mains; {wired}",
    }
    return _absent(rate, advice, wired)


def _oximeter(trial: Trial) -> tuple[Verdict, str]:
    pulse, spo2 = trial.reading("pulse_rate"), trial.reading("spo2")
    if pulse.value is None or spo2.value is None:
        advice = {
            "probe_off": "rest a fingertip on the sensor",
            "saturated": "shade the sensor from daylight and lamps",
        }
        missing = pulse if pulse.value is None else spo2
        return _absent(missing, advice, "use a warm finger, held still with light, steady pressure")
    seen = f"pulse {pulse.value:.0f}/min, SpO2 {spo2.value:.0f}%"
    if spo2.value < DOUBTFUL_SPO2:
        return "warning", f"{seen}. If this person is well, check the LED order with --leds"
    return "ok", seen


def _motion(trial: Trial) -> tuple[Verdict, str]:
    size = np.median(np.linalg.norm([trial.samples(axis) for axis in ("ax", "ay", "az")], axis=0))
    if GRAVITY_G[0] < size < GRAVITY_G[1]:
        return "ok", f"gravity reads {size:.2f} g"
    return "fault", f"gravity reads {size:.2f} g, not 1: hold it still, or else replace the board"


def _breath(trial: Trial) -> tuple[Verdict, str]:
    means = np.array([block.samples.mean() for block in trial.blocks["breath"]])
    swing = np.ptp(means[~np.isnan(means)])
    if swing >= LEAST_BREATH_PA:
        return "ok", f"breaths swing it by {swing:.0f} Pa"
    return "fault", "no breaths: wear the cannula, with its tube on the marked port and no kink"


def _cuff(trial: Trial) -> tuple[Verdict, str]:
    seen = f"the cuff holds {abs(trial.samples('cuff')[-1]):.0f} mmHg"
    if UNRATED_CUFF_CHIP in trial.states and CUFF_CHECKED_MMHG not in trial.stored:
        advice = "tap the blood pressure on the display, and check it against the dial"
        return "warning", f"{seen}, but it gives no blood pressure until you {advice}"
    return "ok", seen


def _thermometer(trial: Trial) -> tuple[Verdict, str]:
    return "ok", f"{trial.samples('temperature')[-1]:.1f} °C at the probe"


# By a part's first channel.
SIGNALS: dict[str, Callable[[Trial], tuple[Verdict, str]]] = {
    "ecg": _ecg,
    "red": _oximeter,
    "ax": _motion,
    "breath": _breath,
    "cuff": _cuff,
    "temperature": _thermometer,
}
