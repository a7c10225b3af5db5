import json
import re
import threading
import webbrowser
from http.client import HTTPConnection

import pytest

from kcat.report.review.server import ReviewServer

HUM = {"label": "hum", "times": [1, 2]}


@pytest.fixture
def server(serve, results):
    return serve(results((1, 2, "hum", 0.5), (3, 4, "hum", 0.6)))


def ask(server, route, changes=None, *, token=None, **headers):
    connection = HTTPConnection("127.0.0.1", server.port)
    body = changes and json.dumps({"changes": changes, "revision": 0})
    if body:
        headers = {"Origin": f"http://127.0.0.1:{server.port}"} | headers
    sent = {name: value for name, value in headers.items() if value}
    connection.request("POST" if body else "GET", f"/{token or server.token}/{route}", body, sent)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_only_the_page_itself_is_answered(server, tmp_path):
    change = [[0, None, HUM]]
    assert server.server_address[0] == "127.0.0.1"
    assert "default-src 'none'" in ask(server, "").headers["Content-Security-Policy"]
    assert ask(server, "", Host="localhost:9000").status == 200  # through a tunnel
    refused = [
        ask(server, "", token="guess"),
        ask(server, "", Host="localhost.example"),
        ask(server, "view?detection=0", Origin="http://127.0.0.1:1"),
        ask(server, "changes", change, Origin="null"),
        ask(server, "changes", change, Origin=None),
    ]
    assert [response.status for response in refused] == [403] * 5
    assert not (tmp_path / "out.tsv").exists()


def test_nothing_but_a_detections_surroundings_is_served(server):
    routes = {
        "view?detection=1": 200,
        "../hyp.tsv": 404,
        "view?detection=hyp.tsv": 400,
        "view?detection=-1": 400,
        "view?detection=2": 400,
        "view?detection=0&start=0&end=50": 409,
        "view?detection=0&start=100&end=101": 409,
        "view?detection=0&start=nan&end=1": 409,
    }
    assert {route: ask(server, route).status for route in routes} == routes


def test_a_stale_tab_does_not_overrule_another(server):
    ask(server, "changes", [[0, None, HUM]])
    beep = HUM | {"label": "beep"}
    answer = json.loads(ask(server, "changes", [[0, None, beep], [1, None, beep]]).text)
    assert (answer["made"], answer["verdicts"]) == ([1], {"0": HUM, "1": beep})


def test_the_command_opens_its_address_and_ends_on_ctrl_c(kcat, results, tmp_path, monkeypatch):
    addresses, opened = [], threading.Event()

    def interrupt(server):
        assert opened.wait(10)
        raise KeyboardInterrupt

    monkeypatch.setattr(webbrowser, "open", lambda url: (addresses.append(url), opened.set()))
    monkeypatch.setattr(ReviewServer, "serve_forever", interrupt)
    result = kcat("review", results((1, 2, "hum", 0.5)), "-o", tmp_path / "out.tsv")
    port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/[\w-]{32}/\n", result.stdout)[1]
    assert addresses == [result.stdout.strip()]
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in result.stderr


def test_a_port_in_use_is_named(kcat, server, tmp_path):
    arguments = tmp_path / "hyp.tsv", "-o", tmp_path / "out.tsv", "--port", server.port
    assert f"cannot serve on port {server.port}" in kcat("review", *arguments, fails=True).stderr
