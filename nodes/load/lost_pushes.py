"""A list, outside output/, of what has been pushed to a source and is in no repository.

The ledger is the only copy of those records, so nothing else could tell which went with it.
"""

from pathlib import Path
from shlex import quote
from typing import Any

import msgspec

from haywain import bookmark
from haywain.config.targets import targets_of
from haywain.run import Run

_COUNT = "pushes listed"  # a note: the count of the last list that the ledger has seen


class _Pushes(msgspec.Struct):
    count: int = 0  # grows with each change
    stored: dict[str, str | None] = {}  # the digest of each record's input, by id
    lost: dict[str, str | None] = {}  # the same, of what the ledger had in its place


def list_pushes(run: Run[Any]) -> None:
    """Under the publish lock."""
    old, new = _compare(run)
    if run.options.accept_deletions:
        new.lost = {}
    if new != old or run.ledger.note(_COUNT, 0) < old.count:
        new.count += 1
        run.ledger.save_notes({_COUNT: new.count})
        run.ledger.flush()
        bookmark.write_state(_path(run), new)


def lost_pushes(run: Run[Any], most: int | None = None) -> str | None:
    """A message that names them."""
    if not (ids := sorted(lost_push_ids(run))):
        return None
    source = quote(run.source.name)
    more = ", and more that `haywain verify` lists" * (ids[:most] != ids)
    return (
        f"These pushes were lost with its ledger: {', '.join(ids[:most])}{more}. Put the latest ledger back, "
        f"have them sent again, or give them up with `haywain run {source} --accept-deletions`."
    )


def lost_push_ids(run: Run[Any]) -> set[str]:
    return {*_compare(run)[1].lost} if run.source.push else set()


def _compare(run: Run[Any]) -> tuple[_Pushes, _Pushes]:
    """The list as it is on disk, and as it should be. A loss is settled once its record has other input."""
    ledger, old = run.ledger, bookmark.read_state(_path(run), _Pushes) or _Pushes()
    has_targets = bool(targets_of(run.workspace, run.source))
    new = _Pushes(
        old.count, (ledger.select.pushed_and_unsent() if has_targets else ledger.select.pushed()).digests()
    )
    if (seen := ledger.note(_COUNT, 0)) < old.count:
        now = ledger.select.with_ids(old.stored).digests()
        differing = (id for id, digest in old.stored.items() if now.get(id, "") != digest)
        may_be_older = seen or has_targets  # all that a new ledger has otherwise is later than the list
        new.lost = {
            id: now.get(id) for id in differing if id not in old.lost and (may_be_older or id not in now)
        }
    now = ledger.select.with_ids(old.lost).digests()
    new.lost |= {id: digest for id, digest in old.lost.items() if now.get(id) in (None, digest)}
    return old, new


def _path(run: Run[Any]) -> Path:
    return bookmark.path_of(run.workspace, run.source.owner, "pushes")
