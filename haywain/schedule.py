"""Many sources at once: those on different hosts side by side, and none stopped by another's failure."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from bonobo import Graph

from haywain import plugins
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import Cancelled
from haywain.http.hosts import Host, Hosts
from haywain.progress import display
from haywain.removed_sources import confirm_removals, left_in_indexes
from haywain.run import Run
from haywain.runner import run_source
from haywain.task import Task
from haywain.verdict import INTERRUPTED, Summary
from haywain.workers import using_all_cores

SOURCES_AT_ONCE = 40
LOCAL_SOURCES_AT_ONCE = 2
FEW_SOURCES = 8  # more keep the cores busy with one thread each
GRACE = 3  # seconds that nodes get to stop after Ctrl-C; being killed is safe too


def run_sources(workspace: Workspace, sources: list[Source], task: Task, graph: Graph | None = None) -> int:
    """Shows progress and each verdict, and returns the exit code."""
    began, hosts = time.monotonic(), Hosts(workspace.output, read_only=task.is_read_only)
    running: dict[str, Run[Any]] = {}
    ended: SimpleQueue[Summary] = SimpleQueue()
    stopping = threading.Event()
    threads = len(sources) <= FEW_SOURCES
    room = threading.Semaphore(SOURCES_AT_ONCE)

    def started(run: Run[Any]) -> None:
        running[run.source.name] = run
        if stopping.is_set():
            run.abort(Cancelled())

    def work(waiting: deque[Source]) -> None:
        with room, suppress(IndexError):
            while not stopping.is_set():
                ended.put(run_source(workspace, waiting.popleft(), task, hosts, graph, started, threads))

    summaries: list[Summary] = []
    with display(workspace, task, len(sources)) as screen, _as_main_job():

        def collect() -> None:
            with suppress(Empty):
                summaries.append(summary := ended.get(timeout=0.1))
                running.pop(summary.source, None)
                screen.ended(summary)
            screen.update(list(running.values()))

        try:
            for lane in _lanes(sources, hosts):
                threading.Thread(target=work, args=[lane], daemon=True).start()
            while len(summaries) < len(sources):
                collect()
        except KeyboardInterrupt:
            stopping.set()
            for run in list(running.values()):
                run.abort(Cancelled())
            deadline = time.monotonic() + GRACE
            with suppress(KeyboardInterrupt):
                while running and time.monotonic() < deadline:
                    collect()
            if running:  # stuck, as in connecting, and Python would wait for them
                screen.stop()
                os._exit(INTERRUPTED)
            return INTERRUPTED
        for report in () if task.dry_run else plugins.load_all("reports"):
            with suppress(OSError):  # each source has told of a full disk already
                report.write_index(workspace, time.monotonic() - began)
        left = list(left_in_indexes(workspace)) if task.mode == "harvest" else []
        for line in left:
            screen.say(line, bad=True)
        if not task.is_read_only:
            confirm_removals(workspace)
        screen.close(summaries)
    is_untidy = bool(left) and len(sources) == len(workspace.defined_in)  # it is no fault of chosen sources
    return max([int(is_untidy), *(summary.exit_code for summary in summaries)])


def _lanes(sources: list[Source], hosts: Hosts) -> Iterator[deque[Source]]:
    """Each host's queue of sources, once for each connection that it allows. Every host starts early."""
    queues: dict[Host | None, deque[Source]] = {}
    for source in sources:
        named = [hosts.at(url, source) for url in source.url]
        queues.setdefault(named[0] if named else None, deque()).append(source)
    widths = {
        host: min(len(queue), host.lanes if host else LOCAL_SOURCES_AT_ONCE) for host, queue in queues.items()
    }
    for lane in range(max(widths.values(), default=0)):
        yield from (queue for host, queue in queues.items() if lane < widths[host])


@contextmanager
def _as_main_job() -> Iterator[None]:
    gc.freeze()  # records hold no cycles, so looking for them among the modules each time is wasted
    gc.set_threshold(200_000)
    try:
        with sigterm_as_ctrl_c(), using_all_cores():
            yield
    finally:
        gc.unfreeze()


@contextmanager
def sigterm_as_ctrl_c() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
