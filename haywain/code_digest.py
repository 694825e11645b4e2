"""Digests of installed code, found by reading it: its modules, its data files and what it imports."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from xxhash import xxh3_64

_HOME = Path(__file__).parents[1]
OUR_PACKAGES = [_HOME / name for name in ("haywain", "nodes", "pipelines")]
_IMPORT = re.compile(rb"(?:^|[:;])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))", re.M)
_JOINT = re.compile(rb"""["'] */ *["']""")  # as in "data" / "names.csv"
_FILE_NAME = re.compile(rb"""["']([^"'\n\\]{1,200}\.\w{1,8})["']""")

# Code is read once in a process, as Python does, so an edit cannot mark records that the old code made.


@cache
def own_code() -> str:
    """Of Haywain, but for the ways in, which make no record."""
    return files_digest([file for package in OUR_PACKAGES for file in _files_in(package, but="app")])


@cache
def metadata_code() -> str:
    """Of the code that writes MODS, Dublin Core and the common record."""
    return files_digest(list(_files_in(_HOME / "haywain" / "metadata")))


@cache
def package_digest(root: Path) -> str:
    """Of another package or module, its data files, and what it imports."""
    files: list[Path] = []
    packages = [root]
    for package in packages:  # which grows
        if package != root and _is_library(package):
            files += _modules_in(package)
            continue
        files += (found := list(_files_in(package)))
        for code in (file.read_bytes() for file in found if file.suffix == ".py"):
            places = (place for name in imported_names(code) for place in places_of(name))
            packages += [place for place in dict.fromkeys(places) if place not in packages]
            if package.is_file():  # a lone module has no folder of its own, so its data is what it names
                files += _named_files(code, package.parent)
                if b"with_suffix" in code:
                    files += sorted(package.parent.glob(f"{package.stem}.*"))
    return files_digest(files)


@cache
def import_digest(place: Path) -> str:
    """Of a package or module that other code imports."""
    return files_digest(_modules_in(place)) if _is_library(place) else package_digest(place)


def imported_names(code: bytes) -> Iterator[str]:
    """The top-level names, without those of the standard library."""
    for single, several in _IMPORT.findall(code):
        names = re.findall(r"(?:^|,)\s*(\w+)", (single or several).decode())
        yield from (name for name in names if name not in sys.stdlib_module_names)


def places_of(name: str) -> list[Path]:
    """Where a top-level module or package is, unless it is one of ours."""
    with suppress(ImportError, ValueError):
        if spec := find_spec(name):
            places = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
            return [place for place in places if place not in OUR_PACKAGES]
    return []


def _named_files(code: bytes, folder: Path) -> list[Path]:
    """The files whose paths, from this folder, stand in the code as strings. They may not exist yet."""
    code = _JOINT.sub(b"/", code)
    paths = (folder / os.fsdecode(name) for name in dict.fromkeys(_FILE_NAME.findall(code)))
    return [path for path in paths if not os.path.lexists(path) or path.is_file()]


def package_of(file: Path) -> Path:
    """The top-level package that holds a module, or else the module itself."""
    while (file.parent / "__init__.py").is_file():
        file = file.parent
    return file


def _is_library(package: Path) -> bool:
    """Only its own modules count, since what it imports in turn would lead through half the environment."""
    return package.is_dir() and "site-packages" in package.parts


def _modules_in(package: Path) -> list[Path]:
    return [file for file in _files_in(package) if file.suffix == ".py"]


def _files_in(package: Path, but: str = "") -> Iterator[Path]:
    if package.is_file():
        yield package
    for folder, folders, names in os.walk(package):
        folders[:] = sorted(name for name in folders if name not in ("__pycache__", but) and name[0] != ".")
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def files_digest(files: list[Path]) -> str:
    """Of their contents alone, so that it is the same wherever they are installed."""
    digest = xxh3_64()
    for file in files:
        with suppress(OSError):
            digest.update(file.read_bytes())
    return digest.hexdigest()
