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
from haywain.ledger.database import EACH, each
from haywain.run import Run
from nodes.load.reconcile import delete
from nodes.sources.mets.choices import choices_of
from nodes.sources.mets.documents import Document, NotMets, documents_in
from nodes.sources.mets.facts import Surroundings, Survey
from nodes.sources.mets.intake import Intake, in_batches
from nodes.sources.mets.package import is_zip, unpack
from nodes.sources.mets.plain import Holder, sort_out, surroundings
from nodes.sources.mets.settings import MetsSource

SCOPE = "push"
REFUSED = "-refused"  # ends the id of a document that was faulty as it came
STORE = "pushed"  # in the source's output folder
KEEP_UNCLAIMED = 24 * 3600  # seconds, for what a refused or killed push has left


def read_pushed(run: Run[MetsSource]) -> Iterator[Batch]:
    body = run.path
    assert body
    if not is_zip(body):
        around = Surroundings(run.workspace.file.parent, choices_of(run.source))
        yield from _read(run, [Holder(body.name, partial(documents_in, body), around)], [])
        return
    try:
        folder = unpack(body, run.folder / STORE)
    except Unreadable as error:
        raise Incomplete(f"{body.name} {error}.") from None
    ids: list[str] = []
    try:
        holders = sort_out(folder, surroundings(run, folder)) if any(folder.rglob("*.[xX][mM][lL]")) else []
        yield from _read(run, [holder for holder in holders if not isinstance(holder.fault, NotMets)], ids)
    finally:
        if not ids and run.ledger.note(_note(folder)) is None:
            shutil.rmtree(folder)
    yield Batch(notes={_note(folder): ids or None})


def _read(run: Run[MetsSource], holders: list[Holder], sound: list[str]) -> Iterator[Batch]:
    for holder in holders:
        if holder.fault:
            raise Incomplete(f"{holder.name} {holder.fault}.")
    if not any(holder.objids for holder in holders):
        raise Incomplete("The body holds no METS document; send one, or a zip of one with its files.")
    run.announce(sum(holder.objids.total() for holder in holders))
    intake = Intake(run, SCOPE)
    taken = (_take(intake, document, holder) for holder in holders for document in holder.read())
    for pairs in in_batches(taken):
        sound += [item.id for item, is_sound in pairs if is_sound]
        with run.ledger.transaction():
            intake.save()
        yield Batch([item for item, _ in pairs])
    if sound:
        _forget_failures(run, sound)


def _take(intake: Intake, document: Document, holder: Holder) -> tuple[Item, bool]:
    submission = intake.by_content(document.objid[:200] or "mets", document.digest)
    survey = Survey(document, holder.around)
    facts, bounds = survey.facts, holder.around.locator and holder.around.locator.bounds
    item = intake.item(submission, document, facts, holder.around, fresh=True)
    item.repairs = survey.warnings
    for location, stamp in facts.stamps.items():
        if bounds and not stamp:  # it cannot come later, as it may in a folder
            name = location.partition(f"{bounds.name}/")[2]
            facts.faults.append(
                ("MISSING_FILE", f"The zip has no file {name}; send it again with that file.")
            )
    if facts.faults:  # nothing of it is kept, and an earlier, sound push of it stands
        item = Item(item.id + REFUSED)
        item.set_aside("failed", facts.faults[0][0], " ".join(detail for _, detail in facts.faults))
    return item, not facts.faults


def _forget_failures(run: Run[MetsSource], ids: list[str]) -> None:
    """A sender cannot take a failed document away, so a corrected copy takes its place."""
    alike = f"""SELECT id || suffix FROM submissions, (SELECT '' AS suffix UNION SELECT '{REFUSED}')
                WHERE correction_key IN (SELECT correction_key FROM submissions WHERE id IN {EACH})
                AND completed IS NULL AND scope = '{SCOPE}'"""
    failed = """mapping IS NULL OR EXISTS (SELECT 1 FROM jobs INDEXED BY jobs_by_id
                                           WHERE jobs.id = records.id AND jobs.state = 'failed')"""
    with run.ledger.transaction():
        sql = f"SELECT id FROM records WHERE id IN ({alike}) AND touched < ? AND ({failed})"
        replaced = (id for (id,) in run.ledger.rows(sql, each(ids), run.number))
        delete(
            run, run.ledger.select.with_ids(replaced), outcome=None
        )  # to the sender, a push deletes nothing


def release_packages(run: Run[MetsSource]) -> None:
    """Remove the unpacked files that every target holds. Without a target, they are the only copy."""
    store = run.folder / STORE
    if not (store.is_dir() and targets_of(run.workspace, run.source)):
        return
    intake = Intake(run, SCOPE)
    for folder in sorted(store.iterdir()):
        with run.ledger.transaction(), suppress(FileNotFoundError):  # a push is one too, so none is under way
            ids = run.ledger.note(_note(folder))
            if ids is None and time.time() - folder.stat().st_mtime < KEEP_UNCLAIMED:
                continue
            due = [id for id, entry in run.ledger.entries(ids or ()).items() if entry.state != "deleted"]
            if len(intake.delivered(due)) == len(due):
                intake.register.mark_completed(due)
                run.ledger.save_notes({_note(folder): None})
                # Renamed first, since a folder under its own name is taken to be whole.
                shutil.rmtree(folder.rename(folder.with_name(f"old-{time.time_ns()}")))


def _note(folder: Path) -> str:
    return f"mets.package.{folder.name}"
