"""The web application: finds a request's source, and turns what becomes of the push into an answer."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import falcon
import orjson

from haywain.app.push.body import Inspection
from haywain.app.push.door import Door
from haywain.app.push.intake import Intake
from haywain.app.push.log import log
from haywain.app.push.publisher import Publisher
from haywain.app.push.receipt import Receipt
from haywain.app.push.refusal import Refusal
from haywain.app.push.senders import sender_of
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, HaywainError
from haywain.http.hosts import Hosts
from haywain.runner import open_run
from haywain.task import Task
from haywain.verdict import explain


@dataclass
class Endpoint:
    door: Door
    inspection: Inspection
    intake: Intake


class Service:
    def __init__(self, workspace: Workspace, endpoints: dict[str, Endpoint], publisher: Publisher) -> None:
        self.endpoints, self._publisher = endpoints, publisher
        self._proxies = workspace.senders.networks(workspace.senders.proxies, workspace.file.name)
        self.app = falcon.App()
        self.app.add_sink(lambda req, resp, **_: self._answer(req, resp))

    def wants_body(self, environ: dict[str, Any]) -> bool:
        """Whether a request would get past the door, going by its headers."""
        request = falcon.Request(environ)
        try:
            self._endpoint(request).door.admit(request)
        except Refusal:
            return False
        return True

    def _answer(self, request: falcon.Request, response: falcon.Response) -> None:
        started = time.monotonic()
        try:
            if request.path == "/healthz" and request.method in ("GET", "HEAD"):
                status, answer, told = 200, {"status": "ok"}, "ok"
            else:
                receipt = self._push(request)
                status, answer, told = (
                    200 if receipt.is_news else 204,
                    receipt.for_sender(),
                    receipt.for_log(),
                )
        except Refusal as refusal:
            status, answer = refusal.status, {"error": str(refusal), **refusal.facts}
            told = " ".join([str(refusal), *getattr(refusal, "__notes__", [])])
        except Exception as error:
            status, answer = 500, {"error": "The push could not be stored; send it again later."}
            told = explain(error)
        response.status, response.data = status, orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE)
        if status == 401:
            response.set_header("WWW-Authenticate", "Bearer")
        sender, spent = sender_of(request, self._proxies), 1000 * (time.monotonic() - started)
        log.info("%s %s %s %d %.0fms %s", sender, request.method, request.path, status, spent, told)

    def _endpoint(self, request: falcon.Request) -> Endpoint:
        if request.method not in ("POST", "PUT"):
            raise Refusal(501, "Push with POST or PUT.")
        if not (endpoint := self.endpoints.get(request.path.strip("/").lower())):
            raise Refusal(400, "No source takes pushes at this path; push to /SOURCE.")
        return endpoint

    def _push(self, request: falcon.Request) -> Receipt:
        endpoint = self._endpoint(request)
        media_type, charset = endpoint.door.admit(request)
        if not request.content_length:
            raise Refusal(400, "The body is empty.")
        # A folder of its own, so that nothing lies beside the body for it to refer to.
        with TemporaryDirectory(prefix="haywain-push-") as folder:
            path = endpoint.inspection.save(request.stream, media_type, charset, Path(folder))
            receipt = endpoint.intake.take(path)
        self._publisher.notify(receipt.source)
        return receipt


@contextmanager
def open_service(workspace: Workspace) -> Iterator[Service]:
    """Config and transforms are read once. At the end, exports and targets catch up."""
    if not (sources := [source for source in workspace.sources.values() if source.push]):
        raise ConfigError(
            f"No source in {workspace.file.name} takes pushes; give one `push: {{allow: [127.0.0.1]}}`."
        )
    guards = [(Door(workspace, source), Inspection(workspace, source)) for source in sources]
    hosts, endpoints = Hosts(workspace.output), {}
    with ExitStack() as stack:
        for source, (door, inspection) in zip(sources, guards, strict=True):
            try:
                standing = stack.enter_context(open_run(workspace, source, Task(mode="push"), hosts))
            except Exception as error:
                kind = ConfigError if isinstance(error, ConfigError) else HaywainError
                raise kind(f"{source.name}: {explain(error)}") from None
            intake = stack.enter_context(closing(Intake(standing)))
            endpoints[source.name.lower()] = Endpoint(door, inspection, intake)
            if source.push and not source.push.allow:
                log.warning("%s: `allow` is empty, so nobody may push to it.", source.name)
        publisher = Publisher(workspace, sources)
        yield Service(workspace, endpoints, publisher)
    if behind := publisher.finish():
        raise HaywainError(
            f"Every push is stored, but exports or targets are behind for {', '.join(behind)}. "
            "They catch up at the next start or run."
        )
