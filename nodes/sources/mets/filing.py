"""Moves each METS file of a set to where its outcome puts it, and then the content files."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from lxml import etree

from haywain import xml, xml_repair
from haywain.batch import Entry
from haywain.errors import RecordError
from haywain.ledger.queue import DeliveryStatus, Queue
from haywain.run import Run
from nodes.extract.locations import Locator, is_url, stamp_of
from nodes.sources.mets.choices import Choices
from nodes.sources.mets.contents import href_of
from nodes.sources.mets.facts import Surroundings
from nodes.sources.mets.moves import Moves
from nodes.sources.mets.register import Paper, Register
from nodes.sources.mets.reports import Reports
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import BatchSet, files_in, is_xml, printable_name


class Filing:
    def __init__(
        self,
        run: Run[MetsSource],
        register: Register,
        batch_set: BatchSet,
        choices: Choices,
        targets: list[str],
    ) -> None:
        self.run, self.register, self.set, self.choices, self.targets = (
            run,
            register,
            batch_set,
            choices,
            targets,
        )
        self.queue, self.moves, self.reports = (
            Queue(run.ledger),
            Moves(run, batch_set),
            Reports(run, batch_set),
        )
        self.around = Surroundings(run.workspace.file.parent, choices)
        self.has_stopped = False

    def file(self) -> None:
        ledger = self.run.ledger
        self.moves.carry_out()
        with ledger.transaction():
            for papers in self.register.papers(self.set.key):
                self._judge(papers)
            self.reports.warnings[:0] = ledger.note(note := f"mets.warnings.{self.set.key}", [])
            ledger.save_notes({note: None})
            if texts := self.reports.texts():
                self.moves.plan_reports(texts)
                self.run.result.messages.append(
                    self.reports.summary(min(texts, key=lambda name: name[-3:] != "txt"))
                )
        self.moves.carry_out()
        if content := self.register.content_to_move(self.set.key):
            needed = set(self._needed())
            with ledger.transaction():
                self.register.save_content(self.set.key, list(self._plan_content(content, needed)))
            self.moves.carry_out()

    # METS files

    def _judge(self, papers: list[Paper]) -> None:
        ledger, ids = self.run.ledger, [paper.id for paper in papers]
        entries, standings = ledger.entries(ids), self.queue.statuses(ids, self.targets)
        completed = []
        for paper in papers:
            entry, standing = entries.get(paper.id), standings[paper.id]
            # It may have been read by a run that was cut short before storing it, or been edited since.
            if not entry or entry.listed < paper.run or stamp_of(paper.path(self.set.root)) != paper.stamp:
                self.reports.waiting += not paper.aside
            elif entry.state == "ok" and standing.delivered:
                self._complete(paper, standing)
                completed.append(paper.id)
            elif paper.aside:
                self.reports.failed_before += entry.state != "excluded"
            elif (entry.reason or standing.reason) and not self.has_stopped:
                self._set_aside(paper, entry, standing)
            else:
                self.reports.waiting += 1
        self.register.mark_completed(completed)

    def _complete(self, paper: Paper, standing: DeliveryStatus) -> None:
        path = paper.path(self.set.root)
        target = self.moves.plan(path, paper.stamp, self.set.completed / path.name)
        self.register.drop_paper(paper)
        self._release_content(paper)
        self.reports.add_completed(paper, printable_name(target.name), standing.pid)

    def _set_aside(self, paper: Paper, entry: Entry, standing: DeliveryStatus) -> None:
        path = paper.path(self.set.root)
        folder = self.set.failed_batches if path.is_relative_to(self.set.work) else self.set.failed
        target = self.moves.plan(path, paper.stamp, folder / path.name)
        self.register.drop_paper(paper)
        self.register.save_papers([msgspec.structs.replace(paper, name=self.set.name_of(target), aside=True)])
        fault = entry if entry.reason else standing
        line = f"{printable_name(target.name)}: {fault.reason}: {fault.detail}"
        if entry.state == "excluded":
            self.reports.warnings.append(line)
        else:
            self.reports.failures.append(line)
            self.has_stopped = self.choices.stop_on_error

    # Content files

    def _release_content(self, paper: Paper) -> None:
        for location, stamp in msgspec.json.decode(paper.content).items():
            stamp = stamp or stamp_of(
                self.around.workspace / location
            )  # it came while the document was queued
            if stamp and self.choices.move_files:
                self.register.add_content(self.set.key, location, stamp)
            elif not (stamp or self.targets):
                self.reports.warnings.append(f"There is no file {location}.")

    def _plan_content(
        self, content: list[tuple[str, str]], needed: set[str]
    ) -> Iterator[tuple[str, str, str]]:
        """Where each file will be that need wait no longer; nothing, for one that is not ours to move."""
        real_folder = Path(os.path.realpath(self.set.files))
        for location, stamp in content:
            path = Path(os.path.normpath(self.around.workspace / location))
            inner = path.relative_to(self.set.files) if path.is_relative_to(self.set.files) else None
            if (
                not inner
                or stamp_of(path) != stamp
                or (real := os.path.realpath(path)) != str(real_folder / inner)
            ):
                yield location, stamp, ""
            elif real not in needed:
                yield (
                    location,
                    stamp,
                    self.around.location(self.moves.plan(path, stamp, self.set.completed / inner)),
                )

    def _needed(self) -> Iterator[str]:
        """The real paths of the files that waiting and failed documents name, whoever put them there."""
        folders = self.set
        locator = Locator(folders.root, [folders.files, folders.root])
        for folder in (folders.work, folders.new, folders.updates, folders.failed, folders.failed_batches):
            for path in filter(is_xml, files_in(folder)):
                self.run.check_cancelled()
                for href in _hrefs(path) if path.is_file() else ():
                    with suppress(RecordError):
                        yield os.path.realpath(locator.find(href))


def _hrefs(path: Path) -> Iterator[str]:
    """As many as can be made out: a malformed document needs its files too, once it is mended."""
    # lxml takes the file's name for a URL, and refuses one that is not UTF-8 unless it is bytes.
    with suppress(OSError, etree.XMLSyntaxError), open(os.fsencode(path), "rb") as file:  # noqa: PTH123
        file.seek(xml_repair.leading_space(file.read(4096)))
        for _, element in etree.iterparse(file, recover=True, **xml.SAFE):
            if str(element.tag).endswith(("FLocat", "mdRef")) and not is_url(href := href_of(element)):
                yield href
            element.clear()
