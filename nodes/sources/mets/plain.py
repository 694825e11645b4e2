"""Documents that are read where they are: a file, a plain folder, or URLs."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from haywain.batch import Batch, Item, in_batches
from haywain.errors import Incomplete, Unreadable
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.run import Run
from nodes.sources.mets.documents import NotMets, documents_of
from nodes.sources.mets.folder import Folder, MetsFile
from nodes.sources.mets.items import ItemBuilder
from nodes.sources.mets.manifest import FileContext, FileScanner
from nodes.sources.mets.moved import Ids
from nodes.sources.mets.settings import MetsSource


def read_plain(run: Run[MetsSource], path: Path) -> Iterator[Batch]:
    folder = Folder(run, path)
    files, skipped = folder.files, list(folder.skipped())
    if not folder.bad_bags and all(isinstance(file.fault, NotMets) for file in files):
        found = [*(item.detail for item in skipped), *(f"{file.name} {file.fault}." for file in files), ""]
        raise Incomplete(
            f"There is no METS document in {path}; check the source's `path`. {found[0]}".strip()
        )
    run.announce(len(skipped) + len(folder.bad_bags))
    run.result.messages += [item.detail or "" for item in skipped[:20]]
    yield from in_batches(skipped)
    bad_bags = list(folder.bag_failures())
    ids = Ids(run, files, unread=tuple(prefix for _, prefix in bad_bags))
    for item, prefix in bad_bags:  # its records keep their last good versions
        own = [one.id for one in run.ledger.select.starting_with(prefix).all()]
        yield Batch([item], present=own + ids.under(prefix))
    yield from _read(run, files, ids)


def read_urls(run: Run[MetsSource]) -> Iterator[Batch]:
    files = []
    for url in run.source.url:
        try:
            response = run.http.get(url, _check, accept="application/xml, text/xml, */*")
        except FetchError as error:
            run.fall_short(str(error))
            continue
        read = partial(documents_of, response.body, response.charset)
        files.append(MetsFile(run.http.redact(url), read, replace(FileContext.of(run), url=response.url)))
    yield from _read(run, files, Ids(run, files))


def _check(response: Response) -> None:
    for _ in documents_of(response.body, response.charset):
        pass


def _read(run: Run[MetsSource], files: list[MetsFile], ids: Ids) -> Iterator[Batch]:
    run.announce(sum(1 if file.fault else file.objids.total() for file in files))
    builder = ItemBuilder(run, "")
    yield from builder.batches(item for file in files for item in _items(run, builder, file, ids))
    for file in files:
        if file.fault:  # its records keep their last good versions
            yield Batch(present=_earlier_ids(run, file) + ids.under(file.name))
    # Nor does this listing cover what came through a batch set, when `path` was one.
    yield Batch(present=[submission.id for submission in builder.submissions.with_scope()])
    run.listed_everything()


def _items(run: Run[MetsSource], builder: ItemBuilder, file: MetsFile, ids: Ids) -> Iterator[Item]:
    if file.fault:
        item, complaint = Item(file.name), f"{file.name} {file.fault}"
        if isinstance(file.fault, NotMets) and not _earlier_ids(run, file):
            item.set_aside("excluded", "NOT_METS", f"{complaint}. Take it away if it does not belong here.")
        else:
            item.set_aside("unfetched", "UNREADABLE", f"{complaint}; correct it and run again.")
        yield item
        return
    if not file.objids:
        run.result.messages.append(f"{file.name} holds no METS document.")
    try:
        for document, found in zip_longest(file.read(), file.found):
            if not (document and found and file.place_of(document) == file.place_of(found)):
                raise Unreadable("changed")
            if (id := ids.by_place.get(file.place_of(found), "")) in ids.copies:
                item, remedy = Item(id), "remove one of the two, or give this one an OBJID of its own"
                item.set_aside("unfetched", "COPY", f"{file.name} is a copy of {ids.copies[id]}; {remedy}.")
                yield item
            elif id:
                scanner = FileScanner(document, file.context)
                item = builder.item(builder.by_name(id), scanner, fresh=False)
                item.repairs = scanner.warnings
                yield item
    except Unreadable:
        run.fall_short(f"{file.name} changed while it was read; run again.")


def _earlier_ids(run: Run[MetsSource], file: MetsFile) -> list[str]:
    return [entry.id for entry in run.ledger.select.within(file.name).live().all()]
