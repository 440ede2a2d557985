"""The `[storage]` settings."""

from typing import Annotated

import msgspec


class StorageSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # With less free disk than this, routine waveforms are deleted, oldest first.
    reserve_mb: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 500
