"""Reads one batch set: what waits in it, and what failed before and may have been corrected."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from hashlib import file_digest, sha256
from pathlib import Path
from typing import cast

import msgspec

from haywain.batch import Batch, Item
from haywain.errors import Unreadable
from haywain.ledger.submissions import SetFile, Submissions
from haywain.metadata.mets import main_description
from haywain.run import Run
from nodes.extract.locations import Locator, signature_of
from nodes.sources.mets.claims import Claims, content_of
from nodes.sources.mets.corrections import Corrections
from nodes.sources.mets.documents import ADDS, Command, MetsDocument, document_at, documents_in
from nodes.sources.mets.items import BATCH_ITEMS, ItemBuilder
from nodes.sources.mets.journal import FORGOTTEN
from nodes.sources.mets.manifest import FileContext, FileScanner, Namings, namings
from nodes.sources.mets.outline import Outline
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, file_name, part_name, printable_name

UNSPLIT = "unsplit"  # the signature of a document that has no file of its own yet


class SetReader:
    def __init__(self, run: Run[MetsSource], batch_set: BatchSet) -> None:
        self.run, self.set, self.submissions = run, batch_set, Submissions(run.ledger)
        self.context = replace(FileContext.of(run, batch_set.options), locator=batch_set.locator())
        # A set beside sources.yaml belongs to no institution.
        is_alone = batch_set.root.parent.samefile(run.workspace.file.parent)
        self.builder = ItemBuilder(run, batch_set.key, None if is_alone else batch_set.institution)
        self.earlier = {file.name: file for page in self.submissions.files(batch_set.key) for file in page}
        self.failures = {file.id: file for file in self.earlier.values() if file.in_failed_folder}
        self.corrections = Corrections(run, batch_set, self.earlier.values())
        self.claims = Claims(
            batch_set, self.context, self.submissions, self.earlier.values(), self._new_documents
        )
        self.batch_names = {
            part: file_name(Path(name)) for name, parts in batch_set.split.items() for part in parts
        }
        self.replaced: dict[str, str] = {}  # the signatures of corrected failures, which stay in their folder
        self.is_held = bool(run.options.watching and batch_set.options.stop_on_error and self._has_failure())

    def read(self, *, may_stop: bool) -> Iterator[Batch]:
        key, messages = self.set.key, self.run.result.messages
        stops = may_stop and self.set.options.stop_on_error
        self.context.namings, present = self._namings(self._arrivals), self.claims.in_files()
        for batch in self.builder.batches(self._waiting(), 1 if stops else BATCH_ITEMS):
            item = batch.items[0]
            yield batch
            if stops:
                yield from self.run.until_stored()
                if item.state == "failed":
                    messages.append(f"{key} stops at {item.id}, as `stop_on_error` asks.")
                    break
        self.context.namings = self._namings(lambda: (self.set.path_of(one.name) for one in self._standing()))
        yield from self.builder.batches(self._failed_earlier())
        with self.run.ledger.transaction():
            for file in (file for page in self.submissions.files(key) for file in page):
                is_there = file.name in self.earlier and os.path.lexists(self.set.path_of(file.name))
                if file.run < self.run.number and not is_there:
                    self.submissions.drop_file(file)
            self.set.save_replaced(self.run.ledger, self.replaced)
            self.set.save_leftovers(self.run.ledger, self.claims.leftovers(present))
        if self.set.held:
            messages.append(
                f"{key} holds back {self.set.held:,} files until its failures are corrected or taken away."
            )
        messages += [f"{key}: {warning}" for warning in self.set.warnings[:20]]
        yield Batch(notes={f"mets.warnings.{key}": self.set.warnings or None})

    def _arrivals(self) -> list[Path]:
        return [Path(name) for names in self.set.arrivals.values() for name in names]

    def _namings(self, paths: Callable[[], Iterable[Path]]) -> Callable[[], Namings]:
        locator = self.set.locator()

        def locations() -> Iterator[tuple[Locator, str]]:
            for outline in (outline for path in paths() for outline in self.set.outlines(path)):
                yield from ((locator, href) for href in outline.locations)

        return cache(lambda: namings(locations()))

    def _waiting(self) -> Iterator[Item]:
        """A batch file that has not been split is read as if its parts were in their folder."""
        folders, unsplit = self.set, defaultdict(list)
        for path in map(Path, folders.arrivals[folders.work]):
            signature = signature_of(path)
            count = len(folders.split[str(path)]) if str(path) in folders.split else None
            try:
                if count is None:
                    folders.check_readable(path)
                    commands = [document.command for document in documents_in(path)]
                    self.run.announce(count := len(commands))
                    unsplit[folders.inbox_for(commands[0] if commands else "normal")].append(path)
            except Unreadable as error:
                remedy = f"correct it and put it in {folders.shown(folders.work)} again"
                before = self._replace(self._corrected_by(path))
                yield self._unreadable(
                    self._file(path, signature), before, "BAD_BATCH_FILE", f"{error}; {remedy}."
                )
            if count == 0:
                folders.warnings.append(f"{folders.shown(path)} holds no METS document.")
        self.run.announce(len(folders.arrivals[folders.new]) + len(folders.arrivals[folders.updates]))
        for inbox, command in ((folders.new, "normal"), (folders.updates, "all")):
            for path in map(Path, folders.arrivals[inbox]):
                file, before = (
                    self._file(path, signature_of(path), command),
                    self._replace(self._corrected_by(path)),
                )
                if self.is_held and not before and not self._was_moved_back(file):
                    self.earlier.pop(file.name, None)  # which takes it off the queue, if it is there
                    folders.held += 1
                else:
                    yield self._read(file, before)
            for path in () if self.is_held else unsplit[inbox]:
                for number, document in enumerate(documents_in(path), 1):
                    file = self._file(inbox / part_name(path, number), UNSPLIT)
                    file.delivery = self.claims.delivery_of(path)
                    yield self._item(file, self._replace(self._corrected_by(path, number)), document)

    # Earlier failures are tried again where they lie, until they are taken away or corrected.

    def _standing(self) -> list[SetFile]:
        failed = (file for file in self.earlier.values() if file.in_failed_folder)
        return [file for file in failed if os.path.lexists(self.set.path_of(file.name))]

    def _has_failure(self) -> bool:
        entries = self.run.ledger.entries(file.id for file in self._standing())
        return any(entry.state != "excluded" for entry in entries.values())

    @cached_property
    def _moved_back(self) -> set[str]:
        """The signatures of the failures that have left their folder."""
        return {one.signature for one in self.failures.values() if not self.set.path_of(one.name).exists()}

    def _was_moved_back(self, file: SetFile) -> bool:
        return file.signature in self._moved_back

    def _corrected_by(self, path: Path, number: int | None = None) -> list[SetFile]:
        """By any document of the file, or by the one with that number."""
        if not self.corrections:
            return []
        names, documents = [file_name(path), self.batch_names.get(str(path), "")], self.set.outlines(path)
        if number:
            names, documents = (
                [*names, file_name(Path(part_name(path, number)))],
                documents[number - 1 : number],
            )
        return [
            file for one in documents or [Outline()] for file in self.corrections.corrected_by(one, *names)
        ]

    def _replace(self, failures: list[SetFile]) -> SetFile | None:
        for file in failures:
            path = self.set.path_of(file.name)
            if self.earlier.pop(file.name, None) and path.exists():
                self.replaced[self.set.shown(path)] = signature_of(path)
                self.run.result.messages.append(
                    f"{self.set.key}: a new copy takes the place of {self.set.shown(path)}."
                )
        return next(iter(failures), None)

    def _new_documents(self) -> Iterator[tuple[Path, Outline]]:
        for path in self._arrivals():
            known = self.earlier.get(self.set.name_of(path))
            if known and known.signature == signature_of(path):
                continue
            if not self._was_moved_back(self._file(path, signature_of(path))):
                for number, outline in enumerate(self.set.outlines(path), 1):
                    if not self._corrected_by(path, number):
                        yield path, outline

    def _failed_earlier(self) -> Iterator[Item]:
        for file in self._standing():
            if not (path := self.set.path_of(file.name)).is_relative_to(self.set.failed_batches):
                again = self._file(path, signature_of(path), file.command)
                again.in_failed_folder = True
                if file.command != FORGOTTEN:
                    yield self._read(again, file)
                else:  # it may also have been corrected since, and would then make a twin
                    inboxes = " or ".join(map(self.set.shown, (self.set.new, self.set.updates)))
                    complaint = f"failed before the ledger was lost; move it to {inboxes}, or take it away."
                    yield self._unreadable(again, file if file.run else None, "FAILED_EARLIER", complaint)

    # One file. `before` is the failure that it repeats or corrects.

    def _file(self, path: Path, signature: str, command: str = "normal") -> SetFile:
        return SetFile(self.set.key, self.set.name_of(path), "", signature, self.run.number, command)

    def _read(self, file: SetFile, before: SetFile | None) -> Item:
        try:
            self.set.check_readable(path := self.set.path_of(file.name))
            return self._item(file, before, document_at(path, cast(Command, file.command)))
        except Unreadable as error:
            return self._unreadable(file, before, "UNREADABLE", f"{error}; correct it and run again.")

    def _date(self, file: SetFile, before: SetFile | None) -> None:
        if before:
            file.delivery = before.delivery or 0
        elif file.delivery is None:
            file.delivery = self.claims.delivery_of(self.set.path_of(file.name))

    def _item(self, file: SetFile, before: SetFile | None, document: MetsDocument) -> Item:
        submission = self.builder.by_content(f"{self.set.key}/{self._name(file)}", document.digest)
        if self.set.options.strict and submission.completed and document.command in ADDS:
            detail = "has been ingested before, and `strict` refuses it; take it away, or send an update."
            return self._unreadable(file, before, "ALREADY_INGESTED", detail)
        known = self.earlier.get(file.name)
        known = known if known and known.id == submission.id else None
        if (same := self.failures.get(submission.id)) and not file.in_failed_folder:
            before = self._replace([same])
        before, scanner = before or known, FileScanner(document, self.context)
        self._date(file, before)
        own = self.claims.settle(scanner, file, before, is_repeat=bool(submission.completed))
        file.content = msgspec.json.encode(own)
        if self.set.name.lower() == "mixed" and document.command != "pco" and not _has_collection(document):
            lacking = "<islandora collection=… contentModel=…/> in a dmdSec 'dmdAlliance'"
            scanner.manifest.faults.append(
                ("NO_COLLECTION", f"The batch set 'mixed' needs {lacking}. Add it.")
            )
        is_known = known and known.signature == file.signature
        fresh = not (is_known or file.in_failed_folder)
        item = self.builder.item(submission, scanner, fresh=fresh, corrects=before.id if before else None)
        if submission.completed:
            scanner.warnings.append("It has been ingested before, so it keeps its PID.")
        file.objid, file.section = document.objid, _section(document)
        file.warnings = "\n".join(scanner.warnings)
        self.builder.add_file(submission, file)
        return item

    def _unreadable(self, file: SetFile, before: SetFile | None, reason: str, complaint: str) -> Item:
        digest, path = sha256(file.name), self.set.path_of(file.name)
        with suppress(OSError, Unreadable):
            self.set.check_readable(path)
            with path.open("rb") as content:
                digest = file_digest(content, "sha256")
        submission = self.builder.by_content(f"{self.set.key}/{self._name(file)}", digest.hexdigest()[:16])
        # It will need the files that came with it, once it is corrected.
        named = (found for outline in self.set.outlines(path) for found in self.set.files_of(outline))
        files = {self.context.location(found): "" if before else signature_of(found) for found in named}
        file.content = msgspec.json.encode(
            {name: state for name, state in files.items() if name == printable_name(name)}
            | (content_of(before) if before else {})
        )
        self._date(file, before)
        if not submission.due:  # it may be an update
            self.builder.place(submission, before.id if before else None)
        self.builder.add_file(submission, file)
        return Item(submission.id, state="failed", reason=reason, detail=f"{self._name(file)} {complaint}")

    def _name(self, file: SetFile) -> str:
        return file_name(self.set.path_of(file.name))


def _has_collection(document: MetsDocument) -> bool:
    return document.root.find("{*}dmdSec[@ID='dmdAlliance']//{*}islandora[@collection]") is not None


def _section(document: MetsDocument) -> str:
    """The ID of the work's description."""
    sections = document.root.findall("{*}dmdSec")
    description = None if len(sections) == 1 else main_description(document.root)
    enclosing = () if description is None else description.iterancestors("{*}dmdSec", "{*}md")
    others = (section for section in sections if section.get("ID") != "dmdAlliance")
    return next((section.get("ID", "") for section in (*enclosing, *others)), "")
