"""Proposes the keys for a JSON document that no other type knows."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

import ijson

from haywain.errors import HaywainError, Incomplete, Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.jsonpaths import encode_exactly, parse_exactly, records_in
from haywain.metadata.links import is_web
from haywain.pipeline import Detector, Offer
from nodes.extract.clues import LIST_NAME, propose_id, propose_paging
from nodes.extract.documents import STREAM_FROM
from nodes.extract.service_errors import check_json
from nodes.extract.signs import header_clues
from nodes.sources.json.reading import has_lines
from nodes.sources.json.shapes import clues_in, is_keyed_at, likely_list, rival_of, single_values

SAMPLE = 1_000  # records


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    start = response.body[:STREAM_FROM]
    try:
        if is_lines := has_lines(start):
            lines = start.splitlines()[: None if start == response.body else -1][:SAMPLE]
            value: Any = [parse_exactly(line) for line in lines if line.strip()]
        else:
            value = parse_exactly(start, response.charset) if start == response.body else _beginning(start)
        selector, records = likely_list(value) or (None, [value])
        check_json(value, is_record=not selector)
    except Unreadable:
        return None
    if response.status >= 400 or not (selector or isinstance(value, dict)):
        return None
    clues = [*clues_in(value if selector else None), *header_clues(response.headers)]
    sample = records[: None if is_lines or start == response.body else -1][:SAMPLE]
    # JSON that was made from XML has an object, and no array, on a page with one record.
    proposed = re.sub(r"(?i)(?<=\.)(record|item|entry)\[\*\]$", r"\1", selector or "$")
    keys = {"url": url, "records": None if proposed == "$" else proposed}

    def records_at(page: str) -> set[bytes]:
        listed = records_in(parse_exactly(http.get(page, retries=0).body), selector) or []
        return {encode_exactly(one.get("id", one) if isinstance(one, dict) else one) for one in listed}

    keys |= propose_paging(url, clues, len(records), records_at)
    if selector and sample and all(type(one) in (str, int) for one in sample):
        detail = _detail_url(url, selector, str(sample[0]), http)
        if detail or re.search(r"(?i)(ids?|identifiers)\W*$", selector):
            return Offer("a list of ids in JSON", keys | {"detail": detail})
    if sample and all(isinstance(one, list) for one in sample):
        raise HaywainError(
            f"Its rows at {selector} are arrays, whose values have no names. "
            "Give the address of the same data as CSV, or as JSON objects."
        )
    keys |= {"id": propose_id(list(map(single_values, sample)))}
    if selector and not keys["id"] and is_keyed_at(value, selector):
        raise HaywainError(
            f"Its records at {selector} have their ids only as keys, which `id` cannot select. "
            "Ask for a form in which each record holds its id."
        )
    is_listed = selector and (selector in ("$", "$[*]") or LIST_NAME(re.findall(r"\w+", selector)[-1]))
    if not (is_listed or (keys["id"] and (selector or url.startswith("file:")))):
        return None
    if selector and (rival := rival_of(value, selector, records)):
        raise HaywainError(
            f'Its records may be at `records: "{selector}"` or at `records: "{rival}"`. '
            "Write a source with `type: json` and the right one, or a source for each."
        )
    return Offer("records in JSON Lines" if is_lines else "records in JSON", keys)


def _detail_url(url: str, selector: str, id: str, http: Client) -> str | None:
    """Records are mostly below the list's own address, or beside it under their name, as objectIDs are."""
    if is_web(id):
        return "{id}"
    address = urlsplit(url)._replace(query="", fragment="").geturl().rstrip("/")
    kind = re.search(r"(?i)([a-z]+?)_?ids\W*$", selector)
    beside = [f"{address.rpartition('/')[0]}/{kind[1]}s"] if kind and address.count("/") > 2 else []
    for folder in dict.fromkeys([*beside, address]) if is_web(url) else ():
        with suppress(Incomplete, Unreadable):
            check_json(
                value := parse_exactly(http.get(f"{folder}/{quote(id)}", retries=0).body), is_record=True
            )
            if id in single_values(value).values():
                return f"{folder}/{{id}}"
    return None


def _beginning(start: bytes) -> Any:
    """As much of a large document as these bytes hold."""
    builder = ijson.ObjectBuilder()
    with suppress(ijson.JSONError, UnicodeDecodeError):
        for event in ijson.basic_parse(start.removeprefix(b"\xef\xbb\xbf")):
            builder.event(*event)
    return getattr(builder, "value", None)


detector = Detector(recognise, is_generic=True)
