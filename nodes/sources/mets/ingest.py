"""Makes objects of documents that may have come long ago: replayed, retried, or for a new target."""

import os
from collections.abc import Mapping

import msgspec

from haywain.errors import RecordError
from haywain.ledger.submissions import Submission, Submissions
from haywain.record import Record
from haywain.run import Run
from nodes.extract.locations import check_within, signature_of
from nodes.load.repository.assemble import Assembler, Transfer
from nodes.load.repository.model import Object
from nodes.load.repository.pids import Pids
from nodes.sources.mets.items import PUSHED
from nodes.sources.mets.manifest import FileManifest, completed_manifest
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of


class MetsAssembler(Assembler):
    def __init__(self, run: Run[MetsSource]) -> None:
        super().__init__(run)
        self.submissions, self.home = Submissions(run.ledger), run.workspace.file.parent
        if waiting := self.submissions.waiting():
            stopping = {batch_set.key for batch_set in sets_of(run) if batch_set.options.stop_on_error}
            self.stop_groups = {id: scope for id, scope in waiting.items() if scope in stopping}

    def assemble(
        self,
        transfer: Transfer,
        record: Record,
        pids: Pids,
        handle: str | None,
        moved: Mapping[str, str] = {},
    ) -> Object:
        """Leaves alone what a later update has written, and finds content files that have moved."""
        submission, held = self.submissions.by_id([record.id])[record.id], transfer.held
        if submission.scope == PUSHED and record.update and held:
            self._check_sender(held)
        manifest = msgspec.convert(transfer.source and transfer.source.context, FileManifest)
        moved = self._current_locations(submission, manifest)
        later = self.submissions.later_updates(held.pid, submission.sequence) if held else set()
        are_gone = len(moved) == len(manifest.signatures) and not all(moved.values())
        if keeps_files := bool(held and (later & {"all", "pco"} or are_gone)):
            record = msgspec.structs.replace(record, files=[])
        elif submission.bounds:  # a link may have been put there since the document was read
            for location in (location for location in manifest.signatures if location not in moved):
                check_within(self.home / location, self.home / os.fsdecode(submission.bounds), location)

        wanted = super().assemble(transfer, record, pids, handle, moved)
        if held and keeps_files:
            wanted.links = held.links
            _keep(wanted, held, files=True)
        if held and later & {"all", "meta"}:
            wanted.label, wanted.models = held.label, held.models
            _keep(wanted, held, files=False)
        if held and later:
            wanted.state = held.state
        return wanted

    def _current_locations(self, submission: Submission, manifest: FileManifest) -> dict[str, str]:
        """Of each file that has gone in before; empty if it is gone. Another file may have its name now."""
        earlier, moved = completed_manifest(submission), {}
        for location, signature in earlier.signatures.items() if earlier else ():
            if manifest.signatures.get(location) == signature:
                places = filter(None, [self.submissions.moved_to(location, signature), location])
                moved[location] = next((p for p in places if signature_of(self.home / p) == signature), "")
        return moved

    def _check_sender(self, held: Object) -> None:
        if held.source != self.run.source.name and held.pid.partition(":")[0] != self.run.source.namespace:
            remedy = "to let pushes do that, give the source that `namespace`"
            raise RecordError("FOREIGN_PID", f"It updates {held.pid}, which is not this source's; {remedy}.")


def _keep(wanted: Object, held: Object, *, files: bool) -> None:
    kept = {s.name: s for s in held.streams if s.content_version and s.is_file == files}
    others = [s for s in wanted.streams if not s.content_version or s.is_file != files]
    streams = [*kept.values(), *(stream for stream in others if stream.name not in kept)]
    wanted.streams = sorted(streams, key=lambda stream: (not stream.content_version, stream.is_file))
