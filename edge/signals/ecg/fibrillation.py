"""Times an episode of ventricular flutter or fibrillation."""

from edge.signals.ecg.detector import LAG_S, Scan
from edge.signals.ecg.network import STEPS

# Mean logits over a second. An episode is confirmed by one clear second, and then runs from the
# first doubtful one: its onset looks like a ventricular run.
DOUBTFUL, CLEAR = -1.7, 0.3
# Or by this much doubt on a line free of artefact. A second with no QRS in it counts double.
ENOUGH_DOUBT = 4
RUN_S = 2  # of a racing ventricular run count too, if it turns into fibrillation
LAPSES = 1  # seconds without it that an episode outlasts, unless sure beats show that it is over


class Fibrillation:
    def __init__(self) -> None:
        self._seconds = 0.0
        self._confirmed = False
        self._lapses = self._doubt = 0

    def step(self, scan: Scan) -> float:
        """How long it has lasted."""
        mean = sum(scan.fibrillation) / STEPS
        doubted = mean > DOUBTFUL and scan.artefact < 0
        self._doubt = self._doubt + (1 if scan.complexes else 2) if doubted else 0
        if mean > DOUBTFUL:
            self._seconds += 1
            self._confirmed |= mean > CLEAR or self._doubt >= ENOUGH_DOUBT
            self._lapses = 0
        elif self._confirmed and self._lapses < LAPSES and len(scan.complexes) < 2:
            self._seconds += 1
            self._lapses += 1
        elif len(scan.complexes) >= 3 and all(each.ventricular > 0 for each in scan.complexes):
            self._seconds, self._confirmed = min(self._seconds + 1, RUN_S), False
        else:
            onset = max(scan.fibrillation[-3:]) > DOUBTFUL
            self._seconds = sum(x > DOUBTFUL for x in scan.fibrillation) / STEPS if onset else 0.0
            self._confirmed = False
        # The network has read the lagging second too, and judged by it.
        return self._seconds + LAG_S if self._confirmed else 0.0
