"""The child of `ModelProcess`: a line of known features in, a line of `Answer` out."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from edge.daemon.scoring import Answer
from edge.person.prediction import Score
from models.card import Assessment
from models.errors import ModelsError

if TYPE_CHECKING:
    from models.runtime import Model


def _checked(path: Path | None) -> "Model":
    from models.runtime import Model

    model = Model(path)
    model.require_device_inputs()
    return model


def _keep(wanted: Path, kept: Path) -> None:
    content = wanted.read_bytes()
    if not kept.exists() or kept.read_bytes() != content:
        partial = kept.with_suffix(".partial")
        partial.touch(0o600)
        partial.write_bytes(content)
        partial.replace(kept)


def choose(wanted: Path | None, kept: Path) -> tuple["Model", str | None]:
    """The wanted model; or if that is refused, the last one accepted, and why."""
    try:
        model = _checked(wanted)
    except (ModelsError, OSError) as error:
        if wanted is None:
            raise
        refusal = f"{wanted} is refused, so the previous model stays: {error}"
        with suppress(ModelsError, OSError):
            return _checked(kept), refusal
        return _checked(None), refusal
    with suppress(OSError):  # a full disk must not stop the scoring
        if wanted:
            _keep(wanted, kept)
        else:
            kept.unlink(missing_ok=True)
    return model, None


def _answer(answer: Answer) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
    sys.stdout.buffer.flush()


def main(kept: str, wanted: str | None = None) -> None:
    os.nice(10)
    try:
        model, refusal = choose(Path(wanted) if wanted else None, Path(kept))
        for line in sys.stdin.buffer:
            assessment = model.assess(msgspec.json.decode(line, type=dict[str, float]))
            _answer(Answer(Score(assessment, model.card, model.sha256), refusal))
    except (ImportError, ModelsError) as error:
        cause = f"the model cannot run: {error}"
        _answer(Answer(Score(Assessment(reason=cause)), cause))


if __name__ == "__main__":
    main(*sys.argv[1:])
