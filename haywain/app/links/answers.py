"""A source's links, each with the answer that the ledger remembers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from haywain.chunks import chunks
from haywain.ledger.links import Answer, Links
from haywain.ledger.queries import CHUNK
from haywain.metadata.common import Common


class Link(NamedTuple):
    record: Common
    kind: str  # "url" or "thumbnail"
    url: str
    answer: Answer | None


def links_of(links: Links, records: Iterable[Common]) -> Iterator[list[Link]]:
    """In chunks, each of which is looked up only when it is asked for."""
    for chunk in chunks(records, CHUNK):
        found = [
            (one, kind, url) for one in chunk for kind in ("url", "thumbnail") if (url := getattr(one, kind))
        ]
        answers = links.answers(url for _, _, url in found)
        yield [Link(record, kind, url, answers.get((url, kind))) for record, kind, url in found]
