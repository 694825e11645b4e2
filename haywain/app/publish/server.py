"""The provider over HTTP."""

import sqlite3
from typing import Any

import falcon
from waitress.server import create_server

from haywain.app.publish.catalog import Catalog
from haywain.app.publish.verbs import respond
from haywain.app.push.log import log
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
    try:
        server: Any = create_server(
            app, host=host, port=port, ident="haywain", max_request_body_size=LONGEST_BODY
        )
    except (OSError, ValueError) as error:
        raise HaywainError(f"Cannot listen on {host}, port {port} ({error}); choose another.") from None
    # With several addresses, as `localhost` may have, there is a listener for each.
    for name, number in getattr(server, "effective_listen", None) or [
        (server.effective_host, server.effective_port)
    ]:
        log.info("Listening on http://%s:%s/oai", f"[{name}]" if ":" in name else name, number)
    server.run()
