"""Headless Chromium, driven through its debugging pipe. It can resolve no host name."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path

CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
PATIENCE = 120


class Browser:
    """One tab. `requests` and `complaints` are those of the page that was opened last."""

    def __init__(self, folder):
        flags = [
            *("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
            *("--disable-background-networking", "--disable-component-update", "--no-proxy-server"),
            *("--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={folder}"),
        ]
        # It reads orders from descriptor 3, and answers on 4.
        script = 'exec "$@" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        self._process = subprocess.Popen(
            ["sh", "-c", script, "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, "HOME": str(folder)},
        )
        self._unread, self._count, self._session, self._events = b"", 0, {}, []
        tab = self.order("Target.createTarget", url="about:blank")
        self._session = self.order("Target.attachToTarget", **tab, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.order(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            more = self._process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def order(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while (answer := self._receive()).get("id") != self._count:
            pass
        assert "result" in answer, answer
        return answer["result"]

    def _seen(self, method):
        return [event["params"] for event in self._events if event["method"] == method]

    def open(self, path, width=1100, scheme="light", media="screen", obeys_policy=False):
        """By default the page's security policy is off, so that it can hide no request."""
        metrics = {"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        self.order("Emulation.setDeviceMetricsOverride", **metrics)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.order("Emulation.setEmulatedMedia", media=media, features=features)
        self.order("Emulation.setScrollbarsHidden", hidden=True)
        self.order("Page.setBypassCSP", enabled=not obeys_policy)
        self.order("Page.setLifecycleEventsEnabled", enabled=True)
        self._events.clear()
        self._address = Path(path).as_uri()
        loader = self.order("Page.navigate", url=self._address)["loaderId"]
        while not any(
            (each["name"], each["loaderId"]) == ("load", loader)
            for each in self._seen("Page.lifecycleEvent")
        ):
            self._receive()
        return self

    @property
    def requests(self):
        self.value("document.body.offsetHeight")
        asked = [each["request"]["url"] for each in self._seen("Network.requestWillBeSent")]
        return [url for url in asked if url not in (self._address, "data:,")]

    @property
    def complaints(self):
        return [each["entry"]["text"] for each in self._seen("Log.entryAdded")]

    def value(self, expression):
        answer = self.order("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent.trim()"):
        """The value of the expression for each element `e` that matches."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map(e => {expression})")

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def click(self, selector):
        self.each(selector, "e.scrollIntoView()")
        box = self.boxes(selector)[0]
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.order("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def press(self, key, code, text=""):
        self.order(
            "Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text
        )
        self.order("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)

    def photograph(self, path):
        size = self.order("Page.getLayoutMetrics")["cssContentSize"]
        picture = self.order(
            "Page.captureScreenshot", captureBeyondViewport=True, clip={**size, "scale": 1}
        )
        Path(path).write_bytes(base64.b64decode(picture["data"]))

    def close(self):
        # It ends when its pipe does.
        self._process.stdin.close()
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()
            self._process.stdout.close()
