"""This machine's clocks."""

import ctypes
import secrets
import time
from pathlib import Path

BOOT_ID_FILE = Path("/proc/sys/kernel/random/boot_id")
BOOT_ID_LENGTH = 12  # it is in every row
TIMEX_BYTES = 512  # more than any system's `struct timex`; zeros ask without changing anything
TIME_ERROR = 5

_libc = ctypes.CDLL(None)


def random_boot() -> str:
    return secrets.token_hex(BOOT_ID_LENGTH // 2)


class Clock:
    """Tests pass an object of their own with the same members."""

    def __init__(self) -> None:
        known = BOOT_ID_FILE.exists()
        self.boot = (
            BOOT_ID_FILE.read_text().replace("-", "")[:BOOT_ID_LENGTH] if known else random_boot()
        )

    def monotonic(self) -> float:
        return time.monotonic()

    def wall(self) -> float:
        return time.time()

    def synced(self) -> bool:
        """Whether the kernel says that a time server keeps the wall clock right."""
        return _libc.ntp_adjtime(ctypes.create_string_buffer(TIMEX_BYTES)) not in (-1, TIME_ERROR)
