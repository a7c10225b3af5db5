"""Just enough of W3C WebDriver to use a page in a headless Chromium."""

import json
import re
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection

_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_FLAGS = ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--mute-audio"]
_OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server"]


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

    def open(self, path):
        self.send("/url", {"url": path.as_uri()})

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
        element = self.send("/element", {"using": "css selector", "value": selector})[_ELEMENT]
        self.send(f"/element/{element}/click", {})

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
