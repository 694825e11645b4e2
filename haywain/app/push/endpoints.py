"""The sources that take pushes, by the config as it is on disk at each request."""

import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass

from haywain.app.push.body import BodyValidator
from haywain.app.push.guard import RequestGuard
from haywain.app.push.log import log
from haywain.app.push.refusal import Refusal, unavailable
from haywain.app.push.writer import PushWriter
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, HaywainError
from haywain.http.hosts import Hosts
from haywain.runner import open_run
from haywain.task import Task
from haywain.verdict import explain


@dataclass
class Endpoint:
    guard: RequestGuard
    validator: BodyValidator
    writer: PushWriter


class Endpoints:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self._hosts = workspace, Hosts(workspace.output)
        self._opened: dict[str, Endpoint] = {}  # by path
        self._stack, self._lock = ExitStack(), threading.RLock()

    def open_all(self) -> None:
        """At the start, so that a fault stops the service before it listens."""
        for source in self.sources().values():
            self._open(source)

    def close(self) -> None:
        self._opened.clear()
        self._stack.close()

    def sources(self) -> dict[str, Source]:
        """By path."""
        return {name.lower(): source for name, source in self.workspace.sources.items() if source.push}

    def current_workspace(self) -> Workspace:
        """After an edit, each endpoint is opened again at its next push."""
        with self._lock:
            if (now := self.workspace.current()) is not self.workspace:
                self.workspace = now
                self.close()
                log.info("The config has been edited, and is read again.")
            return now

    def at(self, path: str) -> Endpoint:
        try:
            with self._lock:
                workspace = self.current_workspace()
                if endpoint := self._opened.get(path):
                    return endpoint
                if source := self.sources().get(path):
                    return self._open(source)
            for name in (name for name in workspace.invalid if name.lower() == path):
                raise ConfigError(" ".join(workspace.invalid[name].faults))
        except HaywainError as error:
            raise unavailable(explain(error)) from None
        raise Refusal(400, "No source takes pushes at this path; push to /SOURCE.")

    def _open(self, source: Source) -> Endpoint:
        workspace = self.workspace
        guard, validator = RequestGuard(workspace, source), BodyValidator(workspace, source)
        try:
            with ExitStack() as stack:
                base_run = stack.enter_context(open_run(workspace, source, Task(mode="push"), self._hosts))
                writer = stack.enter_context(closing(PushWriter(base_run)))
                self._stack.push(stack.pop_all())
        except Exception as error:
            kind = ConfigError if isinstance(error, ConfigError) else HaywainError
            raise kind(f"{source.name}: {explain(error)}") from None
        if source.push and not source.push.allow:
            log.warning("%s: `allow` is empty, so nobody may push to it.", source.name)
        endpoint = self._opened[source.name.lower()] = Endpoint(guard, validator, writer)
        return endpoint
