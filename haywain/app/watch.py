"""`haywain run --watch`: runs a source again whenever files under its `path` have changed and settled."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from haywain.backoff import backoff
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.files import file_signature
from haywain.schedule import run_sources, sigterm_as_ctrl_c
from haywain.task import Task
from haywain.verdict import INTERRUPTED, last_summary

Snapshot = dict[str, list[int]]  # file signatures, by path


def watch_sources(workspace: Workspace, names: Sequence[str], task: Task) -> int:
    """Until Ctrl-C or SIGTERM; then 0, or 130 if a run was cut short. Sources at a URL are run once."""
    watches = _watches(workspace, names, [])
    if task.dry_run or task.offline or task.limit:
        raise ConfigError("--watch takes in all that arrives; leave out --dry-run, --offline and --limit.")
    task = replace(task, watching=True)
    with sigterm_as_ctrl_c(), suppress(KeyboardInterrupt):
        print(f"Watching {', '.join(watch.source.name for watch in watches)}; stop with Ctrl-C.", flush=True)
        remote = [source for source in workspace.select(names) if source.url]
        if remote and run_sources(workspace, remote, task) == INTERRUPTED:
            return INTERRUPTED
        while True:
            if workspace.is_edited():
                workspace, watches = _follow_config(workspace, names, watches)
            started = time.monotonic()
            due = [watch for watch in watches if watch.is_due()]
            scan_seconds = time.monotonic() - started
            if workspace.is_edited():
                continue
            if due and run_sources(workspace, [watch.source for watch in due], task) == INTERRUPTED:
                return INTERRUPTED
            for watch in due:
                watch.has_run()
            # Polls, since network volumes send no file events. Large trees are polled less often.
            time.sleep(max(min(watch.source.settle for watch in watches) / 10, 4 * scan_seconds))
    return 0


def _watches(workspace: Workspace, names: Sequence[str], earlier: list["_Watch"]) -> list["_Watch"]:
    """A source whose settings have changed gets a new one, and so runs again."""
    kept = {one.source.name: one for one in earlier if one.settings == workspace.settings_of(one.source.name)}
    if not (sources := [source for source in workspace.select(names) if source.path]):
        raise ConfigError("--watch needs a source with a `path`; give a source at a URL a `schedule`.")
    return [kept.get(source.name) or _Watch(workspace, source) for source in sources]


def _follow_config(
    workspace: Workspace, names: Sequence[str], watches: list["_Watch"]
) -> tuple[Workspace, list["_Watch"]]:
    """Waits for as long as the config has a fault."""
    told = None
    while True:
        try:
            workspace = workspace.current()
            return workspace, _watches(workspace, names, watches)
        except ConfigError as error:
            if told != (told := str(error)):
                print(f"{told}\nNothing is run until the config is mended.", file=sys.stderr, flush=True)
            time.sleep(1)


class _Watch:
    def __init__(self, workspace: Workspace, source: Source) -> None:
        self.source, self._output = source, workspace.output
        self.settings = workspace.settings_of(source.name)
        self._path = workspace.path(source.path or "")
        self._also = [workspace.path(str(one)) for one in source.also_watched(self._path)]
        self._seen: Snapshot | None = None
        self._taken: Snapshot | None = None  # the files that the last run was given
        self._unchanged_since = self._retry_at = float("inf")
        self._failures = 0

    def is_due(self) -> bool:
        if (seen := self._scan()) != self._seen:
            self._seen, self._unchanged_since = seen, time.monotonic()
        now = time.monotonic()
        return now - self._unchanged_since >= self.source.settle and (
            seen != self._taken or now >= self._retry_at
        )

    def has_run(self) -> None:
        self._taken = self._seen or {}
        if self.source.inboxes(self._path) != [self._path]:  # a source that empties its inboxes itself
            left, kept = self._scan(), tuple(f"{one}/" for one in self._also)
            self._taken = {
                name: state for name, state in self._taken.items() if name in left or name.startswith(kept)
            }
        summary = last_summary(self._output / self.source.name)
        if summary is None or summary.may_pass:
            self._retry_at = time.monotonic() + backoff(self._failures, self.source.settle)
            self._failures += 1
        else:
            self._retry_at, self._failures = float("inf"), 0

    def _scan(self) -> Snapshot:
        folders = self.source.inboxes(self._path) + self._also
        names = (name for folder in folders for name in self._files(folder))
        return {name: signature for name in names if (signature := file_signature(name, with_ctime=True))}

    def _files(self, inbox: Path) -> Iterator[str]:
        if inbox.is_file():
            yield str(inbox)
        for folder, folders, names in os.walk(inbox):
            folders[:] = [name for name in folders if name[0] != "." and Path(folder, name) != self._output]
            # Hidden files count, since rsync writes to one until the file is whole.
            yield from (f"{folder}/{name}" for name in names)
