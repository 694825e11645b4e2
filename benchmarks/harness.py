"""Times whole processes. A benchmark checks each output before it reports a time."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.workspace import BIN, PROJECT, Workspace

HAYWAIN, BONOBO = BIN / "haywain", BIN / "bonobo"
PEERS = PROJECT / ".venv-peers" / "bin" / "python"  # made by `make bench`, from benchmarks/peers.txt
PEER_SCRIPTS = Path(__file__).with_name("peers")
REPEATS = int(os.environ.get("REPEATS", 3))

# A child starts with its parent's peak memory, so a small process stands between.
_METER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(f"\\n{time.perf_counter() - start} {usage.ru_maxrss / (1e6 if sys.platform == 'darwin' else 1e3)}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Measure(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def measure(*command, cwd, expect=0):
    os.sync()  # so that this run does not pay for the one before
    metered = [sys.executable, "-S", "-c", _METER, *map(str, command)]
    done = subprocess.run(metered, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return Measure(*map(float, done.stdout.splitlines()[-1].split()))


def peak_memory(process):
    """Of one that is still running, in MB."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1e3


def side_by_side(*contenders, repeats=REPEATS):
    """Calls each function in turn, several times, and gives the median Measure of each."""
    rounds = [[contender() for contender in contenders] for _ in range(repeats)]
    return [Measure(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def first_run(workspace, *arguments, records, source="s"):
    """`haywain run` from nothing."""
    shutil.rmtree(workspace.output, ignore_errors=True)
    result = measure(HAYWAIN, "run", *arguments, cwd=workspace.folder)
    assert count_lines(workspace.output / source / "records.jsonl") == records
    return result


def peer(script, *arguments, cwd, records):
    """A script of benchmarks/peers/, which writes peer.jsonl."""
    result = measure(PEERS, PEER_SCRIPTS / script, *arguments, cwd=cwd)
    assert count_lines(Path(cwd, "peer.jsonl")) == records
    return result


def count_lines(path):
    with path.open("rb") as file:
        return sum(1 for _ in file)


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory(prefix="haywain-bench-") as folder:
        yield Workspace(folder)


def report(work, ours, peer_name=None, theirs=None):
    against = f"{peer_name}: {theirs} | {theirs.seconds / ours.seconds:.2f}x" if theirs else " | "
    print(f"| {work} | {ours} | {against} |", flush=True)


def catmandu(importer, file, *options, cwd, records):
    """Debian's libcatmandu-marc-perl brings it."""
    convert = ["convert", importer, "--file", file, *options, "to", "JSON", "--line_delimited", 1]
    result = measure(shutil.which("catmandu"), *convert, "--file", "peer.jsonl", cwd=cwd)
    assert count_lines(Path(cwd, "peer.jsonl")) == records
    return result
