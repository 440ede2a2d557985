"""What one second of the pulse, breathing, motion and cuff channels adds to what is known."""

from dataclasses import dataclass

from edge.readings import Reading, WordReading, absent


@dataclass(frozen=True, slots=True)
class MotionFindings:
    activity: Reading = absent("no_sensor")
    posture: WordReading = WordReading(reason="no_sensor")
    moving: bool = False  # enough to disturb other signals; False with no sensor
    fall: bool = False  # in the one second that confirms it


@dataclass(frozen=True, slots=True)
class PulseFindings:
    pulse_rate: Reading = absent("no_sensor")
    spo2: Reading = absent("no_sensor")
    perfusion_index: Reading = absent("no_sensor")
    pulses: tuple[float, ...] = ()  # times of newly confirmed pulses that are surely real
    quality: float = 0.0  # 0 to 1
    good: bool = False  # the last few seconds hold a clean pulse, fit to contradict the ECG
    heights: tuple[float, ...] = ()  # of each of `pulses`, which breathing modulates
    levels: tuple[float, ...] = ()  # the wave's level at each of `pulses`, likewise
    ratio: float | None = None  # R, red over infrared pulsatility, behind `spo2`


@dataclass(frozen=True, slots=True)
class BreathingFindings:
    breathing_rate: Reading = absent("no_sensor")
    quality: float = 0.0
    # How long the breath channel has been still. Derived breathing never sets this.
    no_airflow_s: float = 0.0
    was_breathing: bool = False  # clear breaths came just before, so the cannula was on


@dataclass(frozen=True, slots=True)
class BloodPressure:
    systolic: float
    diastolic: float
    mean: float


@dataclass(frozen=True, slots=True)
class CuffFindings:
    pressure: Reading = absent("no_sensor")  # in the cuff now, mmHg
    inflated: bool = False  # enough to disturb the pulse in that arm
    guidance: str = ""  # for a hand pump: "", "pump", "release", "slower", "faster", "open"
    result: BloodPressure | None = None  # in the one second that completes a reading
    declined: str | None = None  # or why that deflation gave none: a key of REASONS
