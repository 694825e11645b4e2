"""A list, outside output/, of the records of a source that cannot give them all again, such as a feed.

Its exports are lost or restored with its ledger, so nothing else could tell which records went.
"""

from shlex import quote
from typing import Any

from haywain import bookmark
from haywain.baseline import SHOWS_LOSSES
from haywain.chunks import chunks
from haywain.files import file_signature
from haywain.ledger.queries import CHUNK
from haywain.run import Run

_NOTE = "records listed"  # the list's signature, and the ledger's revision then


def check_listed_records(run: Run[Any]) -> None:
    """Under the publish lock. A ledger keeps the id of a deleted record, so one that it lacks is lost."""
    ledger, path = run.ledger, bookmark.path_of(run.workspace, run.source.owner, "records")
    if ledger.note(SHOWS_LOSSES, True):  # or no harvest has been complete, and so none has shown
        return
    signature, revision = ledger.note(_NOTE, [None, None])
    is_ours = signature == file_signature(path)
    if is_ours and revision == ledger.revision:
        return
    lost: list[str] = []
    if not (is_ours or run.options.accept_deletions):
        for ids in chunks(bookmark.read_state(path, list[str]) or (), CHUNK):
            lost += sorted({*ids} - ledger.entries(ids).keys())
    ledger.flush()  # the list must not be ahead of it
    bookmark.write_state(path, [*ledger.select.live().digests(), *lost])
    ledger.save_notes({_NOTE: None if lost else [file_signature(path), ledger.revision]})
    if lost:
        run.fall_short(
            f"Records were lost with its ledger, and the source no longer gives them ({len(lost):,}, such as "
            f"{lost[0]}). Put the latest ledger back, or give them up with "
            f"`haywain run {quote(run.source.name)} --accept-deletions`."
        )
