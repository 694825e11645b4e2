"""The section on likely duplicates, for the index and for each source's report."""

from collections import defaultdict
from contextlib import suppress
from copy import copy
from pathlib import Path

from haywain.app.inspection.duplicates import search, searched
from haywain.app.inspection.stored import ledger_in
from haywain.app.report.changed import records_by_key
from haywain.app.report.markup import E, counted, link, note, render, section, table, text
from haywain.app.report.source import source_link
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError
from haywain.ledger.duplicates import Duplicates, Pair, RecordRef
from haywain.xml import Element

INDEX = ""  # the index page's key, among the names of sources
IN_A_REPORT, IN_THE_INDEX = 10, 100  # the most pairs that are shown

_KEYS = "identifier, address, or title, creator and year"


def duplicates_sections(workspace: Workspace, most: float) -> dict[str, str]:
    """As HTML, by source. The search resumes where it stopped, and reads at most `most` records."""
    if len(searched(workspace)) < 2:
        return {}
    found, unread = search(
        workspace,
        most,
        lambda index, unread: (index.described(lambda: _describe(workspace.output, index)), unread),
    )
    start, _, end = render(section("duplicates", "Likely duplicates", "{}")).partition("{}")
    if unread:
        left = f"Not yet searched to the end: {counted(len(unread), 'source')}. "
        start += render(note(left, E.code("haywain report"), " completes the search."))
    elif not found:
        found = {INDEX: render(note(f"No two sources have a record with the same {_KEYS}."))}
    return {name: start + found.get(name, "") + end for name in {INDEX, *found}}


def _describe(output: Path, index: Duplicates) -> dict[str, str]:
    """It lists only the pairs that are shown, since all of them grow with the square of the sources."""
    if not (doubled := index.doubled()):
        return {}
    examples: dict[str, list[Pair]] = {INDEX: []}  # by page
    for source, keys in doubled.items():
        examples[source] = index.pairs(source, keys[:IN_A_REPORT], IN_A_REPORT, mirrored=True)
        if room := IN_THE_INDEX - len(examples[INDEX]):
            examples[INDEX] += index.pairs(source, keys[:room], room)
    lines = _lines(output, {one for pairs in examples.values() for pair in pairs for one in pair[:2]})

    def cell(pair: Pair, root: str) -> Element:
        shown: Element = E.td(
            *[E.p(source_link(one.source, root), ": ", copy(lines[one])) for one in pair[:2]]
        )
        return shown

    described = {}
    for page, pairs in examples.items():
        count = len(doubled[page]) if page else sum(map(len, doubled.values()))
        lead = f"{counted(count, 'record')} with the same {_KEYS} as one in another source. "
        cells = [[text(pair.why), cell(pair, "../" if page else "")] for pair in pairs]
        described[page] = render(
            note(lead, E.code("haywain.duplicates()"), " lists them all."),
            table("duplicates", ["In common", "For example"], cells),
        )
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
