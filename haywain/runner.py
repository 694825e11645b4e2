"""The life of one run: lock, ledger, graph, verdict."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from bonobo import Graph
from filelock import FileLock, Timeout

from haywain import plugins, verdict
from haywain.baseline import begin_harvest
from haywain.batch import IF_COMPLETE
from haywain.bookmark import note_harvest
from haywain.config.includes import note_where_defined
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.differences import describe_changes
from haywain.engine import execute
from haywain.errors import HaywainError
from haywain.fingerprint import mapping_fingerprint, package_edition, reading_fingerprint
from haywain.http.hosts import Hosts
from haywain.judge import Judge
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.node import for_steps, openings
from haywain.run import CURSOR, FIRST_RUN, Run
from haywain.task import Task
from haywain.transforms import load_transforms
from haywain.verdict import Summary, last_summary

_READING_NODES = "reading nodes"  # a note: the fingerprint of the nodes that the last harvest read through
_REQUEST = "request digest"


class _UnderWay(HaywainError):
    pass


def run_source(
    workspace: Workspace,
    source: Source,
    task: Task,
    hosts: Hosts | None = None,
    graph: Graph | None = None,
    on_start: Callable[[Run[Any]], None] = lambda run: None,
    threads: bool = True,
) -> Summary:
    """Never raises: whatever goes wrong is in the summary."""
    run = None
    home = workspace.output / source.name
    try:
        graph = graph or plugins.load("pipelines", source.type).graph
        with open_run(workspace, source, task, hosts, graph) as run:
            on_start(run)
            judge = Judge(run, task, last_summary(home))
            run.permit = judge.permit
            judge.begin()
            for opening in openings(graph, task.steps):
                opening(run)
            execute(for_steps(graph, task.steps), run, threads=threads)
            return _conclude(run, task, judge)
    except Exception as error:
        # After a crash, such as a full disk, concluding may fail too. The first fault is the one to tell.
        summary = verdict.failure(source.name, (run and run.result.crash) or error)
        if task.mode == "harvest" and not task.dry_run and not isinstance(error, _UnderWay):
            earlier = verdict.standing_causes(last_summary(home), None)
            summary.harvest_causes = earlier if task.offline else [summary.cause or ""]
            summary.exported = False
            with suppress(OSError):
                # First, so that it cannot go on telling of an earlier success where the disk is full.
                (home / "run.json").unlink(missing_ok=True)
                verdict.write_summary(home, summary)
        return summary


@contextmanager
def open_run(
    workspace: Workspace, source: Source, task: Task, hosts: Hosts | None = None, graph: Graph | None = None
) -> Iterator[Run[Any]]:
    """A dry run works on a copy of the ledger, and a preview on an empty one."""
    transforms = load_transforms(workspace, source)
    graph = graph or plugins.load("pipelines", source.type).graph
    package = package_edition(workspace, source)
    folder = home = workspace.output / source.name
    with ExitStack() as stack:
        if task.is_read_only:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="haywain-")))
        folder.mkdir(parents=True, exist_ok=True)
        if task.mode not in ("push", "publish"):
            stack.enter_context(alone_in(folder))
        note_where_defined(folder, workspace.defined_in.get(source.name))
        original = home if task.dry_run and (home / FILE_NAME).exists() else None
        ledger = stack.enter_context(closing(Ledger(folder, copy_of=original)))
        _check_type(ledger, source)
        with ledger.deferred_commit():
            number = ledger.begin_run()
            if task.mode == "harvest" and not task.offline:
                _begin_harvest(ledger, source, task, number, graph)
            for edition in (editions := [transforms.edition, package]):
                edition.choose(ledger, afresh=task.mode == "harvest" and task.full)
        if task.mode == "harvest":
            with ledger.deferred_commit():
                transforms.edition.check_tables(ledger, source.name, is_accepted=task.accept_deletions)
        if task.mode == "push":
            ledger.flush()  # each push makes its own transaction
        mapping = mapping_fingerprint(graph, source, editions)
        hosts = hosts or Hosts(workspace.output, read_only=task.is_read_only)
        run = Run(
            workspace, source, task, folder, ledger, transforms, package, hosts, mapping, number, task.pushed
        )
        yield run
        run.copies.save()
        ledger.flush()


def with_current_transforms(run: Run[Any]) -> Run[Any]:
    """For a run that stays open, as for pushes: a copy that goes by the user's files as they are now."""
    if not (run.source.transforms or run.package_edition.code):
        return run
    transforms, package = (
        load_transforms(run.workspace, run.source),
        package_edition(run.workspace, run.source),
    )
    for edition in (editions := [transforms.edition, package]):
        edition.choose(run.ledger)
    transforms.edition.check_tables(run.ledger, run.source.name)
    mapping = run.mapping
    if (transforms.edition.name, package.name) != (run.transforms.edition.name, run.package_edition.name):
        mapping = mapping_fingerprint(plugins.load("pipelines", run.source.type).graph, run.source, editions)
    return replace(run, transforms=transforms, package_edition=package, mapping=mapping)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """The system releases this lock when its process dies, so none is ever left behind."""
    lock = FileLock(folder / ".run.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise _UnderWay("Another run of this source is already under way; wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()


def _check_type(ledger: Ledger, source: Source) -> None:
    """One type's mapping would ruin the stored records of another."""
    stored = ledger.note("origin", [source.type])[0]
    if stored != source.type and ledger.live_count:
        raise HaywainError(
            f"Its records came from a source of type {stored}, and {source.type} cannot read them; "
            "put `type` back, or give the new source a name of its own."
        )


def _begin_harvest(ledger: Ledger, source: Source, task: Task, number: int, graph: Graph) -> None:
    # A harvest that goes on from a cursor has named part of its list in the runs before.
    first_run = None if ledger.is_settled or not ledger.note(CURSOR) else ledger.note(FIRST_RUN)
    begin_harvest(ledger)
    # What one login was shown says nothing of what another is.
    request = source.request_digest(ledger.identity) if source.own_urls() else ""
    asked = {
        "origin": source.origin(),
        _READING_NODES: reading_fingerprint(graph, source) or None,
        _REQUEST: request or None,
    }
    if task.full or any(ledger.note(name) != value for name, value in asked.items()):
        ledger.start_afresh()
        ledger.save_notes(asked)
        first_run = None
    ledger.save_notes({IF_COMPLETE: None, FIRST_RUN: first_run or number})


def _conclude(run: Run[Any], task: Task, judge: Judge) -> Summary:
    result, is_harvest = run.result, task.mode == "harvest"
    if is_harvest and not task.offline:
        verdict.note_reading(run)
        if not (result.causes or result.crash):
            run.copies.forget_unused()
    if task.dry_run and not result.crash:
        result.messages[:0] = describe_changes(run)
        result.messages += [f"would fail {failed.id}: {failed.detail}" for failed in verdict.failures(run)]
    summary = judge.summarise()
    if is_harvest:
        with run.ledger.deferred_commit():
            run.ledger.save_summary(run.number, msgspec.json.encode(summary))
    run.ledger.flush()  # before any file tells of success
    with run.publishing:
        if is_harvest:
            verdict.write_summary(run.folder, summary)
        else:
            verdict.update_summary(run, has_served_targets=task.mode != "undo" and task.set is None)
        verdict.write_problems(run)
        if not task.dry_run:
            note_harvest(run, is_complete=is_harvest and not summary.exit_code)
        for report in () if task.dry_run else plugins.load_all("reports"):
            report.write_report(run, last_summary(run.folder) or summary)
    return summary
