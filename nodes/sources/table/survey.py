"""What must be known of all a source's tables before one of their rows is read."""

from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from haywain.errors import RecordError, Unreadable
from haywain.run import Run
from nodes.extract.documents import Document
from nodes.extract.files import find_files
from nodes.extract.locations import Locator, is_absolute, is_url, steps_of
from nodes.sources.table.layout import Layout
from nodes.sources.table.settings import TableSource
from nodes.sources.table.table import SUFFIXES, grouped, open_table

_USUAL_FOLDERS = ("", "files", "input_data")  # beside the table; the last is Islandora Workbench's


class _Named(NamedTuple):
    """The files that rows name."""

    tables: set[Path]  # those that could be read as tables
    absolute: dict[str, set[str]]  # the absolute paths, by file name


class Survey:
    """The tables are read for it only if it is asked."""

    def __init__(self, run: Run[TableSource]) -> None:
        self._run = run
        self._locators: dict[tuple[str | None, bool], Locator] = {}
        self._tables_with_files: set[Path] = set()
        self.parts: dict[str, dict[str, int]] = {}  # how many each parent has, by table, so far

    def is_content(self, path: Path) -> bool:
        return self._has_several and path.resolve() in self._named.tables

    def is_among_content(self, path: Path) -> bool:
        """Whether it lies where another table keeps its files."""
        if not (self._has_several and self._named):
            return False
        return any(path.is_relative_to(table.parent) for table in self._tables_with_files - {path})

    def namesakes(self, href: str) -> list[str]:
        """The other absolute paths with its file name."""
        steps = steps_of(href)
        return sorted(one for one in self._named.absolute.get(steps[-1], ()) if steps_of(one) != steps)

    def locator(self, folder: str | None, is_export: bool) -> Locator | None:
        """Files must lie within the table's folder, the source's, or `files_folder`."""
        run, key, home = self._run, (folder, is_export), self._run.workspace.file.parent
        if key in self._locators:
            return self._locators[key]
        start = bounds = Path(folder) if folder else None
        if run.source.files_folder:
            start = bounds = run.workspace.path(run.source.files_folder)
        elif start and run.path:
            bounds = run.path if run.path.is_dir() else start
            if is_export:  # its locations start from the workspace
                start, bounds = home, home if start.resolve() == (home / "exports").resolve() else bounds
        if not (start and bounds):
            return None
        bases = [start / name for name in _USUAL_FOLDERS]
        locator = Locator(bounds, bases, search=bounds, skip=lambda folder: folder == run.workspace.output)
        return self._locators.setdefault(key, locator)

    @cached_property
    def _paths(self) -> list[Path]:
        return find_files(self._run.path, SUFFIXES, gzipped=True) if self._run.path else []

    @property
    def _has_several(self) -> bool:
        return len(self._paths) > 1

    @cached_property
    def _named(self) -> _Named:
        named = _Named(set(), defaultdict(set))
        for path in self._paths:
            with suppress(Unreadable):  # it is reported when its rows are read
                self._add(path, named)
        return named

    def _add(self, path: Path, named: _Named) -> None:
        source = self._run.source
        with open_table(Document(path.name, path, charset=source.charset), source) as table:
            layout = Layout(table.named, source)
            for _, cells in table.rows if layout.files else ():
                self._tables_with_files.add(path)
                for href in (file.location for file in layout.files_in(grouped(table.headings, cells))):
                    if is_absolute(href):
                        named.absolute[steps_of(href)[-1]].add(href)
                    if href.lower().removesuffix(".gz").endswith(SUFFIXES) and not is_url(href):
                        locator = self.locator(str(path.parent), layout.dialect == "export")
                        with suppress(RecordError):
                            if locator and (found := locator.find(href).resolve()) != path.resolve():
                                named.tables.add(found)
