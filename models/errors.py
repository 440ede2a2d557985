"""Errors that a user can act on."""


class ModelsError(ValueError):
    """A bad table, value or model file. The message names the cause and is shown as it is."""
