"""Fingerprints of code, by which a corrected mapping reaches the records that are already stored."""

import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import msgspec
from bonobo import Graph
from xxhash import xxh3_64, xxh3_64_intdigest

from haywain import plugins
from haywain.config.source import Source
from haywain.transforms import Transforms

_HOME = Path(__file__).parents[1]
_OUR_PACKAGES = [_HOME / name for name in ("haywain", "nodes", "pipelines")]
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
_FILE_NAME = re.compile(rb"""["']([\w./ -]+\.\w{1,8})["']""")


def mapping_fingerprint(graph: Graph, source: Source, transforms: Transforms) -> int:
    """Of all that decides how a source's input becomes records. It fits an SQLite integer."""
    files = {plugins.module_file("pipelines", source.type)}
    for node in graph.nodes:
        original = getattr(node, "original", node)
        with suppress(TypeError, OSError):  # built in, or typed at a prompt
            files.add(Path(inspect.getfile(original if inspect.isroutine(original) else type(original))))
    outside = sorted(map(_outside_code, set(map(_package_of, files)) - set(_OUR_PACKAGES)))
    return (
        xxh3_64_intdigest(
            msgspec.json.encode([own_code(), outside, transforms.digest, source.mapping_keys()])
        )
        >> 1
    )


# Code is read once in a process, as Python does, so an edit cannot mark records that the old code made.


@cache
def own_code() -> str:
    """Of Haywain, but for the ways in, which make no record."""
    app = _HOME / "haywain" / "app"
    files = (file for package in _OUR_PACKAGES for file in _files_in(package))
    return _digest([file for file in files if app not in file.parents])


@cache
def _outside_code(root: Path) -> str:
    """Of another package or module, its data files, and what it imports."""
    files: list[Path] = []
    packages = [root]
    for package in packages:  # which grows
        found = list(_files_in(package))
        # An installed library counts, but what it imports in turn would lead through half the environment.
        if package != root and package.is_dir() and "site-packages" in package.parts:
            files += [file for file in found if file.suffix == ".py"]
            continue
        files += found
        for code in (file.read_bytes() for file in found if file.suffix == ".py"):
            packages += [one for one in dict.fromkeys(_imported_by(code)) if one not in packages]
            if package.is_file():  # a lone module has no folder of its own, so its data is what it names
                named = (package.parent / name.decode() for name in _FILE_NAME.findall(code))
                files += filter(Path.is_file, named)
    return _digest(files)


def _imported_by(code: bytes) -> Iterator[Path]:
    for single, several in _IMPORT.findall(code):
        for name in re.findall(r"(?:^|,)\s*(\w+)", (single or several).decode()):
            with suppress(ImportError, ValueError):
                if name not in sys.stdlib_module_names and (spec := find_spec(name)):
                    places = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
                    yield from (place for place in places if place not in _OUR_PACKAGES)


def _package_of(file: Path) -> Path:
    """The top-level package that holds a module, or else the module itself."""
    while (file.parent / "__init__.py").is_file():
        file = file.parent
    return file


def _files_in(package: Path) -> Iterator[Path]:
    if package.is_file():
        yield package
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name != "__pycache__" and name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def _digest(files: list[Path]) -> str:
    """Of their contents alone, so that it is the same wherever they are installed."""
    digest = xxh3_64()
    for file in files:
        with suppress(OSError):
            digest.update(file.read_bytes())
    return digest.hexdigest()
