"""The `[notify]` settings: who is told, and when."""

from typing import Annotated

import msgspec
from msgspec import Meta

from edge.entries import Priority


class NotifySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    urls: tuple[str, ...] = ()  # Apprise URLs; with none, nothing is sent
    priority: Priority = "low"  # the least that is sent
    unanswered_s: Annotated[float, Meta(ge=0, le=3600)] = 30  # a high-priority alarm sounds so long
    quiet_s: Annotated[float, Meta(ge=1, le=7 * 86400)] = 120  # the collector hears nothing so long
    simulated: bool = False  # also for simulated and replayed devices

    def __repr__(self) -> str:
        return f"NotifySettings({len(self.urls)} URLs, ...)"  # the URLs hold tokens
