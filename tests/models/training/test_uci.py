import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from models.errors import ModelsError
from models.training import uci


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves one made-up table on loopback."""
    (tmp_path / "processed.a.data").write_bytes(b"61,1,?\n")
    monkeypatch.setattr(uci, "DIGESTS", {"processed.a.data": uci.digest(b"61,1,?\n")})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as it:
        threading.Thread(target=it.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{it.server_port}"
        it.shutdown()


def test_it_downloads_once(server, tmp_path):
    uci.fetch_uci(server, tmp_path / "cache")
    (tmp_path / "processed.a.data").unlink()
    folder = uci.fetch_uci(server, tmp_path / "cache")
    assert (folder / "processed.a.data").read_bytes() == b"61,1,?\n"


def test_a_changed_file_is_refused(server, tmp_path):
    (tmp_path / "processed.a.data").write_text("Sign in to this network")
    with pytest.raises(ModelsError, match="fails its checksum"):
        uci.fetch_uci(server, tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_when_it_cannot_download_it_says_what_to_do(server, tmp_path):
    with pytest.raises(ModelsError, match=r"Offline\?.*--data"):
        uci.fetch_uci(f"{server}/gone", tmp_path / "cache")


def test_the_digests_are_those_of_the_real_tables(data):
    files = (data / "tabular/uci").glob("processed.*.data")
    assert {file.name: uci.digest(file.read_bytes()) for file in files} == uci.DIGESTS
