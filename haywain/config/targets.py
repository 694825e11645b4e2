"""Which repositories a source loads into."""

from collections.abc import Sequence

from haywain import plugins
from haywain.config.repository import Repository
from haywain.config.selection import is_named
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError


def targets_of(workspace: Workspace, source: Source) -> dict[str, Repository]:
    """By name. An installed target needs no entry under `repositories:` unless it needs settings."""
    installed = plugins.names("targets") - plugins.names("exports")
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


def with_targets(workspace: Workspace, names: Sequence[str]) -> list[Source]:
    """The chosen sources that load into a repository. One that is chosen by its own name must."""
    chosen = workspace.select(names)
    lacking = [source.name for source in chosen if not targets_of(workspace, source)]
    named = [name for name in lacking if is_named(name, names)]
    if named or len(lacking) == len(chosen):
        which = (
            f"'{named[0]}' loads into no" if named else f"No {'such ' if names else ''}source loads into a"
        )
        raise ConfigError(f"{which} repository; add ocfl, or a repository's name, to 'load'.")
    return [source for source in chosen if source.name not in lacking]
