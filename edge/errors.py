"""Errors that a user can act on."""


class UserError(ValueError):
    """Bad input or a refused request. The message names the cause and is shown as it is."""
