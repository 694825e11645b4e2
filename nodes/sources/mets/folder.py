"""What a plain folder or an unpacked zip holds: METS files, their content, bags, and the rest."""

import mimetypes
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from haywain.batch import Item
from haywain.errors import RecordError, Unreadable
from haywain.ledger.inputs import input_digest
from haywain.run import Run
from nodes.extract.files import find_all
from nodes.extract.locations import Locator, is_url
from nodes.sources.mets.bags import DECLARATION, bag_fault, bags_of
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.documents import UPDATES, MetsDocument, documents_in
from nodes.sources.mets.manifest import FileContext, Namings, namings
from nodes.sources.mets.outline import looks_like_mets, outlines
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import documents_beside, in_number_order, is_xml, linked_folders, printable_name

_ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z")
_TYPES = mimetypes.MimeTypes().types_map[True] | {".jp2": "image/jp2"}


class Found(NamedTuple):
    """What tells a document from others."""

    objid: str
    digest: str
    text: str  # a digest of its bytes, as the ledger holds them
    is_update: bool


class MetsFile:
    """A file or response, which is read through once to check it and to see what it holds."""

    def __init__(self, name: str, read: Callable[[], Iterator[MetsDocument]], context: FileContext) -> None:
        self.name, self.read, self.context = name, read, context
        self.objids: Counter[str] = Counter()
        self.found: list[Found] = []
        self.named: set[Path] = set()  # its content, apart from images, sound, video and PDF
        self.updates = False
        self.fault: Unreadable | None = None
        try:
            for document in read():
                self.objids[document.objid] += 1
                self.updates, text = document.command in UPDATES, input_digest(document.raw)
                self.found.append(Found(document.objid, document.digest, text, self.updates))
                self._note_content(document)
        except Unreadable as error:
            self.fault = error.with_traceback(None)

    def _note_content(self, document: MetsDocument) -> None:
        for href in map(href_of, document.root.iter("{*}FLocat", "{*}mdRef")):
            if self.context.locator and not (_is_media(href) or is_url(href)):
                with suppress(RecordError):
                    self.named.add(self.context.locator.find(href))

    def place_of(self, document: MetsDocument | Found) -> str:
        """An edit to a document changes its record, but another OBJID under the same file name is another."""
        if self.objids[document.objid] > 1:
            return f"{self.name}#{document.objid}@{document.digest}"
        return f"{self.name}#{document.objid}" if document.objid else self.name


class Folder:
    """What a file or a folder holds."""

    def __init__(self, run: Run[MetsSource], place: Path) -> None:
        self.run, self.top = run, place if place.is_dir() else place.parent
        output = Path(os.path.normpath(run.workspace.output))
        paths = [place] if place.is_file() else find_all(place)
        paths = [path for path in paths if place.is_relative_to(output) or not path.is_relative_to(output)]
        self.bags = set(bags_of(place, paths))
        self.bad_bags = {bag: fault for bag in sorted(self.bags) if (fault := bag_fault(run, bag))}
        paths = [path for path in paths if self.bad_bags.keys().isdisjoint(path.parents)]
        documents = sorted((path for path in paths if is_xml(path) or path == place), key=in_number_order)
        folders = {path.parent for path in documents if looks_like_mets(path)}
        self._below = Counter(outer for folder in folders for outer in (folder, *folder.parents))
        self._plain, self._output = replace(FileContext.of(run), namings=cache(self._namings)), output
        context = cache(self._context)
        files = {
            path: MetsFile(self._name(path), partial(documents_in, path), context(path.parent))
            for path in documents
        }
        # Of two documents that name each other, neither is content, or both would be lost.
        named = ((path, other) for path, file in files.items() for other in file.named)
        content = {other for path, other in named if other not in files or path not in files[other].named}
        self._documents = {path: file for path, file in files.items() if path not in content}
        self.files = sorted(self._documents.values(), key=lambda file: file.updates)  # adds before updates
        self._unread = [path for path in paths if path not in files and path not in content]
        self._links = linked_folders(place)

    def skipped(self) -> Iterator[Item]:
        """What is not read, and yet may be input."""
        for path in self._unread:
            if path.suffix.lower() in _ARCHIVES:
                yield self._skipped(path, "is an archive that no document names; unpack it")
            elif not _is_media(path.name) and looks_like_mets(path):
                yield self._skipped(path, "looks like METS; end its name in .xml or .mets")
        for path in self._links:
            yield self._skipped(path, "is a link to a folder; put the folder itself there")

    def bag_failures(self) -> Iterator[tuple[Item, str]]:
        """Each with the start of the ids of its documents."""
        for bag, fault in self.bad_bags.items():
            is_inside = bag != self.top and bag.is_relative_to(self.top)
            item = Item((prefix := f"{self._name(bag)}/" if is_inside else "") + DECLARATION)
            complaint = f"The bag {prefix}".strip() + f" is not valid, so nothing in it is read: {fault}"
            item.set_aside("unfetched", "BAD_BAG", f"{complaint}. Have it delivered again.")
            yield item, prefix

    def _skipped(self, path: Path, complaint: str) -> Item:
        item = Item(self._name(path))
        item.set_aside("excluded", "NOT_READ", f"{item.id} {complaint} to have it read.")
        return item

    def _name(self, path: Path) -> str:
        return printable_name(path.relative_to(self.top))

    def _context(self, folder: Path) -> FileContext:
        """A document's delivery is the widest folder around it that holds no documents of other folders."""
        around = [one for one in (folder, *folder.parents) if one.is_relative_to(self.top)]
        bag = next((one for one in around if one in self.bags), None)
        bounds, bases = bag or self.top, [folder, folder / "files", *([bag / "data", bag] if bag else [])]
        own = [
            one for one in around if one.is_relative_to(bounds) and self._below[one] == self._below[folder]
        ]

        def is_foreign(other: Path) -> bool:
            has_documents = other not in around and any(map(looks_like_mets, documents_beside(other)))
            return has_documents or other == self._output

        locator = Locator(bounds, bases, roots=[*bases, bounds], search=own[-1], skip=is_foreign)
        return replace(self._plain, locator=locator)

    def _namings(self) -> Namings:
        return namings(
            (file.context.locator, href)
            for path, file in self._documents.items()
            if file.context.locator and not file.fault
            for outline in outlines(path)
            for href in outline.locations
        )


def _is_media(name: str) -> bool:
    kind = _TYPES.get(f".{name.rpartition('.')[2].lower()}", "")
    return kind.startswith(("image/", "audio/", "video/", "application/pdf"))
