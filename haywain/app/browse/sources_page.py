"""The page of sources: each one's verdict, the worst first, and the way to its records and its report."""

import sqlite3
from urllib.parse import quote

from haywain.app.browse.layout import block, notice, page
from haywain.app.browse.ledgers import current_ledger
from haywain.app.browse.search import Query
from haywain.app.inspection.ledgers import describe_edited, is_edited, was_harvested
from haywain.app.inspection.status import Status, status_of, tally
from haywain.app.report.index import WORST_FIRST
from haywain.app.report.markup import E, classed, counted, note, text, verdict_label, when
from haywain.app.report.source import FILE_NAME
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import HaywainError
from haywain.verdict import explain
from haywain.xml import Element


def sources_page(workspace: Workspace) -> bytes:
    edited: list[str] = []
    statuses = [_status(workspace, source, edited) for source in workspace.sources.values()]
    statuses.sort(key=lambda status: WORST_FIRST.index(status.status))
    complete = sum(status.status == "complete" for status in statuses)
    total = counted(len(statuses) + len(workspace.invalid), "source")
    heading = classed("div", "heading", E.h1(f"{complete:,} of {total} complete"))
    if (workspace.output / "index.html").is_file():
        heading.append(E.a("Report on all sources", href="/reports/index.html"))
    faults = [notice(text(fault, 1000)) for entry in workspace.invalid.values() for fault in entry.faults]
    faults += [notice(text(describe_edited(edited), 10_000))] if edited else []
    listed = classed("ul", "sources", *[_source(workspace, status) for status in statuses])
    return page("Sources", "Sources", heading, *faults, listed)


def _status(workspace: Workspace, source: Source, edited: list[str]) -> Status:
    """The last run's verdict holds only while its ledger does. Adds the name to `edited` if a run is due."""
    status = status_of(workspace, source)
    try:
        if was_harvested(workspace, source):
            with current_ledger(workspace, source) as ledger:
                edited += [source.name] if is_edited(workspace, source, ledger) else []
    except (HaywainError, sqlite3.Error) as error:
        status.status, status.cause, status.records = "incomplete", explain(error), None
    return status


def _source(workspace: Workspace, status: Status) -> Element:
    name, source = status.source, workspace.sources[status.source]
    about = E.div(E.h2(text(name), " ", verdict_label(status.status)))
    about.append(note(text(" · ".join(filter(None, [source.provider, source.type, *source.tags])))))
    about.extend(block("p", line, 1000) for line in (source.description, status.cause) if line)
    run = E.div(*[E.p(when(status.started)), note(tally(status))] if status.started else [])
    links = classed("div", "links")
    if status.records:
        links.append(E.a(counted(status.records, "record"), href=Query({"source": [name]}).address()))
    if (workspace.output / name / FILE_NAME).is_file():
        links.append(E.a("Report", href=f"/reports/{quote(name)}/{FILE_NAME}"))
    element: Element = E.li(about, run, links)
    return element
