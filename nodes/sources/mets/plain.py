"""Documents that are read where they are: a file, a plain folder, or URLs."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from haywain.batch import Batch, Item
from haywain.errors import Incomplete, RecordError, Unreadable
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.run import Run
from nodes.extract.files import find_files
from nodes.extract.locations import Locator, is_url
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES, MetsDocument, NotMets, documents_in, documents_of
from nodes.sources.mets.items import ItemBuilder
from nodes.sources.mets.manifest import FileContext, FileScanner
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import in_number_order, printable_name


class MetsFile:
    """A file or response, which is read through once to check it and to see what it holds."""

    def __init__(self, name: str, read: Callable[[], Iterator[MetsDocument]], context: FileContext) -> None:
        self.name, self.read, self.context = name, read, context
        self.objids: Counter[str] = Counter()
        self.named: set[Path] = set()  # XML files that are its content
        self.updates = False
        self.fault: Unreadable | None = None
        try:
            for document in read():
                self.objids[document.objid] += 1
                self.updates = document.command in UPDATES
                self._note_content(document)
        except Unreadable as error:
            self.fault = error.with_traceback(None)

    def _note_content(self, document: MetsDocument) -> None:
        for href in map(href_of, document.root.iter("{*}FLocat", "{*}mdRef")):
            if self.context.locator and href.lower().endswith(".xml") and not is_url(href):
                with suppress(RecordError):
                    self.named.add(self.context.locator.find(href))

    def id_of(self, document: MetsDocument) -> str:
        """An edit to a document changes its record, but another OBJID under the same file name is another."""
        if self.objids[document.objid] > 1:
            return f"{self.name}#{document.objid}@{document.digest}"
        return f"{self.name}#{document.objid}" if document.objid else self.name


def mets_files(run: Run[MetsSource], place: Path) -> list[MetsFile]:
    """The file, or the XML files of the folder that are not another's content. Adds come before updates."""
    top, files, plain = place if place.is_dir() else place.parent, {}, FileContext.of(run)
    context = cache(lambda folder: replace(plain, locator=Locator(top, [folder, folder / "files"])))
    for path in sorted(find_files(place, [".xml"]), key=in_number_order):
        name = printable_name(path.relative_to(top))
        files[path] = MetsFile(name, partial(documents_in, path), context(path.parent))
    named = ((path, other) for path, file in files.items() for other in file.named if other in files)
    content = {other for path, other in named if path not in files[other].named}  # or both would be lost
    return sorted((files[path] for path in files if path not in content), key=lambda file: file.updates)


def read_plain(run: Run[MetsSource], path: Path) -> Iterator[Batch]:
    files = mets_files(run, path)
    if all(isinstance(file.fault, NotMets) for file in files):
        found = f" {files[0].name} {files[0].fault}." if files else ""
        raise Incomplete(f"There is no METS document in {path}; check the source's `path`.{found}")
    yield from _read(run, files)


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
    yield from _read(run, files)


def _check(response: Response) -> None:
    for _ in documents_of(response.body, response.charset):
        pass


def _read(run: Run[MetsSource], files: list[MetsFile]) -> Iterator[Batch]:
    run.announce(sum(1 if file.fault else file.objids.total() for file in files))
    builder = ItemBuilder(run, "")
    yield from builder.batches(item for file in files for item in _items(run, builder, file))
    for file in files:
        if file.fault:  # its records keep their last good versions
            yield Batch(present=_earlier_ids(run, file))
    # Nor does this listing cover what came through a batch set, when `path` was one.
    yield Batch(present=[submission.id for submission in builder.submissions.with_scope()])
    run.listed_everything()


def _items(run: Run[MetsSource], builder: ItemBuilder, file: MetsFile) -> Iterator[Item]:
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
        for document in file.read():
            scanner = FileScanner(document, file.context)
            item = builder.item(builder.by_name(file.id_of(document)), scanner, fresh=False)
            item.repairs = scanner.warnings
            yield item
    except Unreadable:
        run.fall_short(f"{file.name} changed while it was read; run again.")


def _earlier_ids(run: Run[MetsSource], file: MetsFile) -> list[str]:
    return [entry.id for entry in run.ledger.select.within(file.name).live().all()]
