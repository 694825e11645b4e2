"""The report's list of the objects that were written last, with their PIDs and handles."""

from collections.abc import Iterator
from urllib.parse import quote

from haywain.app.report.markup import E, link, note, section, table, text
from haywain.ledger.job_log import JobLog
from haywain.ledger.ledger import Ledger
from haywain.xml import Element

SHOWN = 50


def object_sections(ledger: Ledger) -> Iterator[Element]:
    if jobs := JobLog(ledger).latest(SHOWN):
        rows = [
            [
                *map(text, [job.id, job.target, job.pid or ""]),
                link(f"https://hdl.handle.net/{quote(job.handle, safe='/:')}", job.handle)
                if job.handle
                else "",
                job.standing,
            ]
            for job in jobs
        ]
        rest = note("The latest are shown. All are in ", E.a("objects.csv", href="objects.csv"), ".")
        yield section(
            "objects", "Objects", table("objects", ["Record", "Target", "PID", "Handle", "State"], rows), rest
        )
