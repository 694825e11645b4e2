"""Reads MARC files, and decides between the copies of a record in a full export and its updates."""

import re
from collections.abc import Iterator
from contextlib import closing

from haywain.batch import Batch, Item, in_batches
from haywain.ledger.seen import Seen
from haywain.run import Run
from nodes.extract.documents import BLOCK, Document, Format, NoRecords
from nodes.extract.records import read_records
from nodes.sources.marc.binary import binary_records, is_binary
from nodes.sources.marc.keys import Part
from nodes.sources.marc.marcxml import xml_records
from nodes.sources.marc.settings import MarcSource

_HOLDINGS = ("u", "v", "x", "y")  # position 6 of the leader
_BATCH = 170  # records; fewer than usual, since each grows fivefold as it is mapped, and batches queue up
_DELETED = "deleted"  # in place of a record's origin


def parts_of(document: Document, id: str = "001", encoding: str | None = None) -> Iterator[Part]:
    with document.open() as file:
        start = file.read(BLOCK // 8)
        file.seek(0)
        is_xml = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
        if is_xml:
            yield from xml_records(file, document.charset, id)
        elif start.startswith(b"PK\x03\x04"):
            raise NoRecords("is a zip file; unpack it, and name the file or folder that it holds")
        elif is_binary(start) or start[:5].isdigit():
            yield from binary_records(file, id, encoding)
        elif start.strip():
            begins = " ".join(re.findall("[!-~]+", start[:60].decode("latin-1")))
            raise NoRecords(
                f'is neither ISO 2709 nor MARCXML: it begins "{begins}"; export it as one of these'
            )


def split_marc(document: Document, run: Run[MarcSource]) -> Iterator[Item]:
    id, holdings = run.source.id or "001", 0
    for number, (item, keys) in enumerate(parts_of(document, id, run.source.encoding), 1):
        if keys.kind in _HOLDINGS:  # they have numbers of their own, which may be those of other records
            holdings += 1
            continue
        if item.state != "ok" and item.id:
            item.detail = f"{run.http.redact(document.name)}, record {number:,}: {item.detail}"
        elif item.state == "ok" and not item.id:
            item.detail = f"It has no {id}; give it one, or name another field in the source's `id`."
        elif keys.status == "d":
            item = Item(item.id, state="deleted")
        item.datestamp = f"{keys.changed} {_DELETED if keys.status == 'd' else keys.origin}"
        yield item
    message = f"{run.http.redact(document.name)} has holdings records too ({holdings:,}), which are left out."
    if holdings and message not in run.result.messages:
        run.result.messages.append(message)


SUFFIXES = (".mrc", ".marc", ".dat", ".iso", ".utf8", ".xml", ".marcxml")
FORMAT = Format(split_marc, SUFFIXES, "application/marc, application/marcxml+xml, application/xml, */*;q=0.8")


def read_marc(run: Run[MarcSource]) -> Iterator[Batch]:
    with closing(Seen(in_memory=20_000)) as seen:  # few, since `drop_duplicates` holds the ids too
        for batch in read_records(run, FORMAT):
            if batch.items:
                _rank_copies(batch.items, seen)
                *earlier, last = in_batches(batch.items, _BATCH)
                batch.items = last.items
                yield from earlier
            yield batch
    if run.source.changes_only:
        run.result.listed_since = None


def _rank_copies(items: list[Item], seen: Seen) -> None:
    """Leaves in each item the datestamp by which `drop_duplicates` keeps the newest copy.

    Records of different origins are given one datestamp, so that they are reported as two with one id.
    Deleting a record often leaves its 005 as it was, so then the order of the files decides.
    """
    newest = seen.stamps([item.id for item in items])
    for item in items:
        changed, _, origin = (item.datestamp or "").partition(" ")
        if earlier := newest.get(item.id):
            then, _, earlier_origin = earlier.partition(" ")
            if _DELETED not in (origin, earlier_origin):
                changed = changed if origin == earlier_origin or not (origin and earlier_origin) else then
            elif not changed or changed == then.rstrip("+"):
                changed = f"{then}+"
        if not earlier or changed > then:
            newest[item.id] = f"{changed} {origin}"
        item.datestamp = changed or None
    seen.add(newest)
