"""output/index.html: every source, the worst first, and the records that they share."""

from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock

from haywain.app.report.duplicates import INDEX, duplicates_sections
from haywain.app.report.markup import (
    E,
    classed,
    counted,
    page,
    render,
    section,
    table,
    text,
    verdict_label,
    when,
)
from haywain.app.report.outcome import COUNT_HEADINGS, count_cells
from haywain.app.report.source import refresh_report, source_link
from haywain.config.workspace import Workspace
from haywain.files import replacing
from haywain.verdict import Summary, last_summary
from haywain.xml import Element

# How many changed records are searched for duplicates. Providers send them more slowly than this.
AT_LEAST, PER_SECOND_OF_RUN = 5_000, 2_000

WORST_FIRST = ["failed", "incomplete", "never run", "complete"]


def write_index(workspace: Workspace, seconds: float = 0) -> Path:
    """`seconds` is how long the run took, of which the search for duplicates takes a small share."""
    output = workspace.output
    output.mkdir(exist_ok=True)
    with FileLock(output / ".index.lock"):
        names = workspace.names(())
        duplicates = duplicates_sections(workspace, AT_LEAST + PER_SECOND_OF_RUN * seconds)
        summaries = {name: last_summary(output / name) for name in names}
        for name, summary in summaries.items():
            if summary:
                refresh_report(output / name, summary, duplicates.get(name, ""))
        with replacing(path := output / "index.html", durable=False) as file:
            file.write(page("All sources", render(*_overview(summaries)) + duplicates.get(INDEX, "")))
    return path


def _overview(summaries: dict[str, Summary | None]) -> list[Element]:
    rows: dict[str, list[list[Any]]] = {status: [] for status in WORST_FIRST}
    for name, summary in summaries.items():
        status = summary.status if summary else "never run"
        about = E.td(source_link(name) if summary else text(name))
        if summary and summary.cause:
            about.append(E.small(text(summary.cause)))
        started = when(summary.started if summary else None)
        rows[status].append([about, verdict_label(status), started, *count_cells(summary)])
    tally = {status: len(found) for status, found in rows.items() if found}
    tally["records"] = sum(summary.records or 0 for summary in summaries.values() if summary)
    tiles = [classed("li", name, E.b(f"{count:,}"), f" {name}") for name, count in tally.items()]
    heading = E.h1(f"{len(rows['complete']):,} of {counted(len(summaries), 'source')} complete")
    listed = table("sources", ["Source", "Verdict", "Last run", *COUNT_HEADINGS], chain(*rows.values()))
    return [
        classed("header", next(iter(tally)), heading, classed("ul", "counts", *tiles)),
        section("sources", "Sources", listed),
    ]
