"""Whether the risk model loads and scores, in a child process as the daemon runs it."""

import tempfile
from contextlib import closing
from pathlib import Path

from edge.daemon.scoring import ModelProcess
from edge.doctor.finding import Finding
from models.features import NAMES

EXAMPLE = dict(zip(NAMES, (60, 1, 1, 130, 220, 0, 0, 150, 0, 0.5, 97, 36.8), strict=True))


def check_model(path: Path | None) -> Finding:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(ModelProcess(path, Path(folder, "kept"), wait=True)) as model,
    ):
        score = model(EXAMPLE)
    if model.error or score is None or score.card is None:
        advice = "Correct `model` in the settings" if path else "Run sudo scripts/install again"
        return Finding("fault", "model", f"{model.error}. {advice}. Alarms work without it")
    return Finding("ok", "model", f"{path or 'the bundled one'} loads and runs")
