"""Reads one batch set: what waits in it, and what failed before and may have been corrected."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path
from typing import cast

import msgspec
from msgspec.structs import replace

from haywain.batch import Batch, Item
from haywain.errors import Unreadable
from haywain.ledger.submissions import SetFile, Submissions
from haywain.metadata.mets import main_description
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.sources.mets.documents import ADDS, Command, MetsDocument, document_at, documents_in
from nodes.sources.mets.items import BATCH_ITEMS, ItemBuilder
from nodes.sources.mets.manifest import FileContext, FileScanner
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, part_name, printable_name

UNSPLIT = "unsplit"  # the signature of a document that has no file of its own yet


class SetReader:
    def __init__(self, run: Run[MetsSource], batch_set: BatchSet) -> None:
        self.run, self.set, self.submissions = run, batch_set, Submissions(run.ledger)
        self.context = FileContext(run.workspace.file.parent, batch_set.options, batch_set.locator())
        # A set beside sources.yaml belongs to no institution.
        is_alone = batch_set.root.parent.samefile(run.workspace.file.parent)
        self.builder = ItemBuilder(run, batch_set.key, None if is_alone else batch_set.institution)
        self.earlier = {file.name: file for page in self.submissions.files(batch_set.key) for file in page}
        self.failures = self._failures_by_key()

    def read(self, *, may_stop: bool) -> Iterator[Batch]:
        key, messages = self.set.key, self.run.result.messages
        stops = may_stop and self.set.options.stop_on_error
        for batch in self.builder.batches(self._waiting(), 1 if stops else BATCH_ITEMS):
            item = batch.items[0]
            yield batch
            if stops:
                yield from self.run.until_stored()
                if item.state == "failed":
                    messages.append(f"{key} stops at {item.id}, as `stop_on_error` asks.")
                    break
        yield from self.builder.batches(self._failed_earlier())
        with self.run.ledger.transaction():
            for file in (file for page in self.submissions.files(key) for file in page):
                is_there = file.name in self.earlier and os.path.lexists(self.set.path_of(file.name))
                if file.run < self.run.number and not is_there:
                    self.submissions.drop_file(file)
        messages += [f"{key}: {warning}" for warning in self.set.warnings[:20]]
        yield Batch(notes={f"mets.warnings.{key}": self.set.warnings or None})

    def _waiting(self) -> Iterator[Item]:
        """A batch file that has not been split is read as if its parts were in their folder."""
        folders, unsplit = self.set, defaultdict(list)
        for path in map(Path, folders.arrivals[folders.work]):
            signature, count = signature_of(path), folders.split.get(str(path))
            self._replace_failures(printable_name(path.name))
            try:
                if count is None:
                    folders.check_readable(path)
                    commands = [document.command for document in documents_in(path)]
                    self.run.announce(count := len(commands))
                    unsplit[folders.inbox_for(commands[0] if commands else "normal")].append(path)
            except Unreadable as error:
                remedy = f"correct it and put it in {folders.shown(folders.work)} again"
                yield self._unreadable(self._file(path, signature), "BAD_BATCH_FILE", f"{error}; {remedy}.")
            if count == 0:
                folders.warnings.append(f"{folders.shown(path)} holds no METS document.")
        self.run.announce(len(folders.arrivals[folders.new]) + len(folders.arrivals[folders.updates]))
        for inbox, command in ((folders.new, "normal"), (folders.updates, "all")):
            for path in map(Path, folders.arrivals[inbox]):
                self._replace_failures(printable_name(path.name))
                yield self._read(self._file(path, signature_of(path), command))
            for path in unsplit[inbox]:
                for number, document in enumerate(documents_in(path), 1):
                    self._replace_failures(printable_name(name := part_name(path, number)))
                    yield self._item(self._file(inbox / name, UNSPLIT), document)

    # Earlier failures are tried again where they lie, until they are taken away or replaced.

    def _failures_by_key(self) -> dict[str, list[SetFile]]:
        """A replacement has the failure's file name, now or at first, or its correction key."""
        failures = defaultdict(list)
        failed = [file for file in self.earlier.values() if file.in_failed_folder]
        submissions = self.submissions.by_id(file.id for file in failed)
        for file in failed:
            first_name = file.id.removeprefix(f"{self.set.key}/").rpartition("@")[0]
            for key in filter(None, {_name(file), first_name, submissions[file.id].correction_key}):
                failures[key].append(file)
        return dict(failures)

    def _replace_failures(self, key: str | None) -> None:
        for file in self.failures.pop(key or "", ()):
            self.earlier.pop(file.name, None)

    def _failed_earlier(self) -> Iterator[Item]:
        for file in (file for file in self.earlier.values() if file.in_failed_folder):
            path = self.set.path_of(file.name)
            if os.path.lexists(path) and not path.is_relative_to(self.set.failed_batches):
                again = self._file(path, signature_of(path), file.command)
                yield self._read(replace(again, in_failed_folder=True))

    # One file

    def _file(self, path: Path, signature: str, command: str = "normal") -> SetFile:
        return SetFile(self.set.key, self.set.name_of(path), "", signature, self.run.number, command)

    def _read(self, file: SetFile) -> Item:
        try:
            self.set.check_readable(path := self.set.path_of(file.name))
            return self._item(file, document_at(path, cast(Command, file.command)))
        except Unreadable as error:
            return self._unreadable(file, "UNREADABLE", f"{error}; correct it and run again.")

    def _item(self, file: SetFile, document: MetsDocument) -> Item:
        submission = self.builder.by_content(f"{self.set.key}/{_name(file)}", document.digest)
        if self.set.options.strict and submission.completed and document.command in ADDS:
            detail = "has been ingested before, and `strict` refuses it; take it away, or send an update."
            return self._unreadable(file, "ALREADY_INGESTED", detail)
        scanner, before = FileScanner(document, self.context), self.earlier.get(file.name)
        file.content = msgspec.json.encode(scanner.manifest.signatures)
        if self.set.name.lower() == "mixed" and document.command != "pco" and not _has_collection(document):
            lacking = "<islandora collection=… contentModel=…/> in a dmdSec 'dmdAlliance'"
            scanner.manifest.faults.append(("NO_COLLECTION", f"The set 'mixed' needs {lacking}. Add it."))
        is_known = before and (before.id, before.signature) == (submission.id, file.signature)
        item = self.builder.item(submission, scanner, fresh=not (is_known or file.in_failed_folder))
        if submission.completed:
            scanner.warnings.append("It has been ingested before, so it keeps its PID.")
        elif not file.in_failed_folder:
            self._replace_failures(submission.correction_key)
        file.objid, file.section = document.objid, _section(document)
        file.warnings = "\n".join(scanner.warnings)
        self.builder.add_file(submission, file)
        return item

    def _unreadable(self, file: SetFile, reason: str, complaint: str) -> Item:
        digest = sha256(file.name)
        with suppress(OSError, Unreadable):
            self.set.check_readable(path := self.set.path_of(file.name))
            with path.open("rb") as content:
                digest = file_digest(content, "sha256")
        submission = self.builder.by_content(f"{self.set.key}/{_name(file)}", digest.hexdigest()[:16])
        self.builder.add_file(submission, file)
        return Item(submission.id, state="failed", reason=reason, detail=f"{_name(file)} {complaint}")


def _name(file: SetFile) -> str:
    return printable_name(Path(os.fsdecode(file.name)).name)


def _has_collection(document: MetsDocument) -> bool:
    return document.root.find("{*}dmdSec[@ID='dmdAlliance']//{*}islandora[@collection]") is not None


def _section(document: MetsDocument) -> str:
    """The ID of the work's description."""
    sections = document.root.findall("{*}dmdSec")
    description = None if len(sections) == 1 else main_description(document.root)
    enclosing = () if description is None else description.iterancestors("{*}dmdSec", "{*}md")
    others = (section for section in sections if section.get("ID") != "dmdAlliance")
    return next((section.get("ID", "") for section in (*enclosing, *others)), "")
