"""The finger's pulse wave: pulse rate, SpO2 and perfusion index."""

from edge.signals.pulse.analyser import Pulse

__all__ = ["Pulse"]
