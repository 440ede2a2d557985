"""Runs every signal's processor over a frame, in the order in which they inform each other."""

from dataclasses import dataclass, replace

from edge.readings import Reading, WordReading, absent
from edge.signals.breathing import Breathing
from edge.signals.cuff import Cuff
from edge.signals.ecg import Ecg
from edge.signals.ecg.findings import EcgFindings
from edge.signals.findings import BreathingFindings, CuffFindings, MotionFindings, PulseFindings
from edge.signals.frames import Frame
from edge.signals.motion import Motion
from edge.signals.pulse import Pulse
from edge.signals.settings import SignalSettings
from edge.signals.temperature import Temperature

DIAGNOSTIC_HIGHPASS_HZ = 0.05


@dataclass(frozen=True, slots=True)
class Findings:
    time: int
    ecg: EcgFindings = EcgFindings()
    pulse: PulseFindings = PulseFindings()
    breathing: BreathingFindings = BreathingFindings()
    motion: MotionFindings = MotionFindings()
    cuff: CuffFindings = CuffFindings()
    temperature: Reading = absent("no_sensor")

    def readings(self) -> dict[str, Reading | WordReading]:
        """The continuous vitals."""
        return {
            "heart_rate": self.ecg.heart_rate,
            "pulse_rate": self.pulse.pulse_rate,
            "spo2": self.pulse.spo2,
            "perfusion_index": self.pulse.perfusion_index,
            "breathing_rate": self.breathing.breathing_rate,
            "temperature": self.temperature,
            "activity": self.motion.activity,
            "posture": self.motion.posture,
            "st_level": self.ecg.st_level,
        }


class Pipeline:
    def __init__(self, settings: SignalSettings) -> None:
        self.motion = Motion()
        self._cuff = Cuff()
        self._ecg = Ecg(diagnostic_bandwidth=settings.ecg_highpass_hz <= DIAGNOSTIC_HIGHPASS_HZ)
        self._pulse = Pulse(settings.spo2_curve)
        self._breathing = Breathing()
        self._temperature = Temperature(settings.temperature_site)

    def step(self, frame: Frame, last: bool = False) -> Findings:
        """With `last`, also settles what was waiting for more signal."""
        motion = self.motion.step(frame)
        cuff = self._cuff.step(frame)
        ecg = self._ecg.step(frame, motion)
        pulse = self._pulse.step(frame, motion, cuff)
        breathing = self._breathing.step(frame, ecg, pulse, motion)
        if last:
            ecg = replace(ecg, beats=ecg.beats + self._ecg.finish(), searched_until=frame.time)
            if cuff.result is None and cuff.declined is None:
                cuff = self._cuff.finish()
        temperature = self._temperature.step(frame)
        return Findings(frame.time, ecg, pulse, breathing, motion, cuff, temperature)
