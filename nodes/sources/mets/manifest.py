"""A document's files as they are when it arrives. This is stored with it, since the files will move."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from haywain import xml
from haywain.errors import RecordError, Unreadable
from haywain.ledger.inputs import input_digest
from haywain.ledger.submissions import Submission
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import empty_fault, locate, location_of
from nodes.content.downloads import Downloads
from nodes.extract.files import read_file
from nodes.extract.locations import Locator, is_absolute, is_url, signature_of, steps_of
from nodes.load.repository.assemble import cannot_remove
from nodes.sources.mets.contents import Fixity, files_in_order, href_of, pages_of, uses_of
from nodes.sources.mets.documents import Command, MetsDocument
from nodes.sources.mets.merge import removals
from nodes.sources.mets.settings import MetsSource

_NAMES_NO_FILE = re.compile(r"(urn|hdl|doi|ark|info):", re.IGNORECASE)


class FileManifest(msgspec.Struct, omit_defaults=True):
    command: Command = "normal"
    files: list[File] = []
    signatures: dict[str, str] = msgspec.field(default={}, name="stamps")  # of local files, by location
    digests: dict[str, str] = {}  # of the local files that state no checksum, by location
    descriptions: dict[str, str] = {}  # the XML that each local mdRef names
    faults: list[tuple[str, str]] = []  # reason and detail
    namespace: str | None = None  # for its PID, where the config names none
    inactive: bool = False
    parent: str | None = None  # the id of the record that it is a volume of
    sequence: int = msgspec.field(default=0, name="turn")  # of an update; it grows to apply it again
    arrived: float = 0  # its place in the order of updates

    # Of a document that was read back from its object, for a ledger that was lost.
    input: str | None = None  # the digest of the input that the object was made from
    updates: list[str] = []  # the inputs of the updates that are merged into it
    undone: list[str] = []  # the inputs that an undo has taken back from the object
    own_files: list[str] = []  # the names of the files that none of those updates has written
    header: dict[str, str] | None = None  # the header fields of the update that last described it
    left_by_update: bool = False  # the document is an update's, which release 0.1.0 stored as the object's

    def version_salt(self) -> str:
        """What makes it another version, though its text is the same. A checksum stands for its file."""
        return repr([self.sequence, self._contents()])

    def _contents(self) -> list[str | None]:
        known = self.signatures | self.digests
        return [known.get(file.location) for file in self.files if not file.checksum]

    def input_digest(self, raw: bytes) -> str:
        """Of the document and the content of its files."""
        files = repr(self._contents()).encode()
        return self.input or f"{input_digest(raw)} {input_digest(files)}"

    def as_context(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self), command=self.command)


def completed_manifest(submission: Submission) -> FileManifest | None:
    return msgspec.json.decode(submission.completed, type=FileManifest) if submission.completed else None


# The different locations that lead to each file of a delivery. A relative one is None.
Namings = dict[Path, set[str | None]]


def namings(locations: Iterable[tuple[Locator, str]]) -> Namings:
    found: Namings = defaultdict(set)
    for locator, href in locations:
        with suppress(RecordError):
            if not is_url(href):
                found[locator.find(href)].add(href if is_absolute(href) else None)
    return found


@dataclass
class FileContext:
    """Where documents are read. Without a `locator` they may name no local file."""

    workspace: Path
    options: MetsSource
    locator: Locator | None = None
    url: str = ""
    downloads: Downloads | None = None
    namings: Callable[[], Namings] = dict

    @staticmethod
    def of(run: Run[MetsSource], options: MetsSource | None = None) -> "FileContext":
        downloads = Downloads(run) if run.source.copy_urls and not run.options.sample else None
        return FileContext(
            run.workspace.file.parent, options or run.source.with_options(), downloads=downloads
        )

    def location(self, path: Path) -> str:
        return location_of(path, self.workspace)


class FileScanner:
    def __init__(self, document: MetsDocument, context: FileContext) -> None:
        self.manifest = FileManifest(document.command, inactive=bool(context.options.inactive))
        self.warnings = list(document.repairs)
        self.document, self.context, self._fixity = document, context, Fixity(document.root)
        self._pages, self._left_out = pages_of(document.root), dict[str, str]()
        self.unfound: dict[str, str] = {}  # absolute paths that lead to no file, by the file's name
        files = files_in_order(document.root) if document.command != "meta" else {}
        removed = self._removals()
        for file in self._chosen(file for file in files if file.get("ID", "") not in removed):
            self._take_file(file, files[file])
        if context.downloads and not self.manifest.faults:
            self._download(context.downloads)
        for reference in document.root.iter("{*}mdRef"):
            self._take_reference(reference)

    def signatures(self) -> dict[str, str]:
        """Of all local files that came with it, also those of the groups that are left out."""
        return self._left_out | self.manifest.signatures

    def _removals(self) -> list[str]:
        removed = removals(self.document.root)
        if removed and self.document.command not in ("all", "pco"):
            self.manifest.faults.append(((fault := cannot_remove(removed)).reason, str(fault)))
        return removed

    def _chosen(self, files: Iterable[xml.Element]) -> list[xml.Element]:
        globs, chosen, others = [glob.casefold() for glob in self.context.options.file_groups], [], set[str]()
        for file in files:
            uses = list(uses_of(file)) or [""]
            if not globs or any(fnmatchcase(use.casefold(), glob) for use in uses for glob in globs):
                chosen.append(file)
                continue
            others.update(uses)
            for href in map(href_of, file.iterfind("{*}FLocat")):
                with suppress(RecordError):
                    if (place := self._place(href))[0] and (signature := signature_of(place[0])):
                        self._left_out[place[1]] = signature
        if others and not chosen:
            groups = ", ".join(f"'{use}'" for use in sorted(others))
            detail = f"None of its file groups ({groups}) is in the source's `file_groups`; add one there."
            self.manifest.faults.append(("NO_FILE_GROUP", detail))
        return chosen

    def _download(self, downloads: Downloads) -> None:
        files = self.manifest.files
        remote = {number: file for number, file in enumerate(files) if not file.is_local}
        for number, copy in zip(remote, downloads.copy(list(remote.values())), strict=True):
            if isinstance(copy, RecordError):
                self.manifest.faults.append((copy.reason, str(copy)))
            else:
                files[number] = msgspec.structs.replace(copy[0], location=self.context.location(copy[1]))

    def _take_file(self, file: xml.Element, label: str | None) -> None:
        hrefs = [href for place in file.iterfind("{*}FLocat") if (href := href_of(place))]
        hrefs = [href for href in hrefs if not _NAMES_NO_FILE.match(href)]
        # Several locations are copies of one file. One at hand is best, and one that is missing worst.
        if hrefs:
            href = min(hrefs, key=self._distance) if len(hrefs) > 1 else hrefs[0]
            self._add(file, href, file.get("ID"), label)
        elif file.find("{*}FContent") is None and file.find("{*}file") is None:
            self.warnings.append(f"The file {file.get('ID')} has no path or URL, so it is left out.")

    def _take_reference(self, reference: xml.Element) -> None:
        """Many an mdRef holds a catalogue number, or a URL: those stay references."""
        href = href_of(reference)
        if not href or is_url(href) or not (href.lower().endswith(".xml") or self._distance(href) == 0):
            return
        section, describes = next(reference.iterancestors()), is_description(reference)
        if self.manifest.command == ("pco" if describes else "meta"):
            return
        path = self._add(reference, href, section.get("ID"), reference.get("LABEL"))
        if path and describes:
            try:
                text = xml.to_bytes(xml.read(read_file(path)).root).decode()
            except Unreadable as error:
                if path.suffix.lower() == ".xml":
                    reason = "UNREADABLE" if path.exists() else "MISSING_FILE"
                    self.manifest.faults.append((reason, f"Its description {href} {error}; correct it."))
            else:
                self.manifest.descriptions[href] = text

    def _distance(self, href: str) -> int:
        with suppress(RecordError):
            if not is_url(href) and self.context.locator and signature_of(self.context.locator.find(href)):
                return 0
        return 1 if is_url(href) else 2

    def _add(self, element: xml.Element, href: str, id: str | None, label: str | None) -> Path | None:
        (size, checksum), verifies = self._fixity.of(element), self.context.options.verify_checksums
        try:
            path, location = self._place(href)
            signature = signature_of(path) if path else ""
            if path and signature and is_absolute(href) and not (checksum and verifies):
                self._check_rivals(href, path)
                if self.context.locator:
                    self.context.locator.check_folder(href, path)
        except RecordError as error:
            self.manifest.faults.append((error.reason, str(error)))
            return None
        if path:
            if xml.local_name(element) == "mdRef" and location in self.manifest.signatures:
                return path
            self.manifest.signatures[location] = signature
        if size and not re.fullmatch("[0-9]{1,18}", size):
            if verifies:
                self.manifest.faults.append(
                    ("BAD_SIZE", f"The SIZE of {href} is '{size}'; write it in bytes.")
                )
            size = ""
        name, media_type = id or location.rpartition("/")[2], element.get("MIMETYPE")
        file = File(name, location, media_type, int(size) if size else None, checksum, label)
        file.role, file.page = next(uses_of(element), None), self._pages.get(element)
        if fault := empty_fault(file, signature, href):
            self.manifest.faults.append((fault.reason, str(fault)))
        if path and not signature and is_absolute(href):
            self.unfound[name] = href
        if not verifies:
            file.size = file.checksum = None
        self.manifest.files.append(file)
        return path

    def _check_rivals(self, href: str, path: Path) -> None:
        """Where two locations end in one file, it is that of the longer ending."""
        steps = steps_of(str(path))[::-1]

        def fit(location: str | None) -> int:
            pairs = zip(steps, steps_of(location)[::-1] if location else steps, strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        for other in self.context.namings().get(path, ()):
            if fit(other) >= fit(href) < len(steps) and (other and steps_of(other)) != steps_of(href):
                rival = f"{other} does" if other else "another location does"
                remedy = "deliver each file in the last folders of its path"
                detail = f"The location {href} leads to {path.name}, as {rival}; {remedy}."
                raise RecordError("AMBIGUOUS_LOCATION", detail)

    def _place(self, href: str) -> tuple[Path | None, str]:
        return locate(href, self.context.locator, self.context.workspace, self.context.url)


def is_description(reference: xml.Element) -> bool:
    section = next(reference.iterancestors())
    return xml.local_name(section) == "dmdSec" or _use(section) == "DESCRIPTIVE"


def _use(section: xml.Element) -> str:
    uses = (element.get("USE") for element in (section, *section.iterancestors()))
    return next(filter(None, uses), "DESCRIPTIVE" if xml.local_name(section) == "md" else "").upper()
