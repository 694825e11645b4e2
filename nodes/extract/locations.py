"""From a location as a document writes it to the one file that it can mean, which must lie within bounds."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from haywain.errors import RecordError
from haywain.files import file_signature

_FILE_SCHEME = re.compile(r"file:(//localhost(?=/)|//)?", re.IGNORECASE)
_DRIVE = re.compile(r"/?[A-Za-z]:/")


def is_url(href: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", href, re.IGNORECASE))


def as_path(href: str) -> str:
    path = href.replace("\\", "/")
    return path[scheme.end() :] if (scheme := _FILE_SCHEME.match(path)) else path


def signature_of(path: Path) -> str:
    """The file's signature as it is stored with a document. Empty where there is no file."""
    return " ".join(map(str, file_signature(path)))


def is_within(path: Path, bounds: Path) -> bool:
    return f"{os.path.realpath(path)}/".startswith(os.path.join(os.path.realpath(bounds), ""))  # noqa: PTH118


def check_within(path: Path, bounds: Path, href: str) -> None:
    if not is_within(path, bounds):
        raise outside(href)


def outside(href: str) -> RecordError:
    return RecordError(
        "LOCATION_OUTSIDE",
        f"The location {href} leads outside the batch, by '..', an absolute path or a link; "
        "put the file itself with the others, and name it from there.",
    )


class Locator:
    """`bases` are where relative locations start, the likeliest first."""

    def __init__(self, bounds: Path, bases: Sequence[Path]) -> None:
        self.bounds, self._bases = bounds, bases
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, href: str) -> Path:
        """The file, or else where it is missing. Raises RecordError."""
        written = as_path(href)
        spellings = [name for name in dict.fromkeys([unquote(written), written]) if "\0" not in name]
        if _DRIVE.match(spellings[0]):
            raise outside(href)
        expected = self._join(self._bases[0], spellings[0])
        check_within(expected, self.bounds, href)
        for search in (self._exact, self._alike):
            for base in self._bases:
                found = sorted({path for name in spellings for path in search(base, name)})
                if len(found) > 1:
                    detail = f"The location {href} may mean {found[0].name} or {found[1].name}; rename one."
                    raise RecordError("AMBIGUOUS_LOCATION", detail)
                if found:
                    if found[0] != expected:
                        check_within(found[0], self.bounds, href)
                    return found[0]
        return expected

    def _join(self, base: Path, name: str) -> Path:
        return Path(os.path.normpath(base / name))

    def _exact(self, base: Path, name: str) -> Iterator[Path]:
        if signature_of(path := self._join(base, name)):
            yield path

    def _alike(self, base: Path, name: str) -> Iterator[Path]:
        """Those that differ only in letter case or Unicode form."""
        path, top = self._join(base, name), self._join(self.bounds, "")
        found = [top] if path.is_relative_to(top) else []
        for step in path.relative_to(top).parts if found else ():
            found = [folder / each for folder in found for each in self._listing(folder).get(_fold(step), ())]
        return filter(signature_of, found)

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for name in next((folders + names for _, folders, names in os.walk(folder)), ()):
                listing.setdefault(_fold(name), []).append(name)
        return self._listings[folder]


def _fold(name: str) -> str:
    return normalize("NFC", name).casefold()
