"""Runs a command in a process of its own, which is killed partway."""

import multiprocessing
import os
import signal
import sys

from tests.support.workspace import Workspace

# Forked from a process that has imported everything and run nothing, which is far quicker than a new one.
_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", __name__, "pipelines.mets", "haywain.schedule"])


def kill_during(workspace, arguments, renames):
    """Just before so many renames, of which three HTTP requests count as one. False if it ended first."""
    process = _CONTEXT.Process(target=_run, args=(workspace.folder, arguments, 3 * renames, dict(os.environ)))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return bool(process.exitcode)


def _run(folder, arguments, left, environment):
    def tripwire(event, details):
        nonlocal left
        if (cost := {"os.rename": 3, "http.client.send": 1}.get(event)) and (left := left - cost) < 0:
            os.kill(os.getpid(), signal.SIGKILL)

    os.environ.update(environment)
    sys.addaudithook(tripwire)
    Workspace(folder).haywain(*arguments)
