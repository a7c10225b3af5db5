"""The page's server. It answers only this machine, and only under a secret path.

| request, below `/TOKEN/` | answer |
|---|---|
| `GET` nothing | the page |
| `GET state?revision=N` | the verdicts, if the table has changed since |
| `GET view?detection=N[&start=S&end=S]` | a spectrogram and its sound |
| `POST changes` | the verdicts that result |
"""

import json
import re
import secrets
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from kcat.core.errors import KcatError
from kcat.core.options import option
from kcat.report.page.bundle import bundle
from kcat.report.review.decisions import Verdict
from kcat.report.review.media import view_of
from kcat.report.review.session import Change, Review

LOOPBACK = "127.0.0.1"

# Any port passes, as the near end of an ssh tunnel may have another.
_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")
_SCRIPTS = "server", "queue", "stage", "classes", "main"
_BYTES_FOR_A_CHANGE = 4_096


class ReviewServer(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # there, it lets two programs share a port
    request_queue_size = 32

    def __init__(self, review: Review, port: int = 0) -> None:
        """Port 0 takes a free one."""
        self.review, self.token = review, secrets.token_urlsafe(24)
        self.page = bundle(__package__, _SCRIPTS)
        try:
            super().__init__((LOOPBACK, port), _Handler)
        except OSError as error:
            raise KcatError(
                f"cannot serve on port {port}: {error.strerror}; give another {option('port')}"
            ) from error

    @property
    def port(self) -> int:
        return self.server_address[1]

    @property
    def address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.token}/"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError | TimeoutError):  # a tab was closed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        self._answer({"": self._page, "state": self._state, "view": self._view})

    def do_POST(self) -> None:
        self._answer({"changes": self._changes})

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged: each holds the token."""

    def _answer(self, routes: dict[str, Callable[[dict[str, str]], str | dict[str, Any]]]) -> None:
        path, _, query = self.path.partition("?")
        token, slash, route = path[1:].partition("/")
        if not (secrets.compare_digest(token.encode(), self.server.token.encode()) and self._local):
            return self._refuse(HTTPStatus.FORBIDDEN, "open the address that kcat review printed")
        if not slash or route not in routes:
            return self._refuse(HTTPStatus.NOT_FOUND, "there is no such page")
        try:
            body = routes[route](dict(parse_qsl(query)))
        except (KcatError, OSError) as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
            return self._refuse(HTTPStatus.BAD_REQUEST, "the request is malformed")
        return self._send(HTTPStatus.OK, body)

    @property
    def _local(self) -> bool:
        """Whether the request names this machine, and comes from the page itself."""
        host, origin = self.headers.get("Host", ""), self.headers.get("Origin")
        same = origin == f"http://{host}" or (origin is None and self.command == "GET")
        return same and _HOST.fullmatch(host) is not None

    def _page(self, query: dict[str, str]) -> str:
        review = self.server.review
        return self.server.page.html(review.content(), title=review.decisions.path.name)

    def _state(self, query: dict[str, str]) -> dict[str, Any]:
        return self.server.review.state(int(query["revision"]))

    def _view(self, query: dict[str, str]) -> dict[str, Any]:
        detection = self.server.review.detections[self._number(int(query["detection"]))]
        window = (float(query["start"]), float(query["end"])) if "start" in query else None
        return view_of(detection.span, window)

    def _changes(self, query: dict[str, str]) -> dict[str, Any]:
        review, length = self.server.review, int(self.headers["Content-Length"])
        if not 0 <= length <= _BYTES_FOR_A_CHANGE * len(review.detections):
            raise ValueError
        body = json.loads(self.rfile.read(length))
        changes = [
            Change(self._number(number), _verdict(before), _verdict(after))
            for number, before, after in body["changes"]
        ]
        return review.change(changes, body["revision"])

    def _number(self, number: object) -> int:
        if type(number) is not int or not 0 <= number < len(self.server.review.detections):
            raise ValueError
        return number

    def _refuse(self, status: HTTPStatus, cause: str) -> None:
        self._send(status, {"error": cause})

    def _send(self, status: HTTPStatus, body: str | dict[str, Any]) -> None:
        kind, text = (
            ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        )
        data = text.encode(errors="replace")
        policy = "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        self.send_response(status)
        for name, value in {
            "Content-Type": f"{kind}; charset=utf-8",
            "Content-Length": str(len(data)),
            "Content-Security-Policy": f"{self.server.page.policy}; {policy}",
            "Cache-Control": "no-store",
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",  # under no-referrer, a POST may have the origin null
            "X-Content-Type-Options": "nosniff",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)


def _verdict(value: Any) -> Verdict | None:
    match value:
        case None:
            return None
        case {"label": str(label), "times": None}:
            return Verdict(label)
        case {"label": str(label), "times": [int() | float() as onset, int() | float() as offset]}:
            return Verdict(label, (float(onset), float(offset)))
    raise ValueError
