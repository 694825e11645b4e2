"""Keeps what `haywain publish` serves up to date with the published view."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import chain
from typing import Any
from urllib.parse import quote

import orjson
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from haywain import bookmark
from haywain.chunks import chunks
from haywain.code_digest import metadata_code
from haywain.config.source import Source
from haywain.files import ctime_of, replacing
from haywain.ledger.indexes import DiskMap
from haywain.ledger.offers import MARK, Offering, Offers
from haywain.ledger.published import Published, Row
from haywain.ledger.queries import CHUNK
from haywain.metadata.common import encode_common
from haywain.metadata.mods_writer.document import to_mods
from haywain.metadata.oai_formats import Packer
from haywain.record import Record
from haywain.result import Stage
from haywain.run import Run
from haywain.switch import read_switch
from haywain.workers import Job, in_order
from nodes.load.forgotten import describe_unconfirmed, has_caught_up, unconfirmed, why_to_keep
from nodes.load.offered import note_offered, offered_path, read_offered, restore_offered
from nodes.load.published import describe_outdated

_ALLOWED = ";/?:@&=+$,!*'()"  # in an OAI identifier, beside what `quote` always leaves
_MOST_AGAIN = 10_000  # with more records waiting than this, the next run goes through the whole view


def update_offers(run: Run[Any]) -> None:
    """Under the publish lock, once the view is up to date."""
    offers, view = Offers(run.ledger), Published(run.ledger)
    stored = offers.offering()
    rebuilt = run.ledger.note("rebuilt")
    if not (run.source.publish or stored or (rebuilt and offered_path(run).exists())):
        return
    announce_unpublishing(run)
    offering = _follow_config(run, offers, stored)
    restore_offered(run, offers)
    waiting = _confirm_copy(run, offers, offering) if offering.doubted else set()
    if offering.is_open and (offering.sent != view.last_sequence or offering.again):
        _follow_view(run, offers, offering, waiting)
    if not (offering.made_with or offering.again or view.has_any_made_otherwise(run.recipe)):
        offering.made_with = settings_digest(run.source, run.transforms.edition.name)
        with run.ledger.exclusive_transaction():
            offers.save_offering(offering)
    if offering.recalled == rebuilt or (offering.is_open and not has_caught_up(run)):
        return
    if _delete_forgotten(run, offers, offering):
        offering.recalled = rebuilt
    with run.ledger.exclusive_transaction():
        if offering.rebuilt != rebuilt:  # harvesters may have versions that it does not know
            offering.rebuilt, offering.since = rebuilt, offers.now()
        offers.save_offering(offering)


def announce_unpublishing(run: Run[Any]) -> None:
    """Before the offers follow the config, and in a dry run."""
    if not run.source.publish and (offering := Offers(run.ledger).offering()) and offering.is_open:
        run.result.messages.append(
            f"It was published, and has no `publish: true` in {run.workspace.file.name}, so OAI-PMH "
            "harvesters get the deletion of all its records. To publish them, put that key back."
        )


def _confirm_copy(run: Run[Any], offers: Offers, offering: Offering) -> set[str]:
    """Harvesters may have later versions. Gives the records that must not replace those yet."""
    ids = unconfirmed(run, offering.doubted) if offering.is_open else set()
    if ids and (live := {*run.ledger.select.with_ids(ids).live().digests()}):
        run.fall_short(f"OAI-PMH: {describe_unconfirmed(run, live)}")
        return live
    with run.ledger.exclusive_transaction():
        offering.since, offering.doubted = offers.now(), 0
        offers.save_offering(offering)
    run.result.messages.append("Its output was restored or copied, so harvesters get all of it again.")
    return set()


def settings_digest(source: Source, edition: str | None) -> str:
    """Of all that the user can edit to change what is offered."""
    keys = [source.origin(), source.content_keys(), source.provider, source.vocabulary, source.rules]
    return xxh3_64_hexdigest(encode_common([edition, keys]))


def _delete_forgotten(run: Run[Any], offers: Offers, offering: Offering) -> bool:
    """Offers the deletion of each record that only an earlier ledger knew. False if the guard holds that."""
    start = f"oai:{offering.identifier}" if offering.identifier else ""
    listed = ((start + name if name[0] == ":" else name, "live" * live) for name, live in read_offered(run))
    with closing(DiskMap(listed)) as forgotten:
        for some in chunks(offers.between(0, offers.now(), with_documents=False), CHUNK):
            forgotten.take(offer.name for offer in some)
        number = sum(bool(live) for _, live in forgotten) if offering.is_open else 0
        if number and (why := why_to_keep(run, number, Published(run.ledger).count)):
            run.fall_short(f"OAI-PMH harvesters were given {number:,} records that the ledger lacks. {why}")
            return False
        for names in chunks((name for name, _ in forgotten), CHUNK):
            bookmark.advance(run, writes=True)
            with run.ledger.exclusive_transaction():
                offers.replace((name, None) for name in names)
                note_offered(run, dict.fromkeys(names, False))
    return True


def _follow_view(run: Run[Any], offers: Offers, offering: Offering, waiting: set[str]) -> None:
    view = Published(run.ledger)
    bookmark.advance(run, writes=True)  # so that a copy of the ledger from before now is noticed
    with run.ledger.exclusive_transaction():
        _save_with_new_mark(run, offers, offering)
    run.result.stage = stage = Stage("OAI-PMH records", view.count_since(offering.sent))
    again, offering.again = view.with_ids(offering.again), []
    pages = chain([again], view.pages_since(offering.sent))
    outdated, starts_over = set[str](), False
    for rows, documents in in_order((rows, _job(run, offering, rows, outdated, waiting)) for rows in pages):
        run.check_cancelled()
        offering.sent = offering.sent if rows is again else rows[-1].sequence
        if starts_over := starts_over or len(offering.again) > _MOST_AGAIN:
            offering.sent, offering.again = 0, []
        with run.ledger.exclusive_transaction():
            note_offered(run, offers.save(documents))
            offers.save_offering(offering)
        stage.done += len(rows)
    run.result.stage = None
    if outdated:
        run.result.messages.append(f"OAI-PMH: {describe_outdated(run, len(outdated))}")


def _follow_config(run: Run[Any], offers: Offers, stored: Offering | None) -> Offering:
    source, publisher = run.source, run.workspace.publisher
    old = stored or Offering(source.owner, None)
    new = replace(old, owner=source.owner, is_open=source.publish, code=metadata_code())
    new.identifier = publisher.identifier if publisher else old.identifier
    earlier = saved.sets if (saved := bookmark.read_bookmark(run.workspace, source)) else []
    new.names = list(dict.fromkeys([*old.names, *earlier, *([source.name] if source.publish else [])]))
    if new.made_with != settings_digest(source, run.transforms.edition.name):
        new.made_with = ""
    # Harvesters have been told of deletions, so each record must come back as a new one would.
    comes_back = (switch := read_switch(run.folder)).is_hidden and source.publish
    is_copy = stored and stored.mark != ctime_of(run.folder / MARK)
    is_rebuilt = old.rebuilt != run.ledger.note("rebuilt")
    if new == stored and not (is_copy or comes_back):
        return new
    if new.owner != old.owner:
        bookmark.path_of(run.workspace, old.owner).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            offered_path(run, old.owner).replace(offered_path(run))
    with run.ledger.exclusive_transaction():
        if new.identifier and not old.identifier:
            offers.complete_names(f"oai:{new.identifier}")
        if is_moved := new.owner != old.owner or old.identifier not in (None, new.identifier):
            run.result.messages.append("Its OAI-PMH identifiers have changed; the old ones are deleted.")
        if is_emptied := is_moved or comes_back or not new.is_open:
            for some in chunks(offers.between(0, offers.now(), with_documents=False), CHUNK):
                note_offered(run, offers.save({offer.name: None for offer in some}))
        if is_emptied or new.code != old.code:  # only what differs gets a new datestamp
            new.sent, new.again = 0, []
        if is_copy:
            new.doubted = run.ledger.note("rebuilt") if is_rebuilt else run.number
        _save_with_new_mark(run, offers, new)
    bookmark.advance(run, writes=True)
    if comes_back:
        run.ledger.flush()
        switch.flipped().save(run.folder)
    return new


def _save_with_new_mark(run: Run[Any], offers: Offers, offering: Offering) -> None:
    with replacing(mark := run.folder / MARK) as file:
        file.write(b"%d\n" % offers.now())
    offering.mark = ctime_of(mark)
    offers.save_offering(offering)


def _job(
    run: Run[Any], offering: Offering, rows: Sequence[Row], outdated: set[str], waiting: set[str]
) -> Job[dict[str, bytes | None]]:
    """Adds to `outdated` the ids that wait to be mapped again."""
    ledger, due = run.ledger, dict[str, tuple[bytes, Record] | None]()
    outdated |= Published(ledger).made_otherwise(rows, run.recipe)
    records = ledger.records(ledger.entries(row.id for row in rows if row.line).values())
    # Read after the records, since a push or a harvest in another process may be changing them.
    entries, reached = ledger.entries(records), Published(ledger).position[1:]
    start = f"{'oai:' + offering.identifier if offering.identifier else ''}:{quote(offering.owner)}:"
    for row in rows:
        is_unchecked = row.line and (entries[row.id].revision, entries[row.id].key) > reached  # by its rules
        if is_unchecked or (row.line and (row.id in outdated or row.id in waiting)):
            offering.again.append(row.id)
        else:
            due[start + quote(row.id, _ALLOWED)] = (row.line, records[row.id]) if row.line else None
    return Job(_documents, due, run.source.mods, records=len(due))


def _documents(
    due: dict[str, tuple[bytes, Record] | None], crosswalk: dict[str, str]
) -> dict[str, bytes | None]:
    pack = Packer().pack
    return {name: one and pack(orjson.loads(one[0]), to_mods(one[1], crosswalk)) for name, one in due.items()}
