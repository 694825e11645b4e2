"""A copy, outside output/, of the jobs whose undo stands.

Only the ledger knows of one that was merely queued, or that a target has missed or lost.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from haywain import bookmark
from haywain.chunks import chunks
from haywain.files import file_signature
from haywain.ledger.job_log import PAGE
from haywain.ledger.jobs import Job, standing_undos
from haywain.ledger.queue import Queue
from haywain.run import Run


def undone_jobs(run: Run[Any]) -> Iterator[Job]:
    """From the ledger, oldest first for each record."""
    log = Queue(run.ledger).log
    for ids in chunks(log.ever_undone(), PAGE):
        by_id = defaultdict(list)
        for job in log.jobs_of(ids):
            by_id[job.id].append(job)
        for jobs in by_id.values():
            found = [*standing_undos(jobs, of_content=True), *standing_undos(jobs, of_content=False)]
            marks = {job.input for job in found}
            for job in (job for job in jobs if job.state == "undone" and job.input in marks):
                yield msgspec.structs.replace(job, undid=job.undone_change(run.source.owner))


def save_undo_log(run: Run[Any]) -> None:
    """Under the publish lock, and only with a ledger that is not behind."""
    path, queue = bookmark.path_of(run.workspace, run.source.owner, "undone"), Queue(run.ledger)
    if run.ledger.note("undo log") == [queue.edition, file_signature(path)]:
        return
    if jobs := list(undone_jobs(run)):
        bookmark.write_state(path, jobs)
    elif path.exists():
        path.unlink()
    else:
        return
    run.ledger.save_notes({"undo log": [queue.edition, file_signature(path)]})


def read_undo_log(run: Run[Any]) -> list[Job]:
    path = bookmark.path_of(run.workspace, run.source.owner, "undone")
    return bookmark.read_state(path, list[Job]) or []
