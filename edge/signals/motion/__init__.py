"""The accelerometer: activity, posture and falls."""

from edge.signals.motion.analyser import Motion

__all__ = ["Motion"]
