"""Proposes the keys for an SRU server, or for an XML document that no other type knows."""

import re

from haywain import xml, xpaths
from haywain.errors import HaywainError, Refused, Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Offer
from nodes.extract.clues import LIST_NAME, propose_id, propose_paging
from nodes.extract.service_errors import check_xml
from nodes.extract.signs import header_clues
from nodes.extract.xml_clues import clues_in
from nodes.sources.xml import sru
from nodes.sources.xml.shapes import likely_list, others_like, single_values, usual_id

SAMPLE = 1_000  # records


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    if response.status >= 400 or (root := xml.read_beginning(response.body, response.charset)) is None:
        return None
    name, records = xml.local_name(root), xpaths.records_in(root, None, {})
    if name == "explainResponse":
        raise HaywainError(
            "That is an SRU server. Add a search to its address, such as "
            "?version=1.2&operation=searchRetrieve&query=maps&recordSchema=marcxml"
        )
    selector, records = (likely_list(root) if records == [root] else None) or (None, records)
    try:
        check_xml(root, is_record=records == [root])
    except Unreadable as error:
        if isinstance(error, Refused) or name == sru.ROOT:
            raise HaywainError(http.redact(f"{url} {error}.")) from None
        return None
    if records == [root] and not url.startswith("file:"):  # a folder may have a file for each record
        return None
    if selector:
        records = xpaths.records_in(root, selector := _for_all(root, selector, records), {})
    sample = records[:SAMPLE]
    ids = set(map(usual_id, sample))
    has_usual_ids = all(ids) and len(ids) == len(sample)
    keys = {
        "url": url,
        "records": selector,
        "id": None if has_usual_ids else propose_id([*map(single_values, sample)]),
    }
    if name == sru.ROOT:
        is_plain = sru.asks_sru(url) or url.startswith("file:")
        return Offer(
            "the results of an SRU search", keys | {"url": url if is_plain else sru.with_paging(url)}
        )
    clues = [*(clues_in(root, records) if selector else ()), *header_clues(response.headers)]

    def records_at(page: str) -> set[bytes]:
        listed = xpaths.records_in(xml.read(http.get(page, retries=0).body).root, selector, {})
        return {usual_id(one).encode() or xml.to_bytes(one) for one in listed}

    return Offer("records in XML", keys | propose_paging(url, clues, len(records), records_at))


def _for_all(root: xml.Element, selector: str, records: list[xml.Element]) -> str:
    """The selector, widened to the same list at other depths. Raises HaywainError if another fits as well."""
    others = others_like(root, records)
    (parent, _, kind), rival = selector.rpartition("/"), " | ".join([selector, *others])
    places = (other.rpartition("/") for other in others)
    if not others:
        own = {name: text for name, text in single_values(root).items() if "/" not in name}
        is_record = propose_id([own]) and any(re.search("(?i)title|name", name) for name in own)
        if LIST_NAME(kind) or not is_record:
            return selector
        rival = "/*"
    elif all(name == kind and (at.startswith(parent) or parent.startswith(at)) for at, _, name in places):
        is_all = xpaths.records_in(root, f"//{kind}", {}) == xpaths.records_in(root, rival, {})
        return f"//{kind}" if is_all else rival
    raise HaywainError(
        f'Its records may be at `records: "{selector}"` or at `records: "{rival}"`. '
        "Write a source with `type: xml` and the right one."
    )


detector = Detector(recognise, is_generic=True)
