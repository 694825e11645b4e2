"""Finds and checks the content files that rows name."""

from contextlib import suppress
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
from nodes.extract.locations import Locator, fit, is_absolute, is_url, signature_of, steps_of
from nodes.sources.table.layout import RowContext
from nodes.sources.table.settings import TableSource
from nodes.sources.table.survey import Survey


class FileFinder:
    def __init__(self, run: Run[TableSource], survey: Survey) -> None:
        self._run, self._home = run, run.workspace.file.parent
        self._survey = survey
        self._replaced: set[tuple[str, str]] = set()  # locations and old digests that have passed the check
        self._downloads = Downloads(run) if run.source.copy_urls and not run.options.sample else None
        # A table that is read only for its descriptions may come without the files that it mentions.
        self._needs_files = bool(run.source.files or targets_of(run.workspace, run.source))

    def complete(self, items: list[Item]) -> None:
        """Gives each item's context the places and signatures of its files, or else their faults."""
        earlier = self._sound_contexts([item.id for item in items])
        for item in items:
            context = msgspec.convert(item.context, RowContext)
            locator, files = self._survey.locator(context.folder, context.dialect == "export"), context.files
            context.files, context.folder = (
                [],
                context.folder and location_of(Path(context.folder), self._home),
            )
            before = earlier.get(item.id, RowContext())
            for file in files:
                self._run.check_cancelled()
                try:
                    self._add(context, file, locator, item.base, before)
                    self._check_reuse(item.id, file.location, context, before)
                except RecordError as error:
                    context.faults.append((error.reason, str(error)))
            context.last_sound = earlier.get(item.id) if context.faults else None
            item.context = msgspec.to_builtins(context)

    def _sound_contexts(self, ids: list[str]) -> dict[str, RowContext]:
        """The last stored context of each row that had no faults."""
        ledger = self._run.ledger
        stored = ledger.items([one for one in ledger.entries(ids).values() if one.block is not None])
        contexts = ((one.id, msgspec.convert(one.context or {}, RowContext)) for one in stored)
        return {id: sound for id, one in contexts if (sound := one.last_sound if one.faults else one)}

    def _check_reuse(self, id: str, location: str, context: RowContext, earlier: RowContext) -> None:
        """New bytes may belong to another row that names the file, unless that row had the old ones too."""
        old = earlier.digests.get(location)
        if not old or context.digests.get(location, old) == old or (location, old) in self._replaced:
            return
        others = self._survey.rows_naming(self._home / location) - {id}
        contexts = self._sound_contexts([*others])
        for other in sorted(others):
            theirs = contexts.get(other, RowContext())
            if old not in (theirs.digests.get(location), theirs.replaced.get(location)):
                raise RecordError(
                    "AMBIGUOUS_LOCATION",
                    f"The file {location} has changed, and the row {other} now names it too; give that row's "
                    "file a name of its own, or state the checksum if the new file is for both.",
                )
        self._replaced.add((location, old))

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
            if not signature and (before := _gone(file, context.places.get(href), earlier)):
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
            old = earlier.digests.get(location)
            if replaced := earlier.replaced.get(location) if old == digest else old:
                context.replaced[location] = replaced

    def _meant(
        self, href: str, file: File, locator: Locator, context: RowContext, earlier: RowContext
    ) -> str:
        """A name keeps the meaning that it had, and two paths do not mean one file. Raises RecordError."""
        found = file.location
        if file.checksum:  # which tells whether it is the right file
            return found
        is_comparable = _start(earlier) == _start(context)
        before, signature = (
            earlier.places.get(href) if is_comparable else None,
            signature_of(self._home / found),
        )
        if before:
            context.places[href] = before
            then = context.signatures[before] = earlier.signatures.get(before, "")
            if not signature or fit(href, found) < fit(href, before):
                return before
            if (
                fit(href, found) == fit(href, before)
                and steps_of(found) != steps_of(before)
                and signature != then
            ):
                raise _ambiguous(f"The location {href} meant {before}, and now fits {found}")
        elif not signature:
            return found
        elif is_absolute(href):
            for old, place in earlier.places.items():
                if place == found and fit(href, found) < fit(old, found):
                    raise _ambiguous(f"The location {href} has replaced {old}, but only {found} fits it")
        for other in self._survey.namesakes(href) if is_absolute(href) and found != before else ():
            with suppress(RecordError):
                if location_of(locator.find(other), self._home) == found and fit(other, found) >= fit(
                    href, found
                ):
                    break
        else:
            if found != before and is_absolute(href):
                locator.check_folder(href, locator.find(href))
            context.signatures.pop(before or "", None)
            context.places[href] = found
            return found
        raise _ambiguous(f"The locations {href} and {other} both fit {found}")


def _ambiguous(fault: str) -> RecordError:
    return RecordError("AMBIGUOUS_LOCATION", f"{fault}; write the file's path from the table's folder.")


def _start(context: RowContext) -> str | None:
    """Where its paths start: the source's `files_folder`, or else the table's folder."""
    return (context.keys and context.keys[2]) or context.folder


def _gone(file: File, place: str | None, earlier: RowContext) -> File | None:
    """A file that has gone in need not stay. Only its checksum, or the `place` of its very name, tells it."""
    for one in earlier.files:
        is_same = (one.name, one.checksum) == (file.name, file.checksum)
        if is_same and (file.checksum or one.location == place) and earlier.signatures.get(one.location):
            return one
    return None
