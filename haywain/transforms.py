"""Users' own transforms: the decorator, and the loading of the files that hold them."""

import ast
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from types import ModuleType

from xxhash import xxh3_64_intdigest

from haywain import plugins
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import ConfigError
from haywain.record import Record

Function = Callable[[Record], Record | None]

_loading = threading.Lock()
_registered: list[tuple[tuple[str, ...], Function]] = []


def transform(*patterns: str, type: str | None = None) -> Callable[[Function], Function]:
    """Register a function for the sources whose name or type matches: "maps", "oai", "dlme-*".

    It takes a Record and returns it, or None to exclude it. It runs for those of the matching
    sources that list its file under `transforms:`.
    """
    names = (*patterns, type) if type else patterns
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('name a source, a type or a glob, as in @transform("manuscripts")')

    def register(function: Function) -> Function:
        _registered.append((names, function))
        return function

    return register


@dataclass
class Transforms:
    functions: list[Function]
    files: list[Path]  # all that they depend on, as far as can be seen

    @cached_property
    def digest(self) -> list[int]:
        return [xxh3_64_intdigest(path.read_bytes()) for path in self.files]


def load_transforms(workspace: Workspace, source: Source) -> Transforms:
    loaded = Transforms([], [])
    for name in dict.fromkeys(source.transforms):
        path = workspace.path(name)
        if not path.is_file():
            raise ConfigError(f"key 'transforms': {path} does not exist; correct the path.")
        registered = _execute(path)
        matching = [function for patterns, function in registered if _applies(patterns, source)]
        if not registered:
            raise ConfigError(
                f'{name} registers no transform; put @transform("{source.name}") on a function.'
            )
        _check_spelling([pattern for patterns, _ in registered for pattern in patterns], name, workspace)
        loaded.functions += matching
        loaded.files += _dependencies(path, set(loaded.files))
    return loaded


def where_raised(error: BaseException, file: str) -> str:
    """The error, after the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    place = f"{Path(file).name}, line {line}" if line else Path(file).name
    return f"{place}: {type(error).__name__}: {error}"


def _applies(patterns: tuple[str, ...], source: Source) -> bool:
    names = source.name.lower(), source.type
    return any(fnmatchcase(name, pattern.lower()) for pattern in patterns for name in names)


def _check_spelling(patterns: list[str], file: str, workspace: Workspace) -> None:
    """A misspelt name would leave records untransformed, and nobody would be told."""
    for pattern in patterns:
        if pattern in plugins.names("pipelines") or pattern in workspace.invalid or set(pattern) & set("*?["):
            continue
        if not any(_applies((pattern,), source) for source in workspace.sources.values()):
            served = {name.lower() for name in patterns}
            users = [s.name for s in workspace.sources.values() if file in s.transforms]
            if meant := get_close_matches(pattern, [name for name in users if name.lower() not in served], 1):
                raise ConfigError(
                    f"{file}: @transform names no source in '{pattern}'. Did you mean '{meant[0]}'?"
                )


def _execute(path: Path) -> list[tuple[tuple[str, ...], Function]]:
    """Compiled afresh each time: Python's cache can miss an edit made within the same second."""
    module = ModuleType(f"haywain_transforms_{path.stem}")
    module.__file__ = str(path)
    with _loading:
        _registered.clear()
        sys.modules[module.__name__] = module
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))
        try:
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise ConfigError(f"{where_raised(error, str(path))}. Correct the file and run again.") from None
        return list(_registered)


def _dependencies(path: Path, known: set[Path]) -> Iterator[Path]:
    """The file, the modules beside it that it imports, and the tables beside it that it names."""
    if path in known:
        return
    known.add(path)
    yield path
    for name in _names_in(path) if path.suffix == ".py" else ():
        with suppress(OSError, ValueError):  # most strings are not file names
            if (path.parent / name).is_file():
                yield from _dependencies(path.parent / name, known)


def _names_in(path: Path) -> Iterator[str]:
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Constant(value=str(name)):
                    yield name
                case ast.alias(name=module) | ast.ImportFrom(module=str(module)):
                    yield module.replace(".", "/") + ".py"
