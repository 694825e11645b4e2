"""Whose an object is."""

import re
from shlex import quote
from typing import Any

from haywain.bookmark import read_bookmark, state_folder, workspace_id
from haywain.errors import RecordError
from haywain.ledger.jobs import OTHER_WORKSPACE, Job
from haywain.run import Run
from nodes.load.repository.assemble import one_line
from nodes.load.repository.model import Object, Target


def set_named(change: str | None, source: str) -> int | None:
    match = re.fullmatch(rf"set (\d+) of {re.escape(source)}, job \d+", change or "")
    return int(match[1]) if match else None


class Ownership:
    """Objects name their source and workspace. Those of release 0.1.0 name no workspace."""

    def __init__(self, run: Run[Any]) -> None:
        self.run, self.name, self.workspace = run, run.source.owner, workspace_id(run)
        bookmark = read_bookmark(run.workspace, run.source)
        self._from_release = bool(bookmark and bookmark.from_release) or run.ledger.note("from release")

    def is_ours(self, held: Object, target: Target, *, is_known: bool = False) -> bool:
        """`is_known` means that the ledger has sent it."""
        if held.source != self.name:
            return False
        if held.provenance and held.provenance.workspace:
            return held.provenance.workspace == self.workspace
        is_embedded = not (target.repository.url or target.repository.path)
        return bool(is_known or self._from_release or is_embedded)

    def taken(self, held: Object, id: str) -> RecordError:
        if held.source != self.name or (held.record != one_line(id) and not self._is_elsewhere(held)):
            detail = "is already another object's PID; choose another, or send the record as an update."
            return RecordError("PID_TAKEN", f"{held.pid} {detail}")
        if held.provenance and self._is_elsewhere(held):
            take_over = (
                f"write {held.provenance.workspace} into {state_folder(self.run.workspace) / 'workspace'}"
            )
        else:
            take_over = f"run `haywain restore {quote(self.run.source.name)} --conflicts`"
        return RecordError(
            OTHER_WORKSPACE,
            f"{held.pid} belongs to a source '{self.name}' of another workspace. Give this source a "
            f"`namespace` of its own; or, if this workspace replaces that one, {take_over}.",
        )

    def _is_elsewhere(self, held: Object) -> bool:
        return bool(held.provenance and held.provenance.workspace not in (None, self.workspace))

    def set_of(self, held: Object) -> int | None:
        """The set of this source that last wrote the object."""
        return set_named(held.change, self.name)

    def is_known_version(self, held: Object, jobs: list[Job]) -> bool:
        """Whether one of these jobs has written it, or found it so.

        A job that has sent nothing may bear the name of one that a later state of the ledger has sent.
        A version from before the one that a rebuild found has come from a backup, and is no news.
        """
        if (number := self.set_of(held)) and any(
            number < (set_named(j.written, self.name) or 0) for j in jobs
        ):
            return True
        sent = (job for job in jobs if job.before is not None or job.is_decided or job.force)
        return held.change in (*(job.change(self.name) for job in sent), *(job.written for job in jobs))
