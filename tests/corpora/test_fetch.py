import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from kcat.io.source import read_source

FILES = {
    "top/audio/a.wav": "first",
    "top/audio/é.wav": "no part of the benchmark",
    "top/kitchen20.csv": ",category,fold,path,usr_id\n0,eat,5,audio/a.wav,7\n1,eat,6,audio/é.wav,8",
    "top/classes.csv": "other",
}


def archive(files):
    """A value of None makes a symbolic link."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member, content = tarfile.TarInfo(name), (text or "").encode()
            member.size = len(content)
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "../kitchen20.csv"
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            local.requests += 1
            self.send_response(local.status)
            self.send_header("Content-Length", str(len(local.body) + local.withheld))
            self.end_headers()
            self.wfile.write(local.body)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as local:
        vars(local).update(body=archive(FILES), status=200, withheld=0, requests=0)
        monkeypatch.setenv("KCAT_KITCHEN20_URL", f"http://127.0.0.1:{local.server_port}/k.tar.gz")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
        threading.Thread(target=local.serve_forever, args=[0.01]).start()
        yield local
        local.shutdown()


def test_the_benchmark_is_cached_once_and_mended(kcat, server, tmp_path):
    folder = tmp_path / "kcat/kitchen20-8bc9544"
    for _ in range(2):
        assert kcat("fetch", "kitchen20").stdout == f"{folder}\n"
    assert server.requests == 1
    [span] = read_source(folder).spans
    assert (span.path.read_text(), span.label, span.fold, span.group) == ("first", "eat", "5", "7")
    span.path.unlink()
    kcat("fetch", "kitchen20")
    assert list(folder.glob("*/*")) == [span.path]


def test_the_size_of_the_download_is_stated(kcat):
    assert "500 MB" in kcat("fetch", "--help").stdout
    assert "downloading 0.0 MB from" in kcat("fetch", "kitchen20").stderr


def test_only_plain_files_inside_the_folder_are_written(kcat, server, tmp_path):
    odd = {"top/audio/../../../out.wav": "x", f"{tmp_path}/out.wav": "x", "top/audio/l.wav": None}
    server.body = archive(odd | FILES)
    kcat("fetch", "kitchen20", tmp_path / "k")
    assert list(tmp_path.rglob("*.wav")) == [tmp_path / "k/audio/a.wav"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "404"),
        ({"withheld": 100}, "broke off"),
        ({"body": b"<html>"}, "not a whole archive"),
        ({"body": archive(FILES)[:-8] + bytes(8)}, "CRC"),
        ({"body": archive({"top/audio/a.wav": "x"})}, "no kitchen20.csv"),
        ({"body": archive(FILES | {"top/audio/a.wav": None})}, "lacks audio/a.wav"),
    ],
)
def test_a_failed_download_leaves_nothing(kcat, server, tmp_path, fault, message):
    vars(server).update(fault)
    assert message in kcat("fetch", "kitchen20", tmp_path / "k", fails=True).stderr
    assert not any(tmp_path.iterdir())
