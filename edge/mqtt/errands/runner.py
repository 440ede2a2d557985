"""Does a collector's errands on the device, away from the daemon's loop and the network."""

import hashlib
import logging
import os
import threading
from pathlib import Path

from edge.entries import Mode, Value
from edge.errors import UserError
from edge.log.changes import append
from edge.log.files import create_private
from edge.log.store import Log
from edge.mqtt.connection import Received
from edge.mqtt.errands.messages import (
    MAX_ERRAND_BYTES,
    Diagnose,
    Erase,
    ErrandReply,
    ErrandRequest,
    ModelPart,
)
from edge.mqtt.errands.people import erase_everywhere, find_person
from edge.mqtt.messages import stamp
from edge.mqtt.requests import Door, SendReply

logger = logging.getLogger(__name__)

ERRANDS_PER_S = 500
CLOSE_S = 30


class ErrandRunner:
    def __init__(
        self,
        log_path: Path,
        model_path: Path | None,
        mode: Mode,
        reply: SendReply,
    ) -> None:
        """`model_path` is where a new model goes. None refuses them."""
        self._log_path, self._model_path = log_path, model_path
        self._mode, self._reply = mode, reply
        self._door = Door(ErrandRequest, ERRANDS_PER_S, mode, reply, MAX_ERRAND_BYTES)
        self._busy = threading.Lock()

    def receive(self, message: Received) -> None:
        """What comes during another errand is dropped. The collector asks again."""
        if (request := self._door.admit(message)) and self._busy.acquire(blocking=False):
            threading.Thread(target=self._run, args=[request], name="errand", daemon=True).start()

    def close(self) -> None:
        self._busy.acquire(timeout=CLOSE_S)

    def _run(self, request: ErrandRequest) -> None:
        resume_at, error, moot = None, None, False
        try:
            if isinstance(request.errand, ModelPart):
                resume_at = self._take(request.errand)
            else:
                moot = not self._change_log(request.errand)
        except (UserError, OSError) as refusal:
            error = str(refusal)
        finally:
            self._busy.release()
        outcome = ErrandReply(
            **stamp(self._mode),
            id=request.id,
            ok=not error,
            error=error,
            moot=moot,
            resume_at=resume_at,
        )
        self._reply(outcome, request.client)

    def _change_log(self, errand: Erase | Diagnose) -> bool:
        """False for a diagnosis of somebody whom the log does not hold, or no longer."""
        done = f"errand {errand.id}"
        with Log.open(self._log_path, write=True) as log:
            if log.meta(done):
                return True
            if isinstance(errand, Erase):
                erase_everywhere(log, errand.id, errand.person)
                logger.info("Erased a person, as the collector asked.")
            elif person := find_person(log, errand.id, errand.person):
                value = None if errand.diagnosed is None else float(errand.diagnosed)
                append(log, [Value(0, "diagnosis", value)], person)
            else:
                return False
            log.set_meta(done, 1)
        return True

    def _take(self, part: ModelPart) -> int | None:
        """Returns how much of the model is here, or None once it is whole and in place."""
        model = self._model_path
        if model is None:
            raise UserError("Its settings name a model. Remove `model` there to take this one.")
        if part.offset + len(part.data) > part.size:
            raise UserError("The part goes past the model's end.")
        draft = model.with_name(f".{model.name}.{part.sha256[:16]}")
        for abandoned in set(model.parent.glob(f".{model.name}.*")) - {draft}:
            abandoned.unlink()
        create_private(draft)
        with draft.open("r+b") as file:
            if file.seek(0, os.SEEK_END) == part.offset:
                file.write(part.data)
            if file.tell() < part.size:
                return file.tell()
            file.seek(0)
            intact = hashlib.file_digest(file, "sha256").hexdigest() == part.sha256
            os.fsync(file.fileno())
        if not intact:
            draft.unlink()
            raise UserError("The model arrived damaged.")
        draft.replace(model)
        logger.info("Took model %s from the collector.", part.sha256[:12])
        return None
