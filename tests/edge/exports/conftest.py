import pytest
from click.testing import CliRunner

from edge import commands
from edge.cli import main
from edge.daemon.scoring import ModelProcess
from edge.daemon.start import SIMULATED_CUFF_CHECK
from edge.glucose.importing import import_readings
from edge.log.kinds import Glucose
from edge.log.store import Log
from edge.log.writer import Writer
from tests.edge.bedside import Bed
from tests.edge.exports.stays import FORMULA, STAY_S, record_until
from tests.edge.log.support import NOON, FakeClock

EVENTFUL = [
    {"at": 5, "event": "cuff"},
    {"at": 70, "lasts": 25, "leads": "off"},
    {"at": 105, "lasts": 15, "finger": False},
    {"at": 130, "over": 10, "spo2": 84, "heart_rate": 90},
]


@pytest.fixture(scope="session")
def stay(tmp_path_factory):
    """The log of P1's three eventful minutes on six simulated sensors, from NOON."""
    path = tmp_path_factory.mktemp("stay") / "bed.db"
    model = ModelProcess(None, path.with_suffix(".model"), wait=True)
    bed = Bed(EVENTFUL, scorer=model)
    bed.monitor.restore([SIMULATED_CUFF_CHECK])
    with Writer(path, "simulated", clock=FakeClock()) as writer:
        writer.add(bed.monitor.command(commands.Admit(person="P1")))
        values = {"age": 60, "sex": "male", "chest_pain": "typical", "glucose": 99}
        writer.add(bed.monitor.command(commands.Enter(values=values)))
        record_until(bed, writer, 100)
        writer.add(bed.monitor.command(commands.AddNote(text=FORMULA, symptom="dizzy")))
        record_until(bed, writer, STAY_S)
    model.close()
    with Log.open(path, write=True) as log:
        import_readings(log, [Glucose(NOON + 30, 104, "automatic")])
    return path


@pytest.fixture
def export(tmp_path):
    """Runs the command on a log or a data directory. Returns what it wrote, or its refusal."""

    def export(source, kind, *options, out="out", refused=False):
        where = [source] if source.is_dir() else [source.parent, "--device", source.stem]
        arguments = ["export", "--format", kind, "--out", tmp_path / out, "--data-dir", *where]
        arguments += ["--timezone", "UTC", *options]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert bool(result.exit_code) == refused, result.output
        return result.output if refused else tmp_path / out

    return export
