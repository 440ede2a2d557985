"""Breathing rate and apnoea."""

from edge.signals.breathing.analyser import Breathing

__all__ = ["Breathing"]
