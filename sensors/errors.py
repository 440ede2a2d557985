"""Errors that a user can act on."""


class SensorsError(Exception):
    """A bad chip, scenario or recording. The message names the cause and is shown as it is."""
