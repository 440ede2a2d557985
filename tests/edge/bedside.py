"""The monitor on a simulated patient, through the real drivers."""

from edge.entries import Event
from edge.monitor import Monitor
from edge.signals.settings import SignalSettings
from sensors.fake import Scenario, simulated_ticks


class Bed:
    def __init__(self, scenario, fitted=None, scorer=None, **signal_settings):
        if isinstance(scenario, list):
            scenario = Scenario(scenario, {"fitted": fitted} if fitted else {})
        self.monitor = Monitor(SignalSettings(**signal_settings), scorer)
        self.seconds, self.entries = [], []
        self._ticks = simulated_ticks(scenario, 100_000)

    def until(self, time):
        """Runs on to `time` and returns that second."""
        while not self.seconds or self.seconds[-1].time < time:
            for second in self.monitor.advance(next(self._ticks)):
                self.seconds.append(second)
                self.entries += second.entries
        return self.seconds[-1]

    def command(self, command):
        self.entries += self.monitor.command(command)

    def raised(self):
        """When each alarm was first raised."""
        events = [e for e in self.entries if isinstance(e, Event) and e.state == "raised"]
        return {event.alarm: event.time for event in reversed(events)}

    def active(self):
        return {alarm.kind: alarm.priority for alarm in self.monitor.alarms().active}

    def ever_high(self):
        return {e.alarm for e in self.entries if isinstance(e, Event) and e.priority == "high"}
