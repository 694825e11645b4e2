"""Verifies content files before their document is stored, where the copy into a repository would be late.

A document that comes for the first time, to go in at once, is verified in that copy, to read its files once.
"""

from collections.abc import Iterator

import msgspec

from haywain.batch import Batch, Entry, Item
from haywain.config.targets import targets_of
from haywain.errors import RecordError
from haywain.ledger.submissions import Submissions
from haywain.node import Node, by_step, node
from haywain.record import File
from haywain.run import Run
from nodes.content.checks import content_fault
from nodes.sources.mets.documents import UPDATES
from nodes.sources.mets.manifest import FileManifest, completed_manifest
from nodes.sources.mets.settings import MetsSource


def verify_items(run: Run[MetsSource], items: list[Item], *, first_arrivals: bool) -> None:
    items = [item for item in items if item.state == "ok" and not item.unchanged]
    entries, home = run.ledger.entries(item.id for item in items), run.workspace.file.parent
    for item in items:
        entry = entries.get(item.id)
        if not (first_arrivals or (entry and entry.version)) or (
            item.replayed and entry and entry.state == "ok"
        ):
            continue
        faults: list[RecordError] = []
        for file in _unverified(run, item, entry):
            run.check_cancelled()
            faults += filter(None, [content_fault(file, home)])
        if faults:
            item.set_aside("failed", faults[0].reason, " ".join(map(str, faults)))


def _unverified(run: Run[MetsSource], item: Item, entry: Entry | None) -> Iterator[File]:
    """Files that have gone in before need not be there any more."""
    manifest, ledger = msgspec.convert(item.context, FileManifest), run.ledger
    known = list(map(completed_manifest, Submissions(ledger).by_id([item.id]).values()))
    if entry and entry.state == "ok":
        known += [msgspec.convert(old.context, FileManifest) for old in ledger.items([entry])]
    verified = {(*_stated(f), one.signatures.get(f.location)) for one in known if one for f in one.files}
    live = ledger.records([entry]).values() if entry and entry.version else ()
    verified |= {(*_stated(file), "") for record in live for file in record.files}
    for file in () if manifest.faults else manifest.files:
        signature = manifest.signatures.get(file.location)
        may_be_held = signature == "" and file.checksum and manifest.command in UPDATES
        if file.is_local and not may_be_held and (*_stated(file), signature) not in verified:
            yield file


def _stated(file: File) -> tuple[str, int | None, str | None]:
    return file.location, file.size, file.checksum


def _variant(*, first_arrivals: bool) -> Node:
    def verify_content(batch: Batch, run: Run[MetsSource]) -> Batch:
        if targets_of(run.workspace, run.source):
            verify_items(run, batch.items, first_arrivals=first_arrivals)
        return batch

    return node(verify_content)


verify_content = by_step(
    {
        "queue": _variant(first_arrivals=True),
        "harvest": _variant(first_arrivals=False),
        "replay": _variant(first_arrivals=False),
    }
)
