"""A list, outside output/, of the records of a source that cannot give them all again, such as a feed.

Its exports are lost or restored with its ledger, so nothing else could tell which records went or changed.
"""

from pathlib import Path
from shlex import quote
from typing import Any

from haywain import bookmark
from haywain.baseline import SHOWS_LOSSES
from haywain.files import file_signature
from haywain.run import Run

_NOTE = "records listed"  # the list's signature, and the ledger's revision then
_NOTICED = "records missed"  # a note: the run that found the list to be ahead of the ledger

Listed = dict[str, tuple[str | None, bool]]  # by id: the digest of its input, and whether it is live


def lost_records(run: Run[Any]) -> Listed:
    """What the list has of those that the ledger lacks, or has in another state and has not read again."""
    ledger, signature = run.ledger, run.ledger.note(_NOTE, [None])[0]
    if ledger.note(SHOWS_LOSSES, True) or signature == file_signature(_path(run)):
        return {}
    listed = {} if run.options.accept_deletions else bookmark.read_state(_path(run), Listed) or {}
    known = ledger.select.with_ids(listed).digests()
    unread = ledger.select.unread_since(_noticed(run)).digests()
    older = unread.keys() - ledger.select.pushed().digests().keys()  # pushes have a list of their own
    return {
        id: (digest, is_live)
        for id, (digest, is_live) in listed.items()
        if (id in older and known.get(id) != digest) or (is_live and id not in known)
    }


def check_listed_records(run: Run[Any]) -> None:
    """Under the publish lock."""
    ledger, path = run.ledger, _path(run)
    if ledger.note(SHOWS_LOSSES, True):  # or no harvest has been complete, and so none has shown
        return
    if ledger.note(_NOTE) == [file_signature(path), ledger.revision]:
        return
    lost, live = lost_records(run), ledger.select.live().digests()
    listed = {id: (digest, id in live) for id, digest in ledger.select.starting_with("").digests().items()}
    ledger.flush()  # the list must not be ahead of it
    bookmark.write_state(path, listed | lost)
    noted = None if lost else [file_signature(path), ledger.revision]
    ledger.save_notes({_NOTE: noted, _NOTICED: _noticed(run) if lost else None})
    if lost:
        run.fall_short(
            "Records or their changes were lost with its ledger, and the source no longer gives them "
            f"({len(lost):,}, such as {min(lost)}). Put the latest ledger back, or give them up with "
            f"`haywain run {quote(run.source.name)} --accept-deletions`."
        )


def _noticed(run: Run[Any]) -> int:
    """All that a new ledger has is later than the list."""
    return int(run.ledger.note(_NOTICED, run.number if run.ledger.note(_NOTE) else 0))


def _path(run: Run[Any]) -> Path:
    return bookmark.path_of(run.workspace, run.source.owner, "records")
