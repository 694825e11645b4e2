"""Which repositories a source loads into."""

from collections.abc import Sequence

from haywain import plugins
from haywain.config.repository import Repository
from haywain.config.selection import is_named
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError


def targets_of(workspace: Workspace, source: Source) -> dict[str, Repository]:
    """The object stores, by name."""
    return {name: one for name, one in all_targets_of(workspace, source).items() if not one.takes_records}


def record_targets_of(workspace: Workspace, source: Source) -> dict[str, Repository]:
    return {name: one for name, one in all_targets_of(workspace, source).items() if one.takes_records}


def all_targets_of(workspace: Workspace, source: Source) -> dict[str, Repository]:
    """An installed target needs no entry under `repositories:` unless it needs settings."""
    installed = plugins.target_names() - plugins.names("exports")
    try:
        return {
            name: workspace.repositories.get(name) or Repository(type=name)
            for name in source.load
            if name in workspace.repositories or name in installed
        }
    except ValueError as error:
        where = workspace.where(source.name, "load")
        raise ConfigError(
            f"{where}: {error}; describe it under 'repositories', and load that name."
        ) from None


def with_targets(workspace: Workspace, names: Sequence[str], *, of_any_kind: bool = False) -> list[Source]:
    """The chosen sources that load into an object store. One that is chosen by its own name must."""
    chosen = workspace.select(names)
    targets = all_targets_of if of_any_kind else targets_of
    lacking = [source.name for source in chosen if not targets(workspace, source)]
    named = [name for name in lacking if is_named(name, names)]
    if named or len(lacking) == len(chosen):
        which = (
            f"'{named[0]}' loads into no" if named else f"No {'such ' if names else ''}source loads into a"
        )
        kind = "repository" if of_any_kind else "repository of objects"
        raise ConfigError(f"{which} {kind}; add ocfl, or a repository's name, to 'load'.")
    return [source for source in chosen if source.name not in lacking]
