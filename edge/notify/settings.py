"""The `[notify]` settings: who is told, and when."""

from typing import Annotated

import msgspec
from msgspec import Meta

Wait = Annotated[float, Meta(ge=0, le=86400)]


class NotifySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    urls: tuple[str, ...] = ()  # Apprise URLs; with none, nothing is sent
    # How long an alarm of each priority sounds unanswered before a message goes.
    high_after_s: Wait = 30
    medium_after_s: Wait = 120
    low_after_s: Wait = 900
    repeat_s: Annotated[float, Meta(ge=60, le=86400)] = 900
    quiet_after_s: Annotated[float, Meta(ge=3, le=7 * 86400)] = 120  # collector only
    simulated: bool = False  # also for simulated and replayed devices

    def __repr__(self) -> str:
        return f"NotifySettings({len(self.urls)} URLs, ...)"  # the URLs hold tokens
