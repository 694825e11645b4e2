"""One target for the length of a run: parallel calls, retries and outages."""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from shlex import quote
from typing import Any, TypeVar

from haywain import plugins
from haywain.backoff import backoff
from haywain.config.repository import Repository
from haywain.config.targets import targets_of
from haywain.config.workspace import Workspace
from haywain.errors import Cancelled, ConfigError, Incomplete, RecordError
from haywain.files import safe_name
from haywain.ledger.identifiers import ReservedPids
from haywain.ledger.queue import Queue
from haywain.parallel import in_parallel
from haywain.run import Run
from haywain.task import Task
from haywain.verdict import explain
from nodes.load.repository.model import Busy, Target
from nodes.load.repository.roster import is_replaced

T = TypeVar("T")

TRIES = 3  # for one object, while its server is up
OUTAGES = ("UNREACHABLE", "UNAVAILABLE")
REPLACED = "It is empty, or is not the one that the objects went into; mount it, or put it back."


class Stopped(Exception):
    """No object can be sent anywhere. The cause has been reported."""


def open_target(workspace: Workspace, folder: Path, name: str, repository: Repository) -> Target:
    """`folder` is the source's own."""
    scratch = folder / ".ingest" / safe_name(name)
    target: Target = plugins.load("targets", repository.type)(repository, workspace, scratch)
    return target


class TargetSession:
    def __init__(self, run: Run[Any], name: str, repository: Repository) -> None:
        self.run, self.name, self.repository = run, name, repository
        self.target = open_target(run.workspace, run.folder, name, repository)
        self.down = False
        self.consequence = "Its objects stay queued."  # of its being down, for the message
        self.had_outage = False  # it has failed to answer, and so may have been restarted
        self.last_written: str | None = None  # a PID
        self.is_unchecked = False  # it has not said whether it still has what earlier runs wrote
        self.creating = threading.Lock()  # held while a collection is created
        self._opened = False
        self._listed: set[str] = set()  # the namespaces whose unmarked objects this run has looked for
        mode = run.options.mode if isinstance(run.options, Task) else None
        self._is_for_push = mode in ("push", "publish")
        self._may_refill = mode == "verify" or run.options.accept_deletions

    def is_up(self) -> bool:
        """The first call connects."""
        if not self._opened:
            self._opened = True
            self._recover(min(self.repository.retries, 1))
        return not self.down

    def check_identity(self) -> bool:
        """A repository that is not the known one counts as down, since it may only not be mounted."""
        if self._may_refill or not is_replaced(self):
            return True
        source = quote(self.run.source.name)
        remedy = f"`haywain verify {source} --repair` or `haywain run {source} --accept-deletions`"
        self._give_up(Incomplete(f"{REPLACED} If it is lost, fill this one with {remedy}."))
        return False

    def reserve(self, namespace: str, ids: list[str]) -> list[str] | None:
        """A PID for each record. None from a target that hands out none, and which so need not be up."""
        if type(self.target).reserve is Target.reserve:
            return None
        found: dict[str, str | None] = {}  # objects that the ledger has forgotten
        older, owner = self._unmarked(namespace), self.run.source.owner
        self._require(
            lambda id: found.update({id: self.target.find(namespace, owner, id) or older.get(id)}), ids
        )
        new: list[str] = []
        if lacking := sum(not pid for pid in found.values()):
            self._require(lambda count: new.extend(self.target.reserve(namespace, count) or ()), [lacking])
        return [found[id] or new.pop(0) for id in ids]

    def _unmarked(self, namespace: str) -> dict[str, str]:
        """This source's objects that `find` misses, by id: those of release 0.1.0, or with another owner.

        Each run that needs a PID lists them, but for a push, which must be quick. Each is read only once.
        """
        note, pids = f"unmarked.{self.repository.url}.{namespace}", list[str]()
        known: dict[str, str | None] | None = self.run.ledger.note(note)
        records = dict(known or {})  # by PID; None for another's object

        def read(pid: str) -> None:
            held = self.target.get(pid)
            records[pid] = held.record if held and held.source == self.run.source.owner else None

        if known is None or not (namespace in self._listed or self._is_for_push):
            self._require(lambda space: pids.extend(self.target.unmarked(space)), [namespace])
            self._listed.add(namespace)
        reserved = ReservedPids(self.run.ledger)
        unknown = [pid for pid in pids if pid not in records and not reserved.reserved_for(pid)]
        for pid, error in self.retry(unknown, partial(self.each, read)):
            if isinstance(error, Busy):  # any other fault is that of another program's object
                self._give_up(Incomplete(f"{pid} cannot be read: {error}"))
        if self.down:
            raise Stopped
        if records != known:
            self.run.ledger.save_notes({note: records})
        return {id: pid for pid, id in records.items() if id}

    def _require(self, function: Callable[[T], object], values: Sequence[T]) -> None:
        for _, error in self.retry(values, partial(self.each, function)):
            self._give_up(error)
        if self.down:
            raise Stopped

    def retry(
        self, values: Sequence[T], attempt: Callable[[Sequence[T]], list[tuple[T, RecordError]]]
    ) -> list[tuple[T, RecordError]]:
        """Repeat `attempt`, which returns its failures, for the transient ones. Returns the lasting ones.

        If the server goes down, what it did not answer is neither done nor failed.
        """
        failures: list[tuple[T, RecordError]] = []
        for tries in range(1, TRIES + 1):
            if not values or not self.is_up():
                break
            faults = attempt(values)
            failures += [(value, error) for value, error in faults if not isinstance(error, Busy)]
            values = [value for value, error in faults if isinstance(error, Busy)]
            if values and not self.down:
                self.had_outage |= any(error.reason in OUTAGES for _, error in faults)
                self._pause(0.1 * tries)
                self._recover(self.repository.retries)
                if tries == TRIES and not self.down:
                    failures += [(value, error) for value, error in faults if isinstance(error, Busy)]
        return failures

    def patiently(self, call: Callable[[], T]) -> T:
        """Repeat a request that fails for a moment, as reads do in Fedora 6.1; not in an outage."""
        for tries in range(1, TRIES):
            try:
                return call()
            except Busy as error:
                if error.reason in OUTAGES:
                    raise
                self._pause(0.1 * tries)
        return call()

    def each(self, function: Callable[[T], object], values: Sequence[T]) -> list[tuple[T, RecordError]]:
        """Call the function for several values at once, and give the failures."""
        lost: list[Busy] = []

        def guarded(value: T) -> RecordError | None:
            self.run.check_cancelled()
            if lost or self.down:  # spares each of the others its own time-out
                return Busy("SKIPPED", "The connection was lost; run again.")
            try:
                function(value)
            except RecordError as error:
                if error.reason == "UNREACHABLE" and not self.answers():
                    lost.append(Busy(error.reason, str(error)))
                return error
            except (Incomplete, OSError) as error:
                self._give_up(error)
                return Busy("SKIPPED", explain(error))
            except Cancelled:
                raise
            except Exception as error:
                return RecordError("INGEST_FAILED", explain(error))
            return None

        workers = min(self.repository.connections, len(values))
        errors = in_parallel(guarded, values, workers) if workers > 1 else map(guarded, values)
        return [(value, error) for value, error in zip(values, errors, strict=True) if error]

    def answers(self) -> bool:
        try:
            self.target.check()
        except (RecordError, Incomplete):
            return False
        return True

    def _recover(self, retries: int) -> None:
        """Wait for the server, as through a restart, and clear up what was cut off."""
        for attempt in range(retries + 1) if self.check_identity() else ():
            try:
                self.target.check()
                self.target.prepare()
                return
            except (RecordError, Incomplete, OSError) as error:
                if attempt == retries or not isinstance(error, Busy):
                    return self._give_up(error)
                self._pause(backoff(attempt))

    def _pause(self, seconds: float) -> None:
        self.run.cancelled.wait(seconds)
        self.run.check_cancelled()

    def _give_up(self, error: Exception) -> None:
        if not self.down:
            self.down = True
            self.run.fall_short(f"Repository '{self.name}': {explain(error)} {self.consequence}")


def open_sessions(run: Run[Any], wrap: Callable[[Target], Target] | None = None) -> dict[str, TargetSession]:
    if (number := run.options.set) is not None and not 0 < number <= Queue(run.ledger).last_set:
        raise ConfigError(f"There is no ingest set {number}; `haywain status {run.source.name}` lists them.")
    sessions = {
        name: TargetSession(run, name, one) for name, one in targets_of(run.workspace, run.source).items()
    }
    for session in sessions.values():
        session.target = wrap(session.target) if wrap else session.target
    return sessions
