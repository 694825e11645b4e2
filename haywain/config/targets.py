"""Which repositories a source loads into."""

from collections.abc import Sequence

from haywain import plugins
from haywain.config.repository import Repository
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
        where = f"{workspace.file.name}, source '{source.name}', key 'load'"
        raise ConfigError(
            f"{where}: {error}; describe it under 'repositories', and load that name."
        ) from None


def with_targets(workspace: Workspace, names: Sequence[str]) -> list[Source]:
    """The named sources, each of which must load into a repository; or else all that do."""
    chosen = workspace.select(names)
    lacking = [source.name for source in chosen if not targets_of(workspace, source)]
    if (names and lacking) or len(lacking) == len(chosen):
        which = f"'{lacking[0]}' loads into no" if names else "No source loads into a"
        raise ConfigError(f"{which} repository; add ocfl, or a repository's name, to 'load'.")
    return [source for source in chosen if source.name not in lacking]
