"""Vitals, alarms and the prediction in a terminal, from MQTT messages alone."""

import time
from collections.abc import Callable

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from edge.mqtt import topics
from edge.mqtt.connection import Received
from edge.mqtt.messages import AlarmsMessage, PredictionMessage, Vital, VitalsMessage, decode
from edge.readings import REASONS, VITALS

TOPICS = (topics.VITALS, topics.ALARMS, topics.PREDICTION)
STALE_S = 4
REDRAW_S = 0.25
# vital: (colour, decimals)
_SHOWN = {
    "heart_rate": ("green", 0),
    "pulse_rate": ("cyan", 0),
    "spo2": ("cyan", 0),
    "breathing_rate": ("yellow", 0),
    "temperature": ("white", 1),
    "systolic": ("red", 0),
    "diastolic": ("red", 0),
    "activity": ("white", 2),
}
_ALARM_STYLES = {"high": "bold white on red", "medium": "black on yellow", "low": "black on cyan"}


class TerminalView:
    def __init__(self) -> None:
        self._vitals: VitalsMessage | None = None
        self._alarms: AlarmsMessage | None = None
        self._prediction: PredictionMessage | None = None
        self._heard_at = 0.0

    def receive(self, message: Received) -> None:
        kind = message.topic.rpartition("/")[2]
        if kind == topics.VITALS:
            self._vitals, self._heard_at = decode(message.payload, VitalsMessage), time.monotonic()
        elif kind == topics.ALARMS:
            self._alarms = decode(message.payload, AlarmsMessage)
        else:
            self._prediction = decode(message.payload, PredictionMessage)

    def show_while(self, running: Callable[[], bool]) -> None:
        """A table that redraws, or where the output is not a terminal, a line a second."""
        console = Console()
        if console.is_terminal:
            with Live(console=console, auto_refresh=False) as live:
                while running():
                    live.update(self._table(), refresh=True)
                    time.sleep(REDRAW_S)
            return
        printed = None
        while running():
            if self._vitals is not printed:
                printed = self._vitals
                print(self._line(), flush=True)
            time.sleep(REDRAW_S / 5)

    def _rows(self) -> list[tuple[str, str]]:
        assert self._vitals
        vitals = self._vitals.vitals()
        return [(name, _worded(vitals[name], decimals)) for name, (_, decimals) in _SHOWN.items()]

    def _assessment(self) -> str:
        prediction = self._prediction
        if prediction is None:
            return "-- (waiting)"
        if prediction.probability is None:
            return f"-- ({prediction.reason})"
        span = " (range {:.0%} to {:.0%})".format(*prediction.range) if prediction.range else ""
        return f"{prediction.probability:.0%}{span} probability of narrowed coronary arteries"

    def _line(self) -> str:
        parts = [f"{VITALS[name].label} {text}" for name, text in self._rows()]
        alarms = [f"ALARM {alarm.label}" for alarm in (self._alarms.active if self._alarms else ())]
        return " | ".join(["SIMULATED", *parts, f"Prediction {self._assessment()}", *alarms])

    def _table(self) -> Group:
        title = Text("SIMULATED PATIENT. Not a medical device. Ctrl-C stops.", "bold magenta")
        if self._vitals is None or time.monotonic() - self._heard_at > STALE_S:
            return Group(title, Text("Waiting for the monitor"))
        table = Table(show_header=False, box=None)
        for name, text in self._rows():
            table.add_row(VITALS[name].label, Text(text, f"bold {_SHOWN[name][0]}"))
        table.add_row("Prediction", Text(self._assessment()))
        banners = [
            Text(f" {alarm.label} {alarm.detail} ", _ALARM_STYLES[alarm.priority])
            for alarm in (self._alarms.active if self._alarms else ())
        ]
        return Group(title, table, *banners)


def _worded(vital: Vital, decimals: int) -> str:
    if vital.value is None:
        return f"-- ({REASONS.get(vital.reason or '', 'unknown').lower()})"
    age = "" if vital.age_s is None else f" ({vital.age_s / 60:.0f} min ago)"
    return f"{vital.value:.{decimals}f} {vital.unit}{age}"
