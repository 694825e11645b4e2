"""Documents that are read where they are: a file, a plain folder, or URLs."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from haywain.batch import Batch, Item
from haywain.errors import Incomplete, RecordError, Unreadable
from haywain.http.client import FetchError
from haywain.http.response import Response
from haywain.run import Run
from nodes.extract.files import find_files
from nodes.extract.locations import Locator, is_url
from nodes.sources.mets.choices import choices_of
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES, Document, NotMets, documents_in, documents_of
from nodes.sources.mets.facts import Surroundings, Survey
from nodes.sources.mets.intake import Intake, in_batches
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import in_number_order, printable_name


class Holder:
    """A file or an answer, read through once to see that it is whole, and what it holds."""

    def __init__(self, name: str, read: Callable[[], Iterator[Document]], around: Surroundings) -> None:
        self.name, self.read, self.around = name, read, around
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

    def _note_content(self, document: Document) -> None:
        for href in map(href_of, document.root.iter("{*}FLocat", "{*}mdRef")):
            if self.around.locator and href.lower().endswith(".xml") and not is_url(href):
                with suppress(RecordError):
                    self.named.add(self.around.locator.find(href))

    def id_of(self, document: Document) -> str:
        """An edit to a document changes its record, but another OBJID under the same file name is another."""
        if self.objids[document.objid] > 1:
            return f"{self.name}#{document.objid}@{document.digest}"
        return f"{self.name}#{document.objid}" if document.objid else self.name


def sort_out(top: Path, around: Callable[[Path], Surroundings], *, only: Path | None = None) -> list[Holder]:
    """The XML files of a folder that are not another's content, adds before updates."""
    holders = {
        path: Holder(printable_name(path.relative_to(top)), partial(documents_in, path), around(path.parent))
        for path in sorted(find_files(only or top, [".xml"]), key=in_number_order)
    }
    content = {
        named
        for path, holder in holders.items()
        for named in holder.named
        if named in holders
        and path not in holders[named].named  # or two that name each other would both be lost
    }
    own = [holder for path, holder in holders.items() if path not in content]
    return sorted(own, key=lambda holder: holder.updates)


def surroundings(run: Run[MetsSource], top: Path) -> Callable[[Path], Surroundings]:
    """For each folder in and below `top`."""

    @cache
    def around(folder: Path) -> Surroundings:
        locator = Locator(top, [folder, folder / "files"])
        return Surroundings(run.workspace.file.parent, choices_of(run.source), locator)

    return around


def read_plain(run: Run[MetsSource], path: Path) -> Iterator[Batch]:
    top = path if path.is_dir() else path.parent
    holders = sort_out(top, surroundings(run, top), only=path)
    if all(isinstance(holder.fault, NotMets) for holder in holders):
        found = f" {holders[0].name} {holders[0].fault}." if holders else ""
        raise Incomplete(f"There is no METS document in {path}; check the source's `path`.{found}")
    yield from _read(run, holders)


def read_urls(run: Run[MetsSource]) -> Iterator[Batch]:
    holders = []
    for url in run.source.url:
        around = Surroundings(run.workspace.file.parent, choices_of(run.source), url=url)
        try:
            response = run.http.get(url, _check, accept="application/xml, text/xml, */*")
        except FetchError as error:
            run.fall_short(str(error))
            continue
        around.url = response.url
        read = partial(documents_of, response.body, response.charset)
        holders.append(Holder(run.http.redact(url), read, around))
    yield from _read(run, holders)


def _check(response: Response) -> None:
    for _ in documents_of(response.body, response.charset):
        pass


def _read(run: Run[MetsSource], holders: list[Holder]) -> Iterator[Batch]:
    run.announce(sum(1 if holder.fault else holder.objids.total() for holder in holders))
    intake = Intake(run, "")
    for pairs in in_batches((item, None) for holder in holders for item in _items(run, intake, holder)):
        with run.ledger.transaction():
            intake.save()
        yield Batch([item for item, _ in pairs])
    for holder in holders:
        if holder.fault:  # its records keep their last good versions
            yield Batch(present=_earlier_ids(run, holder))
    # Nor does this listing speak for what came through a batch set, when `path` was one.
    yield Batch(present=[submission.id for submission in intake.register.submissions("scope != ''")])
    run.listed_everything()


def _items(run: Run[MetsSource], intake: Intake, holder: Holder) -> Iterator[Item]:
    if holder.fault:
        item, complaint = Item(holder.name), f"{holder.name} {holder.fault}"
        if isinstance(holder.fault, NotMets) and not _earlier_ids(run, holder):
            item.set_aside("excluded", "NOT_METS", f"{complaint}. Take it away if it does not belong here.")
        else:
            item.set_aside("unfetched", "UNREADABLE", f"{complaint}; correct it and run again.")
        yield item
        return
    if not holder.objids:
        run.result.messages.append(f"{holder.name} holds no METS document.")
    try:
        for document in holder.read():
            survey = Survey(document, holder.around)
            submission = intake.by_name(holder.id_of(document))
            item = intake.item(submission, document, survey.facts, holder.around, fresh=False)
            item.repairs = survey.warnings
            yield item
    except Unreadable:
        run.fall_short(f"{holder.name} changed while it was read; run again.")


def _earlier_ids(run: Run[MetsSource], holder: Holder) -> list[str]:
    return [entry.id for entry in run.ledger.select.within(holder.name).live().all()]
