"""Which columns hold a row's id, files and parent. Two kinds of table say so by their headings alone."""

import re
from collections import Counter
from html.entities import html5
from pathlib import Path
from typing import Any

import msgspec

from haywain.errors import Refused, suggest
from haywain.field_names import is_name_of
from haywain.metadata.crosswalk import place_of
from haywain.metadata.text import field_name
from haywain.record import File
from nodes.filters.rules import has_excluded_value
from nodes.sources.table.header import find_column, id_column
from nodes.sources.table.settings import Dialect, TableSource

Pair = tuple[str | None, str | None]  # a title, URL or date as an export states it, and as its fields give it
Parts = dict[str, dict[str, int]]  # how many parts each parent has, by table
EXPORT_COLUMNS = ["id", "source", "title", "url", "date"]

_ESCAPED_FORMULA = re.compile(r"'('*(?:\s*[=+\-@＝＋－＠]|[\t\r\n]))").match
_DRUPAL_FIELD = re.compile(r"field_[a-z0-9_]+", re.IGNORECASE).fullmatch
_VITAL = {"workbench": ["published", "file", "parent_id"], "export": ["inactive", "files", "parent"]}
_IDENTIFIES = re.compile(
    r"identifier|is[bsm]n|barcode|oclc|lccn|(?<![a-z])(id|ean|upc|no|nr|number)\W*$"
).search
_NAMES_DATE = re.compile(r"(?<![a-z])(date|datum|day|month)|(?<!candi)date$").search
_CHECKSUMS = ("checksum", "sha512", "sha256", "sha1", "md5")
_OPEN_REFERENCE = re.compile(r"&(?:amp;)*(?:#[0-9]+|#[xX][0-9a-fA-F]+|(\w+))$").search
_WEIGHT = re.compile(r"-?[0-9]{1,9}").fullmatch


class RowContext(msgspec.Struct, omit_defaults=True):
    """What a row's record depends on besides its cells. It is stored with the row."""

    dialect: Dialect = "plain"
    keys: list[Any] = []  # the settings under which the rest was found
    parent: str | None = None
    sequence: int | None = None
    folder: str | None = None  # of the table; from the workspace, once its files have been looked for
    places: dict[str, str] = {}  # the location that each name of a local file was taken to mean
    files: list[File] = []
    signatures: dict[str, str] = {}  # of local files, by location
    digests: dict[str, str] = {}  # of those that state no checksum
    digested: dict[str, list[int]] = {}  # the size and times that each of them had when it was read
    replaced: dict[str, str] = {}  # the digest that a file had before its present one
    exported: dict[str, Pair] = {}  # before any correction, where the two now differ
    corrected: dict[str, str] = {}  # "column" or "field", by the same keys
    doubtful_dates: list[str] = []  # EDTF of the cells that their column reads another way
    faults: list[tuple[str, str]] = []  # reason and detail
    last_sound: "RowContext | None" = (
        None  # kept while there are faults, since the object still has those files
    )


def reading_keys(source: TableSource) -> list[Any]:
    keys = [source.files, source.parent, source.files_folder, source.copy_urls, source.files and source.split]
    return keys if any(keys) else []


def cells_of(row: dict[str, Any], heading: str | None, split: str | None = None) -> list[str]:
    """The values under a heading, which several columns may have."""
    found = row.get(heading or "", [])
    cells = [found] if isinstance(found, str) else found
    return [
        text
        for cell in cells
        for part in (_parts(cell, split) if split else [cell])
        if (text := part.strip())
    ]


def _parts(cell: str, split: str) -> list[str]:
    """The semicolon that ends a character reference, such as &uuml;, separates nothing."""
    if split[0] != ";" or "&" not in cell:
        return cell.split(split)
    parts: list[str] = []
    for part in cell.split(split):
        if parts and (found := _OPEN_REFERENCE(parts[-1])) and (not found[1] or f"{found[1]};" in html5):
            parts[-1] += split + part
        else:
            parts.append(part)
    return parts


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _ESCAPED_FORMULA(cell) else cell


class Layout:
    def __init__(
        self, headings: list[str], source: TableSource, parts: Parts | None = None, name: str = ""
    ) -> None:
        """`parts` is shared by the source's tables, of which this one is `name`."""
        self._source, self._headings = source, headings
        self._parts, self._name = {} if parts is None else parts, name
        self.is_guess = not (source.dialect or source.detail)
        self._children, self._shifts = Counter[str](), dict[str, int]()
        self.dialect = "plain" if source.detail else source.dialect or dialect_of(headings)
        self.id = id_column(source.id, headings) or self._column("id", source.id or "id")
        self.files = [self._column("files", name) for name in source.files]
        self._parent = source.parent and self._column("parent", source.parent)
        for name in source.split_columns:
            self._column("split_columns", name)
        if source.detail and source.dialect != "plain":
            _check_detail(headings, source.dialect or dialect_of(headings))
        if self.dialect != "plain" and not self.files:
            own = "file" if self.dialect == "workbench" else "files"
            self.files = [one for one in dict.fromkeys(headings) if one.lower() == own]
        self.is_surely_workbench = not self.is_guess or any(map(_DRUPAL_FIELD, headings))
        self._weight = None
        self._checksum = next(filter(None, (find_column(name, headings) for name in _CHECKSUMS)), None)
        if self.dialect == "workbench":
            self._parent = self._parent or find_column("parent_id", headings)
            self._weight = find_column("field_weight", headings)
        self.has_context = self.dialect != "plain" or bool(reading_keys(source))

    def _column(self, key: str, name: str) -> str:
        if heading := find_column(name, self._headings):
            return heading
        choices = suggest(name, self._headings[:60]).rstrip(".")
        raise Refused(f"has no column '{name}'; name the right one in the source's `{key}`. {choices}")

    def is_vital(self, heading: str) -> bool:
        """Whether an empty cell there would change what the row's object is, or who may see it."""
        is_own = heading in (self.id, self._parent, *self.files)
        return is_own or self.is_filtered(heading) or _is_vital(heading, self.dialect)

    def is_filtered(self, heading: str) -> bool:
        return any(is_name_of(name, heading) for name in (*self._source.include, *self._source.exclude))

    def decides_by(self, heading: str, cell: str) -> bool:
        """Whether that very word may keep the row out, so that it must not count as empty."""
        rules = (*self._source.include.items(), *self._source.exclude.items())
        is_named = any(
            is_name_of(name, heading) and has_excluded_value([cell], words) for name, words in rules
        )
        return is_named or (self.dialect == "workbench" and is_name_of("published", heading))

    def holds_identifiers(self, heading: str) -> bool:
        return self.is_vital(heading) or any(map(_IDENTIFIES, self._meanings(heading)))

    def may_hold_dates(self, heading: str) -> bool:
        """The issues of a newspaper may be identified by a column of dates, and a filter may name one."""
        names = self._meanings(heading)
        is_own = heading in (self.id, self._parent, *self.files)
        return any(map(_NAMES_DATE, names)) or not (is_own or any(map(_IDENTIFIES, names)))

    def _meanings(self, heading: str) -> tuple[str, str]:
        return (name := field_name(heading)), place_of(name, self._source.mods) or ""

    def context(self, row: dict[str, Any], folder: Path | None) -> dict[str, Any]:
        """Rows must come in order."""
        context = RowContext(self.dialect, reading_keys(self._source))
        if parents := cells_of(row, self._parent):
            context.parent, context.sequence = parents[0], self._sequence(parents[0], row)
        if self.dialect == "export" and not self._source.files:
            try:
                cell = "".join(one for heading in self.files for one in cells_of(row, heading))
                context.files = msgspec.json.decode(cell or "[]", type=list[File])
            except msgspec.DecodeError:
                context.faults = [("BAD_ROW", "Its `files` is not as it was exported; restore that cell.")]
        else:
            context.files = self.files_in(row)
        context.folder = str(folder) if folder and context.files else None
        return dict(msgspec.to_builtins(context))

    def files_in(self, row: dict[str, Any]) -> list[File]:
        files = [
            File(re.split(r"[/\\]", href.partition("?")[0].rstrip("/"))[-1] or href, href, role=heading)
            for heading in self.files
            for href in cells_of(row, heading, self._source.split)
        ]
        # The checksums are those of the first column's files, in their order.
        checksums = cells_of(row, self._checksum, self._source.split) if files else []
        for file, checksum in zip(
            (one for one in files if one.role == self.files[0]), checksums, strict=False
        ):
            file.checksum = checksum
        return files

    def _sequence(self, parent: str, row: dict[str, Any]) -> int:
        """The row's place among the parent's rows, unless it states one."""
        self._children[parent] += 1
        counts = self._parts.setdefault(parent, {})
        counts[self._name] = self._children[parent]
        stated = cells_of(row, self._weight)
        if not (stated and _WEIGHT(stated[0])):
            return sum(list(counts.values())[: list(counts).index(self._name) + 1])
        weight = int(stated[0])  # weights may start at 0 or below
        return max(1, weight + self._shifts.setdefault(parent, max(0, 1 - weight)))


def _is_vital(heading: str, dialect: str) -> bool:
    return any(is_name_of(name, heading) for name in _VITAL.get(dialect, ()))


def _check_detail(headings: list[str], dialect: Dialect) -> None:
    if vital := next((one for one in headings if _is_vital(one, dialect)), None):
        raise Refused(
            f"has a column '{vital}', which would be ignored, since `detail` replaces each row by another "
            "record; remove `detail`, or set `dialect: plain` to ignore the column"
        )


def dialect_of(headings: list[str]) -> Dialect:
    """By the columns that a dialect has. Others, which people add for their notes, say little."""
    headings = [heading.lower() for heading in headings]
    has_fields = any(heading.startswith("fields.") for heading in headings)
    if headings[:5] == EXPORT_COLUMNS or (has_fields and {*headings} >= {"id", "source"}):
        return "export"
    is_simple = "file" in headings and all(re.fullmatch(r"[a-z0-9_]+", one) for one in headings)
    has_signs = is_simple or "parent_id" in headings or any(map(_DRUPAL_FIELD, headings))
    return "workbench" if has_signs and "title" in headings else "plain"
