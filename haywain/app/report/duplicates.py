"""The section on likely duplicates, for the index and for each source's report."""

import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from copy import copy
from itertools import islice
from pathlib import Path

import msgspec

from haywain.app.inspection.stored import BriefRecord, ledger_in
from haywain.app.report.changed import records_by_key
from haywain.app.report.identifiers import identifiers
from haywain.app.report.markup import E, counted, link, note, render, section, table, text
from haywain.app.report.source import source_link
from haywain.errors import HaywainError
from haywain.ledger.duplicates import Duplicates, Findings, RecordRef
from haywain.xml import Element

INDEX = ""  # the index page's key, among the names of sources
IN_A_REPORT, IN_THE_INDEX, REFS = 10, 100, 3  # the most that are shown

_decode = msgspec.json.Decoder(BriefRecord).decode


def duplicates_sections(output: Path, sources: list[str], most: float) -> dict[str, str]:
    """As HTML, by source. The search resumes where it stopped, and reads at most `most` records."""
    if len(sources) < 2:
        return {}
    path = output / ".duplicates.sqlite"
    found: dict[str, str] = {}
    behind = len(sources)
    for _ in range(2):  # if the file is damaged, it is deleted and built again
        with suppress(sqlite3.DatabaseError):
            found, behind = _search(path, sources, most)
            break
        path.unlink(missing_ok=True)
    start, _, end = render(section("duplicates", "Likely duplicates", "{}")).partition("{}")
    if behind:
        unread = f"Not yet searched to the end: {counted(behind, 'source')}. "
        start += render(note(unread, E.code("haywain report"), " completes the search."))
    elif not found:
        found = {INDEX: render(note("No two sources have a DOI, handle or URL in common."))}
    return {name: start + found.get(name, "") + end for name in {INDEX, *found}}


def _search(path: Path, sources: list[str], most: float) -> tuple[dict[str, str], int]:
    """Also returns the number of sources that have records left to read."""
    with closing(Duplicates(path)) as duplicates, duplicates.transaction():
        duplicates.prepare(sources)
        behind = len(sources)
        for source in sources:
            with suppress(HaywainError), ledger_in(path.parent / source) as ledger:  # its own run reports it
                read, done = duplicates.catch_up(
                    source, ledger, most, lambda line: identifiers(_decode(line))
                )
                most, behind = most - read, behind - done
        return duplicates.described(lambda findings: _describe(path.parent, findings), IN_A_REPORT), behind


def _describe(output: Path, findings: Findings) -> dict[str, str]:
    rows: dict[str, dict[str, list[RecordRef]]] = defaultdict(dict)  # by page and identifier
    for name, refs in findings.examples.items():
        if len(rows[INDEX]) < IN_THE_INDEX:
            rows[INDEX][name] = refs[:REFS]
        for own in refs:
            if len(rows[own.source]) < IN_A_REPORT:
                others = islice((one for one in refs if one.source != own.source), REFS - 1)
                rows[own.source].setdefault(name, [own, *others])
    lines = _lines(output, {one for page in rows.values() for refs in page.values() for one in refs})

    def cell(name: str, refs: list[RecordRef], root: str) -> Element:
        shown: Element = E.td(*[E.p(source_link(one.source, root), ": ", copy(lines[one])) for one in refs])
        if more := len(findings.examples[name]) - len(refs):
            shown.append(E.small(f"and {more:,} more"))
        return shown

    described = {}
    for page, examples in rows.items():
        count = findings.counts[page] if page else sum(findings.counts.values())
        lead = note(f"{counted(count, 'record')} with the same DOI, handle or URL as one in another source.")
        cells = [[text(name), cell(name, refs, "../" if page else "")] for name, refs in examples.items()]
        described[page] = render(lead, table("duplicates", ["In common", "For example"], cells))
    return described


def _lines(output: Path, refs: set[RecordRef]) -> dict[RecordRef, Element]:
    keys = defaultdict(list)
    for source, key in refs:
        keys[source].append(key)
    lines: dict[RecordRef, Element] = defaultdict(E.span)
    for source in keys:
        with suppress(HaywainError), ledger_in(output / source) as ledger:
            for key, record in records_by_key(ledger, keys[source]).items():
                lines[RecordRef(source, key)] = E.span(
                    text(record.title or "", 120), " ", E.small(link(record.id))
                )
    return lines
