"""Listings, such as collections and feeds, which are only downloaded again when they have changed."""

from collections.abc import Callable
from typing import Any

from haywain.http.response import Response
from haywain.run import Run


def fetch_listing(
    run: Run[Any], url: str, parse: Callable[[Response], Any], accept: str, *, afresh: bool = False
) -> Response:
    """Where the provider answers "not modified", the ledger's copy stands in. `afresh` asks for all."""
    kept = run.ledger.page(url)
    validators = kept[0] if kept and not (afresh or run.options.full) else None
    response = run.http.get(url, parse, validators=validators, accept=accept)
    if kept and response.not_modified:
        _, base, charset, body = kept
        headers = {"Content-Type": f"*/*; charset={charset}" if charset else ""}
        response = Response(base, 200, body, headers | {"Date": response.headers.get("Date", "")})
        response.encoding = run.source.charset
        response.parsed = parse(response)
    elif kept or response.validators:
        run.ledger.save_page(url, response.validators or "", response.url, response.charset, response.body)
    return response
