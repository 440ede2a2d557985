"""Beats, rhythm and ST level from one ECG lead, a second at a time."""

from edge.signals.ecg.analyser import Ecg

__all__ = ["Ecg"]
