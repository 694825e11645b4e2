"""The reader of every source type whose documents each hold many records."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from haywain.baseline import SHOWS_LOSSES
from haywain.batch import DUPLICATE_ID, IF_COMPLETE, Batch, Entry, Item
from haywain.errors import Incomplete
from haywain.run import Run
from nodes.extract.details import Details
from nodes.extract.documents import Document, Format
from nodes.extract.filter_names import FilterNames
from nodes.extract.left_out import LeftOut
from nodes.extract.link_ids import with_lasting_ids
from nodes.extract.looks import TO_REMOVE, Look, until_still
from nodes.extract.paging import PagedLists
from nodes.extract.service_errors import unless_stub
from nodes.extract.settings import DocumentSource, ServiceSource
from nodes.extract.signs import read_signs
from nodes.extract.unpaged import SIZES, Documents

_RECEIPTS = "extract.documents"  # a note: what the last harvest read, if it was complete

Complete = Callable[[Iterator[Batch]], Iterator[Batch]]  # from what is listed to the records


def read_records(run: Run[DocumentSource], format: Format) -> Iterator[Batch]:
    """A record is gone only if further looks at the source confirm that, and nothing else could be it."""
    is_paged = isinstance(run.source, ServiceSource) and run.source.is_paged and not run.path
    deleted: set[str] = set()
    left_out, names = LeftOut(run), FilterNames(run)
    format = replace(format, split=partial(_split_with_signs, format, deleted, left_out, names))
    with closing(Details(run, format)) as details:
        read = _read_pages if is_paged else _read_documents
        empty = yield from read(run, format, lambda listed: details.of(left_out.marked(listed)))
        yield from details.finish()
    yield from names.finish()
    if deleted:
        yield from run.until_stored()
        _report_undeleted(run, deleted)
    if run.pushed or empty is None:
        return
    yield from left_out.finish()
    yield from run.until_stored()
    if _has_absent(run) and not run.result.causes:
        if twin := next(_twins(run), None):
            run.fall_short(
                f"Two different records have the id {twin.id}, and one may be a record that is no longer "
                "listed, so nothing is deleted; give each an id of its own, or correct `id`."
            )
        elif empty and not run.options.accept_deletions:
            run.fall_short(
                f"{empty[0]} holds no records, so nothing is deleted. If that is right, "
                f"run `haywain run {run.source.name} --accept-deletions`."
            )
    run.listed_everything()


def _split_with_signs(
    format: Format,
    deleted: set[str],
    left_out: LeftOut,
    names: FilterNames,
    document: Document,
    run: Run[Any],
) -> Iterator[Item]:
    """An answer in any format may be one page of several. The ids of undated tombstones go to `deleted`."""
    count, document.check_names = 0, names.check
    items = format.split(document, run)
    for item in map(unless_stub, items) if isinstance(run.source, ServiceSource) else items:
        count += 1
        if item.state == "deleted" and not item.datestamp:
            deleted.add(item.id)
        yield item
    left_out.add(document.marks)
    if not run.pushed:  # a push never stands for the whole list
        read_signs(document, run.source, count)


def _read_documents(
    run: Run[DocumentSource], format: Format, complete: Complete
) -> Generator[Batch, None, list[str] | None]:
    """Returns the names of the documents that are empty, or None if all are as last time."""
    with closing(Documents(run, format)) as documents:
        if run.pushed:
            yield from complete(documents.read())
            if documents.empty and not run.result.causes:
                raise Incomplete(f"{documents.empty[0]} holds no records; send at least one.")
            return None
        mapping, receipts = run.ledger.note(_RECEIPTS, [None, {}])
        if mapping == run.mapping and run.options.limit is None and documents.are_as(receipts):
            _count_as_unchanged(run)
            run.result.shows_losses = run.ledger.note(SHOWS_LOSSES, False)
            return None
        run.ledger.save_notes({_RECEIPTS: None})
        yield from complete(with_lasting_ids(run, documents.read()))
        yield from run.until_stored()
        _report_doubts(run, documents.doubts)
        if documents.sizes and not run.result.causes:
            yield Batch(notes={SIZES: documents.sizes})
        if _has_absent(run) and not run.result.causes and not documents.are_as(documents.receipts):
            # Either reading keeps a record alive, so the ledger then matches neither. This one adds none,
            # because ids that change with every request would give each record twice.
            yield from complete(_unmet(run, documents.read(), only_known=True))
        elif run.source.is_self_contained and not (documents.name_files or run.result.causes):
            yield Batch(notes={IF_COMPLETE: {_RECEIPTS: [run.mapping, documents.receipts]}})
        if documents.empty and len(documents.empty) == len(documents.receipts):
            _report_nothing_found(run, documents.empty[0])
        elif documents.empty:
            count, name = len(documents.empty), run.http.redact(documents.empty[0])
            run.result.messages.append(f"Some documents hold no records ({count:,}, such as {name}).")
        return documents.empty


def _read_pages(
    run: Run[Any], format: Format, complete: Complete
) -> Generator[Batch, None, list[str] | None]:
    lists = PagedLists(run, format)

    def read(look: Look) -> Iterator[Batch]:
        batches = with_lasting_ids(run, lists.read(look), is_second_look=look.number > 0)
        yield from complete(_unmet(run, batches) if look.number else batches)
        yield from run.until_stored()
        if run.result.causes:
            look.confirmations_needed = 0
        elif _has_absent(run):
            look.confirmations_needed = TO_REMOVE + lists.has_started_over

    if (yield from until_still(run, " and ".join(run.source.url[:2]), read)):
        lists.report_gaps()
    _report_doubts(run, lists.doubts)
    if len(lists.empty) == len(run.source.url):
        _report_nothing_found(run, lists.empty[0])
    return lists.empty


def _unmet(run: Run[Any], batches: Iterator[Batch], *, only_known: bool = False) -> Iterator[Batch]:
    """Of a further look, only what the earlier ones have not settled.

    A record that was edited while its list moved looks like two with one id, until it comes alone.
    """
    twins, met = {entry.id for entry in _twins(run)}, set()
    for batch in batches:
        entries = run.ledger.entries(item.id for item in batch.items)
        for item in (item for item in batch.items if item.id in twins):
            item.confirmed = item.id not in met
            met.add(item.id)
        settled = {id for id, entry in entries.items() if entry.listed >= run.number} - twins
        items = [item for item in batch.items if item.id in entries or not only_known]
        yield Batch([item for item in items if item.id not in settled], notes=batch.notes)


def _report_undeleted(run: Run[Any], deleted: set[str]) -> None:
    """Nothing orders the copies of these records, so a live one has outlasted its deletion."""
    entries = run.ledger.entries(deleted).values()
    if ids := [one.id for one in entries if one.listed == run.number and not one.gone and one.state == "ok"]:
        run.fall_short(
            f"Some records come both as live and as deleted or internal ({len(ids):,}, such as {min(ids)}), "
            "so they stay. Remove the outdated copy or, for MARC files and their updates, use `type: marc`."
        )


def _report_doubts(run: Run[Any], doubts: list[str]) -> None:
    if doubts and not run.options.accept_deletions and _has_absent(run):
        run.fall_short(
            f"{doubts[0]}, so nothing is deleted. If the missing records have really gone, "
            f"run `haywain run {run.source.name} --accept-deletions`."
        )


def _report_nothing_found(run: Run[Any], name: str) -> None:
    if not (run.result.causes or run.options.accept_deletions or run.result.announced == 0):
        run.fall_short(
            f"{name} holds no records. Check the source's settings; if it is really empty, "
            f"run `haywain run {run.source.name} --accept-deletions`."
        )


def _has_absent(run: Run[Any]) -> bool:
    return bool(run.ledger.select.unlisted_since(run.number).first(1).count())


def _twins(run: Run[Any]) -> Iterator[Entry]:
    entries = chain.from_iterable(run.ledger.select.with_problems())
    return (entry for entry in entries if entry.reason == DUPLICATE_ID and entry.listed >= run.number)


def _count_as_unchanged(run: Run[Any]) -> None:
    select, outcomes = run.ledger.select, run.result.outcomes
    outcomes.add("unchanged", run.ledger.live_count - select.with_problems().live().count())
    outcomes.add("excluded", select.excluded().count())
