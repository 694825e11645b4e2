"""The web application: routes each push to its source, and turns the result into an HTTP response."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import falcon
import orjson

from haywain.app.push.endpoints import Endpoint, Endpoints
from haywain.app.push.log import log
from haywain.app.push.publisher import Publisher
from haywain.app.push.receipt import Receipt
from haywain.app.push.refusal import Refusal
from haywain.app.push.senders import sender_of
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, HaywainError
from haywain.verdict import explain


class PushService:
    def __init__(self, endpoints: Endpoints, publisher: Publisher) -> None:
        self.endpoints, self._publisher = endpoints, publisher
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
        elif status == 503:
            response.retry_after = 60
        senders = self.endpoints.workspace.senders
        sender, spent = (
            sender_of(request, senders.networks(senders.proxies, "push")),
            1000 * (time.monotonic() - started),
        )
        log.info("%s %s %s %d %.0fms %s", sender, request.method, request.path, status, spent, log_text)

    def _endpoint(self, request: falcon.Request) -> Endpoint:
        if request.method not in ("POST", "PUT"):
            raise Refusal(501, "Push with POST or PUT.")
        return self.endpoints.at(request.path.strip("/").lower())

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
    """At the end, exports and targets catch up."""
    if not (endpoints := Endpoints(workspace)).sources():
        raise ConfigError(
            f"No source in {workspace.file.name} takes pushes; give one `push: {{allow: [127.0.0.1]}}`."
        )
    with closing(endpoints):
        endpoints.open_all()
        publisher = Publisher(endpoints.current_workspace, [one.name for one in endpoints.sources().values()])
        yield PushService(endpoints, publisher)
    if behind := publisher.finish():
        raise HaywainError(
            f"Every push is stored, but exports or targets are behind for {', '.join(behind)}. "
            "They catch up at the next start or run."
        )
