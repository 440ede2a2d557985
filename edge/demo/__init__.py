"""A simulated patient, a broker and a screen, started together."""
