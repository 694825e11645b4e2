"""Sources that have left the config, and whose bookmarks tell what they have left behind."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote

import msgspec

from haywain import bookmark
from haywain.bookmark import Bookmark
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError


def removed_sources(workspace: Workspace) -> Iterator[tuple[Path, Bookmark]]:
    owned = {bookmark.path_of(workspace, source.owner) for source in workspace.sources.values()}
    for path in sorted({*bookmark.state_folder(workspace).glob("*.json")} - owned):
        with suppress(HaywainError, OSError):
            found = bookmark.read_state(path, Bookmark)
            if found and found.name not in ("", *workspace.defined_in):
                yield path, found


def may_be_renamed(workspace: Workspace, source: Source) -> bool:
    """It has never had records, and the config does not say which source it is."""
    has_run = bookmark.path_of(workspace, source.owner, bookmark.HARVESTED).exists()
    return not (source.original_name or has_run)


def confirm_removals(workspace: Workspace) -> None:
    """A source that went while no other came was not renamed. One with documents left is not gone yet."""
    for path, found in removed_sources(workspace):
        if found.is_removed or _indexes_of(workspace, found):
            continue
        if not any(may_be_renamed(workspace, one) for one in workspace.sources.values()):
            with suppress(OSError):
                bookmark.write_state(path, msgspec.structs.replace(found, is_removed=True))


def left_in_indexes(workspace: Workspace) -> Iterator[str]:
    """An index that nothing updates goes on showing records that their provider has taken back."""
    for path, found in removed_sources(workspace):
        for index in _indexes_of(workspace, found):
            yield (
                f"{found.name}: It is no longer in the config, but '{index}' still holds its documents. To "
                f"delete them, put it back without '{index}' in `load`, and run `haywain run "
                f"{quote(found.name)} --accept-deletions`. To leave them, remove {path}."
            )


def _indexes_of(workspace: Workspace, found: Bookmark) -> list[str]:
    places = [state.place for state in found.indexes.values()]
    return [name for name, repository in workspace.repositories.items() if repository.place in places]
