"""What must be known of all a source's tables before one of their rows is read."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from haywain.errors import RecordError, Unreadable
from haywain.run import Run
from nodes.extract.documents import Document
from nodes.extract.files import find_files
from nodes.extract.locations import Locator, is_absolute, is_url, steps_of
from nodes.sources.table.header import find_column
from nodes.sources.table.layout import Layout, cells_of
from nodes.sources.table.settings import TableSource
from nodes.sources.table.table import SUFFIXES, grouped, open_table

_USUAL_FOLDERS = ("", "files", "input_data")  # beside the table; the last is Islandora Workbench's


class _Named(NamedTuple):
    """The files that rows name."""

    tables: set[Path]  # those that could be read as tables
    absolute: dict[str, set[str]]  # the absolute paths, by file name


class _Mention(NamedTuple):
    """A row's name for a file."""

    table: Path
    is_export: bool
    id: str
    href: str


class Survey:
    """The tables are read for it only if it is asked."""

    def __init__(self, run: Run[TableSource]) -> None:
        self._run = run
        self._locators: dict[tuple[str | None, bool], Locator] = {}
        self._tables_with_files: set[Path] = set()
        self.parts: dict[str, dict[str, int]] = {}  # how many each parent has, by table, so far
        self.sheets: dict[str, list[str]] = {}  # ledger notes of each workbook's `Table.sheets`

    def is_content(self, path: Path) -> bool:
        return self._has_several and path.resolve() in self._named.tables

    def is_among_content(self, path: Path) -> bool:
        """Whether it lies where another table keeps its files."""
        if not (self._has_several and self._named):
            return False
        return any(path.is_relative_to(table.parent) for table in self._tables_with_files - {path})

    def odd_headings(self, headings: list[str]) -> set[str]:
        """Those that may stand for a column under `exclude` which this table lacks, and another has."""
        odd = set[str]()
        for name in self._run.source.exclude if self._has_several else ():
            if not find_column(name, headings) and (
                have := [x for x in self._headings if find_column(name, x)]
            ):
                odd |= {one for one in headings if not any(find_column(one, theirs) for theirs in have)}
        return odd

    def namesakes(self, href: str) -> list[str]:
        """The other absolute paths with its file name."""
        steps = steps_of(href)
        return sorted(one for one in self._named.absolute.get(steps[-1], ()) if steps_of(one) != steps)

    def rows_naming(self, path: Path) -> set[str]:
        """The ids of the rows that name this file."""
        mentions = self._by_name.get(steps_of(path.name)[-1], ())
        return {one.id for one in mentions if one.id and self._find(one) == path.resolve()}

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
    def _headings(self) -> list[list[str]]:
        headings = []
        for path in self._paths:
            document = Document(path.name, path, charset=self._run.source.charset)
            with suppress(Unreadable), open_table(document, self._run.source) as table:
                headings.append(table.named)
        return headings

    @cached_property
    def _named(self) -> _Named:
        named = _Named(set(), defaultdict(set))
        for mention in self._mentions():
            if is_absolute(href := mention.href):
                named.absolute[steps_of(href)[-1]].add(href)
            is_table = href.lower().removesuffix(".gz").endswith(SUFFIXES)
            if is_table and (found := self._find(mention)) and found != mention.table.resolve():
                named.tables.add(found)
        return named

    @cached_property
    def _by_name(self) -> dict[str, list[_Mention]]:
        by_name = defaultdict(list)
        for mention in self._mentions():
            by_name[steps_of(mention.href)[-1]].append(mention)
        return by_name

    def _find(self, mention: _Mention) -> Path | None:
        locator = self.locator(str(mention.table.parent), mention.is_export)
        with suppress(RecordError):
            if locator and not is_url(mention.href):
                return locator.find(mention.href).resolve()
        return None

    def _mentions(self) -> Iterator[_Mention]:
        source = self._run.source
        for path in self._paths:
            document = Document(path.name, path, charset=source.charset)
            # A fault is reported when the table's rows are read.
            with suppress(Unreadable), open_table(document, source) as table:
                layout = Layout(table.named, source)
                for _, cells in table.rows if layout.files else ():
                    self._tables_with_files.add(path)
                    row = grouped(table.headings, cells)
                    id = next(iter(cells_of(row, layout.id)), "")
                    for file in layout.files_in(row):
                        yield _Mention(path, layout.dialect == "export", id, file.location)
