"""Which indexes this workspace may write to. A copy has the original's identity, but none of its claims.

A claim is a folder with a note of its own inode and ctime. A copy keeps neither, while a move within a volume
or a change of owner keeps the inode, and a volume that numbers its files anew at each mount keeps the ctime.
"""

from hashlib import blake2b
from pathlib import Path
from shlex import quote

import orjson

from haywain import bookmark
from haywain.errors import Incomplete
from nodes.load.index.index import Index

FOLDER, NOTE = ".claims", "folder"


def claim(index: Index, *, is_dry_run: bool) -> None:
    """Before any change to the index."""
    run, place = index.run, index.target.repository.place
    # Either may be lost, restored or copied without the other.
    folders = [bookmark.state_folder(run.workspace) / FOLDER, run.workspace.output / FOLDER]
    name = blake2b(orjson.dumps(place, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()
    has_unclaimed = not _claims(folders) and _holds_ours(index)  # as a copy from before the first claim finds
    claims = _claims(folders)  # another source may have made one meanwhile
    is_free = all(claims.values()) if claims else not has_unclaimed
    if not (claims.get(name) or is_free or run.options.claim_indexes):
        raise Incomplete(
            f"This workspace was copied or restored, so another may be keeping {place[1] or place[2]} up to "
            "date. If this is a test copy, give the index another address. If it is the only workspace to "
            f"fill that index, run `haywain run {quote(run.source.name)} --claim-indexes`."
        )
    for folder in () if is_dry_run else (one / name for one in folders):
        if not _is_own(folder):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / NOTE).touch()  # which changes the folder's ctime
            (folder / NOTE).write_text(" ".join(_identity(folder)))


def _holds_ours(index: Index) -> bool:
    count = index.target.census(index.ours).documents
    return any(index.target.stamps(index.ours) or ()) if count is None else count > 0


def _claims(folders: list[Path]) -> dict[str, bool]:
    """Whether each is this workspace's own. An empty note is still being written."""
    claims: dict[str, bool] = {}
    for one in (one for folder in folders for one in folder.glob("*") if _noted(one)):
        claims[one.name] = claims.get(one.name) or _is_own(one)
    return claims


def _is_own(folder: Path) -> bool:
    return bool(noted := _noted(folder)) and not _identity(folder).isdisjoint(noted)


def _noted(folder: Path) -> list[str]:
    return note.read_text().split() if (note := folder / NOTE).exists() else []


def _identity(folder: Path) -> set[str]:
    status = folder.stat()
    return {f"inode={status.st_ino}", f"ctime={status.st_ctime_ns}"}
