"""The `[display]` section of the settings file."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta


class DisplaySettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"  # any other needs a password and TLS
    port: Annotated[int, Meta(ge=0, le=65535)] = 8080  # 0 picks a free one
    names: tuple[str, ...] = ()  # that browsers use for this machine, beside its own
    password_file: Path | None = None
    certificate: Path | None = None
    private_key: Path | None = None
    send_health_data_in_plain_text: bool = False  # to browsers on other machines
    read_only: bool = False  # the screen shows everything and changes nothing
