"""Makes items of documents: gives each its id and its place in the order, and checks its command."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from filecmp import cmp
from pathlib import Path

from msgspec.structs import replace

from haywain.batch import XML, Batch, Item, in_batches
from haywain.config.repository import NAMESPACE
from haywain.config.targets import targets_of
from haywain.ledger.job_log import JobLog
from haywain.ledger.submissions import SetFile, Submission, Submissions
from haywain.run import Run
from nodes.extract.locations import signature_of
from nodes.load.repository.received import Received
from nodes.sources.mets.digests import FileDigests
from nodes.sources.mets.documents import UPDATES, MetsDocument
from nodes.sources.mets.manifest import FileManifest, FileScanner, completed_manifest
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of

BATCH_ITEMS = 200
PUSHED = "push"  # the scope of pushed documents
REFUSED = "-refused"  # ends the id of a pushed document that was faulty as it came
_TICK = 1e-6  # seconds; no two updates to one object have the same place


def delivered(run: Run[MetsSource], ids: Iterable[str]) -> list[str]:
    """Those that every target holds, as they now are."""
    sound = [id for id, entry in run.ledger.entries(ids).items() if entry.state == "ok"]
    statuses = JobLog(run.ledger).statuses(sound, list(targets_of(run.workspace, run.source)))
    return [id for id in sound if statuses[id].delivered]


class ItemBuilder:
    """For the documents of one scope. Their items must go on through `batches`."""

    def __init__(self, run: Run[MetsSource], scope: str, institution: str | None = None) -> None:
        self.run, self.scope, self.institution = run, scope, institution
        self.submissions = Submissions(run.ledger)
        self._sequence = self.submissions.last_sequence()
        self._unsaved: dict[str, Submission] = {}
        self._files: list[SetFile] = []
        self._digests = FileDigests(run)
        spaces = (target.namespace for target in targets_of(run.workspace, run.source).values())
        self._namespace = run.source.namespace or next(filter(None, spaces), None)

    def batches(self, items: Iterable[Item], most: int = BATCH_ITEMS) -> Iterator[Batch]:
        for batch in in_batches(items, most):
            with self.run.ledger.transaction():
                self.submissions.save(self._unsaved.values())
                self.submissions.save_files(self._files)
                self._digests.save()
            self._unsaved, self._files = {}, []
            yield batch

    def by_content(self, name: str, digest: str) -> Submission:
        """The name is there for people to read. A document keeps the one that it first came under."""
        found = self._unsaved.get(digest) or self._earlier(digest)
        return self._unsaved.setdefault(digest, found or Submission(f"{name}@{digest}", self.scope, digest))

    def _earlier(self, digest: str) -> Submission | None:
        """In this scope, or else in a batch set that is no longer there, as after a folder is renamed."""
        same = {one.scope: one for one in self.submissions.by_digest(digest)}
        if not same or self.scope in (*same, PUSHED):
            return same.get(self.scope)
        present = {"", PUSHED, *(batch_set.key for batch_set in sets_of(self.run))}
        return next(
            (replace(one, scope=self.scope) for one in same.values() if one.scope not in present), None
        )

    def by_name(self, id: str) -> Submission:
        self._unsaved[id] = self.submissions.by_id([id]).get(id) or Submission(id, self.scope, "")
        return self._unsaved[id]

    def add_file(self, submission: Submission, file: SetFile) -> None:
        submission.due, file.id = True, submission.id
        self._files.append(file)

    def item(
        self, submission: Submission, scanner: FileScanner, *, fresh: bool, corrects: str | None = None
    ) -> Item:
        """`fresh` means that someone has just handed it in. `corrects` is the id of a failure."""
        document, manifest, context = scanner.document, scanner.manifest, scanner.context
        is_update = document.command in UPDATES
        submission.command, submission.correction_key = document.command, document.correction_key
        submission.pid = document.objid.removeprefix("info:fedora/") if is_update else None
        submission.bounds = os.fsencode(context.location(context.locator.bounds)) if context.locator else b""
        self._check(document, manifest)
        self._digests.add_to(manifest, submission.id)
        has_changed = False
        if earlier := completed_manifest(submission):
            self._recognise_files(manifest, earlier, context.workspace)
            if earlier.updates:
                return self._with_updates(submission, scanner, earlier)
            manifest.sequence, manifest.inactive = earlier.sequence, earlier.inactive
            has_changed = manifest.version_salt() != earlier.version_salt()
        self._check_found(scanner)
        if self.scope:  # one that has failed or waited since it came keeps its place
            is_new = not submission.due and (
                corrects or (fresh and (has_changed or self._is_overtaken(submission)))
            )
        else:
            is_new, submission.digest = submission.digest not in ("", document.digest), document.digest
            corrects = submission.id if is_new and self._has_failed(submission) else None
        if is_new or not submission.sequence:
            self._sequence = submission.sequence = self._sequence + 1
            self.place(submission, corrects)
        if is_update:
            manifest.sequence, manifest.arrived = submission.sequence, submission.arrived
        if self.institution and not self._namespace and NAMESPACE.fullmatch(self.institution):
            manifest.namespace = self.institution
        stored = manifest.as_context()
        return Item(submission.id, document.raw, context=stored, repairs=document.repairs, media_type=XML)

    def place(self, submission: Submission, corrects: str | None) -> None:
        """A correction takes the place of its failure. Any other comes last, whatever the clock says."""
        taken = {arrived for arrived, _ in self._places(submission.pid)}
        failures = self.submissions.by_id([corrects]).values() if corrects else ()
        submission.arrived = next((one.arrived for one in failures), 0) or max([time.time(), *taken])
        while submission.arrived in taken:
            submission.arrived += _TICK

    def _places(self, pid: str | None) -> Iterator[tuple[float, int]]:
        """Of an object's updates. The object may have some that another source or a lost ledger has sent."""
        if pid:
            known = [*self._unsaved.values(), *self.submissions.updates_of(pid)]
            yield from ((one.arrived, one.sequence) for one in known if one.pid == pid)
            yield from ((one.arrived, 0) for one in Received(self.run).of(pid) if one.input)

    def _with_updates(self, submission: Submission, scanner: FileScanner, merged: FileManifest) -> Item:
        """A rebuilt ledger has a document only with its updates merged in, so that stands for it.

        All that the document can bring anew is other content for the files that no update has written.
        """
        manifest, ledger = scanner.manifest, self.run.ledger
        (stored,) = ledger.items(ledger.entries([submission.id]).values())
        if manifest.input_digest(scanner.document.raw) != merged.input:
            brought = {file.name: file for file in manifest.files if manifest.signatures.get(file.location)}
            for file in merged.files:
                if file.name in merged.own_files and (new := brought.pop(file.name, None)):
                    signature = manifest.signatures[new.location]
                    digest = manifest.digests.get(new.location)
                    if signature != merged.signatures.get(new.location) or (
                        digest != merged.digests.get(new.location)
                    ):
                        file.location, merged.input = new.location, None
                        merged.signatures[new.location] = signature
                        merged.digests.pop(new.location, None)
                        merged.digests |= {new.location: digest} if digest else {}
            if brought:
                self.run.result.messages.append(
                    f"{submission.id} came again, but an update has replaced or removed "
                    f"{', '.join(brought)}; that stays so until another update changes it."
                )
        merged.faults = manifest.faults
        return Item(submission.id, stored.raw, context=merged.as_context(), media_type=XML)

    def _check_found(self, scanner: FileScanner) -> None:
        manifest = scanner.manifest
        for file in manifest.files:
            may_be_held = file.checksum and manifest.command in UPDATES
            if (href := scanner.unfound.get(file.name)) and not (
                manifest.signatures.get(file.location) or may_be_held
            ):
                fault = f"The location {href} is outside the batch, and no file inside has its ending"
                manifest.faults.append(("LOCATION_OUTSIDE", f"{fault}; put the file with the others."))

    def _is_overtaken(self, update: Submission) -> bool:
        return any(place > (update.arrived, update.sequence) for place in self._places(update.pid))

    def _has_failed(self, update: Submission) -> bool:
        """For a ledger that has lost its record, whether the object lacks it."""
        ledger, targets = self.run.ledger, list(targets_of(self.run.workspace, self.run.source))
        if not (entry := ledger.entries([update.id]).get(update.id)):
            received = Received(self.run).of(update.pid or "")
            return bool(targets) and all(one.arrived != update.arrived for one in received)
        reason = JobLog(ledger).statuses([update.id], targets)[update.id].reason
        return entry.state == "failed" or reason not in (None, "UNDONE")

    def _check(self, document: MetsDocument, manifest: FileManifest) -> None:
        pid = document.objid.removeprefix("info:fedora/")
        if document.command not in ("pidInOBJID", *UPDATES):
            return
        if not re.fullmatch(r"[^:]+:.+", pid):
            detail = f"Its command needs a PID in OBJID, which is '{pid}'; write one like demo:17."
            manifest.faults.append(("BAD_PID", detail))
        elif document.command in UPDATES and self.institution:
            own = "|".join(map(re.escape, filter(None, [self.institution, self._namespace])))
            if not re.match(f"({own})[:.-]", pid, re.IGNORECASE):
                detail = f"It updates {pid}, which is not a PID of {self.institution}; correct its OBJID."
                manifest.faults.append(("FOREIGN_PID", detail))

    def _recognise_files(self, manifest: FileManifest, earlier: FileManifest, workspace: Path) -> None:
        """A document that comes again needs no files that went in before, and equal ones are no change."""
        before = {file.name: file for file in earlier.files if file.location in earlier.signatures}
        for file in [file for file in manifest.files if file.location in manifest.signatures]:
            if not (old := before.get(file.name)):
                continue
            now, then = manifest.signatures.get(file.location), earlier.signatures[old.location]
            kept = workspace / (self.submissions.moved_to(old.location, then) or old.location)
            # An update may be there to bring a new file under the old name, so only a checksum tells.
            is_same = not now and bool(file.checksum or manifest.command not in UPDATES)
            with suppress(OSError):
                is_same |= signature_of(kept) == then and cmp(kept, workspace / file.location, shallow=False)
            digests = {manifest.digests.get(file.location), earlier.digests.get(old.location)} - {None}
            if is_same and len(digests) < 2:  # `kept` may be the new file itself, with the old one's times
                manifest.signatures.pop(file.location, None)
                manifest.digests.pop(file.location, None)
                if digest := earlier.digests.get(old.location):
                    manifest.digests[old.location] = digest
                file.location, manifest.signatures[old.location] = old.location, then
        if missing := earlier.descriptions.keys() - manifest.descriptions.keys():
            manifest.descriptions |= {href: earlier.descriptions[href] for href in missing}
            manifest.faults = [fault for fault in manifest.faults if fault[0] != "MISSING_FILE"]
