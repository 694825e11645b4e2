"""Reads one batch set: what waits in it, and what failed before and may have been mended."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from hashlib import file_digest, sha256
from pathlib import Path

import msgspec

from haywain.batch import Batch, Item
from haywain.errors import RecordError, Unreadable
from haywain.metadata.mets import main_description
from haywain.run import Run
from nodes.extract.locations import Locator, check_within, stamp_of
from nodes.sources.mets.choices import choices_of
from nodes.sources.mets.documents import ADDS, Command, Document, document_at, documents_in
from nodes.sources.mets.facts import Surroundings, Survey
from nodes.sources.mets.intake import BATCH_ITEMS, Intake, in_batches
from nodes.sources.mets.moves import Moves
from nodes.sources.mets.register import Paper
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, files_in, is_xml, printable_name
from nodes.sources.mets.split import part_name, split

SCRATCH_FILE = "foxmlforingest.xml"  # FedoraApp leaves it in `work`

Taken = tuple[Item, Paper]


class SetReader:
    def __init__(self, run: Run[MetsSource], batch_set: BatchSet, is_rehearsal: bool) -> None:
        self.run, self.set = run, batch_set
        self.is_rehearsal = is_rehearsal
        self.choices = choices_of(run.source, batch_set.properties())
        locator = Locator(batch_set.root, [batch_set.files, batch_set.root])
        self.around = Surroundings(run.workspace.file.parent, self.choices, locator)
        self.warnings: list[str] = []
        self.warnings += [
            f"{self._shown(path)} is left alone; put it in {self._shown(batch_set.new)} to have it read."
            for path in filter(is_xml, sorted(batch_set.root.iterdir()))
        ]
        # Listed now, so that what begins to arrive while we work is left for the next run.
        self.batch_files = self._batch_files()
        self.waiting = {inbox: self._xml_in(inbox) for inbox in (batch_set.new, batch_set.updates)}

    @property
    def has_work(self) -> bool:
        return bool(self.batch_files or any(self.waiting.values()))

    def read(self, *, may_move: bool) -> Iterator[Batch]:
        # A set beside sources.yaml belongs to no institution.
        is_alone = self.set.root.parent.samefile(self.run.workspace.file.parent)
        self.intake = Intake(self.run, self.set.key, None if is_alone else self.set.institution)
        self.register = self.intake.register
        if not self.is_rehearsal:
            self.set.create_folders()
            Moves(self.run, self.set).carry_out()
            for paths in self.waiting.values():
                paths[:] = filter(os.path.lexists, paths)
            self.batch_files = list(filter(os.path.lexists, self.batch_files))
            if may_move and self.has_work:
                self._clear()
        self.earlier = {paper.name: paper for page in self.register.papers(self.set.key) for paper in page}
        self.failures = self._failures_by_sign()
        self.careful = self.choices.stop_on_error and not self.is_rehearsal
        yield from self._send(self._waiting(may_move), 1 if self.careful else BATCH_ITEMS)
        self.careful = False
        yield from self._send(self._set_aside(), BATCH_ITEMS)
        self._drop_gone()
        self.run.result.messages += [f"{self.set.key}: {warning}" for warning in self.warnings[:20]]
        yield Batch(notes={f"mets.warnings.{self.set.key}": self.warnings or None})

    # Finding

    def _xml_in(self, folder: Path) -> list[str]:
        found = []
        for path in files_in(folder):
            if is_xml(path):
                found.append(str(path))
            else:
                self.warnings.append(f"{self._shown(path)} is left alone, since only .xml files are read.")
        return found

    def _batch_files(self) -> list[str]:
        wanted, found = self.choices.split_only.replace("\\", "/").rpartition("/")[2].lower(), []
        for path in map(Path, self._xml_in(self.set.work)):
            if path.name.lower() == SCRATCH_FILE:
                continue
            if self.choices.split and wanted in ("", path.name.lower()):
                found.append(str(path))
            else:
                option = "`split_only` (splitMETSFileName)" if self.choices.split else "`split` (splitMETS)"
                self.warnings.append(f"{self._shown(path)} is not split, because of the option {option}.")
        return found

    def _clear(self) -> None:
        choices, folders = self.choices, self.set
        wishes = {folders.completed: choices.clear_completed, folders.failed: choices.clear_failed}
        for folder, wanted in (wishes | {folders.logs: choices.clear_logs}).items():
            for path in folder.iterdir() if wanted else ():
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()

    # Reading

    def _send(self, taken: Iterator[Taken], size: int) -> Iterator[Batch]:
        for pairs in in_batches(taken, size):
            with self.run.ledger.transaction():
                self.intake.save()
                self.register.save_papers(paper for _, paper in pairs)
            yield Batch([item for item, _ in pairs])
            if self.careful:
                yield from self.run.until_stored()
                if (item := pairs[0][0]).state == "failed":
                    self.run.result.messages.append(
                        f"{self.set.key} stops at {item.id}, as `stop_on_error` asks."
                    )
                    return

    def _waiting(self, may_move: bool) -> Iterator[Taken]:
        rehearsed: dict[Path, list[Path]] = {inbox: [] for inbox in self.waiting}
        for path in map(Path, self.batch_files if may_move or self.is_rehearsal else ()):
            stamp = stamp_of(path)
            try:
                self._check_place(path)
                if self.is_rehearsal:
                    commands = [document.command for document in documents_in(path)]
                    rehearsed[self.set.inbox_for(commands[0] if commands else "normal")].append(path)
                elif not self._add_parts(split(path, self.set, self.run.check_cancelled)):
                    self.warnings.append(f"{self._shown(path)} holds no METS document.")
            except Unreadable as error:
                remedy = f"correct it and put it in {self._shown(self.set.work)} again"
                yield self._unreadable(path, stamp, "BAD_BATCH_FILE", f"{error}; {remedy}.")
            self._note_arrival(printable_name(path.name))
        self.run.announce(sum(map(len, self.waiting.values())))
        for inbox, paths in self.waiting.items():
            for name in paths:
                self._note_arrival(printable_name((path := Path(name)).name))
                yield self._take(path, "all" if inbox == self.set.updates else "normal")
            for path in rehearsed[inbox]:
                for number, document in enumerate(documents_in(path), 1):
                    self.run.announce(1)
                    self._note_arrival(printable_name(name := part_name(path, number)))
                    yield self._take_document(inbox / name, "", document, aside=False)

    def _add_parts(self, parts: list[str]) -> bool:
        if parts:
            paths = self.waiting[Path(parts[0]).parent]
            paths[:] = dict.fromkeys(paths + parts)
        return bool(parts)

    # Earlier failures are tried again where they lie, until they are taken away or replaced.

    def _failures_by_sign(self) -> dict[str, list[Paper]]:
        """The signs of a replacement are the failure's file name, now or at first, and its likeness."""
        failures = defaultdict(list)
        aside = [paper for paper in self.earlier.values() if paper.aside]
        submissions = self.register.by_id(paper.id for paper in aside)
        for paper in aside:
            first_name = paper.id.removeprefix(f"{self.set.key}/").rpartition("@")[0]
            name = printable_name(paper.path(self.set.root).name)
            for sign in filter(None, {name, first_name, submissions[paper.id].likeness}):
                failures[sign].append(paper)
        return dict(failures)

    def _note_arrival(self, sign: str | None) -> None:
        for paper in self.failures.pop(sign or "", ()):
            self.earlier.pop(paper.name, None)

    def _set_aside(self) -> Iterator[Taken]:
        for paper in self.earlier.values():
            path = paper.path(self.set.root)
            if paper.aside and os.path.lexists(path) and not path.is_relative_to(self.set.failed_batches):
                yield self._take(path, paper.command, aside=True)

    def _drop_gone(self) -> None:
        with self.run.ledger.transaction():
            for page in self.register.papers(self.set.key):
                for paper in page:
                    is_there = paper.name in self.earlier and os.path.lexists(paper.path(self.set.root))
                    if paper.run < self.run.number and not is_there:
                        self.register.drop_paper(paper)

    def _take(self, path: Path, default: Command, *, aside: bool = False) -> Taken:
        stamp = stamp_of(path)
        try:
            self._check_place(path)
            item, paper = self._take_document(path, stamp, document_at(path, default), aside=aside)
        except Unreadable as error:
            item, paper = self._unreadable(path, stamp, "UNREADABLE", f"{error}; correct it and run again.")
        paper.command, paper.aside = default, aside
        return item, paper

    def _take_document(self, path: Path, stamp: str, document: Document, *, aside: bool) -> Taken:
        submission = self.intake.by_content(self._name(path), document.digest)
        paper = Paper(self.set.key, self.set.name_of(path), submission.id, stamp, self.run.number)
        before = self.earlier.get(paper.name)
        fresh = not (before and (before.id, before.stamp) == (paper.id, stamp))
        if self.choices.strict and submission.completed and document.command in ADDS:
            detail = "has been ingested before, and `strict` refuses it; take it away, or send an update."
            return self._unreadable(path, stamp, "ALREADY_INGESTED", detail)
        survey = Survey(document, self.around)
        paper.content = msgspec.json.encode(survey.facts.stamps)
        if self.set.name.lower() == "mixed" and document.command != "pco" and not _has_collection(document):
            detail = (
                "The set 'mixed' needs <islandora collection=… contentModel=…/> in a dmdSec 'dmdAlliance'."
            )
            survey.facts.faults.append(("NO_COLLECTION", f"{detail} Add it."))
        item = self.intake.item(submission, document, survey.facts, self.around, fresh=fresh and not aside)
        submission.due = True
        if not (aside or submission.completed):
            self._note_arrival(submission.likeness)
        if submission.completed:
            survey.warnings.append("It has been ingested before, so it keeps its PID.")
        paper.objid, paper.section, paper.warnings = (
            document.objid,
            _section(document),
            "\n".join(survey.warnings),
        )
        return item, paper

    def _unreadable(self, path: Path, stamp: str, reason: str, complaint: str) -> Taken:
        digest = sha256(self.set.name_of(path))
        with suppress(OSError, Unreadable):
            self._check_place(path)
            with path.open("rb") as file:
                digest = file_digest(file, "sha256")
        submission = self.intake.by_content(self._name(path), digest.hexdigest()[:16])
        submission.due, item = True, Item(submission.id)
        item.set_aside("failed", reason, f"{printable_name(path.name)} {complaint}")
        return item, Paper(self.set.key, self.set.name_of(path), item.id, stamp, self.run.number)

    def _check_place(self, path: Path) -> None:
        try:
            if path.is_symlink():
                check_within(path, self.set.root, "")
        except RecordError:
            raise Unreadable("is a link to a file outside the batch set") from None
        if not path.is_file():
            raise Unreadable("is not a file that can be read")

    def _name(self, path: Path) -> str:
        return f"{self.set.key}/{printable_name(path.name)}"

    def _shown(self, path: Path) -> str:
        return printable_name(path.relative_to(self.set.root))


def _has_collection(document: Document) -> bool:
    return document.root.find("{*}dmdSec[@ID='dmdAlliance']//{*}islandora[@collection]") is not None


def _section(document: Document) -> str:
    """The ID of the work's description."""
    description = None if len(document.root.findall("{*}dmdSec")) == 1 else main_description(document.root)
    holders = () if description is None else description.iterancestors("{*}dmdSec", "{*}md")
    others = (
        section for section in document.root.iterfind("{*}dmdSec") if section.get("ID") != "dmdAlliance"
    )
    return next((section.get("ID", "") for section in (*holders, *others)), "")
