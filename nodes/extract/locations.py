"""From a location as a document writes it to the one file that it can mean, which must lie within bounds."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from haywain.errors import RecordError
from haywain.files import file_signature
from nodes.extract.files import is_litter

_FILE_SCHEME = re.compile(r"file:(//localhost(?=/)|//)?", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z][:|]/", re.IGNORECASE)
_LONGEST_ENDING = 20  # folders


def is_url(href: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][a-z0-9+.-]+://", href, re.IGNORECASE))


def as_path(href: str) -> str:
    path = href.replace("\\", "/")
    return path[scheme.end() :] if (scheme := _FILE_SCHEME.match(path)) else path


def is_absolute(href: str) -> bool:
    """Whether it starts from a root, a drive letter or a server's share."""
    return href.lower().startswith("file://") or bool(_ABSOLUTE.match(as_path(unquote(href))))


def steps_of(location: str) -> tuple[str, ...]:
    """Its folders and file name, in the form in which they are compared."""
    return tuple(_fold(as_path(unquote(location))).split("/"))


def fit(href: str, location: str) -> int:
    """How many steps they have in common at their ends."""
    return len([*takewhile(bool, map(str.__eq__, steps_of(href)[::-1], steps_of(location)[::-1]))])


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
        f"The location {href} leads outside the batch, by '..' or a link; "
        "put the file itself with the others, and name it from there.",
    )


class Locator:
    """`bases` are where relative locations start, the likeliest first.

    An absolute path from another machine means the file that has the longest ending of it. An ending may
    start from one of `roots`, by default the bases, or else anywhere below `search` but in folders to `skip`.
    """

    def __init__(
        self,
        bounds: Path,
        bases: Sequence[Path],
        *,
        roots: Sequence[Path] | None = None,
        search: Path | None = None,
        skip: Callable[[Path], bool] = lambda folder: False,
    ) -> None:
        self.bounds, self._bases, self._roots = bounds, bases, roots or bases
        self._search, self._skip = search, skip
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, href: str) -> Path:
        """The file, or else where it is missing. Raises RecordError."""
        written = as_path(href)
        spellings = [name for name in dict.fromkeys([as_path(unquote(written)), written]) if "\0" not in name]
        expected = self._join(self._bases[0], spellings[0])
        if not _ABSOLUTE.match(spellings[0]):
            check_within(expected, self.bounds, href)
        elif not (spellings[0][0] == "/" and expected.is_relative_to(self._join(self.bounds, ""))):
            return self._by_ending(href, spellings)
        if found := self._from(self._bases, href, spellings):
            return found
        # In file://server/share/a.tif, the first step may be a server.
        return self._by_ending(href, spellings) if is_absolute(href) else expected

    def check_folder(self, href: str, found: Path) -> None:
        """For a file that no checksum proves. Raises RecordError if its folder contradicts the location."""
        stated = [step for step in steps_of(href) if step and not re.fullmatch("[a-z][:|]", step)]
        shared = fit(href, str(found))
        if not (is_absolute(href) and 0 < shared < min(len(stated), len(found.parents))):
            return
        wanted, folder = stated[-shared - 1], found.parents[shared - 1]  # where the two paths part
        if not folder.is_relative_to(self._join(self.bounds, "")):
            return
        if any(
            folder == self._join(root, "")
            for root in (self._search or self.bounds, *self._roots, *self._bases)
        ):
            is_other = wanted in self._listing(folder) and not any(
                _fold(root.name) == wanted for root in self._roots
            )
        else:  # a delivery may wrap the stated folders in one of its own, such as a disk's
            is_in_series = re.sub(r"\d+", "0", wanted) == re.sub(r"\d+", "0", _fold(folder.name))
            is_other = is_in_series or wanted in self._listing(folder.parent)
        if is_other:
            raise RecordError(
                "AMBIGUOUS_LOCATION",
                f"The location {href} fits only {os.path.relpath(found, self.bounds)}, which is in another "
                "folder; supply the file, correct the location, or state its checksum.",
            )

    def _from(self, bases: Sequence[Path], href: str, spellings: Sequence[str]) -> Path | None:
        for search in (self._exact, self._alike):
            for base in bases:
                if found := {path for name in spellings for path in search(base, name)}:
                    return self._only(href, sorted(found))
        return None

    def _by_ending(self, href: str, spellings: Sequence[str]) -> Path:
        paths = [os.path.normpath(f"/{name}").lstrip("/").split("/") for name in spellings]
        for length in range(min(len(paths[0]), _LONGEST_ENDING), 0, -1):
            endings = ["/".join(steps[-length:]) for steps in paths]
            if found := self._from(self._roots, href, endings):
                return found
            if below := {path for ending in endings for path in self._endings.get(_fold(ending), ())}:
                return self._only(href, sorted(below))
        return self._join(self._roots[0], paths[0][-1])

    def _only(self, href: str, found: list[Path]) -> Path:
        if len(found) > 1:
            one, other = (os.path.relpath(path, self.bounds) for path in found[:2])
            detail = f"The location {href} may mean {one} or {other}; rename one, or correct the location."
            raise RecordError("AMBIGUOUS_LOCATION", detail)
        check_within(found[0], self.bounds, href)
        return found[0]

    @cached_property
    def _endings(self) -> dict[str, list[Path]]:
        """Up to two files below `search`, by each ending of their paths."""
        endings: dict[str, list[Path]] = {}
        top = self._join(self._search, "") if self._search else None
        for folder, folders, names in os.walk(top) if top else ():
            folders[:] = sorted(f for f in folders if not is_litter(f) and not self._skip(Path(folder, f)))
            for path in (Path(folder, name) for name in names):
                steps = _fold(os.path.relpath(path, top)).split("/")
                for start in range(len(steps)):
                    if len(found := endings.setdefault("/".join(steps[start:]), [])) < 2:
                        found.append(path)
        return endings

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
