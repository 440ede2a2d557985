"""Checks a device from its wires to its broker, and says how to fix each fault."""
