"""A pushed document or batch file, or a zip of such with their files."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from haywain.batch import Batch, Item
from haywain.config.targets import targets_of
from haywain.errors import Incomplete, Unreadable
from haywain.ledger.submissions import Submissions
from haywain.run import Run
from nodes.sources.mets.documents import UPDATES, MetsDocument, NotMets, documents_in
from nodes.sources.mets.folder import Folder, MetsFile
from nodes.sources.mets.items import PUSHED, REFUSED, ItemBuilder, delivered
from nodes.sources.mets.manifest import FileContext, FileScanner
from nodes.sources.mets.package import is_zip, unpack
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.volumes import relinked

STORE = "pushed"  # in the source's output folder
KEEP_UNCLAIMED = 24 * 3600  # seconds, for what a refused or killed push has left


def read_pushed(run: Run[MetsSource]) -> Iterator[Batch]:
    body = run.path
    assert body
    if not is_zip(body):
        yield from _read(run, [MetsFile(body.name, partial(documents_in, body), FileContext.of(run))], [])
        return
    try:
        folder = unpack(body, run.folder / STORE)
    except Unreadable as error:
        raise Incomplete(f"{body.name} {error}.") from None
    ids: list[str] = []
    try:
        content = Folder(run, folder)
        for item, _ in content.bag_failures():
            raise Incomplete(item.detail)
        skipped = list(content.skipped())
        files = [file for file in content.files if not isinstance(file.fault, NotMets)]
        if skipped and not files:
            raise Incomplete(skipped[0].detail)
        yield from _read(run, files, ids)
        yield Batch(skipped)
    except Exception:  # not `finally`: an abandoned generator is closed at any later time
        _discard_unless_claimed(run, folder, ids)
        raise
    _discard_unless_claimed(run, folder, ids)
    yield Batch(notes={_note(folder): ids or None})


def _discard_unless_claimed(run: Run[MetsSource], folder: Path, ids: list[str]) -> None:
    if not ids and run.ledger.note(_note(folder)) is None:
        shutil.rmtree(folder)


def _read(run: Run[MetsSource], files: list[MetsFile], sound: list[str]) -> Iterator[Batch]:
    for file in files:
        if file.fault:
            raise Incomplete(f"{file.name} {file.fault}.")
    if not any(file.objids for file in files):
        raise Incomplete("The body holds no METS document; send one, or a zip of one with its files.")
    run.announce(sum(file.objids.total() for file in files))
    builder = ItemBuilder(run, PUSHED)
    for batch in builder.batches(_item(builder, one, file) for file in files for one in file.read()):
        items = list(batch.items)
        yield batch
        yield from run.until_stored()
        sound += [item.id for item in items if item.state == "ok"]
    yield from relinked(run)


def _item(builder: ItemBuilder, document: MetsDocument, file: MetsFile) -> Item:
    scanner, locator = FileScanner(document, file.context), file.context.locator
    submission = builder.by_content(document.objid[:200] or "mets", document.digest)
    item = builder.item(submission, scanner, fresh=True)
    item.repairs, faults = scanner.warnings, scanner.manifest.faults
    is_update = document.command in UPDATES
    may_be_held = {one.location for one in scanner.manifest.files if one.checksum and is_update}
    for location, signature in scanner.manifest.signatures.items():
        # It cannot come later, as it may in a folder. An update may name by checksum a file that is held.
        if locator and not signature and location not in may_be_held:
            name = location.partition(f"{locator.bounds.name}/")[2]
            faults.append(("MISSING_FILE", f"The zip has no file {name}; send it again with that file."))
    if faults:  # nothing of it is kept, and an earlier, sound push of it stands
        item = Item(item.id + REFUSED)
        item.set_aside("failed", faults[0][0], " ".join(detail for _, detail in faults))
    return item


def release_packages(run: Run[MetsSource]) -> None:
    """Remove the unpacked files that every target holds. Without a target, they are the only copy."""
    store = run.folder / STORE
    if not (store.is_dir() and targets_of(run.workspace, run.source)):
        return
    for folder in sorted(store.iterdir()):
        with run.ledger.transaction(), suppress(FileNotFoundError):  # this keeps pushes out
            ids = run.ledger.note(_note(folder))
            if ids is None and time.time() - folder.stat().st_mtime < KEEP_UNCLAIMED:
                continue
            due = [id for id, entry in run.ledger.entries(ids or ()).items() if entry.state != "deleted"]
            if len(delivered(run, due)) == len(due):
                Submissions(run.ledger).mark_completed(due)
                run.ledger.save_notes({_note(folder): None})
                # Renamed first, since a folder under its own name is taken to be whole.
                shutil.rmtree(folder.rename(folder.with_name(f"old-{time.time_ns()}")))


def _note(folder: Path) -> str:
    return f"mets.package.{folder.name}"
