"""Notes what a user's code opens, looks for and imports, while it runs."""

import importlib
import os
import re
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, wraps
from importlib.util import source_from_cache
from inspect import isbuiltin
from pathlib import Path, PurePath
from types import FrameType, ModuleType
from typing import Any, NamedTuple, TypeVar, cast
from urllib.parse import unquote, urlsplit

from lxml import etree

from haywain.code_digest import OUR_PACKAGES
from haywain.dependencies import PACKAGE, STATUS, WRITTEN, Dependencies, digest_now

T = TypeVar("T")

_INSTALLED = f"{os.sep}site-packages{os.sep}"
_IGNORED = (
    *("/dev/", "/proc/", "/sys/"),
    *(f"{folder}{os.sep}" for folder in (Path(os.__file__).parent, *OUR_PACKAGES)),
)
_READING_EVENTS = {
    *("open", "os.listdir", "os.scandir", "sqlite3.connect"),
    *("haywain.stat", "haywain.import", "haywain.library"),
}
_MAY_BE_PATH = re.compile(r"/[^\0\n]*|(?!\w+://)[^\0\n]*\.\w{1,8}").fullmatch
_LONGEST_PATH, _LONGEST_COMMAND = 1000, 30  # in characters, and in words
# Python has no audit event for these, on which every exists(), is_file() and the like is built.
_STATUS_CALLS = {os: ("stat", "lstat", "access"), os.path: ("exists", "lexists", "isfile", "isdir", "islink")}


class Trace(NamedTuple):
    """Where to note what is read. What one of `modules` reads, it may keep for all that import it."""

    dependencies: Dependencies
    modules: Container[str] = ()
    of_modules: Dependencies | None = None


_running: ContextVar[Trace | None] = ContextVar("running", default=None)


@contextmanager
def tracing(trace: Trace | None) -> Iterator[None]:
    """For this thread. With None, nothing is noted."""
    _install_hooks()
    if trace:
        etree.get_default_parser().resolvers.add(_RESOLVER)  # each thread has its own
    token = _running.set(trace)
    try:
        yield
    finally:
        _running.reset(token)


class _NotingResolver(etree.Resolver):
    """lxml asks it before opening any file, also for an include or XSLT's document(). It resolves none."""

    def resolve(self, system_url: Any, public_id: Any, context: Any, /) -> None:
        if system_url and (system_url.startswith("file:") or "://" not in system_url):
            for name in {system_url, unquote(system_url)}:  # libxml2 tries both
                _note_reading("haywain.library", (name,))


_RESOLVER = _NotingResolver()


def note_argument(argument: T) -> T:
    """Notes each file that it names: as a path, in a list such as a command, or in quotes as in SQL."""
    is_short_list = type(argument) in (list, tuple) and len(cast(Any, argument)) <= _LONGEST_COMMAND
    for one in cast(Any, argument) if is_short_list else (argument,):
        if isinstance(one, PurePath):
            _note_if_file(os.fspath(one))
        elif isinstance(one, str) and len(one) <= _LONGEST_PATH:
            for name in filter(_MAY_BE_PATH, (one, *one.split("'")[1::2])):
                _note_if_file(name)
        elif isinstance(one, etree.XMLParser):
            one.resolvers.add(_RESOLVER)
    return argument


def _note_if_file(name: str) -> None:
    """A full path in a folder that exists counts even if the file is still to come."""
    path, counts = Path(name), False
    with tracing(None), suppress(OSError):
        counts = path.is_file() or (path.is_absolute() and path.parent.is_dir() and not path.exists())
    if counts:
        _note_reading("haywain.library", (name,))


@cache
def _install_hooks() -> None:
    sys.addaudithook(_note_reading)
    vars(importlib)["import_module"] = _noting_import(importlib.import_module)
    for module, names in _STATUS_CALLS.items():
        for name in names:
            if isbuiltin(function := getattr(module, name)):  # those written in Python call the others
                setattr(module, name, _noting_status(function))


def _noting_import(function: Callable[..., ModuleType]) -> Callable[..., ModuleType]:
    """A module that is loaded already opens no file, and its name may stand nowhere in the code."""

    @wraps(function)
    def noting(*arguments: Any, **options: Any) -> ModuleType:
        module = function(*arguments, **options)
        _note_reading("haywain.import", (getattr(module, "__file__", None),))
        return module

    return noting


def _noting_status(function: Callable[..., T]) -> Callable[..., T]:
    @wraps(function)
    def noting(path: Any, *arguments: Any, **options: Any) -> T:
        if options.get("dir_fd") is None:
            _note_reading("haywain.stat", (path,))
        return function(path, *arguments, **options)

    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
        if function in able:  # shutil asks these
            able.add(noting)
    return noting


def _note_reading(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in _READING_EVENTS or not (trace := _running.get()):
        return
    if not isinstance(arguments[0], str | bytes | os.PathLike):
        return
    frame: FrameType | None = sys._getframe(1)
    is_writing = event == "open" and _is_for_output(arguments[2])
    name = os.fsdecode(arguments[0])
    if frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        if event != "open" or is_writing:
            return
        name = source_from_cache(name) if Path(name).parent.name == "__pycache__" else name
    with tracing(None):  # the digest opens the file too
        if not (name := _dependency(event, name)):
            return
        while frame and frame.f_globals.get("__name__") not in trace.modules:
            frame = frame.f_back
        reader = (frame and trace.of_modules) or trace.dependencies
        if not reader.is_written(name):
            reader.add(name, WRITTEN if is_writing else digest_now(name))


def _is_for_output(flags: int) -> bool:
    """The file is made anew, or only added to. Under "r+" or "a+", what it held can be read."""
    return bool(flags & (os.O_TRUNC | os.O_EXCL) or (flags & os.O_WRONLY and flags & os.O_APPEND))


def _dependency(event: str, name: str) -> str:
    """Its name in `Dependencies`, or nothing if it is none."""
    if event in ("sqlite3.connect", "haywain.library") and name.startswith("file:"):
        name = unquote(urlsplit(name).path) or ":memory:"
    name = os.path.normpath(Path(name).absolute())
    if _INSTALLED in name:
        package = Path(name.rpartition(_INSTALLED)[2]).parts[0].partition(".")[0]
        return PACKAGE + package if event == "haywain.import" else ""
    if name.startswith(_IGNORED):
        return ""
    return name + STATUS if event == "haywain.stat" else name
