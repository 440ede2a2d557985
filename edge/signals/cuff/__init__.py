"""Blood pressure from a hand-pumped cuff."""

from edge.signals.cuff.analyser import Cuff

__all__ = ["Cuff"]
