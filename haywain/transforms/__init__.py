"""Users' own transforms: which of them a source has, and whether they have changed since its last run."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from haywain import plugins
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError, Faults
from haywain.ledger.ledger import Ledger
from haywain.transforms.dependencies import PACKAGE, WRITTEN, Dependencies
from haywain.transforms.files import Function, TransformFile, load_file, transform, where_raised

__all__ = ["Function", "TransformFile", "Transforms", "load_transforms", "transform", "where_raised"]

_EDITION, _READ = "transforms edition", "transforms read"
_WILDCARDS = frozenset("*?[")


@dataclass
class Transforms:
    """What code will read is known only once it has run, so no digest of it can be made beforehand.

    Instead the ledger keeps what has been read, and a name for this `edition` of it. When any of that has
    changed on disk, there is a new edition. Reading a further file makes none.
    """

    home: Path  # paths in the ledger are relative to it, so that a workspace can move
    names: list[str]
    files: list[TransformFile] = field(default_factory=list)
    functions: list[tuple[TransformFile, Function]] = field(default_factory=list)
    edition: str = ""

    def choose_edition(self, ledger: Ledger) -> None:
        """Within a transaction."""
        names, self.edition = ledger.note(_EDITION, ([], ""))
        read = Dependencies({self._absolute(name): one for name, one in ledger.note(_READ, {}).items()})
        if names != self.names or not read.are_current():
            self.edition = uuid4().hex if self.names else ""
            ledger.save_notes({_EDITION: [self.names, self.edition], _READ: None})
        self.save_dependencies(ledger)

    def save_dependencies(self, ledger: Ledger) -> None:
        """Call before storing records that the functions have made."""
        if not self.files:
            return
        with ledger.deferred_commit():
            read = Dependencies(saved := ledger.note(_READ, {}))
            for name, digest in self._dependencies():
                read.add(self._relative(name), digest)
            if read != saved and ledger.note(_EDITION) == [self.names, self.edition]:
                ledger.save_notes({_READ: dict(read)})

    def _dependencies(self) -> Iterator[tuple[str, str]]:
        for file in self.files:
            for name, digest in (*file.dependencies.items(), *file.scope.dependencies.items()):
                if digest != WRITTEN or os.path.lexists(name):  # temporary files would pile up
                    yield name, digest

    def _relative(self, name: str) -> str:
        return name.removeprefix(f"{self.home}{os.sep}")

    def _absolute(self, name: str) -> str:
        return name if name.startswith(PACKAGE) else str(self.home / name)


def load_transforms(workspace: Workspace, source: Source) -> Transforms:
    loaded = Transforms(_normal(workspace.file.parent), list(dict.fromkeys(source.transforms)))
    faults, own_names = Faults(), (source.name.lower(), source.type)
    for name in loaded.names:
        with faults.collect():
            if not (path := _normal(workspace.path(name))).is_file():
                raise ConfigError(f"key 'transforms': {path} does not exist; correct the path.")
            loaded.files.append(file := load_file(path))
            if not file.registered:
                raise ConfigError(
                    f'{name} registers no transform; put @transform("{source.name}") on a function.'
                )
            _check_spelling(file, name, workspace)
            loaded.functions += [
                (file, function) for patterns, function in file.registered if _applies(patterns, own_names)
            ]
    faults.raise_any()
    return loaded


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _applies(patterns: tuple[str, ...], names: tuple[str, str]) -> bool:
    for pattern in map(str.lower, patterns):
        if pattern in names or (
            not _WILDCARDS.isdisjoint(pattern) and any(fnmatchcase(one, pattern) for one in names)
        ):
            return True
    return False


def _check_spelling(file: TransformFile, name: str, workspace: Workspace) -> None:
    """A misspelt name would leave records untransformed, and nobody would be told."""
    users = tuple([source.name for source in workspace.sources.values() if name in source.transforms])
    if misspelt := _misspelt(file, users, (*workspace.sources, *workspace.invalid)):
        lines = (
            f"{name}: @transform names no source in '{one}'. Did you mean '{meant}'?"
            for one, meant in misspelt
        )
        raise ConfigError("\n".join(lines))


@lru_cache(256)
def _misspelt(file: TransformFile, users: tuple[str, ...], sources: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each name that is no source's, with the source that lists the file and may be meant."""
    patterns = {pattern.lower(): pattern for names, _ in file.registered for pattern in names}
    known = {*map(str.lower, sources), *plugins.names("pipelines")}
    unserved = {user.lower(): user for user in users if user.lower() not in patterns}
    return [
        (pattern, unserved[meant])
        for lower, pattern in patterns.items()
        if lower not in known and _WILDCARDS.isdisjoint(pattern)
        for meant in get_close_matches(lower, unserved, 1)
    ]
