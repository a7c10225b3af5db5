"""Just enough of W3C WebDriver to use a page in a headless Chromium."""

import json
import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

ENTER, ESCAPE, LEFT, RIGHT = "\ue007", "\ue00c", "\ue012", "\ue014"

_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_FLAGS = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--mute-audio"]
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


class Browser:
    def __init__(self, port):
        self._port, self._base = port, "/session"
        options = {"args": [*_FLAGS, *_OFFLINE, "--window-size=1400,1000"]}
        wanted = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self._base += "/" + self.send("", {"capabilities": {"alwaysMatch": wanted}})["sessionId"]

    def send(self, path, body=None, method="POST"):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=120)
        connection.request(method, self._base + path, None if body is None else json.dumps(body))
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        assert response.status == 200, value["message"]
        return value

    def open(self, address):
        self.send("/url", {"url": address})

    def resize(self, width, height):
        """Sets the viewport, which may be narrower than a window can be."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send(
            "/goog/cdp/execute", {"cmd": "Emulation.setDeviceMetricsOverride", "params": size}
        )

    def value(self, expression):
        return self.send("/execute/sync", {"script": f"return {expression}", "args": []})

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map((node) => node.textContent)")

    def wait(self, condition):
        """Fails if the condition does not come true within the driver's time for a script."""
        script = f"const look = () => ({condition}) ? arguments[0]() : setTimeout(look, 10); look()"
        self.send("/execute/async", {"script": script, "args": []})

    def click(self, selector):
        """A real click, in the middle of the element."""
        self.send(f"/element/{self._find(selector)[_ELEMENT]}/click", {})

    def press(self, keys):
        """Real keys, one after another, to whatever has the focus."""
        steps = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("/actions", {"actions": [{"type": "key", "id": "keys", "actions": steps}]})

    def drag(self, selector, pixels):
        """With the mouse, from the middle of the element to the right."""
        steps = [
            {"type": "pointerMove", "origin": self._find(selector), "x": 0, "y": 0},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "origin": "pointer", "x": pixels, "y": 0},
            {"type": "pointerUp", "button": 0},
        ]
        self.send("/actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def _find(self, selector):
        return self.send("/element", {"using": "css selector", "value": selector})

    def complaints(self):
        """What the console has shown since the last call: errors, and anything that was blocked."""
        return [entry["message"] for entry in self.send("/se/log", {"type": "browser"})]


@contextmanager
def chromium():
    command = ["chromedriver", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as driver:
        try:
            lines = (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)
            browser = Browser(int(next(filter(None, lines))[1]))
            try:
                yield browser
            finally:
                browser.send("", method="DELETE")
        finally:
            driver.terminate()
