"""The daemon and everything that reads what it records."""
