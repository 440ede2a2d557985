"""The monitor: a pure function of ticks and commands, with no clock, thread, file or socket.

Live use, replay, `analyze`, tests and benchmarks all run this one pipeline.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import msgspec

from edge import commands
from edge.alarms.catalogue import ALARMS
from edge.alarms.comparing import Context
from edge.alarms.limits import changed_limits, limit_settings
from edge.alarms.verdict import UNKNOWN, Holds, Verdicts
from edge.entries import Admission, Entry, Hrv, Note, Setting, Vitals
from edge.errors import UserError
from edge.hardware_checks import CUFF_CHECKED_MMHG, HardwareChecks, cuff_disagreement
from edge.person.patient import UPRIGHT, Patient, measured_values, scored_readings
from edge.person.prediction import Scorer
from edge.person.values import checked_values
from edge.readings import VITALS, Reading, WordReading
from edge.second import AlarmState, Bedside, Second
from edge.signals.frames import Frame, Framer
from edge.signals.pipeline import Findings
from edge.signals.settings import SignalSettings
from sensors.blocks import SensorState, Tick


class Monitor:
    def __init__(
        self, signal_settings: SignalSettings | None = None, scorer: Scorer | None = None
    ) -> None:
        self._settings = signal_settings or SignalSettings()
        self._scorer = scorer
        self._framer = Framer()
        self._patient = Patient(None, self._settings, scorer)
        self._found = Findings(0)
        self._sensors: dict[str, SensorState] = {}
        self._outside_alarms: Verdicts = {}
        self._pending: list[Entry] = []
        self._cuff_declined: str | None = None
        self.hardware = HardwareChecks()
        self.knows_person = False  # not until the log has been read, or someone is admitted
        self.now = 0.0

    def advance(self, tick: Tick) -> Iterator[Second]:
        """The seconds that this tick completes. Use them all before the next call."""
        self._sensors = tick.sensors
        for frame in self._framer.advance(tick):
            yield self._step(frame)
        self.now = tick.time

    def finish(self) -> Iterator[Second]:
        """The seconds still held back when the stream ends."""
        frames = list(self._framer.finish())
        for frame in frames:
            yield self._step(frame, last=frame is frames[-1])

    def restore(self, entries: Iterable[Entry]) -> None:
        """Takes on facts that are already logged. An admission forgets the person before."""
        for entry in entries:
            if isinstance(entry, Admission):
                self._patient = Patient(entry.person, self._settings, self._scorer)
                self._cuff_declined, self.knows_person = None, True
            elif isinstance(entry, Setting) and entry.name.startswith("device."):
                self.hardware.add(entry)
            else:
                self._patient.apply(entry)

    def recognise(self, entries: Iterable[Entry]) -> None:
        """As `restore`, for a log that could not be read at the start.

        Nobody has left the bed, so the alarms and all that was entered meanwhile stay.
        """
        for entry in entries:
            if isinstance(entry, Admission) and not self.knows_person:
                self._patient.person, self.knows_person = entry.person, True
            elif entry.key not in self._patient.known_keys:
                self.restore([entry])

    def predict_again(self) -> None:
        """For a new model, whose answer should not wait for the minute."""
        if self._patient.predictor:
            self._patient.predictor.forget()

    def close_stay(self) -> list[Entry]:
        """The last entries of a person who is about to leave."""
        patient = self._patient
        return [*patient.minutes.flush(), *patient.board.end_all(self.now, "discharged")]

    def report(self, alarm: str, cause: str | None) -> None:
        """Starts or ends an alarm that only the loop around the monitor can see."""
        self._outside_alarms[alarm] = None if cause is None else Holds(cause)

    def stalled(self) -> list[Entry]:
        """Stands in for a second whose tick never came."""
        self.now += 1
        unknown: Verdicts = dict.fromkeys(ALARMS, UNKNOWN)
        stall: Verdicts = {"pipeline_stalled": Holds("no samples are arriving")}
        return self._patient.board.step(self.now, unknown | self._outside_alarms | stall)

    def alarms(self) -> AlarmState:
        return self._patient.board.state(self.now)

    def command(self, command: commands.Command, by: str = "command") -> list[Entry]:
        """Carries out a command and returns its entries, or raises UserError."""
        now, board = self.now, self._patient.board
        match command:
            case commands.Pause(seconds=seconds):
                return board.silence(now, "pause", seconds, by)
            case commands.Standby(seconds=seconds):
                return board.silence(now, "standby", seconds, by)
            case commands.Resume():
                return board.resume(now, by)
            case commands.Reset():
                return board.reset(now)
            case commands.SoundTest():
                board.test_sound(now)
                return []
            case commands.StartExercise():
                self._patient.exercise.start(now)
                return [Note(now, "Exercise test started")]
            case commands.Admit(person=person) if person == self._patient.person:
                return []
            case commands.Admit() | commands.Discharge():
                return self.close_stay() + self._take([Admission(now, _admitted(command))])
        return self._take(self._facts(command))

    def _facts(self, command: commands.Command) -> Sequence[Entry]:
        now, patient = self.now, self._patient
        match command:
            case commands.Enter(values=values):
                return checked_values(now, values)
            case commands.AddNote(text=text, symptom=symptom):
                return [Note(now, text, symptom)]
            case commands.SetLimits(limits=changes):
                changed_limits(patient.limits, changes)
                return limit_settings(now, changes)
            case commands.CheckCuff(dial_mmhg=dial):
                if disagreement := cuff_disagreement(dial, self._found.cuff.pressure):
                    self._pending += self._take([Setting(now, CUFF_CHECKED_MMHG, None)])
                    raise UserError(disagreement)
                return [Setting(now, CUFF_CHECKED_MMHG, dial)]
            case commands.SetUpright():
                if (gravity := patient.pipeline.motion.gravity()) is None:
                    raise UserError("The motion sensor must be fitted, and held still.")
                return [Setting(now, UPRIGHT, " ".join(f"{axis:.3f}" for axis in gravity))]
            case commands.StopExercise(outcome=outcome):
                results = measured_values(now, patient.exercise.stop(now, command), "exercise_test")
                return [Note(now, f"Exercise test ended: {outcome}"), *results]
        raise TypeError(f"No handling for {command!r}")

    def _take(self, entries: Sequence[Entry]) -> list[Entry]:
        self.restore(entries)
        return list(entries)

    def _step(self, frame: Frame, last: bool = False) -> Second:
        self.now, patient = frame.time, self._patient
        found = self._found = self._with_trusted_cuff(patient.pipeline.step(frame, last))
        patient.exercise.step(found, patient.limits.heart_rate_high)
        readings = {name: _rounded(name, reading) for name, reading in found.readings().items()}
        vitals = _vitals(frame.time, readings)
        entries, self._pending = [*self._pending, vitals], []
        entries += self._take(patient.spot_values(found, found.cuff.result))
        entries += patient.minutes.add(vitals)
        if last:
            entries += patient.minutes.flush()
        if measures := patient.hrv.step(frame.time, found.ecg) or (last and patient.hrv.finish()):
            entries.append(Hrv(frame.time, measures))

        body_temperature = self._settings.temperature_site != "skin"
        context = Context(
            patient.limits_in_force(),
            patient.board.raised,
            self._sensors,
            body_temperature,
            self.hardware.led_order_unconfirmed(self._sensors),
        )
        verdicts = patient.rules.step(found, context) | self._outside_alarms
        entries += patient.board.step(frame.time, verdicts)

        live = scored_readings(found, body_temperature)
        prediction = None
        if patient.predictor:
            inputs = patient.record.features(frame.time, live)
            if prediction := patient.predictor.step(frame.time, inputs):
                entries.append(prediction)
        return Second(
            frame,
            readings | self._spot_readings(),
            found.ecg.beats,
            self.alarms(),
            self._bedside(live),
            prediction,
            entries,
        )

    def _with_trusted_cuff(self, found: Findings) -> Findings:
        cuff = found.cuff
        if cuff.result and not self.hardware.trusts(cuff.result, self._sensors):
            cuff = replace(cuff, result=None, declined="cuff_unchecked")
            found = replace(found, cuff=cuff)
        if cuff.result or cuff.declined or cuff.guidance == "pump":
            self._cuff_declined = cuff.declined
        return found

    def _spot_readings(self) -> dict[str, Reading]:
        readings = self._patient.record.spot_readings(self.now)
        if self._cuff_declined:
            for name in ("systolic", "diastolic", "mean_pressure"):
                if readings[name].value is None:
                    readings[name] = Reading(reason=self._cuff_declined)
        return readings

    def _bedside(self, live: dict[str, Reading]) -> Bedside:
        found, patient = self._found, self._patient
        qualities = {
            "ecg": found.ecg.quality,
            "pulse": found.pulse.quality,
            "breath": found.breathing.quality,
        }
        pressure = found.cuff.pressure.value
        return Bedside(
            person=patient.person,
            values=patient.record.current(self.now),
            limits=msgspec.structs.asdict(patient.limits_in_force()),
            news2=patient.record.news2(self.now, live),
            quality={name: round(float(quality), 2) for name, quality in qualities.items()},
            temperature_site=self._settings.temperature_site,
            cuff_mmhg=None if pressure is None else round(float(pressure), 1),
            cuff_guidance=found.cuff.guidance,
            cuff_needs_check=self.hardware.cuff_needs_check(self._sensors),
            exercise=patient.exercise.progress(self.now),
            cuff_declined=self._cuff_declined,
        )


def _admitted(command: commands.Admit | commands.Discharge) -> str | None:
    return command.person if isinstance(command, commands.Admit) else None


def _rounded(name: str, reading: Reading | WordReading) -> Reading | WordReading:
    if isinstance(reading, WordReading) or reading.value is None:
        return reading
    return Reading(round(float(reading.value), VITALS[name].decimals), None, reading.derived_from)


def _vitals(time: int, readings: dict[str, Reading | WordReading]) -> Vitals:
    vitals = Vitals(time, {}, {}, {})
    for name, reading in readings.items():
        if reading.value is not None:
            vitals.values[name] = reading.value
            if isinstance(reading, Reading) and reading.derived_from:
                vitals.derived[name] = reading.derived_from
        elif reading.reason and reading.reason != "no_sensor":
            vitals.absent[name] = reading.reason
    return vitals
