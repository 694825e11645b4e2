"""The provider over HTTP."""

import sqlite3

import falcon

from haywain.app.publish.catalog import Catalog
from haywain.app.publish.verbs import respond
from haywain.app.push.log import log
from haywain.app.serving import Server
from haywain.errors import HaywainError
from haywain.verdict import explain

LONGEST_BODY = 262_144  # bytes, which is also what waitress allows of a URL


class Provider:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def on_get(self, request: falcon.Request, response: falcon.Response) -> None:
        body = request.bounded_stream.read().decode(errors="replace") if request.method == "POST" else ""
        try:
            url = f"{request.prefix}/oai"
            response.data = respond(self._catalog, f"{request.query_string}&{body}", url)
            response.content_type = "text/xml; charset=utf-8"
        except (HaywainError, OSError, sqlite3.Error) as error:
            # A list without one source would pass for complete, and its harvester would never ask again.
            log.warning("Answered 503: %s", explain(error))
            response.status, response.retry_after = 503, 60
            response.text, response.content_type = "Please try again later.\n", falcon.MEDIA_TEXT

    on_head = on_post = on_get


def serve(catalog: Catalog, host: str, port: int) -> None:
    """Until Ctrl-C. A harvester loses nothing by it, since its token still holds after a restart."""
    app = falcon.App()
    app.req_options.strip_url_path_trailing_slash = True
    app.add_route("/oai", Provider(catalog))
    server = Server(app, host, port, max_request_body_size=LONGEST_BODY)
    for url in server.urls:
        log.info("Listening on %s/oai", url)
    server.run()
