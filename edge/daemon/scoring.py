"""Scores in a child process, so that a crash in onnxruntime cannot stop an alarm.

The child lives only while inputs are changing, which also keeps its memory free at night.
"""

import logging
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.person.prediction import Score
from models.card import Assessment

IDLE_S = 15
ANSWER_S = 120
RETRY_S = 60
WATCH_FILE_S = 2
logger = logging.getLogger(__name__)


class Answer(msgspec.Struct, frozen=True):
    score: Score
    error: str | None  # why the model in the settings is not the one that ran


class ModelProcess:
    """A `Scorer`. With `wait` it blocks for each answer, as fast runs must.

    With no `model` it runs `received`, from a collector, once that exists; until then the bundled.
    """

    def __init__(
        self, model: Path | None, kept: Path, wait: bool, received: Path | None = None
    ) -> None:
        self._model, self._kept, self._wait = model or received, kept, wait
        self._required = model is not None
        self._child: subprocess.Popen[bytes] | None = None
        self._asked: dict[str, float] | None = None
        self._answered: tuple[dict[str, float], Score] | None = None
        self._active_at = self._watched_at = time.monotonic()
        self._stamp = self._file_stamp()
        self.error: str | None = None
        self.sha256: str | None = None

    def __call__(self, known: dict[str, float]) -> Score | None:
        while (score := self._recall(known)) is None:
            if not self._exchange(known):
                return None
        return score

    def tend(self) -> bool:
        """Call often. Ends an idle child and retries a failed one. True for a new model file."""
        now = time.monotonic()
        if now - self._watched_at < WATCH_FILE_S:
            return False
        self._watched_at, idle_s = now, now - self._active_at
        if (stamp := self._file_stamp()) != self._stamp:
            self._stamp, self._answered = stamp, None
            self.close()
            return True
        if self._answered and self._answered[1].card is None and idle_s > RETRY_S:
            self._answered = None
        elif self._asked is None and idle_s > IDLE_S:
            self.close()
        return False

    def close(self) -> None:
        child, self._child, self._asked = self._child, None, None
        if child:
            child.kill()
            with suppress(OSError):
                child.communicate()

    def _file_stamp(self) -> tuple[int, int, int] | None:
        with suppress(OSError):
            if self._model:
                status = self._model.stat()
                return status.st_ino, status.st_mtime_ns, status.st_size
        return None

    def _recall(self, known: dict[str, float]) -> Score | None:
        if self._answered is None:
            return None
        before, score = self._answered
        if score.card is None:
            return score
        if declined := score.card.declines(known):
            return Score(declined, score.card, score.sha256)
        return score if all(before.get(n) == known.get(n) for n in score.card.uses) else None

    def _exchange(self, known: dict[str, float]) -> bool:
        """Asks unless a question is open. True once that question has its answer."""
        try:
            answer = self._ask_and_listen(known)
        except (OSError, msgspec.DecodeError) as error:
            self.close()
            cause = f"the model cannot run: {error}"
            self._asked, answer = known, Answer(Score(Assessment(reason=cause)), cause)
        if answer is None:
            return False
        self._answered, self._asked = (self._asked or {}, answer.score), None
        self._active_at = time.monotonic()
        if answer.error and answer.error != self.error:
            logger.error("%s", answer.error)
        self.error, self.sha256 = answer.error, answer.score.sha256
        if answer.score.card is None:
            self.close()
        return True

    def _ask_and_listen(self, known: dict[str, float]) -> Answer | None:
        if self._child is None:
            worker = [sys.executable, "-P", "-m", "edge.daemon.scoring_worker", str(self._kept)]
            self._child = subprocess.Popen(
                [*worker, str(self._model)] if self._required or self._stamp else worker,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # Ctrl-C is for the daemon, which then ends this
            )
        child = self._child
        assert child.stdin and child.stdout
        if self._asked is None:
            self._asked, self._active_at = known, time.monotonic()
            child.stdin.write(msgspec.json.encode(known) + b"\n")
            child.stdin.flush()
        if not select.select([child.stdout], [], [], ANSWER_S if self._wait else 0)[0]:
            if self._wait or time.monotonic() - self._active_at > ANSWER_S:
                raise TimeoutError(f"no answer in {ANSWER_S} s")
            return None
        if line := child.stdout.readline():
            return msgspec.json.decode(line, type=Answer)
        code = child.wait()
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        raise ChildProcessError(f"inference crashed ({how})")
