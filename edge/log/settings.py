"""The `[storage]` settings."""

from typing import Annotated

import msgspec


class StorageSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    # With less free disk than this, routine waveforms are deleted, oldest first.
    # Unset, it is 500 MB, or a twentieth of a disk under 10 GB.
    reserve_mb: Annotated[int, msgspec.Meta(ge=0, le=10**9)] | None = None

    def reserve_bytes(self, disk_bytes: int) -> int:
        if self.reserve_mb is None:
            return min(500 * 10**6, disk_bytes // 20)
        return self.reserve_mb * 10**6
