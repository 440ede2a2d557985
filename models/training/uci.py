"""Fetches the four UCI heart disease tables, once, and checks them."""

import hashlib
import http.client
import urllib.request
from pathlib import Path

import platformdirs

from models.errors import ModelsError

URL = "https://archive.ics.uci.edu/ml/machine-learning-databases/heart-disease"
TIMEOUT_SECONDS = 20
MAX_BYTES = 2**20
DIGESTS = {
    "processed.cleveland.data": (
        "6f20c0abea6a5bcbd9406e15b7eb17364a956a9a5bfb7e344bec521187e27dbc"
    ),
    "processed.hungarian.data": (
        "ce60acd8a7b2bee95d91776948160b0c32b39e1b29cc27096f240768bcbdb250"
    ),
    "processed.switzerland.data": (
        "8689e03fba7e944df272d65b1e1ad132f5502a00c75b0b6e3c0abbe7bfced87b"
    ),
    "processed.va.data": ("e83cb58bdb937a23a719d25c45b1103082d2c6ca28cba87b7155a6206fe2a98e"),
}
POPULATION = "Patients sent for coronary angiography at four hospitals in the 1980s (UCI)"
SITES = {name.split(".")[1] for name in DIGESTS}


def digest(content: bytes) -> str:
    """Copies in circulation write an unknown as either ? or 0; both are accepted."""
    return hashlib.sha256(content.replace(b"?", b"0")).hexdigest()


def fetch_uci(url: str = URL, folder: Path | None = None) -> Path:
    """The folder that holds the checked tables."""
    folder = folder or platformdirs.user_cache_path("cardioedge") / "uci"
    folder.mkdir(parents=True, exist_ok=True)
    by_hand = f"Put {', '.join(DIGESTS)} from {url} in a folder, and pass it as --data"
    for name, expected in DIGESTS.items():
        path = folder / name
        if path.is_file() and digest(path.read_bytes()) == expected:
            continue
        try:
            with urllib.request.urlopen(f"{url}/{name}", timeout=TIMEOUT_SECONDS) as response:
                content = response.read(MAX_BYTES)
        except (OSError, http.client.HTTPException) as error:
            raise ModelsError(f"Cannot download {name} ({error}). Offline? {by_hand}") from error
        if digest(content) != expected:
            raise ModelsError(f"The download of {name} fails its checksum. {by_hand}")
        path.write_bytes(content)
    return folder
