"""What an undo has taken back, so that it is not sent again unasked. A mark has one of three forms.

    INPUT           that input, however it is mapped
    INPUT@VERSION   that input as it was mapped, where the set had only changed the mapping
    INPUT@{...}     the same for release 0.1.0, with a digest of each value that the set had changed

The third is needed because an upgrade changes versions, and must not count as a corrected mapping.
"""

from typing import Any

import msgspec
import orjson

from haywain.ledger.inputs import content_of, input_digest
from haywain.ledger.jobs import UNDONE_BY_RELEASE, Job
from haywain.ledger.queue import Queue
from haywain.record import Record
from haywain.run import Run
from nodes.load.repository.assemble import Assembler
from nodes.load.repository.content import document
from nodes.load.repository.model import Object


def mark_that_holds(mark: str, job: Job, record: Record | None) -> str | None:
    """The mark to keep for this job, if it would send what was taken back."""
    input, _, mapping = mark.partition("@")
    if content_of(input) != content_of(job.input or ""):
        return None
    if mapping.startswith("{"):
        values = _values(record) if record else {}
        is_same = all(values.get(name) == digest for name, digest in orjson.loads(mapping).items())
        return f"{input}@{job.version}" if is_same else None
    return mark if mapping in ("", job.version) else None


def mark_undos_of_release(run: Run[Any], assembler: Assembler) -> None:
    """Before any record is read or mapped again, while the ledger still has what those jobs sent."""
    ledger, queue = run.ledger, Queue(run.ledger)
    with ledger.transaction():
        for jobs in queue.log.pages(ledger.note(UNDONE_BY_RELEASE, [])):
            entries = list(ledger.entries(job.id for job in jobs).values())
            items = {item.id: assembler.with_digests(item) for item in ledger.items(entries)}
            ledger.save_entries(entries, {one.key: items[one.id] for one in entries if one.id in items})
            records, earlier = ledger.records(entries), ledger.records(entries, earlier=True)
            for job in (job for job in jobs if job.id in items):
                job.input, record = assembler.input_of(item := items[job.id]), records[job.id]
                before = Object.from_json(job.before).streams if job.before else []
                same = document("", item.raw or b"").content_version
                if any(stream.content_version == same for stream in before):
                    changes = _changes(earlier.get(job.id, record), record)
                    if changes or not record.files:  # otherwise the set may have brought other files
                        job.input += f"@{orjson.dumps(changes).decode()}"
            queue.save(jobs)
        ledger.save_notes({UNDONE_BY_RELEASE: None})


def _changes(old: Record, new: Record) -> dict[str, str | None]:
    before, after = _values(old), _values(new)
    return {name: after.get(name) for name in before | after if before.get(name) != after.get(name)}


def _values(record: Record) -> dict[str, str]:
    values = msgspec.structs.asdict(record)
    values |= {f"fields.{name}": value for name, value in values.pop("fields").items()}
    values["files"] = [msgspec.structs.replace(file, role=None, page=None) for file in record.files]
    return {name: input_digest(msgspec.json.encode(value)) for name, value in values.items()}
