"""`haywain verify`: a line for each difference between a source's ledger and its exports and targets."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from shlex import quote
from typing import Any

from haywain import plugins
from haywain.app.inspection.stored import has_ledger
from haywain.bookmark import read_bookmark
from haywain.chunks import chunks
from haywain.config.repository import Repository
from haywain.config.source import Source
from haywain.config.targets import record_targets_of
from haywain.config.workspace import Workspace
from haywain.engine import execute
from haywain.errors import ConfigError, HaywainError
from haywain.field_usage import why_not_to_publish
from haywain.ledger.job_log import PAGE
from haywain.ledger.jobs import Job
from haywain.ledger.objects import Objects
from haywain.ledger.published import Published
from haywain.ledger.queue import Queue
from haywain.node import for_steps
from haywain.run import Run
from haywain.runner import open_run
from haywain.task import Task
from nodes.load.export import export_differences, write_exports
from nodes.load.index.steps import TO_LEAVE, describe_dropped, dropped_indexes
from nodes.load.index.verify import verify_index
from nodes.load.ledger_check import refuse_older_ledger
from nodes.load.lost_pushes import lost_pushes
from nodes.load.repository.fixity import AuditedTarget
from nodes.load.repository.repair import MENDABLE, Repairer
from nodes.load.repository.rollback import accept_identity
from nodes.load.repository.roster import is_replaced, lost_objects, remedy_for_lost
from nodes.load.repository.session import REPLACED, TargetSession, open_sessions
from nodes.load.repository.verify import Difference, Inspection, Verifier
from nodes.load.withdrawals import left_behind

_UNCHECKED = {
    "unreadable": "this kind of target cannot read content back",
    "without a checksum": "no checksum was recorded",
    "elsewhere": "their content is outside the repository",
}


def verify_source(workspace: Workspace, source: Source, repair: bool, say: Callable[[str], None]) -> bool:
    """Whether all is in order, after any repairs."""
    try:
        if not has_ledger(folder := workspace.output / source.name):
            is_lost = bool(read_bookmark(workspace, source)) or (folder / "records.jsonl").exists()
            state = "Its ledger is missing" if is_lost else "It has not been harvested yet"
            say(f"{source.name}: {state}; run `haywain run {quote(source.name)}`.")
            return not is_lost
        with open_run(workspace, source, Task(mode="verify")) as run:
            refuse_older_ledger(run)  # a repair by it would undo what came later
            if repair and (causes := why_not_to_publish(run)):
                raise HaywainError(" ".join(causes))
            return _Verification(run, repair, lambda text: say(f"{source.name}: {text}")).verify()
    except ConfigError:
        raise
    except HaywainError as error:
        say(f"{source.name}: Not verified. {error}")
        return False


class _Verification:
    def __init__(self, run: Run[Any], repair: bool, say: Callable[[str], None]) -> None:
        self.run, self.repair, self.say = run, repair, say
        self.queue, self.sessions = Queue(run.ledger), open_sessions(run)
        self.totals = Counter[str]()

    def verify(self) -> bool:
        self._verify_exports()
        if self.run.source.push and (lost := lost_pushes(self.run)):
            self._report(lost)
        for name in dropped_indexes(self.run):
            self._report(f"{name}: {describe_dropped(self.run)} {TO_LEAVE}")
        for text, is_fault in left_behind(self.run, Objects(self.run.ledger).withdrawn()):
            (self._report if is_fault else self.say)(text)
        checks = {name: partial(self._verify_target, name, one) for name, one in self.sessions.items()}
        for name, repository in record_targets_of(self.run.workspace, self.run.source).items():
            checks[name] = partial(self._verify_index, name, repository)
        for name, check in checks.items():
            try:
                check()
            except ConfigError:
                raise
            except HaywainError as error:
                self.say(f"{name}: Not verified to its end. {error}")
                self.totals["unverified"] += 1
        left, repaired = self.totals["left"], self.totals["repaired"]
        verdict = _count(left, "difference") if left else "No differences"
        verdict += f" left; {repaired:,} repaired" if repaired else ""
        verdict += " so far, but not all could be verified" if self.totals["unverified"] else ""
        hint = (
            " `haywain verify --repair` mends what it has good bytes for." if self.totals["mendable"] else ""
        )
        self.say(f"{verdict}.{hint}")
        return not left and not self.totals["unverified"]

    def _report(self, text: str, *, is_repaired: bool = False, is_mendable: bool = False) -> None:
        self.say(f"Repaired: {text}" if is_repaired else text)
        self.totals["repaired" if is_repaired else "left"] += 1
        self.totals["mendable"] += is_mendable and not self.repair

    def _verify_exports(self) -> None:
        left = found = dict.fromkeys(export_differences(self.run))
        if found and self.repair:
            write_exports(self.run, thorough=True)
            left = dict.fromkeys(export_differences(self.run))
        for text in found | left:
            self._report(text, is_repaired=text not in left, is_mendable=True)

    def _verify_target(self, name: str, session: TargetSession) -> None:
        """The source's objects, the objects of others that it has updated, and the collections of both."""
        session.target.check()
        if is_other := is_replaced(session):
            remedy = "" if self.repair else " If it is lost, `--repair` fills this one."
            text = "It was empty or another repository." if self.repair else REPLACED
            self._report(f"{name}: {text}{remedy}", is_repaired=self.repair)
        if isinstance(target := session.target, AuditedTarget) and (faults := target.root_faults()):
            if self.repair:
                target.mend_root()
            for text in faults:
                self._report(
                    f"{name}: {text}", is_repaired=text not in target.root_faults(), is_mendable=True
                )
        for id in self.queue.log.never_queued(name):
            self._report(
                f"{name}: {id}: It has not been sent. Run `haywain ingest {quote(self.run.source.name)}`."
            )
        for id, pid in lost_objects(self.run, name).items():
            self._report(f"{name}: {pid} of {id}: It was lost with the ledger. {remedy_for_lost(self.run)}")
        verifier, counts, seen = Verifier(session), Counter[str](), set[str | None]()
        members: dict[str, str] = {}  # one for each collection

        def due() -> Iterator[Inspection]:
            for job in chain(self.queue.log.objects([name]), self.queue.log.updates(name)):
                if not job.pid or job.pid not in seen:
                    seen.add(job.pid)
                    yield Inspection(job.pid, job)

        for one in self._settled(name, verifier, due()):
            counts += one.counts + Counter(objects=bool(one.held))
            members |= dict.fromkeys(one.held.collections, one.job.id) if one.held and one.job else {}
        collections = (Inspection(pid, member=members[pid]) for pid in sorted(members.keys() - seen))
        for one in self._settled(name, verifier, collections):
            counts += one.counts + Counter(objects=bool(one.held))
        if is_other and self.repair:
            accept_identity(session)
        objects, checksums = _count(counts["objects"], "object"), _count(counts["checked"], "checksum")
        self.say(f"{name}: Checked {objects} and {checksums}.")
        for key, why in _UNCHECKED.items():
            if counts[key]:
                self.say(f"{name}: Could not check the content of {_count(counts[key], 'file')}: {why}.")

    def _verify_index(self, name: str, repository: Repository) -> None:
        with self.run.publishing:
            for text, is_repaired in verify_index(self.run, name, repository, self.repair):
                self._report(f"{name}: {text}", is_repaired=is_repaired, is_mendable=True)
        self.say(f"{name}: Checked {_count(Published(self.run.ledger).count, 'document')}.")

    def _settled(self, name: str, verifier: Verifier, due: Iterable[Inspection]) -> Iterator[Inspection]:
        """Inspects, repairs and reports each, and yields it as it is afterwards."""
        repairer = Repairer(verifier, self.sessions)
        tried: list[tuple[Inspection, dict[Difference, str]]] = []
        for page in chunks(due, PAGE):
            with self.run.publishing:  # the push service writes objects too
                inspections = verifier.inspect(list(page))
            for one in inspections:
                if self.repair and any(found.kind in MENDABLE for found in one.differences):
                    with self.run.publishing:
                        tried.append((one, repairer.repair(one)))
                else:
                    self._report_object(name, one, {})
                    yield one
        self._send_again(repairer.to_send)
        for earlier, reasons in tried:
            if earlier.job:
                earlier.job = self.queue.log.newest([earlier.job.id])[earlier.job.id, name]
            (one,) = verifier.inspect([earlier.anew()])
            self._report_object(name, one, reasons)
            yield one

    def _report_object(self, name: str, one: Inspection, tried: dict[Difference, str]) -> None:
        for found in dict.fromkeys([*tried, *one.differences]):
            text = f"{name}: {one.name}: {found.text[0].upper()}{found.text[1:]}."
            is_left = found in one.differences or not one.held  # what cannot be read is not found right
            remedies = filter(None, [found.remedy, tried.get(found)] if is_left else [])
            self._report(
                " ".join([text, *remedies]), is_repaired=not is_left, is_mendable=found.kind in MENDABLE
            )

    def _send_again(self, jobs: list[Job]) -> None:
        """Through the source's own graph, whose ingest knows where the delivered files are now."""
        if not jobs:
            return
        options, graph = self.run.options, plugins.load("pipelines", self.run.source.type).graph
        self.run.options = replace(options, set=self.queue.send_again(jobs))
        try:
            execute(for_steps(graph, {"ingest"}), self.run, threads=False)
        finally:
            self.run.options = options
        if self.run.result.crash:
            raise self.run.result.crash


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
