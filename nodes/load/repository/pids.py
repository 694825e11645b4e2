"""Which PID a record has, or refers to. It is the same in every target."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from haywain.config.repository import NAMESPACE
from haywain.config.targets import targets_of
from haywain.errors import RecordError
from haywain.ledger.objects import Objects
from haywain.ledger.queue import Queue
from haywain.record import Record
from haywain.run import Run

_PID = re.compile(r"(?=.{,64}$)[A-Za-z0-9.-]+:([A-Za-z0-9.~_-]|%[0-9A-F]{2})+")
_NAMESPACE_ONLY = re.compile(f"{NAMESPACE.pattern}:")


def as_pid(text: str) -> str | None:
    text = text.strip().removeprefix("info:fedora/")
    return text if _PID.fullmatch(text) else None


def derived(namespace: str, *key: str) -> str:
    """The same key always gives the same PID, so not even a lost ledger makes a twin."""
    return f"{namespace}:{sha256(chr(0).join(key).encode()).hexdigest()[:16]}"


def default_namespace(run: Run[Any]) -> str:
    spaces = (repository.namespace for repository in targets_of(run.workspace, run.source).values())
    own = re.sub(r"[^A-Za-z0-9.-]+", "-", run.source.owner)[:40].strip("-") or "haywain"
    return str(run.source.namespace or next(filter(None, spaces), own))


def needs(record: Record) -> list[str]:
    """The records whose objects must exist before this one's, as far as these are ids of records."""
    return [id for id in (record.parent, *record.collections) if id and id != record.id]


class Pids:
    """The PIDs of some records and of all that they refer to, reserved and stored at once."""

    def __init__(
        self,
        queue: Queue,
        records: Iterable[Record],
        namespace: str,
        reserve: Callable[[str, list[str]], list[str]],
    ) -> None:
        self._namespace = namespace
        known = {record.id: record for record in records}
        related = {relation.target for record in known.values() for relation in record.relations}
        named = related.union(*map(needs, known.values())) - known.keys()
        due = [id for id, version in queue.log.versions(named).items() if version]
        known |= Objects(queue.ledger).as_mapped(queue.ledger.entries(due).values())

        self._pids = queue.pids.of(related | known.keys())
        lacking = defaultdict(list)
        # A related record may arrive later, and then takes the PID that is reserved for it now.
        for id in [*known, *sorted(related - known.keys())]:
            chosen = (known[id].pid or "").strip() if id in known else ""
            if chosen and not _NAMESPACE_ONLY.fullmatch(chosen):
                self._pids[id] = chosen
            elif id not in self._pids:
                lacking[chosen.rstrip(":") or namespace].append(id)
        for space, ids in lacking.items():
            reserved = dict(zip(ids, reserve(space, ids), strict=True))
            queue.pids.save(reserved)
            self._pids |= reserved
        self._live = set(known)

    def of(self, id: str) -> str:
        if pid := as_pid(self._pids[id]):
            return pid
        raise RecordError(
            "BAD_PID",
            f"'{self._pids[id]}' is not a PID; write one like demo:17, in up to 64 plain characters.",
        )

    def is_record(self, name: str) -> bool:
        return name in self._live

    def of_parent(self, name: str) -> str:
        if pid := self.of(name) if self.is_record(name) else as_pid(name):
            return pid
        raise missing_parent(name)

    def of_collection(self, name: str) -> str:
        """A collection is a record of the source, a PID, or else a name."""
        if self.is_record(name):
            return self.of(name)
        return as_pid(name) or derived(self._namespace, "collection", name)


def missing_parent(name: str) -> RecordError:
    detail = f"It is part of {name}, which is not in the repository; correct or add it, and run again."
    return RecordError("PARENT_MISSING", detail)
