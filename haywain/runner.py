"""The life of one run: lock, ledger, graph, verdict."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from bonobo import Graph
from filelock import FileLock, Timeout

from haywain import plugins, verdict
from haywain.changes import describe_changes
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.engine import execute
from haywain.errors import HaywainError
from haywain.http.hosts import Hosts
from haywain.ledger.ledger import FILE_NAME, Ledger
from haywain.run import Options, Run
from haywain.transforms import load_transforms
from haywain.verdict import Summary, last_summary

_UNDER_WAY = "The run is under way, or was killed; in that case, run again to go on from there."


class _UnderWay(HaywainError):
    pass


def run_source(
    workspace: Workspace,
    source: Source,
    options: Options,
    hosts: Hosts | None = None,
    graph: Graph | None = None,
    on_start: Callable[[Run[Any]], None] = lambda run: None,
    threads: bool = True,
) -> Summary:
    """Never raises: whatever goes wrong is in the summary."""
    run = None
    try:
        with open_run(workspace, source, options, hosts) as run:
            on_start(run)
            if options.mode == "harvest":
                verdict.write_summary(
                    run.folder, Summary(source=source.name, status="incomplete", cause=_UNDER_WAY)
                )
            execute(graph or plugins.load("pipelines", source.type).graph, run, threads=threads)
            return _conclude(run)
    except Exception as error:
        # After a crash, such as a full disk, concluding may fail too. The first fault is the one to tell.
        summary = verdict.failure(source.name, (run and run.crash) or error)
        if options.mode == "harvest" and not options.dry_run and not isinstance(error, _UnderWay):
            with suppress(OSError):
                # First, so that it cannot go on telling of an earlier success where the disk is full.
                (workspace.output / source.name / "run.json").unlink(missing_ok=True)
                verdict.write_summary(workspace.output / source.name, summary)
        return summary


@contextmanager
def open_run(
    workspace: Workspace, source: Source, options: Options, hosts: Hosts | None = None
) -> Iterator[Run[Any]]:
    """A dry run works on a copy of the ledger, and a preview on an empty one."""
    transforms = load_transforms(workspace, source)
    folder = home = workspace.output / source.name
    with ExitStack() as stack:
        if options.is_rehearsal:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="haywain-")))
        folder.mkdir(parents=True, exist_ok=True)
        if options.mode not in ("push", "publish"):
            stack.enter_context(_alone_in(folder))
        ledger = stack.enter_context(closing(Ledger(folder)))
        if options.dry_run and (home / FILE_NAME).exists():
            with closing(Ledger(home)) as original:
                original.copy_to(ledger)
        run = Run(workspace, source, options, folder, ledger, transforms, hosts or Hosts(workspace.output))
        _begin(run)
        if options.mode == "push":
            ledger.flush()  # each push makes its own transaction
        yield run
        ledger.flush()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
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


def _begin(run: Run[Any]) -> None:
    ledger = run.ledger
    with ledger.unhurried():
        run.number = ledger.begin_run()
        if run.options.mode != "harvest" or run.options.offline:
            return
        # A --full run that was cut short is resumed, with or without the option.
        origin, begins_full = run.source.origin(), run.options.full and not ledger.note("full")
        if begins_full or ledger.note("origin") != origin:
            ledger.start_afresh()
            ledger.save_notes({"origin": origin, "full": run.number})
        if ledger.is_settled:
            ledger.save_notes({"live_when_settled": ledger.live_count})


def _conclude(run: Run[Any]) -> Summary:
    if run.options.dry_run and not run.crash:
        run.messages[:0] = describe_changes(run)
        run.messages += [f"would fail {failed.id}: {failed.detail}" for failed in verdict.failures(run)]
    summary = verdict.summarise(run)
    if run.options.mode == "harvest":
        with run.ledger.unhurried():
            run.ledger.save_summary(run.number, msgspec.json.encode(summary))
    run.ledger.flush()  # before any file tells of success
    with run.publishing:
        if run.options.mode == "harvest":
            verdict.write_summary(run.folder, summary)
        elif run.ledger.is_settled:  # an unfinished harvest's verdict stands
            verdict.update_summary(run)
        verdict.write_problems(run)
        for report in () if run.options.dry_run else plugins.load_all("reports"):
            report.write_report(run, last_summary(run.folder) or summary)
    return summary
