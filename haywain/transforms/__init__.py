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
    notices: list[str] = field(default_factory=list)  # for each run's summary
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
