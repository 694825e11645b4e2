"""Keeps what `haywain publish` serves up to date with the published view."""

from collections.abc import Sequence
from itertools import chain
from typing import Any
from urllib.parse import quote

import orjson
from msgspec.structs import replace

from haywain import bookmark
from haywain.config.workspace import is_outdated
from haywain.ledger.offers import Offering, Offers
from haywain.ledger.published import Published, Row
from haywain.metadata.mods_writer.document import to_mods
from haywain.metadata.oai_formats import Packer
from haywain.record import Record
from haywain.result import Stage
from haywain.run import Run
from haywain.workers import Job, in_order

_ALLOWED = ";/?:@&=+$,!*'()"  # in an OAI identifier, beside what `quote` always leaves


def update_offers(run: Run[Any]) -> None:
    """Under the publish lock, once the view is up to date."""
    offers, view = Offers(run.ledger), Published(run.ledger)
    stored = offers.offering()
    if not (run.source.publish or (stored and stored.is_open)):
        return
    offering = _follow_config(run, offers, stored)
    if not offering.is_open or (offering.sent == view.last_sequence and not offering.again):
        return
    bookmark.advance(run, writes=True)  # so that a copy of the ledger from before now is noticed
    run.result.stage = stage = Stage("OAI-PMH records", view.count_since(offering.sent))
    again, offering.again = view.with_ids(offering.again), []
    pages = chain([again], view.pages_since(offering.sent))
    for rows, documents in in_order((rows, _job(run, offering, rows)) for rows in pages):
        run.check_cancelled()
        offering.sent = offering.sent if rows is again else rows[-1].sequence
        with run.ledger.exclusive_transaction():
            offers.save(documents)
            offers.save_offering(offering)
        stage.done += len(rows)
    run.result.stage = None


def _follow_config(run: Run[Any], offers: Offers, stored: Offering | None) -> Offering:
    source, publisher = run.source, run.workspace.publisher
    old = stored or Offering(source.owner, None)
    new = replace(old, owner=source.owner, is_open=source.publish, rebuilt=run.ledger.note("rebuilt"))
    new.identifier = publisher.identifier if publisher else old.identifier
    new.names = list(dict.fromkeys([*old.names, *([source.name] if source.publish else [])]))
    if stored and new != stored and is_outdated(run.workspace, source):
        return stored
    if new != stored:
        with run.ledger.exclusive_transaction():
            if new.identifier and not old.identifier:
                offers.complete_names(f"oai:{new.identifier}")
            if not new.is_open or new.owner != old.owner or old.identifier not in (None, new.identifier):
                offers.delete_all()
                new.sent, new.again = 0, []
            if stored and new.rebuilt != old.rebuilt:  # harvesters may have versions that it does not know
                new.since = offers.now()
            offers.save_offering(new)
    return new


def _job(run: Run[Any], offering: Offering, rows: Sequence[Row]) -> Job[dict[str, bytes | None]]:
    ledger, due = run.ledger, dict[str, tuple[bytes, Record] | None]()
    records = ledger.records(ledger.entries(row.id for row in rows if row.line).values())
    # Read after the records, since a push or a harvest in another process may be changing them.
    entries, reached = ledger.entries(records), Published(ledger).position[1:]
    start = f"{'oai:' + offering.identifier if offering.identifier else ''}:{quote(offering.owner)}:"
    for row in rows:
        if row.line and (entries[row.id].revision, entries[row.id].key) > reached:
            offering.again.append(row.id)  # its rules have not been checked yet
        else:
            due[start + quote(row.id, _ALLOWED)] = (row.line, records[row.id]) if row.line else None
    return Job(_documents, due, run.source.mods, records=len(due))


def _documents(
    due: dict[str, tuple[bytes, Record] | None], crosswalk: dict[str, str]
) -> dict[str, bytes | None]:
    pack = Packer().pack
    return {name: one and pack(orjson.loads(one[0]), to_mods(one[1], crosswalk)) for name, one in due.items()}
