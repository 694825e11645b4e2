"""The simulation's handle on a worker process."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.workspace import Result


class Harvester:
    def __init__(self, env=None):
        self._env, self._process = os.environ | (env or {}), None

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if self._process:
            self._process.kill()
            self._process.communicate()

    def run(self, arguments, time, killable):
        """Returns the Result, or None if the run was killed."""
        if not self._process or self._process.poll() is not None:
            command = [sys.executable, "-P", Path(__file__).with_name("worker.py")]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self._process = subprocess.Popen(command, env=self._env, **pipes)
        self._has_forked, self._timer, result = threading.Event(), None, None
        command = {"arguments": arguments, "time": time, "fork": killable}
        print(json.dumps(command), file=self._process.stdin, flush=True)
        for message in map(json.loads, self._process.stdout):
            if "pid" in message:
                self._pid = message["pid"]
                self._has_forked.set()
            elif "code" in message:
                result = Result(**message)
            else:
                break
        else:
            self._process.wait()
            return Result(-1, "The run hung, or its process died.")
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        return result

    def kill(self, delay):
        self._has_forked.wait()
        if delay:
            self._timer = threading.Timer(delay, os.kill, [self._pid, signal.SIGKILL])
            self._timer.start()
        else:
            os.kill(self._pid, signal.SIGKILL)
