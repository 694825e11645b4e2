"""A real Chromium."""

import os
import select
import shutil
import subprocess
from contextlib import contextmanager

import orjson
import pytest
from lxml import html

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


def _command(profile):
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync"
    flags += " disable-component-update" + (" no-sandbox" if os.geteuid() == 0 else "")
    return ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={profile}"]


def json_shown_at(url, profile):
    """What a page's script has written into its body."""
    command = [*_command(profile), "--dump-dom"]
    dumped = subprocess.run([*command, url], capture_output=True, timeout=120, check=True).stdout
    return orjson.loads(html.fromstring(dumped).body.text)


class Browser:
    """One tab, driven by the DevTools protocol, for pages that allow neither scripts nor frames."""

    def __init__(self, profile):
        # Chromium reads commands from descriptor 3, and answers on 4. It can reach no host but this one.
        flags = ["--remote-debugging-pipe", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", *_command(profile), *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process, self._unread, self._session, self.events = (
            subprocess.Popen(command, **pipes),
            b"",
            {},
            [],
        )
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.resize(1280, 900)

    def close(self):
        with self._process:
            self._process.terminate()

    def call(self, method, **parameters):
        message = {"id": 1, "method": method, "params": parameters, **self._session}
        os.write(self._process.stdin.fileno(), orjson.dumps(message) + b"\0")
        while "id" not in (answer := self._receive()):
            pass
        assert "result" in answer, answer
        return answer["result"]

    def _receive(self):
        while b"\0" not in self._unread:
            assert select.select([self._process.stdout], [], [], 120)[0], "Chromium does not answer"
            piece = os.read(self._process.stdout.fileno(), 1 << 20)
            assert piece, "Chromium has ended"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(orjson.loads(message))
        return self.events[-1]

    @contextmanager
    def loading(self):
        """Waits for the page to which the block leads."""
        start = len(self.events)
        yield
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events[start:]):
            self._receive()

    def open(self, url):
        with self.loading():
            self.call("Page.navigate", url=url)

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, script="one.innerText"):
        return self.value(f"Promise.all([...document.querySelectorAll({selector!r})].map(one => {script}))")

    def press(self, key):
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, text=text)

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.call("Emulation.setDeviceMetricsOverride", **size)
