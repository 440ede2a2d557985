"""Decides when to score the 12-feature record, and words the result as an entry."""

from collections.abc import Callable

import msgspec

from edge.entries import Input, Prediction
from models.card import Assessment, Card
from models.features import NAMES

REPEAT_S = 60
# SpO2 and temperature change every second; each prediction is a stored entry.
LIVE_CHANGE_S = 10
_LIVE = ("spo2", "temperature")


class Score(msgspec.Struct, frozen=True):
    assessment: Assessment
    card: Card | None = None  # None if no model could run
    sha256: str | None = None


# Known features to their score, or to None while that is still being worked out.
Scorer = Callable[[dict[str, float]], Score | None]


class Predictor:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._last: Prediction | None = None
        self._asked: tuple[float, dict[str, Input]] | None = None

    def step(self, now: float, inputs: dict[str, Input]) -> Prediction | None:
        """A prediction on a change, and each minute."""
        if self._asked is None or _differ(self._asked[1], inputs, live=False):
            if not self._is_due(now, inputs):
                self._asked = None
                return None
            self._asked = now, inputs
        asked_at, asked = self._asked
        score = self._scorer({n: i.value for n, i in asked.items() if i.value is not None})
        if score is None:
            return None
        self._asked, self._last = None, _entry(asked_at, asked, score)
        return self._last

    def forget(self) -> None:
        """Makes a prediction due now."""
        self._last = None

    def _is_due(self, now: float, inputs: dict[str, Input]) -> bool:
        if self._last is None:
            return True
        waited = now - self._last.time
        return waited >= REPEAT_S or _differ(self._last.inputs, inputs, waited >= LIVE_CHANGE_S)


def _differ(before: dict[str, Input], now: dict[str, Input], live: bool) -> bool:
    for name in NAMES:
        old, new = before[name], now[name]
        if name in _LIVE and "entered" not in (old.source, new.source):
            if live and (old.source != new.source or (old.used and old.value != new.value)):
                return True
        elif old.value != new.value:
            return True
    return False


def _entry(time: float, inputs: dict[str, Input], score: Score) -> Prediction:
    assessment, card = score.assessment, score.card
    explained = {
        name: msgspec.structs.replace(
            given,
            used=card is not None and name in card.uses,
            effect=round(assessment.effects[name], 4) if name in assessment.effects else None,
        )
        for name, given in inputs.items()
    }
    low_high = assessment.range
    return Prediction(
        time,
        None if assessment.probability is None else round(assessment.probability, 5),
        explained,
        (round(low_high[0], 5), round(low_high[1], 5)) if low_high else None,
        assessment.needs,
        assessment.reason,
        score.sha256,
        card.meaning if card else "",
        _population(card) if card else "",
    )


def _population(card: Card) -> str:
    return (
        f"Simulated people, not real ones. {card.population}" if card.simulated else card.population
    )
