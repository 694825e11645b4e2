"""A document's files as they are when it arrives. This is stored with it, since the files will move."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin

import msgspec

from haywain import xml
from haywain.errors import RecordError, Unreadable
from haywain.ledger.submissions import Submission
from haywain.record import File
from haywain.run import Run
from nodes.extract.files import read_file
from nodes.extract.locations import Locator, as_path, is_url, outside, signature_of
from nodes.sources.mets.contents import Fixity, files_in_order, href_of
from nodes.sources.mets.documents import Command, MetsDocument
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import printable_name

_NAMES_NO_FILE = re.compile(r"(urn|hdl|doi|ark|info):", re.IGNORECASE)


class FileManifest(msgspec.Struct, omit_defaults=True):
    command: Command = "normal"
    files: list[File] = []
    signatures: dict[str, str] = msgspec.field(default={}, name="stamps")  # of local files, by location
    descriptions: dict[str, str] = {}  # the XML that each local mdRef names
    faults: list[tuple[str, str]] = []  # reason and detail
    namespace: str | None = None  # for its PID, where the config names none
    inactive: bool = False
    sequence: int = msgspec.field(default=0, name="turn")  # of an update; it grows to apply it again

    def version_salt(self) -> str:
        """What makes it another version, though its text is the same. A checksum stands for its file."""
        unverified = [self.signatures.get(file.location) for file in self.files if not file.checksum]
        return repr([self.sequence, unverified])


def completed_manifest(submission: Submission) -> FileManifest | None:
    return msgspec.json.decode(submission.completed, type=FileManifest) if submission.completed else None


@dataclass
class FileContext:
    """Where documents are read. Without a `locator` they may name no local file."""

    workspace: Path
    options: MetsSource
    locator: Locator | None = None
    url: str = ""

    @staticmethod
    def of(run: Run[MetsSource]) -> "FileContext":
        return FileContext(run.workspace.file.parent, run.source.with_options())

    def location(self, path: Path) -> str:
        top = Path(os.path.normpath(self.workspace))
        # A `..` means something else where the workspace is reached through a link.
        return str(path.relative_to(top) if path.is_relative_to(top) else path)


class FileScanner:
    def __init__(self, document: MetsDocument, context: FileContext) -> None:
        self.manifest = FileManifest(document.command, inactive=bool(context.options.inactive))
        self.warnings = list(document.repairs)
        self.document, self.context, self._fixity = document, context, Fixity(document.root)
        for file, label in files_in_order(document.root).items() if document.command != "meta" else ():
            self._take_file(file, label)
        for reference in document.root.iter("{*}mdRef"):
            self._take_reference(reference)

    def _take_file(self, file: xml.Element, label: str | None) -> None:
        hrefs = [href for place in file.iterfind("{*}FLocat") if (href := href_of(place))]
        hrefs = [href for href in hrefs if not _NAMES_NO_FILE.match(href)]
        # Several locations are copies of one file. One at hand is best, and one that is missing worst.
        if hrefs:
            href = min(hrefs, key=self._distance) if len(hrefs) > 1 else hrefs[0]
            self._add(file, href, file.get("ID"), label)
        elif file.find("*") is None and file.get("USE", "").strip().lower() == "remove":
            return
        elif file.find("{*}FContent") is None and file.find("{*}file") is None:
            self.warnings.append(f"The file {file.get('ID')} has no path or URL, so it is left out.")

    def _take_reference(self, reference: xml.Element) -> None:
        """Many an mdRef holds a catalogue number, or a URL: those stay references."""
        href = href_of(reference)
        if not href or is_url(href) or not (href.lower().endswith(".xml") or self._distance(href) == 0):
            return
        section = next(reference.iterancestors())
        describes = xml.local_name(section) == "dmdSec" or _use(section) == "DESCRIPTIVE"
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
        try:
            path, location = self._place(href)
        except RecordError as error:
            self.manifest.faults.append((error.reason, str(error)))
            return None
        if path:
            if xml.local_name(element) == "mdRef" and location in self.manifest.signatures:
                return path
            self.manifest.signatures[location] = signature_of(path)
        size, checksum = self._fixity.of(element) if self.context.options.verify_checksums else ("", None)
        if size and not re.fullmatch("[0-9]{1,18}", size):
            self.manifest.faults.append(("BAD_SIZE", f"The SIZE of {href} is '{size}'; write it in bytes."))
            size = ""
        name, media_type = id or location.rpartition("/")[2], element.get("MIMETYPE")
        file = File(name, location, media_type, int(size) if size else None, checksum, label)
        self.manifest.files.append(file)
        return path

    def _place(self, href: str) -> tuple[Path | None, str]:
        context = self.context
        if is_url(href):
            return None, href
        if context.locator:
            path = context.locator.find(href)
            if (location := context.location(path)) != printable_name(location):
                raise RecordError("UNREADABLE_FILE", f"The path to {href} is not UTF-8; rename its folder.")
            return path, location
        if not context.url:
            detail = f"It names the local file {href}; send a zip of the document with its files."
            raise RecordError("MISSING_FILE", detail)
        if href.lower().startswith("file:/") or not is_url(url := urljoin(context.url, as_path(href))):
            raise outside(href)
        return None, url


def _use(section: xml.Element) -> str:
    uses = (element.get("USE") for element in (section, *section.iterancestors()))
    return next(filter(None, uses), "DESCRIPTIVE" if xml.local_name(section) == "md" else "").upper()
