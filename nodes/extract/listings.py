"""Listings, such as collections and feeds, which are only downloaded again when they have changed."""

from collections.abc import Callable
from typing import Any

from haywain.http.response import Response, header_link
from haywain.run import Run


def fetch_listing(
    run: Run[Any], url: str, parse: Callable[[Response], Any], accept: str, *, afresh: bool = False
) -> Response:
    """Where the provider answers "not modified", the ledger's copy stands in. `afresh` asks for all."""
    kept = run.ledger.page(url)
    validators = kept[0] if kept and not (afresh or run.options.full) else None
    response = run.http.get(url, parse, validators=validators, accept=accept)
    is_paged = header_link(response.headers, "next|last|prev|previous")  # validators speak only for the body
    if is_paged and response.not_modified:
        return fetch_listing(run, url, parse, accept, afresh=True)
    if kept and response.not_modified:
        _, base, charset, body = kept
        headers = {"Content-Type": f"*/*; charset={charset}" if charset else ""}
        headers |= {name: response.headers.get(name, "") for name in ("Date", "Age")}
        response = Response(base, 200, body, headers)
        response.encoding = run.source.charset
        response.parsed = parse(response)
    elif kept or response.validators:
        validators = None if is_paged else response.validators
        run.ledger.save_page(url, validators or "", response.url, response.charset, response.body)
    return response
