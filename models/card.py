"""What a model says about itself, and what it says about a person. Imports no numpy."""

from collections.abc import Mapping

import msgspec

from models.features import BY_NAME

METADATA_KEY = "cardioedge.card"
NO_PROBABILITY = "the model gave no probability for these values"


class Card(msgspec.Struct, frozen=True, kw_only=True):
    """Stored as JSON in the .onnx file's metadata."""

    recipe: str
    family: str
    meaning: str
    population: str
    features: tuple[str, ...]  # the order of the input's columns
    uses: tuple[str, ...]
    needs: tuple[str, ...] = ()  # no answer without these
    # Inputs from outside the 12-feature record, each with its category words (none for a number).
    columns: dict[str, tuple[str, ...]] = {}
    valid: dict[str, tuple[float, float]] = {}  # no answer outside these
    references: dict[str, float] = {}  # effects are measured from these, else from "unknown"
    spans: dict[str, tuple[float, float]] = {}  # what an unknown input could plausibly be
    threshold: float | None = None  # reaches the recall wanted in training
    data_sha256: str = ""
    rows: int = 0
    simulated: bool = False  # trained on simulated rows
    validation: dict[str, float] = {}
    notes: tuple[str, ...] = ()

    def beyond_the_device(self) -> tuple[str, ...]:
        """The inputs that the 12-feature record cannot supply."""
        return tuple(name for name in self.features if name in self.columns or name not in BY_NAME)

    def declines(self, known: Mapping[str, float]) -> "Assessment | None":
        """Why there is no answer for these known values, or None if there is one."""
        needs = tuple(name for name in self.needs if name not in known)
        if not needs and not any(name in known for name in self.uses):
            needs = self.uses
        if needs:
            return Assessment(needs=needs, reason=f"needs {', '.join(needs)}")
        for name, (low, high) in self.valid.items():
            if name in known and not low <= known[name] <= high:
                return Assessment(reason=f"the model covers {name} from {low:g} to {high:g}")
        return None


class Assessment(msgspec.Struct, frozen=True, kw_only=True):
    """A probability, or None with the reason in plain words."""

    probability: float | None = None
    range: tuple[float, float] | None = None  # what it could be, given what is unknown
    needs: tuple[str, ...] = ()
    reason: str | None = None
    # For each known input that the model uses: how far it moves the probability.
    effects: dict[str, float] = {}
