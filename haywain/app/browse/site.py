"""The addresses that `haywain browse` answers, and what guards them."""

import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import falcon
from falcon import Request, Response

from haywain.app.browse.documents import Card
from haywain.app.browse.indexer import Indexer
from haywain.app.browse.layout import page
from haywain.app.browse.ledgers import current_ledger
from haywain.app.browse.pictures import Pictures
from haywain.app.browse.record_page import record_page
from haywain.app.browse.results_page import results_page
from haywain.app.browse.search import BadQuery, Query
from haywain.app.browse.sources_page import sources_page
from haywain.app.inspection.ledgers import was_harvested
from haywain.app.inspection.stored import stored_item
from haywain.app.report.markup import POLICY as REPORT_POLICY
from haywain.app.report.markup import E, classed, text
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, HaywainError
from haywain.files import file_signature, safe_name
from haywain.verdict import explain

# Any port, so that it works through an SSH tunnel. A web page that points a name of its own at 127.0.0.1
# would send that name.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.IGNORECASE).fullmatch
_ALONE = "base-uri 'none'; frame-ancestors 'none'"
_POLICY = f"default-src 'none'; style-src 'self'; img-src 'self' http: https:; form-action 'self'; {_ALONE}"
_FILE_POLICY = f"{REPORT_POLICY}; img-src data:; sandbox; {_ALONE}"  # since an SVG file can hold scripts
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-cache",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STATIC = {"style.css": "text/css; charset=utf-8", "icon.svg": "image/svg+xml"}
_REPORT_FILE = re.compile(r"\w+\.(?:html|jsonl|csv)").fullmatch


def make_app(indexer: Indexer) -> falcon.App[Request, Response]:
    app, site = falcon.App(media_type=falcon.MEDIA_HTML, middleware=[_Guard()]), _Site(indexer)
    routes: dict[str, Callable[..., None]] = {
        "/": site.search,
        "/record": site.record,
        "/picture": site.picture,
        "/document": site.document,
        "/sources": site.sources,
        "/reports/index.html": site.report,
        "/reports/{source}/{name}": site.report,
        "/static/{name}": site.static,
    }
    for path, answer in routes.items():
        app.add_route(path, _Resource(answer))
    for kind in (falcon.HTTPError, HaywainError, OSError, sqlite3.Error):
        app.add_error_handler(kind, _error_page)
    return app


class _Guard:
    def process_request(self, request: Request, response: Response) -> None:
        response.set_headers(_HEADERS)
        if not _OWN_HOST(request.get_header("Host", default="")):
            raise falcon.HTTPForbidden(description="It answers only to the names localhost and 127.0.0.1.")


class _Resource:
    def __init__(self, answer: Callable[..., None]) -> None:
        self.on_get = self.on_head = answer


class _Site:
    def __init__(self, indexer: Indexer) -> None:
        self._indexer = indexer

    def search(self, request: Request, response: Response) -> None:
        query = Query({name: request.get_param_as_list(name, default=[]) for name in request.params})
        response.data = results_page(query, *self._indexer.search(query), self._picture_of)

    def _picture_of(self, name: str, card: Card) -> int | None:
        workspace = self._indexer.config.workspace()
        if card.has_picture and (source := workspace.sources.get(name)):
            with suppress(HaywainError, sqlite3.Error), current_ledger(workspace, source) as ledger:
                return next(Pictures(workspace, source, ledger, card.id).servable(), None)
        return None

    def sources(self, request: Request, response: Response) -> None:
        response.data = sources_page(self._indexer.config.workspace())

    def record(self, request: Request, response: Response) -> None:
        response.data = record_page(*self._named(request))

    def document(self, request: Request, response: Response) -> None:
        workspace, source, id = self._named(request)
        with current_ledger(workspace, source) as ledger:
            if not (item := stored_item(ledger, id)):
                raise falcon.HTTPNotFound(description="The ledger has no source document with this id.")
        response.data, response.content_type = item.raw, "application/octet-stream"
        response.downloadable_as = safe_name(id)

    def picture(self, request: Request, response: Response) -> None:
        """The address names a live record and a place among its files, and never a path."""
        workspace, source, id = self._named(request)
        with current_ledger(workspace, source) as ledger:
            found = Pictures(workspace, source, ledger, id).open(request.get_param_as_int("file", default=-1))
        if not found:
            raise falcon.HTTPNotFound(description="No live record has this picture, or its file has changed.")
        _send(response, *found, _FILE_POLICY)

    def report(
        self, request: Request, response: Response, source: str = "", name: str = "index.html"
    ) -> None:
        workspace = self._indexer.config.workspace()
        path = workspace.output / source / name
        if not (source in ("", *workspace.sources) and _REPORT_FILE(name) and file_signature(path)):
            raise falcon.HTTPNotFound(description="There is no such report; `haywain run` writes them.")
        media_type = falcon.MEDIA_HTML if path.suffix == ".html" else falcon.MEDIA_TEXT
        _send(response, path.open("rb"), media_type, f"{REPORT_POLICY}; form-action 'none'; {_ALONE}")

    def static(self, request: Request, response: Response, name: str) -> None:
        if name not in _STATIC:
            raise falcon.HTTPNotFound()
        _send(response, Path(__file__).with_name(name).open("rb"), _STATIC[name], _POLICY)

    def _named(self, request: Request) -> tuple[Workspace, Source, str]:
        workspace, name = self._indexer.config.workspace(), request.get_param("source", default="")
        if name not in workspace.sources or not was_harvested(workspace, workspace.sources[name]):
            raise falcon.HTTPNotFound(description=f"No source named '{name}' has been harvested.")
        return workspace, workspace.sources[name], request.get_param("id", default="")


def _send(response: Response, content: BinaryIO, media_type: str, policy: str) -> None:
    response.stream, response.content_type = content, media_type
    response.set_header("Content-Security-Policy", policy)


def _error_page(request: Request, response: Response, error: Exception, parameters: dict[str, Any]) -> None:
    if isinstance(error, falcon.HTTPError):
        status, message = error.status_code, error.description or "There is no such page."
        response.set_headers(error.headers or {})
    else:
        status = 400 if isinstance(error, BadQuery) else 404 if isinstance(error, ConfigError) else 503
        message = explain(error)
    title = falcon.code_to_http_status(status)[4:].capitalize()
    back = E.p(E.a("See all records", href="/"))
    response.status = status
    response.data = page(title, "", classed("div", "empty", E.h1(title), E.p(text(message, 1000)), back))
