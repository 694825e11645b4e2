"""Reads MARC files: a full export, its updates, or both."""

from collections.abc import Iterator
from contextlib import closing
from io import BytesIO
from itertools import chain

from haywain.baseline import settled_origin
from haywain.batch import Batch, Item, in_batches
from haywain.decoding import encoding_of
from haywain.ledger.seen import Seen
from haywain.metadata.marc.iso2709 import MEDIA_TYPE
from haywain.run import Run
from nodes.extract.documents import Document, Format
from nodes.extract.records import read_records
from nodes.extract.unpaged import identified
from nodes.sources.marc.copies import REWRITTEN, STORED, Copies, label_of
from nodes.sources.marc.deletions import APPLIED, forgotten_deletions
from nodes.sources.marc.exports import Exports
from nodes.sources.marc.parts import parts_of
from nodes.sources.marc.settings import MarcSource

# By position 6 of the leader. They describe no work, and their numbers may be those of other records.
_LEFT_OUT = dict.fromkeys("uvxy", "holdings") | {"z": "authority", "w": "classification", "q": "community"}
_BATCH = 170  # records; fewer than usual, since each grows fivefold as it is mapped, and batches queue up


def split_marc(document: Document, run: Run[MarcSource]) -> Iterator[Item]:
    id, name, left_out = run.source.id or "001", run.http.redact(document.name), dict[str, int]()
    document.left_out = []
    stated = None if run.source.encoding else _stated_encoding(document)
    for number, (item, keys) in enumerate(parts_of(document, id, run.source.encoding or stated), 1):
        if stated and item.media_type == MEDIA_TYPE:
            item.context = {"encoding": stated}
        if kind := _LEFT_OUT.get(keys.kind):
            left_out[kind] = left_out.get(kind, 0) + 1
            document.left_out.append(keys.id)  # they count towards an announced total
            continue
        if item.state != "ok" and item.id:
            item.detail = f"{name}, record {number:,}: {item.detail}"
        elif item.state == "ok" and not item.id:
            item.detail = f"It has no {id}; give it one, or name another field in the source's `id`."
        elif keys.status == "d":
            item = Item(item.id, state="deleted")
        item.datestamp = label_of(keys, name)
        yield item
    for kind, count in left_out.items():
        run.result.messages.append(f"{name} has {kind} records ({count:,}), which are left out.")


def _stated_encoding(document: Document) -> str | None:
    """Servers add UTF-8 or Latin-1 to any file, and one in MARC-8 too. Any other charset is meant."""
    encoding = encoding_of(document.charset)
    return None if encoding in ("utf-8", "cp1252") else encoding


SUFFIXES = (".mrc", ".marc", ".dat", ".iso", ".utf8", ".xml", ".marcxml")
_ACCEPT = "application/marc, application/marcxml+xml, application/xml, */*;q=0.8"


def read_marc(run: Run[MarcSource]) -> Iterator[Batch]:
    source, has_new_ids = run.source, not run.pushed and run.source.has_other_id(settled_origin(run.ledger))
    may_go_back = not source.changes_only and (run.options.accept_deletions or run.baseline.has_new_scope)
    if not run.pushed and run.options.sample is None:
        yield from forgotten_deletions(run)
    is_first = run.number <= 1 and not (run.ledger.live_count or run.ledger.select.deleted().count())
    applied, digests, exports = run.ledger.note(APPLIED, []), set[str](), Exports()
    is_folder = bool(run.path and run.path.is_dir()) and not source.changes_only

    def split(document: Document, run: Run[MarcSource]) -> Iterator[Item]:
        if source.changes_only and not run.pushed:
            digests.add(digest := document.digest())
            if digest in applied:
                copies.applied.add(run.http.redact(document.name))
        items = split_marc(document, run)
        return exports.noting(document.name, items) if is_folder else items

    batches = read_records(run, Format(split, SUFFIXES, _ACCEPT))
    if source.changes_only and has_new_ids:
        batches = chain(batches, in_batches(_under_new_ids(run)))
    with closing(Seen(in_memory=20_000)) as seen:  # few, since `drop_duplicates` holds the ids too
        copies = Copies(run, seen, uses_ledger=not (is_first or run.pushed or has_new_ids or may_go_back))
        for batch in batches:
            if batch.items:
                if copies.has_met(batch.items):
                    yield from run.until_stored()
                *earlier, last = [*in_batches(copies.rank(batch.items), _BATCH)] or [Batch()]
                batch.items = last.items
                yield from earlier
            yield batch
    if is_folder:
        yield from run.until_stored()
        exports.check(run)
    if copies.rewritten:
        yield Batch(notes={REWRITTEN: sorted(copies.rewritten)})
    if copies.other_works:
        id, titles = min(copies.other_works.items())
        run.fall_short(
            f"Different works have the same id ({len(copies.other_works):,}, such as {id} for {titles}), "
            "and only the first is kept. Give each an id of its own or, if the newer is an update, "
            f"run `haywain run {source.name} --accept-deletions`."
        )
    if copies.foreign:
        run.fall_short(
            f"The 003 or 008 of some records ({len(copies.foreign):,}, such as {min(copies.foreign)}) shows "
            "another record than the one stored under that id, which stays. Give each catalogue a source of "
            f"its own or, to replace them, run `haywain run {source.name} --accept-deletions`."
        )
    if source.changes_only and copies.sent_again:
        yield from run.until_stored()
        entries = run.ledger.entries(copies.sent_again)
        if ids := copies.sent_again - {
            id for id, one in entries.items() if one.state != "deleted" and not one.gone
        }:
            run.result.messages.append(
                f"Some records stay deleted although a new file holds them ({len(ids):,}, such as "
                f"{min(ids)}). To bring one back, give it a later 005, and remove any file that deletes it."
            )
    if copies.passed_over:
        run.result.messages.append(
            f"Some deletions are ignored, since a copy has a later 005 ({len(copies.passed_over):,}, such as "
            f"{min(copies.passed_over)}). To delete such a record, give its deletion a later 005."
        )
    if copies.unknown:
        run.result.messages.append(
            f"Some deletions remove nothing, since no record has their id ({len(copies.unknown):,}, such as "
            f"{min(copies.unknown)}). Check that they write the id as the export does."
        )
    if digests and not run.result.causes:
        yield Batch(notes={APPLIED: sorted(digests)})
    if source.changes_only and not has_new_ids:
        run.result.listed_since = None
    if copies.outdated and not source.changes_only:
        run.fall_short(
            f"The files hold only older copies of records that are stored ({len(copies.outdated):,}, such as "
            f"{min(copies.outdated)}), so those stay as they are. Put the newer file back or, to go back, "
            f"run `haywain run {source.name} --accept-deletions`."
        )


def _under_new_ids(run: Run[MarcSource]) -> Iterator[Item]:
    """The stored records, whose files may be gone. With these, the run has listed all that is to stay."""
    for entries in run.ledger.select.unlisted_since(run.number):
        for old in run.ledger.items(entries):
            charset = (old.context or {}).get("encoding")
            items = split_marc(Document(STORED, BytesIO(old.raw or b""), charset=charset), run)
            yield from identified(run, f"The stored record {old.id}", items, old.base)
