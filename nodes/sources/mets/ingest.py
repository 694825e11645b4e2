"""The last nodes of the METS graph: ingest in turn, then move the files and write the reports."""

from functools import partial

from haywain.config.targets import targets_of
from haywain.ledger.queue import OPEN, State
from haywain.node import once
from haywain.run import Run
from nodes.load.ingest import ingest_changes, queue_changes, undo_set
from nodes.sources.mets.choices import choices_of
from nodes.sources.mets.filing import Filing
from nodes.sources.mets.pushed import release_packages
from nodes.sources.mets.register import Register
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of


def ingest_in_order(run: Run[MetsSource], states: tuple[State, ...] = OPEN) -> None:
    from nodes.sources.mets.turns import assemble_in_turn

    register = Register(run.ledger)
    stopping = {
        paper.id: batch_set.key
        for batch_set in (sets_of(run) if states == OPEN else ())
        if choices_of(run.source, batch_set.properties()).stop_on_error
        for page in register.papers(batch_set.key)
        for paper in page
        if not paper.aside
    }
    is_reachable = ingest_changes(run, states, stopping.get, partial(assemble_in_turn, register))
    run.ledger.save_notes({_DOWN: None if is_reachable else run.number})


def ingest_pushed(run: Run[MetsSource]) -> None:
    ingest_in_order(run, ("queued",))
    release_packages(run)


def move_files(run: Run[MetsSource]) -> None:
    release_packages(run)
    targets = list(targets_of(run.workspace, run.source))
    for batch_set in sets_of(run) if run.ledger.note(_DOWN) != run.number else ():
        choices = choices_of(run.source, batch_set.properties())
        Filing(run, Register(run.ledger), batch_set, choices, targets).file()


_DOWN = "mets.repository down"
ingest = once(
    {
        "ingest": ingest_in_order,
        "plan ingest": ingest_in_order,
        "ingest queued": ingest_pushed,
        "queue": queue_changes,
        "undo": undo_set,
        "plan undo": undo_set,
    }
)
finish = once({"finish": move_files})
