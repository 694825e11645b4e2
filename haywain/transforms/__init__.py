"""Users' own transforms: which of them a source has, and whether they have changed since its last run."""

import os
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from haywain import plugins
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.edition import Edition
from haywain.errors import ConfigError, Faults
from haywain.transforms.files import Function, TransformFile, load_file, transform, where_raised

__all__ = ["Function", "TransformFile", "Transforms", "load_transforms", "transform", "where_raised"]

_WILDCARDS = frozenset("*?[")


@dataclass
class Transforms:
    edition: Edition
    functions: list[tuple[TransformFile, Function]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # for each run's summary


def transforms_edition(workspace: Workspace, source: Source) -> Edition:
    passing = [_normal(workspace.output), *([_normal(workspace.path(source.path))] if source.path else [])]
    return Edition("transforms", workspace.file.parent, list(dict.fromkeys(source.transforms)), [], passing)


def load_transforms(workspace: Workspace, source: Source) -> Transforms:
    loaded = Transforms(transforms_edition(workspace, source))
    faults, own_names = Faults(), (source.name.lower(), source.type)
    for name in loaded.edition.code:
        with faults.collect():
            if not (path := _normal(workspace.path(name))).is_file():
                raise ConfigError(f"key 'transforms': {path} does not exist; correct the path.")
            file = load_file(path)
            loaded.edition.readers += file.dependencies, file.scope.dependencies
            if not file.registered:
                raise ConfigError(
                    f'{name} registers no transform; put @transform("{source.name}") on a function.'
                )
            loaded.notices += _check_names(file, name, workspace)
            loaded.functions += [
                (file, function) for patterns, function in file.registered if _applies(patterns, own_names)
            ]
    faults.raise_any()
    return loaded


def functions_in(workspace: Workspace, file: str, name: str, type: str) -> list[Function]:
    """Those that a source of this name and type would get from the file."""
    registered = load_file(_normal(workspace.path(file))).registered
    return [function for patterns, function in registered if _applies(patterns, (name.lower(), type))]


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _applies(patterns: tuple[str, ...], names: tuple[str, str]) -> bool:
    for pattern in map(str.lower, patterns):
        if pattern in names or (
            not _WILDCARDS.isdisjoint(pattern) and any(fnmatchcase(one, pattern) for one in names)
        ):
            return True
    return False


def _check_names(file: TransformFile, name: str, workspace: Workspace) -> list[str]:
    """A misspelt name would leave records untransformed. Any other unknown one may be another workspace's."""
    users = [source for source in workspace.sources.values() if name in source.transforms]
    served = tuple(dict.fromkeys(one for source in users for one in (source.name, source.type)))
    faults, notices = [], []
    for one, meant in _unknown_names(file, served, (*workspace.sources, *workspace.invalid)):
        if meant:
            faults.append(f"{name}: @transform names no source in '{one}'. Did you mean '{meant}'?")
        else:
            notices.append(f"{name}: @transform names no source in '{one}'; check its spelling.")
    if faults:
        raise ConfigError("\n".join(faults))
    return notices


@lru_cache(256)
def _unknown_names(
    file: TransformFile, served: tuple[str, ...], sources: tuple[str, ...]
) -> list[tuple[str, str]]:
    """Each name that is no source's or type's, with the one that may be meant and that the function lacks."""
    known, found = {*map(str.lower, sources), *plugins.names("pipelines")}, []
    for patterns, _ in file.registered:
        lacking = {one.lower(): one for one in served if one.lower() not in map(str.lower, patterns)}
        for pattern in patterns:
            if pattern.lower() not in known and _WILDCARDS.isdisjoint(pattern):
                near = get_close_matches(pattern.lower(), lacking, 1)
                found.append((pattern, lacking[near[0]] if near else ""))
    return list(dict.fromkeys(found))
