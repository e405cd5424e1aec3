"""Headless Chromium with no network, driven through its DevTools protocol on two pipes."""

import json
import shutil
import subprocess

PROGRAM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self, folder):
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >&2', "sh", PROGRAM, *options, f"--user-data-dir={folder}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")

    def close(self):
        self.call("Browser.close")
        self.process.communicate(timeout=60)

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        assert "error" not in reply
        return reply["result"]

    def heard(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, file, width=1280, height=900, scripts=True, scheme="light"):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=0, y=0)
        self.events = []
        self.call("Page.navigate", url=file.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()

    @property
    def requests(self):
        return [event["request"]["url"] for event in self.heard("Network.requestWillBeSent")]

    @property
    def complaints(self):
        return self.heard("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")

    def value(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply
        return reply["result"].get("value")

    def each(self, selector, expression="it.textContent"):
        """The expression for each element that is displayed."""
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.filter(it => it.checkVisibility()).map(it => {expression})")

    def boxes(self, selector):
        return self.each(selector, "it.getBoundingClientRect().toJSON()")

    def hover(self, selector):
        self.each(selector, "it.scrollIntoView({block: 'center'})")
        (box,) = self.boxes(selector)
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **middle)
        return middle

    def click(self, selector):
        middle = self.hover(selector)
        for phase in ["mousePressed", "mouseReleased"]:
            self.call("Input.dispatchMouseEvent", type=phase, button="left", clickCount=1, **middle)

    def press(self, *keys):
        for key in keys:
            named = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key], "text": "\r" * (key == "Enter")}
            for phase in ["keyDown", "keyUp"]:
                self.call("Input.dispatchKeyEvent", type=phase, **named)
