"""V7: whether five clean minutes at rest show a normal ECG, by rhythm and QRS width."""

from collections.abc import Callable, Sequence
from statistics import median

from edge.signals.ecg.averaged_beat import Measures
from edge.signals.ecg.findings import Beat

CLEAN_S = 300
DISTURBED_S = 30  # of movement or poor signal, after which the five minutes start again
WIDTH_EVERY_S = 20
WIDE_QRS_S = 0.12
NORMAL_RATES = (50, 100)
EXERTED_RATE = 120  # a rate that says more about the last minutes' effort than about rest
FREQUENT_ECTOPY = 0.1  # of beats


class RestingEcg:
    def __init__(self) -> None:
        self._restart()

    def _restart(self) -> None:
        self._rates: list[float] = []
        self._widths: list[float] = []
        self._disturbed_s = self._fibrillating_s = self._beats = self._ventricular = 0

    def disturb(self) -> None:
        """Count a second of movement or poor signal."""
        self._disturbed_s += bool(self._rates)
        if self._disturbed_s > DISTURBED_S:
            self._restart()

    def step(
        self,
        rate: float,
        beats: Sequence[Beat],
        atrial_fibrillation: bool | None,
        measures: Callable[[], Measures | None],
    ) -> int | None:
        """Count a clean second at rest. The one that completes the time gives 0 or 1."""
        self._rates.append(rate)
        self._fibrillating_s += bool(atrial_fibrillation)
        self._beats += len(beats)
        self._ventricular += sum(beat.label == "V" for beat in beats)
        if len(self._rates) % WIDTH_EVERY_S == 0 and (measured := measures()):
            self._widths.append(measured.qrs_width)
        if len(self._rates) < CLEAN_S:
            return None
        verdict = self._verdict()
        self._restart()
        return verdict

    def _verdict(self) -> int | None:
        if (
            self._fibrillating_s > CLEAN_S / 2
            or self._ventricular > FREQUENT_ECTOPY * self._beats
            or (self._widths and median(self._widths) >= WIDE_QRS_S)
        ):
            return 1
        rate = median(self._rates)
        if rate > EXERTED_RATE or not self._widths:
            return None
        return int(not NORMAL_RATES[0] <= rate <= NORMAL_RATES[1])
