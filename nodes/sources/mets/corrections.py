"""Which failed documents a new one corrects. A file name alone proves nothing, since deliveries reuse it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from haywain.config.targets import targets_of
from haywain.ledger.job_log import JobLog
from haywain.ledger.submissions import SetFile, Submissions
from haywain.run import Run
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.outline import Outline
from nodes.sources.mets.space import BatchSet, file_name

_WRONG_OBJID = ("BAD_PID", "UNKNOWN_PID", "PID_TAKEN", "FOREIGN_PID")
_MALFORMED = ("UNREADABLE", "BAD_BATCH_FILE")


@dataclass
class _Failure:
    file: SetFile
    outline: Outline
    reason: str | None
    is_update: bool
    has_own_objid: bool  # no other document is known to have it

    def is_corrected_by(self, new: Outline, *, same_name: bool) -> bool:
        old = self.outline
        if same_name and self.reason in _MALFORMED and _is_start_of(old, new):
            return True
        same_files = sorted(old.locations) == sorted(new.locations)
        is_recognised = same_name or (same_files and bool(old.locations))
        if old.objid != new.objid:
            return self.reason in _WRONG_OBJID and is_recognised and same_files and old.title == new.title
        # Two updates to one object share their title, and may bring different pages.
        if old.title == new.title and (old.ids == new.ids or (old.title and not self.is_update)):
            return is_recognised and bool(old.title or old.objid or same_files)
        return is_recognised and same_files and self.has_own_objid


def _is_start_of(old: Outline, new: Outline) -> bool:
    """As when a copy was cut off."""
    files_agree = old.locations == new.locations[: len(old.locations)]
    return old.objid in ("", new.objid) and new.title.startswith(old.title) and files_agree


class Corrections:
    def __init__(self, run: Run[Any], batch_set: BatchSet, earlier: Collection[SetFile]) -> None:
        self._by_key: dict[Sequence[str], list[_Failure]] = defaultdict(list)
        failed = [file for file in earlier if file.in_failed_folder]
        ids, objids = [file.id for file in failed], Counter(file.objid for file in earlier)
        entries, submissions = run.ledger.entries(ids), Submissions(run.ledger).by_id(ids)
        statuses = JobLog(run.ledger).statuses(ids, list(targets_of(run.workspace, run.source)))
        reused = Submissions(run.ledger).completed_keys(one.correction_key for one in submissions.values())
        for file in failed:
            submission, entry = submissions[file.id], entries.get(file.id)
            reason = (entry and entry.reason) or statuses[file.id].reason
            is_own = bool(file.objid) and objids[file.objid] == 1 and submission.correction_key not in reused
            first_name = file.id.removeprefix(f"{batch_set.key}/").rpartition("@")[0]
            path = batch_set.path_of(file.name)
            for outline in (batch_set.outlines(path) or [Outline()]) if path.exists() else ():
                failure = _Failure(file, outline, reason, submission.command in UPDATES, is_own)
                for key in filter(None, {file_name(path), first_name, tuple(sorted(outline.locations))}):
                    self._by_key[key].append(failure)

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def corrected_by(self, new: Outline, *names: str) -> list[SetFile]:
        """`names` are those of its file, and of the batch file that it came in."""
        namesakes = [failure for name in names for failure in self._by_key.get(name, ())]
        found = [one.file for one in namesakes if one.is_corrected_by(new, same_name=True)]
        alike = self._by_key.get(tuple(sorted(new.locations)), ())
        return found + [one.file for one in alike if one.is_corrected_by(new, same_name=False)]
