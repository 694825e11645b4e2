"""The section on likely duplicates, for the index and for each source's report."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from haywain.errors import HaywainError
from haywain.inspection.stored import ledger_in
from haywain.record import Record
from haywain.report.changed import records_by_key
from haywain.report.duplicates import EXAMPLES, Duplicates, Findings
from haywain.report.markup import E, counted, link, note, section, table, text
from haywain.report.source import source_link
from haywain.xml import Element


class Shared:
    def __init__(self, output: Path, folders: list[Path], most: float) -> None:
        """Brings the search up to date, as far as reading `most` records allows."""
        self._compared = len(folders) > 1
        self._behind: list[str] = []
        self._findings = Findings()
        if self._compared:
            path = output / ".duplicates.sqlite"
            try:
                self._search(path, folders, most)
            except sqlite3.DatabaseError:
                path.unlink(missing_ok=True)
                self._search(path, folders, most)
        keys = defaultdict(list)
        for bearers in self._findings.examples.values():
            for source, key in bearers:
                keys[source].append(key)
        self._records: dict[str, dict[int, Record]] = defaultdict(dict)
        for source in keys:
            with suppress(HaywainError, sqlite3.DatabaseError), ledger_in(output / source) as ledger:
                self._records[source] = records_by_key(ledger, keys[source])

    def _search(self, path: Path, folders: list[Path], most: float) -> None:
        with closing(Duplicates(path)) as duplicates, duplicates.transaction():
            duplicates.prepare([folder.name for folder in folders])
            behind = []
            for folder in folders:
                read, done = 0, False
                with suppress(HaywainError), ledger_in(folder) as ledger:  # its own run tells of that
                    read, done = duplicates.catch_up(folder.name, ledger, most)
                most -= read
                behind += [] if done else [folder.name]
            self._findings, self._behind = duplicates.findings(), behind

    def sections(self, source: str | None = None) -> Iterator[Element]:
        """For one source, which has none if there is nothing to tell; or for all."""
        counts = self._findings.counts
        count = counts.get(source, 0) if source else sum(counts.values())
        parts = []
        if self._behind:
            unread = f"Not yet searched to the end: {counted(len(self._behind), 'source')}. "
            parts.append(note(unread, E.code("haywain report"), " completes the search."))
        if count:
            examples = [
                (name, bearers)
                for name, bearers in self._findings.examples.items()
                if not source or source in dict(bearers)
            ]
            rows = [
                [text(name), E.td(*[self._bearer(*one, "../" if source else "") for one in bearers[:20]])]
                for name, bearers in examples[: EXAMPLES if source else 5 * EXAMPLES]
            ]
            lead = f"{counted(count, 'record')} with the same DOI, handle or URL as one in another source."
            parts += [note(lead), table("duplicates", ["In common", "For example"], rows)]
        if parts or (self._compared and not source):
            none = note("No two sources have a DOI, handle or URL in common.")
            yield section("duplicates", "Likely duplicates", *parts or [none])

    def _bearer(self, source: str, key: int, root: str) -> Element:
        record = self._records[source].get(key, Record(""))
        title = text(record.title or "", 120)
        element: Element = E.p(source_link(source, root), ": ", title, " ", E.small(link(record.id)))
        return element
