"""Finds and checks the content files that rows name."""

from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import msgspec
from msgspec.structs import replace

from haywain.batch import Item
from haywain.config.targets import targets_of
from haywain.errors import RecordError
from haywain.files import file_signature
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import as_checksum, content_fault, digest_of, empty_fault, locate, location_of
from nodes.content.downloads import Downloads
from nodes.extract.locations import Locator, is_absolute, is_url, signature_of, steps_of
from nodes.sources.table.layout import RowContext
from nodes.sources.table.settings import TableSource
from nodes.sources.table.survey import Survey


class FileFinder:
    def __init__(self, run: Run[TableSource], survey: Survey) -> None:
        self._run, self._home = run, run.workspace.file.parent
        self._survey = survey
        self._downloads = Downloads(run) if run.source.copy_urls and not run.options.sample else None
        # A table that is read only for its descriptions may come without the files that it mentions.
        self._needs_files = bool(run.source.files or targets_of(run.workspace, run.source))

    def complete(self, items: list[Item]) -> None:
        """Gives each item's context the places and signatures of its files, or else their faults."""
        ledger = self._run.ledger
        stored = [one for one in ledger.entries(item.id for item in items).values() if one.block is not None]
        earlier = {one.id: msgspec.convert(one.context or {}, RowContext) for one in ledger.items(stored)}
        for item in items:
            context = msgspec.convert(item.context, RowContext)
            locator, files = self._survey.locator(context.folder, context.dialect == "export"), context.files
            context.files, context.folder = (
                [],
                context.folder and location_of(Path(context.folder), self._home),
            )
            for file in files:
                self._run.check_cancelled()
                try:
                    self._add(context, file, locator, item.base, earlier.get(item.id, RowContext()))
                except RecordError as error:
                    context.faults.append((error.reason, str(error)))
            item.context = msgspec.to_builtins(context)

    def _add(
        self, context: RowContext, file: File, locator: Locator | None, url: str, earlier: RowContext
    ) -> None:
        href = file.location
        if file.checksum:
            kind, _, value = file.checksum.rpartition(":")
            file.checksum = as_checksum(value.strip(), kind)
        if not (locator or url or is_url(href)):
            detail = f"It names the local file {href}; put that in the source's `files_folder`."
            raise RecordError("MISSING_FILE", detail)
        # A cell holds a file's name, in which # begins no fragment.
        written = href if locator or is_url(href) else href.replace("#", "%23")
        path, file.location = locate(written, locator, self._home, url)
        if path and locator:
            file.location = self._meant(href, file, locator, context, earlier)
            path = self._home / file.location
        if not path and self._downloads:
            (copy,) = self._downloads.copy([file])
            if isinstance(copy, RecordError):
                raise copy
            file = replace(copy[0], location=location_of(copy[1], self._home))
        if path:
            known = earlier.signatures.get(file.location)
            is_known = any(
                (one.location, one.checksum) == (file.location, file.checksum) for one in earlier.files
            )
            signature = signature_of(path)
            if not signature and (before := _gone(file, earlier)):  # it has gone in, so it need not stay
                file.location, signature = before.location, earlier.signatures[before.location]
            elif not (is_known and signature and signature == known):
                fault = empty_fault(file, signature, href)
                if fault := fault or (content_fault(file, self._home) if self._needs_files else None):
                    raise fault
            context.signatures[file.location] = signature
            if self._needs_files and not file.checksum:
                self._add_digest(context, file.location, earlier)
        context.files.append(file)

    def _add_digest(self, context: RowContext, location: str, earlier: RowContext) -> None:
        """So that a copy with other file times is no change. A file that has gone keeps its digest."""
        digest, then = earlier.digests.get(location), earlier.digested.get(location, [])
        if (now := file_signature(path := self._home / location, with_ctime=True)) and now != then:
            with suppress(OSError):  # the ingest reports it
                digest, then = digest_of(path, self._run.check_cancelled), now
        if digest:
            context.digests[location], context.digested[location] = digest, then

    def _meant(
        self, href: str, file: File, locator: Locator, context: RowContext, earlier: RowContext
    ) -> str:
        """A name keeps the meaning that it had, and two paths do not mean one file. Raises RecordError."""
        found = file.location
        if file.checksum:  # which tells whether it is the right file
            return found
        is_comparable = (earlier.keys, earlier.folder) == (context.keys, context.folder)
        before, signature = (
            earlier.places.get(href) if is_comparable else None,
            signature_of(self._home / found),
        )
        if before:
            context.places[href] = before
            then = context.signatures[before] = earlier.signatures.get(before, "")
            if not signature or _fit(href, found) < _fit(href, before):
                return before
            if (
                _fit(href, found) == _fit(href, before)
                and steps_of(found) != steps_of(before)
                and signature != then
            ):
                raise _ambiguous(f"The location {href} meant {before}, and now fits {found}")
        elif not signature:
            return found
        for other in self._survey.namesakes(href) if is_absolute(href) and found != before else ():
            with suppress(RecordError):
                if location_of(locator.find(other), self._home) == found and _fit(other, found) >= _fit(
                    href, found
                ):
                    break
        else:
            context.signatures.pop(before or "", None)
            context.places[href] = found
            return found
        raise _ambiguous(f"The locations {href} and {other} both fit {found}")


def _fit(href: str, location: str) -> int:
    """How many steps they have in common at their ends."""
    return len([*takewhile(bool, map(str.__eq__, steps_of(href)[::-1], steps_of(location)[::-1]))])


def _ambiguous(fault: str) -> RecordError:
    return RecordError("AMBIGUOUS_LOCATION", f"{fault}; write the file's path from the table's folder.")


def _gone(file: File, earlier: RowContext) -> File | None:
    """The file as it was last found, which may have been in another letter case or a usual folder."""
    same = (one for one in earlier.files if replace(one, location=file.location) == file)
    return next((one for one in same if earlier.signatures.get(one.location)), None)
