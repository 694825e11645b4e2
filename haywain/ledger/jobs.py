"""A job is one change to one record, for one target."""

from typing import Literal

import msgspec
import orjson

from haywain.ledger.inputs import content_of

# "deferred" waits for a run or `haywain ingest`; "superseded" gave way to a later job before it was done.
State = Literal["queued", "deferred", "failed", "done", "superseded", "undone"]
OPEN: tuple[State, ...] = ("queued", "deferred", "failed")

# What a job may overrule: an undo; a withdrawal; or also what others have done in the repository.
RESEND, REINSTATE, OVERRIDE = 1, 2, 3

CONFLICT, OTHER_WORKSPACE = "CONFLICT", "OTHER_WORKSPACE"  # the failures that `haywain restore` settles
ABSENT = "absent"  # the state of an object that was never made
GONE = "deleted"  # of one that a rebuild of the ledger did not find

UNDONE_BY_RELEASE = "undone by release"  # a note: the keys of the jobs whose `input` is not known yet


class Job(msgspec.Struct):
    key: int
    number: int  # of its set
    target: str
    id: str
    version: str | None  # None to withdraw
    state: State
    pid: str | None = None
    handle: str | None = None
    reason: str | None = None
    detail: str | None = None
    before: bytes | None = None  # the object that it replaces, saved before it is sent; empty for none
    input: str | None = None  # a digest of what its record was made from
    force: int = 0
    object_state: str | None = None  # once it is done or undone
    written: str | None = None  # of an object that was found in the repository: the change that it names
    turn: int = 0  # grows with each write to its object, since sets may be sent in any order
    undid: str | None = None  # the change that its undo takes out, where `before` and `key` cannot tell
    is_void: int = 0  # 1 if its target has been moved or emptied since it was sent

    def change(self, source: str) -> str:
        """How an object names the job that wrote it."""
        return f"set {self.number} of {source}, job {self.key}"

    def undone_change(self, source: str) -> str | None:
        """The change that no object may name, if it has written one and is undone."""
        if self.state != "undone":
            return None
        return self.undid or (None if self.before is None else self.change(source))

    @property
    def content(self) -> str:
        """The digest of its input, without a turn or the mapping that an undo has noted."""
        return content_of((self.input or "").partition("@")[0])

    @property
    def is_decided(self) -> bool:
        return self.state in ("done", "undone")

    @property
    def write_order(self) -> tuple[int, int]:
        """Among the jobs that wrote one object. Release 0.1.0 counted no turns."""
        return self.turn, self.key

    @property
    def standing(self) -> str:
        """How its object stands, for people."""
        if self.state in OPEN:
            return "queued" if self.state != "failed" else "conflict" if self.reason == CONFLICT else "failed"
        if self.object_state:
            return self.object_state
        if self.state == "undone":  # by release 0.1.0
            return str(orjson.loads(self.before)["state"]) if self.before else "withdrawn"
        return "active" if self.version else "withdrawn"

    @property
    def complaint(self) -> str:
        return f"{self.target}: {self.detail}"


def standing_undos(jobs: list[Job], *, of_content: bool) -> list[Job]:
    """Of one record's jobs, the undone ones that no target has had a later set than.

    A record's absence is no other content, so with `of_content` its withdrawals do not count.
    """
    decided = [job for job in jobs if job.is_decided and (job.version or not of_content)]
    last = max((job.number for job in decided if job.state == "done"), default=0)
    return [job for job in decided if job.state == "undone" and job.number >= last]


class Set(msgspec.Struct):
    number: int
    created: str
    counts: dict[str, int]  # of its jobs, by state; "deferred" counts as "queued"


class DeliveryStatus(msgspec.Struct):
    """Whether the targets have a record."""

    pid: str | None = None
    handle: str | None = None
    delivered: bool = False  # every target holds its current version
    reason: str | None = None  # why it failed, if it did; a record that only waits has none
    detail: str | None = None
