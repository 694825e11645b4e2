"""Whether anything that a user's code has read has changed since a source's records were made."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from uuid import uuid4

from haywain.baseline import CHANGED_TABLE
from haywain.dependencies import PACKAGE, PROCESS, STATUS, WRITTEN, Dependencies, is_empty
from haywain.errors import ConfigError
from haywain.ledger.ledger import Ledger


@dataclass
class Edition:
    """What code will read is known only once it has run, so no digest of it can be made beforehand.

    Instead the ledger keeps what has been read, and a `name` for this edition of it. When any of that has
    changed on disk, there is a new edition. Reading a further file makes none.
    """

    kind: str  # of code
    home: Path  # paths in the ledger are relative to it, so that a workspace can move
    code: list[str]  # the names of its files or packages, if there is any
    readers: list[Dependencies]
    passing: Sequence[Path] = ()  # the folders whose files come and go, such as the source's own
    name: str = ""
    _writer: str = field(default_factory=lambda: uuid4().hex)

    def __post_init__(self) -> None:
        self.home = Path(os.path.normpath(self.home))
        self._name_note, self._read_note = f"{self.kind} edition", f"{self.kind} read"
        self._emptied_note = f"{self.kind} emptied"

    def choose(self, ledger: Ledger, *, afresh: bool = False) -> None:
        """Within a transaction. `afresh` makes a new edition, whatever has been noticed."""
        code, self.name = ledger.note(self._name_note, ([], ""))
        if not (code or self.code):
            return
        parts, read = self._stored(ledger)
        if afresh or code != self.code or not read.are_current():
            is_edited = code != self.code or read.has_edited_code()
            paths = {self.home / name for name in (*read.emptied(), *self._emptied(ledger))}
            needed = (str(path) for path in paths if path.exists() or self._is_missed(path, is_edited))
            emptied = sorted(name.removeprefix(f"{self.home}{os.sep}") for name in needed)
            ledger.save_notes({self._emptied_note: emptied or None})
            if self.kind == "transforms" and self.code and (table := read.changed_table()):
                ledger.save_notes({CHANGED_TABLE: Path(table).name})
            self.name, read = uuid4().hex if self.code else "", Dependencies()
        for name, digest in chain.from_iterable(logs := [list(one.log) for one in self.readers]):
            read.add(name, digest)
        ledger.save_notes(dict.fromkeys(parts) | {self._name_note: [self.code, self.name]})
        self._save_part(ledger, 0, read.digests.items(), list(map(len, logs)))

    def _is_missed(self, gone: Path, is_edited: bool) -> bool:
        """Whether the code has looked for it on loading, or is the same and so will do that later."""
        if any(f"{gone}{end}" in one.digests for one in self.readers for end in ("", STATUS)):
            return True
        return not is_edited and self.home in gone.parents and {*self.passing}.isdisjoint(gone.parents)

    def name_if_current(self, ledger: Ledger) -> str | None:
        """The ledger's name for this edition, or None for a new one. It neither writes nor loads code."""
        code, name = ledger.note(self._name_note, ([], ""))
        return name if code == self.code and self._stored(ledger)[1].are_current() else None

    def _stored(self, ledger: Ledger) -> tuple[list[str], Dependencies]:
        """The names of the notes, and what they say has been read."""
        parts = [f"{self._read_note} {number}" for number in range(ledger.note(self._read_note, [0])[0])]
        read = Dependencies()
        for name, digest in chain.from_iterable(ledger.notes(parts).values()):
            read.add(name if name.startswith((PACKAGE, PROCESS)) else str(self.home / name), digest)
        return parts, read

    def check_tables(self, ledger: Ledger, source: str, *, is_accepted: bool = False) -> None:
        """After `choose`. A failed export empties a table more often than its owner does."""
        if is_accepted:
            ledger.save_notes({self._emptied_note: None})
        elif emptied := self._emptied(ledger):
            raise ConfigError(
                f"{emptied[0]}, which the {self.kind} read, has been emptied or removed; restore it or, if "
                f"that is intended, run `haywain run {source} --accept-deletions`."
            )

    def _emptied(self, ledger: Ledger) -> list[str]:
        names = ledger.note(self._emptied_note, []) if self.code else []
        return [name for name in names if is_empty(str(self.home / name))]

    def save_dependencies(self, ledger: Ledger) -> None:
        """Call before storing records that the code has made."""
        if not (logs := [one.log for one in self.readers]):
            return
        # The ledger says how far each log is saved, since a push that is refused takes its notes back.
        with ledger.deferred_commit():
            number, writer, starts = ledger.note(self._read_note)
            starts, ends = starts if writer == self._writer else [0] * len(logs), list(map(len, logs))
            if starts != ends and ledger.note(self._name_note) == [self.code, self.name]:
                news = (log[start:end] for log, start, end in zip(logs, starts, ends, strict=True))
                self._save_part(ledger, number, chain.from_iterable(news), ends)

    def _save_part(
        self, ledger: Ledger, number: int, read: Iterable[tuple[str, str]], ends: list[int]
    ) -> None:
        """In parts, since the code may open a file for each record."""
        part = [
            (name.removeprefix(f"{self.home}{os.sep}"), digest)
            for name, digest in read
            if number or digest != WRITTEN or os.path.lexists(name)  # temporary files would pile up
        ]
        notes = {f"{self._read_note} {number}": part, self._read_note: [number + 1, self._writer, ends]}
        ledger.save_notes(notes)
