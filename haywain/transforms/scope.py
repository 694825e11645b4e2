"""Runs users' code so that each folder has modules of its own, and all that the code reads is known.

Python has one `sys.modules`. A folder's modules are in it only while that folder's code runs, so code of one
folder runs side by side, and code of different folders takes turns.
"""

import ast
import os
import sys
import threading
from collections.abc import Callable, Sequence
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import product
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar, TypeVar

from xxhash import xxh3_64_hexdigest

from haywain.code_digest import OUR_PACKAGES, imported_names
from haywain.dependencies import PACKAGE, STATUS, Dependencies, digest_now
from haywain.tracing import Trace, tracing
from haywain.transforms.arguments import with_noted_arguments

T = TypeVar("T")

_OURS = {package.name for package in OUR_PACKAGES}

_turn = threading.Condition()


class Scope:
    """The modules that the transform files of one folder import."""

    active: ClassVar["Scope | None"] = None

    def __init__(self, folder: Path) -> None:
        _install_finder()
        invalidate_caches()
        self.dependencies = Dependencies()  # the modules, and what they read
        self.names: set[str] = set()  # of the modules
        self._modules: dict[str, ModuleType] = {}
        self._folder = str(folder)
        self._before: list[str] = []  # what the code has put on sys.path, ahead of the usual folders
        self._after = [self._folder]
        self._usual: list[str] = []
        self._calls = 0

    def call(self, dependencies: Dependencies, function: Callable[..., T], *arguments: Any) -> T:
        with _turn:
            while Scope.active not in (None, self):
                _turn.wait()
            if not self._calls:
                self._enter()
            self._calls += 1
        try:
            with tracing(Trace(dependencies, self.names, self.dependencies)):
                return function(*arguments)
        finally:
            with _turn:
                self._calls -= 1
                if not self._calls:
                    self._leave()
                    _turn.notify_all()

    def _enter(self) -> None:
        Scope.active, self._usual = self, sys.path
        sys.path = [*self._before, *self._usual, *self._after]
        sys.modules.update(self._modules)

    def _leave(self) -> None:
        if sys.path != [*self._before, *self._usual, *self._after]:
            start = next((n for n, entry in enumerate(sys.path) if entry in self._usual), 0)
            self._before = list(dict.fromkeys(sys.path[:start]))
            self._after = [entry for entry in dict.fromkeys(sys.path[start:]) if entry not in self._usual]
        self._modules = {name: sys.modules.pop(name) for name in self.names if name in sys.modules}
        Scope.active, sys.path = None, self._usual

    def find(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """The module, if it is this folder's or lies in a folder that the code has put on sys.path."""
        package = name.partition(".")[0]
        if package in _OURS or (path and package not in self.names):
            return None
        own = {self._folder, *(entry for entry in sys.path if entry not in self._usual)}
        # `python -m` searches the working folder first, whose modules are not this folder's.
        search = path or [entry for entry in sys.path if entry in own or entry not in ("", str(Path.cwd()))]
        if not (spec := PathFinder.find_spec(name, search)):
            for folder, suffix in product(search, ("", ".py")):  # an optional module may be written later
                missed = os.path.normpath(Path(folder, name.rpartition(".")[2] + suffix).absolute()) + STATUS
                self.dependencies.add(missed, digest_now(missed))
            return None
        places = list(spec.submodule_search_locations or [spec.origin or ""])
        if not (
            path or {Path(one).parent.resolve() for one in places} <= {Path(one).resolve() for one in own}
        ):
            return None
        if spec.submodule_search_locations:
            spec.submodule_search_locations = places  # or a folder without __init__.py would follow sys.path
        if isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec

    def compile(self, path: Path, dependencies: Dependencies) -> CodeType:
        """Never from Python's cache, which can miss an edit made within the same second."""
        with tracing(None):
            code = path.read_bytes()
            dependencies.add(str(path), xxh3_64_hexdigest(code))
            names = set(imported_names(code)) - _OURS - self.names
            inputs = [PACKAGE + name for name in names if name in sys.modules or not self.find(name, None)]
            for name in inputs:
                if digest := digest_now(name):
                    dependencies.add(name, digest)
            return compile(with_noted_arguments(ast.parse(code, path)), path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType | None:
        if scope := Scope.active:
            return scope.compile(Path(os.path.normpath(Path(self.path).absolute())), scope.dependencies)
        return super().get_code(fullname)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        with tracing(None):
            if not ((scope := Scope.active) and (spec := scope.find(name, path))):
                return None
        scope.names.add(name)
        return spec


@cache
def _install_finder() -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)
