"""Users' own transforms: which of them a source has, and whether they have changed since its last run."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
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
    _writer: str = field(default_factory=lambda: uuid4().hex)

    def choose_edition(self, ledger: Ledger) -> None:
        """Within a transaction."""
        names, self.edition = ledger.note(_EDITION, ([], ""))
        if not (names or self.names):
            return
        parts = [f"{_READ} {number}" for number in range(ledger.note(_READ, [0])[0])]
        read = Dependencies()
        for name, digest in chain.from_iterable(ledger.notes(parts).values()):
            read.add(name if name.startswith(PACKAGE) else str(self.home / name), digest)
        if names != self.names or not read.are_current():
            self.edition, read = uuid4().hex if self.names else "", Dependencies()
        for name, digest in chain.from_iterable(logs := [list(log) for log in self._logs()]):
            read.add(name, digest)
        ledger.save_notes(dict.fromkeys(parts) | {_EDITION: [self.names, self.edition]})
        self._save_part(ledger, 0, read.digests.items(), list(map(len, logs)))

    def save_dependencies(self, ledger: Ledger) -> None:
        """Call before storing records that the functions have made."""
        if not (logs := self._logs()):
            return
        # The ledger says how far each log is saved, since a push that is refused takes its notes back.
        with ledger.deferred_commit():
            number, writer, starts = ledger.note(_READ)
            starts, ends = starts if writer == self._writer else [0] * len(logs), list(map(len, logs))
            if starts != ends and ledger.note(_EDITION) == [self.names, self.edition]:
                news = (log[start:end] for log, start, end in zip(logs, starts, ends, strict=True))
                self._save_part(ledger, number, chain.from_iterable(news), ends)

    def _logs(self) -> list[list[tuple[str, str]]]:
        return [one.dependencies.log for file in self.files for one in (file, file.scope)]

    def _save_part(
        self, ledger: Ledger, number: int, read: Iterable[tuple[str, str]], ends: list[int]
    ) -> None:
        """In parts, since a transform may open a file for each record."""
        part = [
            (name.removeprefix(f"{self.home}{os.sep}"), digest)
            for name, digest in read
            if number or digest != WRITTEN or os.path.lexists(name)  # temporary files would pile up
        ]
        ledger.save_notes({f"{_READ} {number}": part, _READ: [number + 1, self._writer, ends]})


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
