"""A folder with a sources.yaml, used as a user would use it."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml
from click.testing import CliRunner

from haywain.app.cli import main

PROJECT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


class Result(NamedTuple):
    code: int
    text: str  # standard output and error


class Workspace:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.config = self.folder / "sources.yaml"
        self.output = self.folder / "output"

    def configure(self, sources, **sections):
        self.write(
            "sources.yaml", yaml.safe_dump({"defaults": {"retries": 0}, **sections, "sources": sources})
        )
        return self

    def source(self, **keys):
        """Configures one source, named "s"."""
        return self.configure({"s": keys})

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def haywain(self, *arguments):
        """In this process, which is quick."""
        arguments = [*map(str, arguments), "--config", str(self.config)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        return Result(result.exit_code, result.output)

    def run(self, *arguments, expect=0):
        result = self.haywain("run", *arguments)
        assert expect is None or result.code == expect, result.text
        assert "fault in the program" not in result.text
        return result

    def start(self, program, *arguments, env=None, **options):
        """`haywain` or `bonobo` as a process of its own, to be signalled or killed."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = [BIN / program, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), **pipes | options)

    def call(self, program, *arguments, **options):
        with self.start(program, *arguments, **options) as process:
            try:
                text, _ = process.communicate(timeout=300)
            finally:
                process.kill()
        return Result(process.returncode, text)

    def _lines(self, source, name):
        return [json.loads(line) for line in (self.output / source / name).read_bytes().splitlines()]

    def records(self, source="s"):
        lines = self._lines(source, "records.jsonl")
        by_id = {record["id"]: record for record in lines}
        assert len(by_id) == len(lines), "a record is there twice"
        return by_id

    def titles(self, source="s"):
        return {id: record["title"] for id, record in self.records(source).items()}

    def problems(self, source="s"):
        return {problem["id"]: problem for problem in self._lines(source, "problems.jsonl")}

    def summary(self, source="s"):
        return json.loads((self.output / source / "run.json").read_bytes())

    def counts(self, source="s"):
        """The outcomes that are not zero."""
        counts = self.summary(source)["counts"]
        return {name: number for name, number in counts.items() if number and name != "announced"}

    def common(self, source="s"):
        return {record["id"]: record for record in self._lines(source, "common.jsonl")}

    def findings(self, source="s"):
        return self._lines(source, "findings.jsonl")
