"""The errands that wait at a collector, each a file named outbox/<device>.<kind>[.<id>]."""

import os
import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.errors import UserError
from edge.exports.output import private_output
from edge.log.deleting import digest
from edge.mqtt.errands.messages import MAX_MODEL_BYTES, Diagnose, Erase
from edge.mqtt.messages import encode

ERASE, DIAGNOSIS, MODEL = KINDS = ("erase", "diagnosis", "model")  # in order of delivery


def kind_of(errand: Path) -> str:
    return errand.name.split(".")[1]


def read_errand(errand: Path) -> Erase | Diagnose:
    return msgspec.json.decode(errand.read_bytes(), type=Erase | Diagnose)


class Outbox:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "outbox"

    def waiting(self) -> dict[str, list[Path]]:
        """Each device's errands, the most urgent first."""
        errands = defaultdict(list)
        for kind in KINDS:
            for errand in self._folder.glob(f"[!.]*.{kind}*"):
                if kind_of(errand) == kind:
                    errands[errand.name.partition(".")[0]].append(errand)
        return dict(errands)

    def add_erasure(self, device: str, person: str) -> None:
        name = secrets.token_hex(8)
        self._replace(device, person, ERASE, Erase(name, digest(name, person)))

    def add_diagnosis(self, device: str, person: str, diagnosed: bool | None) -> None:
        name = secrets.token_hex(8)
        self._replace(device, person, DIAGNOSIS, Diagnose(name, digest(name, person), diagnosed))

    def add_model(self, devices: Iterable[str], model: Path) -> None:
        """Replaces any model that is still waiting. The devices share one copy of it."""
        if model.stat().st_size > MAX_MODEL_BYTES:
            raise UserError(f"{model} is over {MAX_MODEL_BYTES >> 20} MB, too large to send.")
        shared = self._folder / f".{secrets.token_hex(8)}"
        self._write(shared, model.read_bytes())
        for device in devices:
            errand = self._folder / f"{device}.{MODEL}"
            self.remove(errand)
            errand.hardlink_to(shared)
        shared.unlink()

    def remove(self, errand: Path) -> None:
        errand.unlink(missing_ok=True)
        self._refusal(errand).unlink(missing_ok=True)

    def note_refusal(self, errand: Path, cause: str) -> None:
        self._write(self._refusal(errand), cause.encode())

    def refusal(self, errand: Path) -> str | None:
        with suppress(FileNotFoundError):
            return self._refusal(errand).read_text()
        return None

    def _refusal(self, errand: Path) -> Path:
        return errand.with_name(f".{errand.name}.refused")

    def _replace(self, device: str, person: str, kind: str, errand: Erase | Diagnose) -> None:
        """It takes the place of a diagnosis of the same person that is still waiting."""
        for earlier in self._folder.glob(f"{device}.{DIAGNOSIS}.*"):
            with suppress(FileNotFoundError):  # delivered meanwhile
                waiting = read_errand(earlier)
                if waiting.person == digest(waiting.id, person):
                    self.remove(earlier)
        self._write(self._folder / f"{device}.{kind}.{errand.id}", encode(errand))

    def _write(self, path: Path, content: bytes) -> None:
        with private_output(path) as file:
            file.write(content)
        if os.geteuid() == 0:  # under sudo, the collector's user must still be able to read it
            owner = self._folder.parent.stat()
            for made in (self._folder, path):
                with suppress(FileNotFoundError):
                    os.chown(made, owner.st_uid, owner.st_gid)
