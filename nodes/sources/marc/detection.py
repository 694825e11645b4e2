"""Knowing a file of MARC records."""

from contextlib import suppress
from io import BytesIO
from itertools import islice

from haywain.batch import XML
from haywain.errors import Unreadable
from haywain.http.client import Client
from haywain.http.response import Response
from haywain.pipeline import Detector, Offer
from nodes.extract.documents import BLOCK, Document
from nodes.extract.paging import next_link
from nodes.sources.marc.keys import Part
from nodes.sources.marc.marcxml import root_name
from nodes.sources.marc.parts import parts_of

SAMPLE = 200  # records
_IDS = ("001", "907a", "999c", "035a", "010a")  # the second is Sierra's number, and the third Koha's


def recognise(url: str, response: Response, http: Client) -> Offer | None:
    start = response.body[:BLOCK]
    # In an envelope, such as SRU's, the records may have further pages.
    if response.status >= 400 or not (parts := _sample(start, response.charset, "001")):
        return None
    if (is_xml := parts[0][0].media_type == XML) and root_name(start) not in ("collection", "record"):
        return None
    if is_xml and next_link(response.headers):  # `type: xml` turns the pages
        return None
    id = next((id for id in _IDS if _identifies(_sample(start, response.charset, id))), "001")
    return Offer(f"MARC records in {'XML' if is_xml else 'ISO 2709'}", {"url": url, "id": id != "001" and id})


def _sample(start: bytes, charset: str | None, id: str) -> list[Part]:
    parts: list[Part] = []
    with suppress(Unreadable):  # a longer file ends early here
        parts.extend(islice(parts_of(Document("", BytesIO(start), charset=charset), id), SAMPLE))
    return [part for part in parts if part[0].raw or part[0].reason == "UNKNOWN_ENCODING"]


def _identifies(parts: list[Part]) -> bool:
    """A few records may lack it, and that is for the run to report."""
    return len({keys.id for _, keys in parts if keys.id}) > 0.8 * len(parts)


detector = Detector(recognise)
