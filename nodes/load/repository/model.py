"""The one object model, and what a target does with it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from haywain.config.repository import Repository
from haywain.config.workspace import Workspace
from haywain.errors import RecordError
from haywain.ledger.inputs import content_of
from nodes.load.repository.stream import Stream


class AppliedUpdate(msgspec.Struct, omit_defaults=True):
    """A record that has changed some parts of another record's object."""

    source: str
    record: str
    input: str  # a digest of what it was made from
    arrived: float  # of two updates to one part, the later wins
    parts: list[str]
    displaced: list[str] = []  # the checksums or digests of the files that it replaced or removed
    # Of each file that it removed: the file before it, and whether that was on the same page.
    gaps: dict[str, tuple[str, bool]] = {}
    context: dict[str, Any] | None = None  # what a rebuild of the ledger needs to know of it
    label: str | None = None  # that it gave the object

    @property
    def identity(self) -> tuple[str, str]:
        """Its content, whatever its file is called. Release 0.1.0's have no digest, and so share one."""
        return self.source, content_of(self.input)


class Former(msgspec.Struct):
    """How an object stood when it was withdrawn."""

    state: Literal["active", "inactive"]
    written: dict[str, str]


class Provenance(msgspec.Struct, omit_defaults=True):
    """What Haywain must know of an object even without its ledger. A target only stores it."""

    workspace: str | None = None  # with `Object.source`, whose object it is
    written: dict[str, str] = {}  # digests of the object's description as written, to notice edits
    withdrawn: bool = False  # by `haywain withdraw`
    former: Former | None = None
    undone: dict[str, str] = {}  # by record, the input that `haywain undo` has taken back
    updates: list[AppliedUpdate] = []
    taken_back: list[tuple[str, str]] = []  # the identities of the updates that an undo has taken out
    links: dict[str, str] = {}  # the URL of each linked file, by name
    from_release: bool = False  # release 0.1.0 wrote an earlier version

    # Of the record's input, with which the stored source document can be mapped again.
    input: str | None = None
    base: str = ""
    context: dict[str, Any] | None = None
    datestamp: str | None = None
    pushed: bool = False
    last_read: str | None = None  # of a pushed record, as in its entry


class Object(msgspec.Struct, kw_only=True):
    pid: str
    label: str = ""
    state: Literal["active", "inactive", "withdrawn"] = "active"
    handle: str | None = None

    # Each list is sorted. Children are the objects that name this one as a parent.
    models: list[str] = []
    collections: list[str] = []  # PIDs
    parents: list[str] = []  # PIDs
    sequence: int | None = None  # its place among its parent's parts
    relations: list[tuple[str, str]] = []  # type and PID
    links: list[str] = []  # the URLs of files that stay where they are
    streams: list[Stream] = []

    source: str | None = None  # with `record`, whose object it is; None if Haywain did not create it
    record: str | None = None
    change: str | None = None  # the job that wrote this version
    provenance: Provenance | None = None  # None if release 0.1.0 or another program wrote it

    # Only `get` sets these, from what the target itself can tell.
    edited: list[str] = []  # what others have changed of Haywain's work, such as "label"
    deleted: bool = False  # only a tombstone is left

    @property
    def is_from_release(self) -> bool:
        """Whether release 0.1.0 wrote this version or an earlier one."""
        return self.provenance.from_release if self.provenance else bool(self.source)

    def fresh(self, held: "Object | None") -> list[Stream]:
        """The streams that the held version lacks, or has in another form."""
        have = {(one.name, one.content_version, one.edited) for one in held.streams} if held else set()
        return [one for one in self.streams if (one.name, one.content_version, bool(one.theirs)) not in have]

    def dropped(self, held: "Object | None") -> list[Stream]:
        """The streams of the held version that this one is without."""
        names = {stream.name for stream in self.streams}
        return [s for s in held.streams if s.name not in names] if held else []

    def differs(self, held: "Object | None") -> bool:
        """Whether it is another version. A change to `provenance` alone is not."""
        if held is None or self.fresh(held) or self.dropped(held):
            return True
        places = {stream.name: (stream.role, stream.page) for stream in held.streams}
        if any(places[stream.name] != (stream.role, stream.page) for stream in self.streams):
            return True
        return replace(self, streams=held.streams, change=held.change, provenance=held.provenance) != held

    def to_json(self) -> bytes:
        """Everything but the content of its streams."""
        streams = [replace(stream, content=None, path=None) for stream in self.streams]
        return msgspec.json.encode(replace(self, streams=streams, edited=[]))

    @staticmethod
    def from_json(data: bytes) -> "Object":
        return msgspec.json.decode(data, type=Object)


class Busy(RecordError):
    """A transient fault. The object is looked up and sent again."""


class Unsupported(Exception):
    """The target lacks this optional method."""


class Target(ABC):
    """A kind of repository. Several threads call one instance, each with another object.

    Raise RecordError to fail one object, Busy to have it tried again, and Incomplete to stop.
    """

    needs_url = False

    def __init__(self, repository: Repository, workspace: Workspace, scratch: Path) -> None:
        self.repository = repository
        self.workspace = workspace
        self.scratch = scratch  # a folder, yet to be made, that only this source and target use

    @abstractmethod
    def get(self, pid: str) -> Object | None:
        """The object as it is now, without the content of its streams. This writes nothing."""

    @abstractmethod
    def put(self, wanted: Object, held: Object | None) -> None:
        """Make `wanted` the new version of `held`, which is what `get` gave, and keep the old one."""

    def url_of(self, pid: str) -> str:
        """Where a handle leads, unless `resolves_to` says otherwise."""
        return f"{self.repository.url}/{pid}"

    def has(self, pid: str) -> bool:
        return self.get(pid) is not None

    def read(self, held: Object, stream: Stream) -> Iterator[bytes]:
        """The present content of a stream of `held`, in blocks."""
        raise Unsupported

    def pids(self, namespaces: Iterable[str]) -> Iterable[str]:
        """The PIDs of all objects in these namespaces, withdrawn ones included. Others may be among them."""
        raise Unsupported

    def find(self, namespace: str, source: str, record: str) -> str | None:
        """The PID of this record's object, in a repository that hands out PIDs."""
        return None

    def unmarked(self, namespace: str) -> Iterable[str]:
        """The PIDs of the objects that `find` cannot find, among them those of release 0.1.0."""
        return ()

    def as_stored(self, wanted: Object) -> Object:
        """The object as `get` would give it back, where the repository shortens or rewrites a value."""
        return wanted

    def check(self) -> None:  # noqa: B027
        """Raise if the repository cannot be used now. This writes nothing."""

    def prepare(self) -> None:  # noqa: B027
        """Get ready to write, and clear up after a run that was killed."""

    def reserve(self, namespace: str, count: int) -> list[str] | None:
        """New PIDs, if this kind of repository hands them out."""
        return None

    def identity(self) -> str | None:
        """Something that changes if the repository is replaced by an empty one, where that can be told."""
        return None

    def change_count(self, writer: str) -> int | None:
        """What `save_change_count` last stored, or else 0. It shows a repository that is from a backup."""
        return None

    def save_change_count(self, writer: str, count: int) -> None:  # noqa: B027
        """Store it with the objects, so that a backup has both."""
