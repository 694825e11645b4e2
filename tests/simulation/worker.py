"""Runs `haywain` commands in one long-lived process, each at a given time on the clock.

It reads one JSON command a line, and finds `haywain` by its entry point, so it can run any release.
A command that is to be killed runs in a fork, which is a real process without the cost of starting one.
"""

import faulthandler
import json
import os
import sys
import traceback
from importlib import import_module
from importlib.metadata import entry_points

import time_machine
from click.testing import CliRunner

HANG_SECONDS = 120


def serve():
    (script,) = entry_points(group="console_scripts", name="haywain")
    main = import_module(script.module).main  # the click group, in this release or the last
    replies, child = os.dup(1), None

    def reply(**message):
        os.write(replies, json.dumps(message).encode() + b"\n")

    def run(command):
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
        with time_machine.travel(command["time"]):
            result = CliRunner().invoke(main, command["arguments"])
        faulthandler.cancel_dump_traceback_later()
        if isinstance(result.exception, Exception):
            reply(code=-1, text="".join(traceback.format_exception(result.exception)))
        else:
            reply(code=result.exit_code, text=result.output)

    for line in sys.stdin:
        if child:  # reaped only now, so that a late kill cannot reach another process with its id
            os.waitpid(child, 0)
        command, child = json.loads(line), None
        if not command["fork"]:
            run(command)
        elif child := os.fork():
            os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        else:
            reply(pid=os.getpid())
            run(command)
            os._exit(0)
        reply(ended=True)


if __name__ == "__main__":
    serve()
