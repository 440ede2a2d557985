"""Answers a screen's questions about the current person."""

import time
from collections import deque
from typing import Any

from edge.entries import Mode
from edge.errors import UserError
from edge.log import history
from edge.log.kinds import is_named
from edge.log.store import Log
from edge.mqtt.connection import Received
from edge.mqtt.messages import (
    AskAlarms,
    AskDiary,
    AskPrediction,
    AskStrip,
    AskTrends,
    HistoryReply,
    HistoryRequest,
    PredictionMessage,
    Query,
    Reply,
    stamp,
)
from edge.mqtt.requests import BURST, Door, SendReply

QUERIES_PER_S = 5


class Historian:
    """Questions arrive on the network's thread, and wait for the one that has the log open."""

    def __init__(self, mode: Mode, reply: SendReply) -> None:
        self.prediction: PredictionMessage | None = None  # the current one
        self._mode, self._reply = mode, reply
        self._door = Door(HistoryRequest, QUERIES_PER_S, mode, reply)
        self._waiting: deque[HistoryRequest] = deque()
        self._rest_until = 0.0

    @property
    def has_questions(self) -> bool:
        return bool(self._waiting)

    def receive(self, message: Received) -> None:
        if request := self._door.admit(message):
            if len(self._waiting) >= BURST:
                self._door.refuse(message, "Too many questions are waiting.")
            else:
                self._waiting.append(request)

    def answer_one(self, log: Log) -> None:
        """Afterwards it rests for as long as that took."""
        began = time.monotonic()
        if not self._waiting or began < self._rest_until:
            return
        request = self._waiting.popleft()
        try:
            answer = self._look_up(log, request.query)
        except UserError as error:
            self._refuse(request, str(error))
        else:
            person = log.person if is_named(log.person) else None
            fields = stamp(self._mode) | answer
            reply = HistoryReply(**fields, id=request.id, ok=True, person=person)
            self._reply(reply, request.client)
        self._rest_until = 2 * time.monotonic() - began

    def refuse_all(self, error: str) -> None:
        while self._waiting:
            self._refuse(self._waiting.popleft(), error)

    def _look_up(self, log: Log, query: Query) -> dict[str, Any]:
        match query:
            case AskTrends(seconds, points):
                return {"trends": history.trends(log, seconds, points)}
            case AskAlarms(seconds, limit):
                return {"alarms": history.past_alarms(log, seconds, limit)}
            case AskDiary(seconds, limit):
                return {"diary": history.diary(log, seconds, limit)}
            case AskStrip(alarm):
                return {"strip": history.strip(log, alarm)}
        assert isinstance(query, AskPrediction)
        return {"prediction": self.prediction}

    def _refuse(self, request: HistoryRequest, error: str) -> None:
        refusal = Reply(**stamp(self._mode), id=request.id, ok=False, error=error)
        self._reply(refusal, request.client)
