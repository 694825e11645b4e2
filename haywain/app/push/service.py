"""The web application: routes each push to its source, and turns the result into an HTTP response."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import falcon
import orjson

from haywain.app.push.body import BodyValidator
from haywain.app.push.guard import RequestGuard
from haywain.app.push.log import log
from haywain.app.push.publisher import Publisher
from haywain.app.push.receipt import Receipt
from haywain.app.push.refusal import Refusal
from haywain.app.push.senders import sender_of
from haywain.app.push.writer import PushWriter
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


class PushService:
    def __init__(self, workspace: Workspace, endpoints: dict[str, Endpoint], publisher: Publisher) -> None:
        self.endpoints, self._publisher = endpoints, publisher
        self._proxies = workspace.senders.networks(workspace.senders.proxies, workspace.file.name)
        self.app = falcon.App()
        self.app.add_sink(lambda req, resp, **_: self._answer(req, resp))

    def wants_body(self, environ: dict[str, Any]) -> bool:
        """Whether the guard accepts a request, judging by its headers."""
        request = falcon.Request(environ)
        try:
            self._endpoint(request).guard.admit(request)
        except Refusal:
            return False
        return True

    def _answer(self, request: falcon.Request, response: falcon.Response) -> None:
        started = time.monotonic()
        try:
            if request.path == "/healthz" and request.method in ("GET", "HEAD"):
                status, answer, log_text = 200, {"status": "ok"}, "ok"
            else:
                receipt = self._push(request)
                status, answer, log_text = (
                    200 if receipt.has_news else 204,
                    receipt.for_sender(),
                    receipt.for_log(),
                )
        except Refusal as refusal:
            status, answer = refusal.status, {"error": str(refusal), **refusal.details}
            log_text = " ".join([str(refusal), *getattr(refusal, "__notes__", [])])
        except Exception as error:
            status, answer = 500, {"error": "The push could not be stored; send it again later."}
            log_text = explain(error)
        response.status, response.data = status, orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE)
        if status == 401:
            response.set_header("WWW-Authenticate", "Bearer")
        sender, spent = sender_of(request, self._proxies), 1000 * (time.monotonic() - started)
        log.info("%s %s %s %d %.0fms %s", sender, request.method, request.path, status, spent, log_text)

    def _endpoint(self, request: falcon.Request) -> Endpoint:
        if request.method not in ("POST", "PUT"):
            raise Refusal(501, "Push with POST or PUT.")
        if not (endpoint := self.endpoints.get(request.path.strip("/").lower())):
            raise Refusal(400, "No source takes pushes at this path; push to /SOURCE.")
        return endpoint

    def _push(self, request: falcon.Request) -> Receipt:
        endpoint = self._endpoint(request)
        media_type, charset = endpoint.guard.admit(request)
        if not request.content_length:
            raise Refusal(400, "The body is empty.")
        # An empty folder, so that a relative path in the body cannot reach another file.
        with TemporaryDirectory(prefix="haywain-push-") as folder:
            path = endpoint.validator.save(request.stream, media_type, charset, Path(folder))
            receipt = endpoint.writer.store(path)
        self._publisher.notify(receipt.source)
        return receipt


@contextmanager
def open_service(workspace: Workspace) -> Iterator[PushService]:
    """The config is read once. At the end, exports and targets catch up."""
    if not (sources := [source for source in workspace.sources.values() if source.push]):
        raise ConfigError(
            f"No source in {workspace.file.name} takes pushes; give one `push: {{allow: [127.0.0.1]}}`."
        )
    guards = [(RequestGuard(workspace, source), BodyValidator(workspace, source)) for source in sources]
    hosts, endpoints = Hosts(workspace.output), {}
    with ExitStack() as stack:
        for source, (guard, validator) in zip(sources, guards, strict=True):
            try:
                base_run = stack.enter_context(open_run(workspace, source, Task(mode="push"), hosts))
            except Exception as error:
                kind = ConfigError if isinstance(error, ConfigError) else HaywainError
                raise kind(f"{source.name}: {explain(error)}") from None
            writer = stack.enter_context(closing(PushWriter(base_run)))
            endpoints[source.name.lower()] = Endpoint(guard, validator, writer)
            if source.push and not source.push.allow:
                log.warning("%s: `allow` is empty, so nobody may push to it.", source.name)
        publisher = Publisher(workspace, sources)
        yield PushService(workspace, endpoints, publisher)
    if behind := publisher.finish():
        raise HaywainError(
            f"Every push is stored, but exports or targets are behind for {', '.join(behind)}. "
            "They catch up at the next start or run."
        )
