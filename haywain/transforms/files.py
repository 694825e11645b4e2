"""The decorator, and the loading of a file of transforms: once for all sources, and again after an edit."""

import atexit
import gc
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from xxhash import xxh3_64_hexdigest

from haywain.dependencies import Dependencies
from haywain.errors import ConfigError
from haywain.record import Record
from haywain.transforms.scope import Scope

Function = Callable[[Record], Record | None]

_loading = threading.Lock()
_registered: list[tuple[tuple[str, ...], Function]] = []
_scopes: dict[Path, Scope] = {}
_files: dict[Path, "TransformFile"] = {}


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


class TransformFile:
    def __init__(self, path: Path, scope: Scope) -> None:
        self.scope, self.dependencies = scope, Dependencies()
        module = ModuleType(f"haywain_transforms_{xxh3_64_hexdigest(bytes(path))}")
        module.__file__ = str(path)
        sys.modules[module.__name__] = module
        atexit.unregister(gc.freeze)  # it may leave a file open, which only the last collection closes
        _registered.clear()
        try:
            scope.call(self.dependencies, lambda: exec(scope.compile(path, self.dependencies), vars(module)))
        except (Exception, SystemExit) as error:
            raise ConfigError(f"{where_raised(error, str(path))}. Correct the file and run again.") from None
        self.registered = list(_registered)

    def call(self, function: Function, record: Record) -> Record | None:
        return self.scope.call(self.dependencies, function, record)


def load_file(path: Path) -> TransformFile:
    """As it is on disk now, with all that it has read."""
    with _loading:
        scope, file = _scopes.get(path.parent), _files.get(path)
        is_known = file and file.scope is scope
        # Its modules are loaded again with an edited file, since they may hold what that file gave them.
        if not (scope and scope.dependencies.are_current()) or (
            file and is_known and not file.dependencies.are_current()
        ):
            scope = _scopes[path.parent] = Scope(path.parent)
        if not file or file.scope is not scope:
            try:
                file = _files[path] = TransformFile(path, scope)
            except ConfigError:
                del _scopes[path.parent]
                raise
        return file


def where_raised(error: BaseException, file: str) -> str:
    """The error, after the last line of `file` that it passed through."""
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    line = lines[-1] if lines else getattr(error, "lineno", None)
    place = f"{Path(file).name}, line {line}" if line else Path(file).name
    return f"{place}: {type(error).__name__}: {error}"
