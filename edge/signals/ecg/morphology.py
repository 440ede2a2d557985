"""Groups a patient's beats by shape, to know the usual one and to label the ventricular ones."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.signals.ecg.conditioning import QRS_HALF, Wave, detrending, template_filters
from edge.signals.ecg.detector import BEFORE, Complex

FAMILIES = 12
ALIKE = 0.9  # correlation within a family
AVERAGED = 16  # beats that make a family's mean; after that, every fourth one updates its shape
MEMORY = 200  # beats over which a family's share fades
ELECT_EVERY = 16
# A beat is judged by the network's logit for it, and for the beats that looked like it.
FAMILY_SAY, FAMILY_LIMIT = 0.45, 4.0
VENTRICULAR_FROM, RUN_FROM = -0.7, -2.0
RACING_INTERVAL_S = 0.6

_QRS = slice(BEFORE - QRS_HALF, BEFORE + QRS_HALF + 1)
_SHAPE = slice(BEFORE - QRS_HALF, BEFORE + 18)
_DETREND = detrending(_SHAPE.stop - _SHAPE.start)


@dataclass(slots=True)
class _Family:
    qrs: Wave
    ventricular: float = 0.0  # the network's mean logit
    members: int = 0
    weight: float = 0.0


class Morphology:
    def __init__(self) -> None:
        self._families: list[_Family] = []
        self._shapes = np.zeros((FAMILIES, len(_DETREND)))  # each of unit length
        self._usual: int | None = None
        self._seen = 0
        self._after_ventricular = False
        self.template: tuple[float, Wave] | None = None
        self.height: float | None = None  # of a QRS that is not ventricular

    def label(self, found: Complex, interval: float | None) -> tuple[Literal["N", "V", "Q"], bool]:
        """The beat's label, and whether it is a clean one of the usual shape."""
        shape = _DETREND.dot(found.wave[_SHAPE])
        length = math.sqrt(shape.dot(shape)) or 1.0
        matches = self._shapes.dot(shape).tolist()
        best = max(matches)
        usual_likeness = 0.0 if self._usual is None else matches[self._usual] / length
        index = matches.index(best) if best > ALIKE * length else None
        if usual_likeness > max(ALIKE, best / length - 0.02):
            index = self._usual
        clean = found.artefact < 0 < found.certainty
        if clean:
            index = self._join(index, found, shape, length)

        score, racing = found.ventricular, (interval or 1) < RACING_INTERVAL_S
        if index is not None:
            kin = min(max(self._families[index].ventricular, -FAMILY_LIMIT), FAMILY_LIMIT)
            score += FAMILY_SAY * (kin - score)
            if index == self._usual and not racing:
                score -= max(self._families[index].ventricular + 1, 0)  # however odd it looks
        in_run = self._after_ventricular and racing
        run_goes_on = in_run and found.ventricular > (0 if index == self._usual else RUN_FROM)
        self._after_ventricular = ventricular = score > VENTRICULAR_FROM or run_goes_on
        typical = clean and index == self._usual and not ventricular
        if clean and not ventricular:
            height = self.height or found.height
            self.height = height * min(max(found.height / height, 0.5), 2) ** (1 / AVERAGED)
        # A fast run must not become the usual shape, however long it lasts.
        if clean and index is not None and (not (ventricular and in_run) or self._usual is None):
            self._vote(self._families[index])
        if found.artefact > 1 and usual_likeness < 0.8 and score < 2:
            return "Q", False
        return "V" if ventricular else "N", typical

    def _join(self, index: int | None, found: Complex, shape: Wave, length: float) -> int:
        """Add the beat to this family or, with none, to a new one."""
        if index is None:
            index = len(self._families)
            if index == FAMILIES:
                spare = (i for i in range(FAMILIES) if i != self._usual)
                index = min(spare, key=lambda i: self._families[i].weight)
            self._families[index : index + 1] = [_Family(found.wave[_QRS].copy())]
        family = self._families[index]
        family.members += 1
        pace = 1 / min(family.members, AVERAGED)
        family.ventricular += pace * (found.ventricular - family.ventricular)
        if family.members <= AVERAGED or family.members % 4 == 0:
            pace = 1 / min(family.members, AVERAGED / 2)
            family.qrs += pace * (found.wave[_QRS] - family.qrs)
            mean = (1 - pace) * self._shapes[index] + pace / length * shape
            self._shapes[index] = mean / (math.sqrt(mean.dot(mean)) or 1.0)
        return index

    def _vote(self, family: _Family) -> None:
        """The usual shape is the commonest, unless a fairly common one is far less ventricular."""
        family.weight += 1
        self._seen += 1
        if self._seen % ELECT_EVERY == 0:
            for each in self._families:
                each.weight *= 1 - ELECT_EVERY / MEMORY
        elif self._seen > ELECT_EVERY:
            return
        votes = [
            each.weight * (each.members >= 3)
            if each.ventricular < 0
            else each.weight * (each.members >= 8) / 4
            for each in self._families
        ]
        if max(votes) > 0:
            self._usual = votes.index(max(votes))
            self.template = template_filters(self._families[self._usual].qrs)
