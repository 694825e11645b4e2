"""Makes items of documents: gives each its id and its turn, and checks its command."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from filecmp import cmp
from pathlib import Path
from typing import TypeVar

import msgspec

from haywain.batch import Item
from haywain.config.repository import NAMESPACE
from haywain.config.targets import targets_of
from haywain.ledger.queue import Queue
from haywain.run import Run
from nodes.extract.locations import stamp_of
from nodes.sources.mets.documents import UPDATES, Document
from nodes.sources.mets.facts import Facts, Surroundings
from nodes.sources.mets.register import Register, Submission
from nodes.sources.mets.settings import MetsSource

T = TypeVar("T")

BATCH_ITEMS, BATCH_BYTES = 200, 1_000_000


class Intake:
    """For the documents of one scope. Call `save` before their items go on."""

    def __init__(self, run: Run[MetsSource], scope: str, institution: str | None = None) -> None:
        self.run, self.scope, self.institution = run, scope, institution
        self.register, self._queue = Register(run.ledger), Queue(run.ledger)
        self._turn = self.register.last_turn()
        self._unsaved: dict[str, Submission] = {}
        self._again: list[str] = []
        self._targets = targets_of(run.workspace, run.source)
        spaces = [run.source.namespace, *(target.namespace for target in self._targets.values())]
        self._namespace = next(filter(None, spaces), None)

    def by_content(self, name: str, digest: str) -> Submission:
        """The name is there for people to read. A document keeps the one that it first came under."""
        known = self.register.submissions("digest = ? AND +scope = ?", digest, self.scope)
        found = self._unsaved.get(digest) or next(iter(known), None)
        self._unsaved[digest] = found or Submission(f"{name}@{digest}", self.scope, digest)
        return self._unsaved[digest]

    def by_name(self, id: str) -> Submission:
        self._unsaved[id] = self.register.by_id([id]).get(id) or Submission(id, self.scope, "")
        return self._unsaved[id]

    def item(
        self, submission: Submission, document: Document, facts: Facts, around: Surroundings, *, fresh: bool
    ) -> Item:
        """`fresh` means that someone has just handed it in, whether or not it has come before."""
        is_update = document.command in UPDATES
        submission.command, submission.likeness = document.command, document.likeness
        submission.pid = document.objid.removeprefix("info:fedora/") if is_update else None
        submission.bounds = os.fsencode(around.location(around.locator.bounds)) if around.locator else b""
        self._check(document, facts)
        has_changed = False
        if earlier := submission.as_completed():
            self._recognise_files(facts, earlier, around.workspace)
            facts.turn, facts.inactive = earlier.turn, earlier.inactive
            has_changed = facts.seal() != earlier.seal()
        if fresh:
            self._again.append(submission.id)
            overtaken = submission.pid and self._is_overtaken(submission)
        if not submission.turn or (fresh and (has_changed or overtaken)):
            self._turn = submission.turn = self._turn + 1
        facts.turn = submission.turn if is_update else 0
        if self.institution and not self._namespace and NAMESPACE.fullmatch(self.institution):
            facts.namespace = self.institution
        context = msgspec.to_builtins(facts) | {"command": facts.command}
        return Item(submission.id, document.raw, context=context, repairs=document.repairs)

    def save(self) -> None:
        self.register.save_submissions(self._unsaved.values())
        self._queue.redo(ids=self._again)  # handing it in again outweighs `haywain undo`
        self._unsaved, self._again = {}, []

    def delivered(self, ids: Iterable[str]) -> list[str]:
        """Those that every target holds, as they now are."""
        sound = [id for id, entry in self.run.ledger.entries(ids).items() if entry.state == "ok"]
        standings = self._queue.statuses(sound, list(self._targets))
        return [id for id in sound if standings[id].delivered]

    def _is_overtaken(self, submission: Submission) -> bool:
        others = [*self._unsaved.values(), *self.register.submissions("pid = ?", submission.pid)]
        return any(other.pid == submission.pid and other.turn > submission.turn for other in others)

    def _check(self, document: Document, facts: Facts) -> None:
        pid = document.objid.removeprefix("info:fedora/")
        if document.command not in ("pidInOBJID", *UPDATES):
            return
        if not re.fullmatch(r"[^:]+:.+", pid):
            detail = f"Its command needs a PID in OBJID, which is '{pid}'; write one like demo:17."
            facts.faults.append(("BAD_PID", detail))
        elif document.command in UPDATES and self.institution:
            own = "|".join(map(re.escape, filter(None, [self.institution, self._namespace])))
            if not re.match(f"({own})[:.-]", pid, re.IGNORECASE):
                detail = f"It updates {pid}, which is not a PID of {self.institution}; correct its OBJID."
                facts.faults.append(("FOREIGN_PID", detail))

    def _recognise_files(self, facts: Facts, earlier: Facts, workspace: Path) -> None:
        """A document that comes again needs no files that went in before, and equal ones are no change."""
        before = {file.name: file for file in earlier.files if file.is_local}
        for file in facts.files:
            if not (file.is_local and (old := before.get(file.name))):
                continue
            stamp, old_stamp = facts.stamps.get(file.location), earlier.stamps[old.location]
            kept = workspace / (self.register.moved_to(old.location, old_stamp) or "")
            # An update may be there to bring a new file under the old name, so only a checksum tells.
            is_same = not stamp and bool(file.checksum or facts.command not in UPDATES)
            with suppress(OSError):
                is_same |= stamp_of(kept) == old_stamp and cmp(kept, workspace / file.location, shallow=False)
            if is_same:
                facts.stamps.pop(file.location, None)
                file.location, facts.stamps[old.location] = old.location, old_stamp
        if missing := earlier.descriptions.keys() - facts.descriptions.keys():
            facts.descriptions |= {href: earlier.descriptions[href] for href in missing}
            facts.faults = [fault for fault in facts.faults if fault[0] != "MISSING_FILE"]


def in_batches(pairs: Iterable[tuple[Item, T]], most: int = BATCH_ITEMS) -> Iterator[list[tuple[Item, T]]]:
    batch, size = [], 0
    for pair in pairs:
        batch.append(pair)
        size += len(pair[0].raw or b"")
        if len(batch) >= most or size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
