"""objects.csv: each record's PID, handle and state in each target."""

import csv
from io import TextIOWrapper
from typing import Any

from haywain.config.targets import targets_of
from haywain.files import file_signature, replacing
from haywain.ledger.queue import Queue
from haywain.progress import as_cell
from haywain.run import Run


def write_objects(run: Run[Any]) -> None:
    path, queue = run.folder / "objects.csv", Queue(run.ledger)
    basis = [queue.edition, list(targets := targets_of(run.workspace, run.source))]
    if run.ledger.note("export.objects") == [*basis, file_signature(path)]:
        return
    with replacing(path, durable=False) as file:
        text = TextIOWrapper(file, "utf-8", newline="", write_through=True)
        rows = csv.writer(text)
        rows.writerow(["id", "target", "pid", "handle", "state"])
        for job in queue.log.objects(targets):
            rows.writerow(map(as_cell, [job.id, job.target, job.pid or "", job.handle or "", job.standing]))
        text.detach()
    run.ledger.save_notes({"export.objects": [*basis, file_signature(path)]})
