"""Failed or waiting documents that have been taken away or replaced are no longer due, and no failures."""

from msgspec.structs import replace

from haywain.ledger.submissions import Submissions
from haywain.node import once
from haywain.run import Run
from nodes.load.reconcile import delete
from nodes.sources.mets.items import PUSHED, REFUSED, delivered
from nodes.sources.mets.settings import MetsSource


def forget_abandoned(run: Run[MetsSource]) -> None:
    submissions = Submissions(run.ledger)
    if not run.result.causes and (abandoned := submissions.abandoned()):
        with run.ledger.transaction():
            submissions.mark_completed(delivered(run, (one.id for one in abandoned)))
            abandoned = submissions.abandoned()
            delete(run, run.ledger.select.with_ids(one.id for one in abandoned if not one.completed))
            submissions.save(replace(one, due=False) for one in abandoned)


def forget_corrected(run: Run[MetsSource]) -> None:
    """A sender cannot take a failed document away, so a corrected copy takes its place."""
    with run.ledger.transaction():
        ids = Submissions(run.ledger).corrected_by(run.result.stored or (), PUSHED, REFUSED, run.number)
        stored = run.result.stored or {}
        ids += [id + REFUSED for id in stored if id + REFUSED not in stored]
        delete(run, run.ledger.select.with_ids(ids), outcome=None)  # to the sender, a push deletes nothing


forget = once({"reconcile": forget_abandoned, "reconcile pushed": forget_corrected})
