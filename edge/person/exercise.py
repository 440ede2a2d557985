"""An exercise test that a clinician runs. It is the only source of a measured V8 or V10."""

from collections import deque
from statistics import median

from edge.commands import StopExercise
from edge.errors import UserError
from edge.second import Exercise
from edge.signals.pipeline import Findings

LONGEST_S = 40 * 60  # a test that nobody stopped is abandoned
RECOVERY_S = 6 * 60  # until then the patient is not at rest
SLOWED_BY = 5  # a minute under the usual limit, so that its return raises nothing
STEADY_S = 5  # a peak must last this long, so that one artefact cannot set it
REST_S = 60
LEAST_COVERAGE = 0.7  # with more of the test unmeasured, its peak may have been missed


class _Peak:
    """The highest steady value of one measurement."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=STEADY_S)
        self._seconds = self._measured = 0
        self.value: float | None = None

    def add(self, value: float | None) -> None:
        self._seconds += 1
        if value is None:
            self._recent.clear()
            return
        self._measured += 1
        self._recent.append(value)
        if len(self._recent) == STEADY_S:
            steady = median(self._recent)
            self.value = steady if self.value is None else max(self.value, steady)

    def result(self) -> float | None:
        return self.value if self._measured >= LEAST_COVERAGE * self._seconds else None


class ExerciseTest:
    def __init__(self) -> None:
        self._resting_st: deque[float | None] = deque(maxlen=REST_S)
        self._started: float | None = None
        self._stopped = float("-inf")
        self._recovering = False
        self._baseline: float | None = None
        self._rate, self._depression = _Peak(), _Peak()

    @property
    def running(self) -> bool:
        return self._started is not None

    @property
    def exerted(self) -> bool:
        """During a test, and after it until the heart has slowed."""
        return self.running or self._recovering

    def at_rest(self, now: float) -> bool:
        return not self.running and now - self._stopped >= RECOVERY_S

    def start(self, now: float) -> None:
        if self.running:
            raise UserError("An exercise test is already running.")
        levels = [level for level in self._resting_st if level is not None]
        # Depression counts from the baseline, less any at rest; resting elevation adds nothing.
        self._baseline = min(0.0, median(levels)) if len(levels) >= STEADY_S else None
        self._started = now
        self._rate, self._depression = _Peak(), _Peak()

    def step(self, found: Findings, resting_limit: float) -> None:
        level = found.ecg.st_level.value
        rate = found.ecg.heart_rate.value or found.pulse.pulse_rate.value
        if self._started is None:
            self._resting_st.append(level)
            slowed = rate is not None and rate < resting_limit - SLOWED_BY
            self._recovering &= not (slowed or self.at_rest(found.time))
        elif found.time - self._started > LONGEST_S:
            self.stop(found.time, StopExercise(outcome="abandoned"))
        else:
            self._rate.add(rate)
            if level is None or self._baseline is None:
                self._depression.add(None)
            else:
                self._depression.add(max(0.0, self._baseline - level))

    def stop(self, now: float, command: StopExercise) -> dict[str, float | None]:
        """The test's V8-V10. One that it lacks is None, so that two tests are never mixed."""
        if not self.running:
            raise UserError("No exercise test is running.")
        self._started, self._stopped, self._recovering = None, now, True
        if command.outcome == "abandoned":
            return {}
        return {
            "max_heart_rate": _rounded(self._rate.result(), 0),
            "exercise_angina": None if command.angina is None else float(command.angina),
            "st_depression": _rounded(self._depression.result(), 1),
        }

    def progress(self, now: float) -> Exercise | None:
        if self._started is None:
            return None
        peaks = _rounded(self._rate.value, 0), _rounded(self._depression.value, 1)
        return Exercise(round(now - self._started), *peaks)


def _rounded(value: float | None, decimals: int) -> float | None:
    return None if value is None else round(value, decimals)
