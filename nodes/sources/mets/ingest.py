"""The last nodes of the METS graph: ingest in turn, then move the files and write the reports."""

from functools import partial

from haywain.config.targets import targets_of
from haywain.node import when_done
from haywain.run import Run
from nodes.load.ingest import ingest_changes
from nodes.sources.mets.choices import choices_of
from nodes.sources.mets.filing import Filing
from nodes.sources.mets.pushed import release_packages
from nodes.sources.mets.register import Register
from nodes.sources.mets.settings import MetsSource
from nodes.sources.mets.space import sets_of


@when_done
def ingest_and_file(run: Run[MetsSource]) -> None:
    if run.options.mode in ("preview", "push"):
        return
    from nodes.sources.mets.turns import assemble_in_turn

    register = Register(run.ledger)
    # Only these modes have the source to themselves.
    sets = sets_of(run) if run.options.mode in ("harvest", "ingest") else []
    choices = {batch_set: choices_of(run.source, batch_set.properties()) for batch_set in sets}
    stopping = {
        paper.id: batch_set.key
        for batch_set in sets
        if choices[batch_set].stop_on_error
        for page in register.papers(batch_set.key)
        for paper in page
        if not paper.aside
    }
    is_reachable = ingest_changes(run, stopping.get, partial(assemble_in_turn, register))
    if run.options.dry_run or run.options.mode == "undo":
        return
    release_packages(run)
    targets = list(targets_of(run.workspace, run.source))
    for batch_set in sets if is_reachable else ():
        Filing(run, register, batch_set, choices[batch_set], targets).file()
