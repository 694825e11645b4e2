"""A document that is taken out of its set before every target holds it is no longer due, and no failure."""

from collections.abc import Iterator

import msgspec

from haywain.batch import Batch, Item
from haywain.run import Run
from nodes.load.reconcile import delete
from nodes.sources.mets.intake import Intake
from nodes.sources.mets.settings import MetsSource


def forget_abandoned(run: Run[MetsSource], sets: list[str]) -> Iterator[Batch]:
    ledger, intake = run.ledger, Intake(run, "")
    register = intake.register
    register.drop_papers_outside(sets)
    if not (abandoned := register.abandoned()):
        return
    yield from run.until_stored()
    with ledger.transaction():
        register.mark_completed(intake.delivered(submission.id for submission in abandoned))
        abandoned = register.abandoned()
        never = (submission.id for submission in abandoned if not submission.completed)
        delete(run, ledger.select.with_ids(never))
    # One that had come for a second time goes back to what it was.
    before = {submission.id: submission.completed for submission in abandoned if submission.completed}
    items = ledger.items(list(ledger.entries(before).values()))
    yield Batch([Item(old.id, old.raw, context=msgspec.json.decode(before[old.id])) for old in items])
    yield from run.until_stored()
    with ledger.transaction():
        register.save_submissions(msgspec.structs.replace(submission, due=False) for submission in abandoned)
