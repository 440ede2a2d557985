"""Groups a patient's beats by shape, to know the usual one and to label the ventricular ones."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edge.signals.ecg.conditioning import QRS_HALF, Wave, template_filters
from edge.signals.ecg.detector import BEFORE, Complex

FAMILIES = 12
ALIKE = 0.9  # correlation within a family
MEMORY = 200  # beats over which a family's share fades
_QRS = slice(BEFORE - QRS_HALF, BEFORE + QRS_HALF + 1)
_SHAPE = slice(BEFORE - QRS_HALF, BEFORE + 18)
_LINE = np.vander(np.arange(_SHAPE.stop - _SHAPE.start), 2)
_DETREND = np.eye(len(_LINE)) - _LINE @ np.linalg.pinv(_LINE)
DUMP = None


@dataclass(slots=True)
class _Family:
    qrs: Wave
    height: float
    ventricular: float = 0.0  # the network's mean logit
    earliness: float = 0.0
    members: int = 0
    weight: float = 0.0


class Morphology:
    def __init__(self) -> None:
        self._families: list[_Family] = []
        self._shapes = np.zeros((FAMILIES, len(_DETREND)))  # each of unit length
        self._usual: int | None = None
        self._seen = 0
        self._normal_interval = math.nan
        self._after_ventricular = False
        self.template: tuple[float, Wave] | None = None
        self.height: float | None = None  # of the usual QRS

    def label(self, found: Complex, interval: float | None) -> tuple[Literal["N", "V", "Q"], bool]:
        """The beat's label, and whether it is a clean one of the usual shape."""
        shape = _DETREND.dot(found.wave[_SHAPE])
        shape /= math.sqrt(shape.dot(shape)) or 1.0
        likeness = self._shapes.dot(shape).tolist()
        clean = found.artefact < 0 and found.certainty > 0
        earliness = 0.0
        if interval and self._normal_interval > 0:
            earliness = min(max(1 - interval / self._normal_interval, -0.3), 0.5)
        nearest = likeness.index(max(likeness))
        usual_likeness = 0.0 if self._usual is None else likeness[self._usual]
        if usual_likeness > ALIKE and usual_likeness > likeness[nearest] - 0.02:
            nearest = self._usual
        family = None
        if likeness[nearest] > ALIKE:
            family = self._families[nearest]
        elif clean:
            nearest = self._found_family(found, shape)
            family = self._families[nearest]
        if family and clean:
            family.members += 1
            pace = 1 / min(family.members, 16)
            family.qrs += pace * (found.wave[_QRS] - family.qrs)
            family.height += pace * (found.height - family.height)
            family.ventricular += pace * (found.ventricular - family.ventricular)
            family.earliness += pace * (earliness - family.earliness)
            mean = self._shapes[nearest] + pace * (shape - self._shapes[nearest])
            self._shapes[nearest] = mean / (math.sqrt(mean.dot(mean)) or 1.0)

        usual = None if self._usual is None else self._families[self._usual]
        score = found.ventricular
        if DUMP is not None:
            DUMP.append(
                (
                    found.time,
                    found.ventricular,
                    family.ventricular if family else found.ventricular,
                    usual.ventricular if usual else 0,
                    usual_likeness,
                    family is usual,
                    earliness,
                    family.earliness if family else earliness,
                    found.artefact,
                    found.certainty,
                    math.log((found.height + 1e-9) / usual.height) if usual else 0,
                    family.members if family else 0,
                    self._after_ventricular,
                    family.weight / sum(f.weight + 1e-9 for f in self._families) if family else 0,
                )
            )
        ventricular = score > 0
        if family and clean:
            # A fast run must not become the usual shape, however long it lasts.
            racing = ventricular and self._after_ventricular and (interval or 1) < 0.6
            family.weight += 0.0 if racing and usual else 1.0
            self._seen += 1
            if self._seen < 16 or self._seen % 8 == 0:
                self._elect()
        if interval and not ventricular and not self._after_ventricular:
            known = self._normal_interval > 0
            self._normal_interval += 0.15 * (interval - self._normal_interval)
            if not known:
                self._normal_interval = interval
        self._after_ventricular = ventricular
        if not clean and usual_likeness < 0.8 and found.artefact > 1:
            return "Q", False
        return "V" if ventricular else "N", clean and family is usual and not ventricular

    def _found_family(self, found: Complex, shape: Wave) -> int:
        family = _Family(found.wave[_QRS].copy(), found.height)
        if len(self._families) < FAMILIES:
            index = len(self._families)
            self._families.append(family)
        else:
            spare = (i for i in range(FAMILIES) if i != self._usual)
            index = min(spare, key=lambda i: self._families[i].weight)
            self._families[index] = family
        self._shapes[index] = shape
        return index

    def _elect(self) -> None:
        """The usual shape is the commonest, unless a fairly common one is far less ventricular."""
        for family in self._families:
            family.weight *= 1 - 8 / MEMORY
        votes = [
            f.weight * (0.25 if f.ventricular > 0 else 1.0) * (f.members >= 3)
            for f in self._families
        ]
        if max(votes) > 0:
            self._usual = votes.index(max(votes))
            usual = self._families[self._usual]
            self.template, self.height = template_filters(usual.qrs), usual.height
