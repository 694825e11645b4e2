"""Moves each METS file of a set to where its outcome puts it, and then the content files."""

import os
from collections.abc import Iterator
from pathlib import Path

from haywain.batch import Entry
from haywain.config.targets import targets_of
from haywain.ledger.job_log import JobLog
from haywain.ledger.jobs import DeliveryStatus
from haywain.ledger.queue import Queue
from haywain.ledger.submissions import SetFile, Submissions
from haywain.node import once
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.sources.mets.claims import content_of
from nodes.sources.mets.journal import Completed, Content, Journal
from nodes.sources.mets.manifest import FileContext, completed_manifest
from nodes.sources.mets.moves import Moves
from nodes.sources.mets.outline import outlines
from nodes.sources.mets.pushed import release_packages
from nodes.sources.mets.reports import Reports
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, files_in, is_xml, printable_name, sets_of


def finish_sets(run: Run[MetsSource]) -> None:
    release_packages(run)
    (journal := Journal(run)).restore()
    for batch_set in () if Queue(run.ledger).had_outage(run.number) else sets_of(run):
        SetFinisher(run, batch_set).finish()
    journal.save()


finish = once({"finish": finish_sets, "ingest queued": release_packages})


class SetFinisher:
    def __init__(self, run: Run[MetsSource], batch_set: BatchSet) -> None:
        self.run, self.set, self.submissions = run, batch_set, Submissions(run.ledger)
        self.targets = list(targets_of(run.workspace, run.source))
        self.moves, self.reports = Moves(run, batch_set), Reports(run, batch_set)
        self.context = FileContext(run.workspace.file.parent, batch_set.options)
        self.has_stopped = False
        self.to_log: list[Completed | Content] = []

    def finish(self) -> None:
        ledger = self.run.ledger
        self.moves.carry_out()
        with ledger.transaction():
            for files in self.submissions.files(self.set.key):
                self._plan_moves(files)
            self.reports.waiting += self.set.held
            self.reports.warnings[:0] = ledger.note(note := f"mets.warnings.{self.set.key}", [])
            ledger.save_notes({note: None})
            if texts := self.reports.texts():
                self.moves.plan_reports(texts)
                self.run.result.messages.append(self.reports.summary(next(iter(texts))))
        self._log_and_move()
        if content := self.submissions.content_to_move(self.set.key):
            needed = set(self._needed())
            with ledger.transaction():
                for location, signature in content:
                    self._plan_content(location, signature, needed)
            self._log_and_move()
        if self.set.held and not (self.reports.failures or self.reports.failed_before):
            self.run.fall_short(
                f"{self.set.key} has no failure left, so the next run takes what was held back."
            )

    def _log_and_move(self) -> None:
        Journal(self.run).log(self.to_log)
        self.to_log = []
        self.moves.carry_out()

    # METS files

    def _plan_moves(self, files: list[SetFile]) -> None:
        ledger, ids, completed = self.run.ledger, [file.id for file in files], []
        entries, statuses = ledger.entries(ids), JobLog(ledger).statuses(ids, self.targets)
        for file in files:
            entry, status, path = entries.get(file.id), statuses[file.id], self.set.path_of(file.name)
            # It may have been read by a run that was cut short before storing it, or been edited since.
            if not entry or entry.listed < file.run or signature_of(path) != file.signature:
                self.reports.waiting += not file.in_failed_folder
            elif entry.state == "ok" and status.delivered:
                name = self._move(file, self.set.completed).name
                self._release_content(file)
                self.reports.add_completed(file, printable_name(name), status)
                completed.append(file.id)
            elif file.in_failed_folder:
                self.reports.failed_before += entry.state != "excluded"
            elif (entry.reason or status.reason) and not self.has_stopped:
                self._fail(file, entry, status)
            else:
                self.reports.waiting += 1
        self.submissions.mark_completed(completed)
        for one in self.submissions.by_id(completed).values():
            # One that was read back from its object describes that, and not the document in `completed`.
            if (manifest := completed_manifest(one)) and not manifest.updates:
                self.to_log.append(Completed(one.id, one.scope, one.digest, manifest.as_context()))

    def _move(self, file: SetFile, folder: Path) -> Path:
        self.submissions.drop_file(file)
        path = self.set.path_of(file.name)
        return self.moves.plan(path, file.signature, folder / path.name)

    def _fail(self, file: SetFile, entry: Entry, status: DeliveryStatus) -> None:
        is_batch = self.set.path_of(file.name).is_relative_to(self.set.work)
        target = self._move(file, self.set.failed_batches if is_batch else self.set.failed)
        file.name, file.in_failed_folder = self.set.name_of(target), True
        self.submissions.save_files([file])
        fault = entry if entry.reason else status
        line = f"{printable_name(target.name)}: {fault.reason}: {fault.detail}"
        if entry.state == "excluded":
            self.reports.warnings.append(line)
        else:
            self.reports.failures.append(line)
            self.has_stopped = bool(self.set.options.stop_on_error)

    # Content files

    def _save_content(self, location: str, signature: str, moved_to: str | None) -> None:
        self.submissions.save_content(self.set.key, location, signature, moved_to)
        self.to_log.append(Content(self.set.key, location, signature, moved_to))

    def _release_content(self, file: SetFile) -> None:
        for location, known in content_of(file).items():
            signature = known or signature_of(self.context.workspace / location)  # it may have come since
            if signature:
                moved_to = None if self.set.options.move_files else ""
                self._save_content(location, signature, moved_to)
            elif not self.targets:
                self.reports.warnings.append(f"There is no file {location}.")

    def _plan_content(self, location: str, signature: str, needed: set[str]) -> None:
        path = Path(os.path.normpath(self.context.workspace / location))
        inner = path.relative_to(self.set.files) if path.is_relative_to(self.set.files) else None
        real = os.path.realpath(path)
        if not inner or signature_of(path) != signature or real != str(self.set.files.resolve() / inner):
            self._save_content(location, signature, "")  # it is not ours to move
        elif real not in needed:
            target = self.moves.plan(path, signature, self.set.completed / inner)
            self._save_content(location, signature, self.context.location(target))

    def _needed(self) -> Iterator[str]:
        """The real paths of the files that waiting and failed documents have, or name if unread."""
        folders, replaced = self.set, self.set.replaced(self.run.ledger)
        known = {
            folders.path_of(file.name): file for page in self.submissions.files(folders.key) for file in page
        }
        for folder in (folders.work, folders.new, folders.updates, folders.failed, folders.failed_batches):
            for path in filter(is_xml, files_in(folder)):
                self.run.check_cancelled()
                if (file := known.get(path)) and file.delivery and file.signature == signature_of(path):
                    for location, signature in content_of(file).items():
                        if signature == signature_of(content := self.context.workspace / location):
                            yield os.path.realpath(content)
                elif folders.shown(path) not in replaced:
                    named = (found for outline in outlines(path) for found in folders.files_of(outline))
                    yield from map(os.path.realpath, named)
