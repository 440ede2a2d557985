"""The log: every fact that a device records, in one SQLite file."""
