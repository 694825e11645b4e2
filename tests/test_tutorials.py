"""The tutorials, followed from top to bottom as their pages give them.

A `console` block is typed, and must print what it shows, where … stands for any text or lines.
Any other block is saved in the file that the sentence before it names. A `diff` is applied to that file.
"""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
import requests
from lxml import html

from tests.support.browse import heading
from tests.support.push import eventually
from tests.support.workspace import BIN, PROJECT

STEP = re.compile(
    r"(?:`(?P<file>[\w.]+)`:\n\n)?```(?P<language>\w+)\n(?P<block>.*?)```"
    r'|<(?P<url>http://[^>]+)>(?:, which)? shows "(?P<heading>[^"]+)"',
    re.S,
)
SERVERS = {"haywain browse": ":8002", "haywain publish": ":8001"}


def matches(shown, printed):
    lines = (
        r"(?:.*\n)*" if line == "…" else ".*".join(map(re.escape, line.split("…"))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), printed if printed.endswith("\n") or not printed else printed + "\n")


def by_source(text):
    """Sources run side by side, so they can finish in any order."""
    return "".join(sorted(text.splitlines(keepends=True), key=lambda line: line.partition(":")[0]))


class Reader(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.ports = folder, {}
        self.env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}", "no_proxy": "127.0.0.1"}

    def with_ports(self, text):
        for shown, free in self.ports.items():
            text = text.replace(shown, free)
        return text

    def type(self, command, shown):
        if command.startswith("cd "):
            self.folder = (self.folder / command.removeprefix("cd ")).resolve(strict=True)
            return
        printed = self.start(command) if command in SERVERS else self.call(command)
        if " sources: " in shown:
            shown, printed = by_source(shown), by_source(printed)
        assert matches(self.with_ports(shown), printed), f"$ {command}\n{printed}"

    def launch(self, command, output):
        return subprocess.Popen(
            ["bash", "-c", command],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def call(self, command):
        with self.launch(self.with_ports(command), subprocess.PIPE) as process:
            printed, _ = process.communicate()
        assert process.returncode == 0, f"$ {command}\n{printed}"
        return printed

    def start(self, command):
        """On a free port, since the usual one may be taken."""
        log = self.folder.parent / f"{command}.log"
        with log.open("w") as file:
            process = self.enter_context(self.launch(f"exec {command} --port 0", file))
        self.callback(process.terminate)
        eventually(lambda: "Listening" in log.read_text() or process.poll() is not None)
        found = re.search(r"127\.0\.0\.1(:\d+)", log.read_text())
        assert found, log.read_text()
        self.ports[SERVERS[command]] = found[1]
        return log.read_text()

    def edit(self, name, diff):
        before, after = ("".join(re.findall(rf"^[{sign} ](.*\n)", diff, re.M)) for sign in "-+")
        text = (self.folder / name).read_text()
        assert text.count(before) == 1
        (self.folder / name).write_text(text.replace(before, after))

    def look(self, url, shown):
        def read():
            return heading(html.fromstring(requests.get(self.with_ports(url), timeout=120).text))

        eventually(lambda: "so far" not in read())
        assert read() == shown


@pytest.mark.parametrize("name", ["collection", "repository"])
def test_the_tutorial_does_what_it_shows(tmp_path, name):
    page = (PROJECT / f"docs/tutorial-{name}.md").read_text()
    steps = list(STEP.finditer(page))
    assert len(steps) == page.count("```") / 2 + page.count("<http") > 0
    shutil.copytree(PROJECT / "examples", tmp_path / "clone/examples")
    (tmp_path / "clone/.venv").symlink_to(BIN.parent)
    with Reader(tmp_path / "clone") as reader:
        for step in steps:
            if step["url"]:
                reader.look(step["url"], step["heading"])
            elif step["language"] == "console":
                for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", step["block"], re.M):
                    reader.type(command, shown)
            elif step["language"] == "diff":
                reader.edit(step["file"], step["block"])
            else:
                (reader.folder / step["file"]).write_text(step["block"])
