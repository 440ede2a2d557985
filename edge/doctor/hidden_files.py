"""Files that the settings name, and that doctor can read but the hardened services cannot."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from edge.doctor.finding import Finding
from edge.settings import SYSTEM_FILE, Settings

HARDENING = "etc/systemd/system/cardioedge.service.d/hardening.conf"
HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")  # by ProtectHome= and PrivateTmp=


def check_hidden_files(settings: Settings, root: Path) -> Iterator[Finding]:
    if not (root / HARDENING).exists():
        return
    for key, path in _paths(settings):
        for folder in HIDDEN:
            if path.is_relative_to(folder) or path.resolve().is_relative_to(folder):
                place = "/var/lib/cardioedge" if key == "data_dir" else SYSTEM_FILE.parent
                seen = f"{key} is {path}, but the services cannot see into {folder}"
                yield Finding("fault", "settings", f"{seen}: move it to {place}")
                break


def _paths(section: Struct) -> Iterator[tuple[str, Path]]:
    for key, value in asdict(section).items():
        for each in value if isinstance(value, tuple | list) else (value,):
            if isinstance(each, Path):
                yield key, each
            elif isinstance(each, Struct):
                yield from _paths(each)
