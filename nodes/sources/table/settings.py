"""The keys of a table."""

from pathlib import Path
from typing import Any, Literal

from nodes.extract.settings import DocumentSource

Dialect = Literal["plain", "workbench", "export"]  # of Islandora Workbench, or written by `haywain export`

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


class TableSource(DocumentSource, kw_only=True):
    sheet: str | None = None
    dialect: Dialect | None = None
    separator: str | None = None
    split: str | None = None
    split_columns: list[str] = []
    files: list[str] = []
    files_folder: str | None = None
    parent: str | None = None
    copy_urls: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.separator:
            self.separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(self.separator) != 1 or self.separator in '"\r\n':
                raise ValueError("'separator' takes one character, or the word tab")
        if self.split_columns and not self.split:
            raise ValueError("'split_columns' needs 'split'")
        if self.detail and (self.files or self.parent):
            raise ValueError("'detail' replaces each row by another record, so it has no files or parent")

    def origin(self) -> list[Any]:
        return [*super().origin(), self.sheet]

    def also_watched(self, path: Path) -> list[Path]:
        if self.files_folder:
            return [Path(self.files_folder)]
        return [path.parent] if self.files and not path.is_dir() else []
