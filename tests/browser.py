"""Just enough of W3C WebDriver to use a page in a headless Chromium or Firefox.

Chromium is reached through chromedriver. Firefox takes the same commands itself, under other names,
by its Marionette protocol.
"""

import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection

TAB, ENTER, ESCAPE = "\ue004", "\ue007", "\ue00c"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"

_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_PATIENCE = 120


class Browser:
    """A subclass has `send(command, body)`, `resize(width, height)` and `complaints()`.

    The last gives the errors that the console has shown since it was last called.
    """

    def open(self, address):
        self.send("Navigate", {"url": address})

    def back(self):
        self.send("Back", {})

    def value(self, expression):
        """It sees the page's window and document. In Firefox it does not see its variables."""
        return self.send("ExecuteScript", {"script": f"return {expression}", "args": []})

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map((node) => node.textContent)")

    def box(self, selector):
        found = f"document.querySelector({json.dumps(selector)})"
        return self.value(f"{found}.getBoundingClientRect().toJSON()")

    def wait(self, condition):
        deadline = time.monotonic() + 30
        while not self.value(condition):
            assert time.monotonic() < deadline, condition
            time.sleep(0.01)

    def click(self, selector):
        """A real click, in the middle of the element."""
        self.send("ElementClick", {"id": self._find(selector)[_ELEMENT]})

    def press(self, keys):
        """Real keys, one after another, to whatever has the focus."""
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", {"actions": [{"type": "key", "id": "keys", "actions": steps}]})

    def drag(self, selector, pixels):
        """With the mouse, from the middle of the element to the right."""
        steps = [
            {"type": "pointerMove", "origin": self._find(selector), "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0},
            {"type": "pointerUp", "button": 0},
        ]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.send("PerformActions", {"actions": [mouse]})

    def _find(self, selector):
        return self.send("FindElement", {"using": "css selector", "value": selector})


class _Chromium(Browser):
    FLAGS = (
        *("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--mute-audio"),
        *("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"),
    )
    PATHS = {  # noqa: RUF012
        "Navigate": "/url",
        "Back": "/back",
        "ExecuteScript": "/execute/sync",
        "FindElement": "/element",
        "ElementClick": "/element/{id}/click",
        "PerformActions": "/actions",
    }

    def __init__(self, port):
        self._port, self._base = port, "/session"
        options = {"args": self.FLAGS}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self._base += "/" + self.request("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def send(self, command, body):
        return self.request(self.PATHS[command].format_map(body), body)

    def request(self, path, body=None, method="POST"):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=_PATIENCE)
        connection.request(method, self._base + path, None if body is None else json.dumps(body))
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value["message"]
        return value

    def resize(self, width, height):
        """Sets the viewport, which may be narrower than a window can be."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        command = {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        self.request("/goog/cdp/execute", command)

    def complaints(self):
        return [entry["message"] for entry in self.request("/se/log", {"type": "browser"})]


class _Firefox(Browser):
    PREFERENCES = {  # noqa: RUF012
        "marionette.port": 0,  # a free one
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "dom.ipc.processPrelaunch.enabled": False,  # these two shorten its start
        "fission.autostart": False,
        "media.cubeb.force_mock_context": True,  # a sound card that needs no hardware
        "toolkit.legacyUserProfileCustomizations.stylesheets": True,
    }
    STYLE = ":root { min-width: 0 !important } #navigator-toolbox { display: none }"
    """Makes the window as large as its page, and as narrow as a phone."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()  # the greeting
        self.send("NewSession", {})

    def send(self, command, body, family="WebDriver"):
        message = json.dumps([0, 0, f"{family}:{command}", body]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error["message"]
        return result.get("value")

    def _receive(self):
        digits = iter(lambda: self._stream.read(1) or b":", b":")
        return json.loads(self._stream.read(int(b"".join(digits))))

    def resize(self, width, height):
        self.send("SetWindowRect", {"width": width, "height": height})

    def complaints(self):
        script = """
            const messages = Services.console.getMessageArray().map(String);
            Services.console.reset();
            return messages;
        """
        self.send("SetContext", {"value": "chrome"}, "Marionette")  # the browser's own scripts
        messages = self.send("ExecuteScript", {"script": script, "args": []})
        self.send("SetContext", {"value": "content"}, "Marionette")
        return [line for line in messages if re.search('Error: .*file: "(file|http):', line)]


@contextmanager
def chromium():
    command = ["chromedriver", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        try:
            lines = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = _Chromium(int(next(filter(None, lines))[1]))
            try:
                yield browser
            finally:
                browser.request("", method="DELETE")
        finally:
            driver.terminate()


@contextmanager
def firefox(profile):
    """`profile` is an empty folder."""
    settings = (f"user_pref({json.dumps(pair)[1:-1]});" for pair in _Firefox.PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(settings))
    (profile / "chrome").mkdir()
    (profile / "chrome/userChrome.css").write_text(_Firefox.STYLE)
    flags = "--headless", "--marionette", "--remote-allow-system-access", "--no-remote"
    with subprocess.Popen(["firefox-esr", *flags, "--profile", profile]) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + _PATIENCE
            while not (port.exists() and port.stat().st_size):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.02)
            address = "127.0.0.1", int(port.read_text())
            with socket.create_connection(address, _PATIENCE) as link, link.makefile("rwb") as file:
                yield _Firefox(file)
        finally:
            process.terminate()
