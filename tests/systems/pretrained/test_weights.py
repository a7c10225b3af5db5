import hashlib
import json
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_download
from safetensors.numpy import save

from kcat.core.errors import KcatError
from kcat.systems.texture.encoders import hub, weights

VALUES = np.array([[1, -2.5], [0.15625, 3]])
FILE = save({"e.b": VALUES.astype("f4"), "e.a": VALUES.astype("f2"), "decoder": np.arange(3)})


def read(tmp_path, content):
    (path := tmp_path / "model.safetensors").write_bytes(content)
    return weights.read(path, "e.")


def one_tensor(data, **entry):
    entry = {"dtype": "F32", "shape": [2, 2], "data_offsets": [0, len(data)]} | entry
    header = json.dumps({"e.a": entry}).encode()
    return len(header).to_bytes(8, "little") + header + data


def test_the_digest_is_the_one_in_existing_models(tiny):
    assert tiny.digest == "11c1b250054ed2214694d2b03b333d415e481c95e1ad132a8e14dc3de9aabd70"


def test_tensors_are_read_and_digested_as_stored_in_the_order_of_their_names(tmp_path):
    tensors, digest = read(tmp_path, FILE)
    assert {name: t.tolist() for name, t in tensors.items()} == dict.fromkeys("ab", VALUES.tolist())
    stored = VALUES.astype("f2").tobytes() + VALUES.astype("f4").tobytes()
    assert digest == hashlib.sha256(stored).hexdigest()


def test_bfloat16(tmp_path):
    content = one_tensor(bytes.fromhex("803f 20c0 203e 4040"), dtype="BF16")
    np.testing.assert_array_equal(read(tmp_path, content).tensors["a"], VALUES)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<html>Please log in</html>",
        FILE[:20],
        FILE[:-1],
        one_tensor(bytes(12)),
        one_tensor(bytes(16), data_offsets=[-16, 0]),
        one_tensor(bytes(16), dtype="I32"),
    ],
    ids=range(7),
)
def test_a_damaged_file_is_named(tmp_path, content):
    with pytest.raises(KcatError, match=r"model\.safetensors: a truncated or damaged"):
        read(tmp_path, content)


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A hub on loopback with a file of 3 MB, which it cuts short while `broken` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", '"b"')
            self.send_header("Content-Length", "3000000")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(bytes(1000 if served.broken else 3_000_000))

        def log_message(self, *args):
            pass

    def download(*args, **options):
        return hf_hub_download(*args, endpoint=f"http://127.0.0.1:{served.server_port}", **options)

    with HTTPServer(("127.0.0.1", 0), Handler) as served:
        threading.Thread(target=served.serve_forever, args=[0.01]).start()
        monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # between the hub's retries
        yield served
        served.shutdown()


def test_a_download_states_its_size_and_a_broken_one_is_one_line(server, monkeypatch):
    heard, handler = [], logging.Handler()
    handler.emit = lambda record: heard.append(record.getMessage())
    monkeypatch.setattr(logging.getLogger("huggingface_hub"), "handlers", [handler])
    monkeypatch.setattr(hub.log, "info", lambda text, *values: heard.append(text % values))
    server.broken = True
    with pytest.raises(KcatError, match=r"^some/model: the download failed \(.*\); run .*$"):
        hub.locate("some/model")
    server.broken = False
    for _ in range(2):
        path, revision = hub.locate("some/model")
        assert (path.stat().st_size, revision) == (3_000_000, "a" * 40)
    assert heard == ["Fetching some/model, 3 MB, from the Hugging Face hub"] * 2
