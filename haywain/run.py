"""One run of one source: what every node is given, and what the nodes find out."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import msgspec
import xxhash
from filelock import FileLock

from haywain import __version__
from haywain.batch import Batch, Item
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.errors import Cancelled
from haywain.http.addresses import Reach
from haywain.http.client import Client
from haywain.http.hosts import Hosts
from haywain.ledger.ledger import Ledger
from haywain.record import Record
from haywain.transforms import Transforms

S = TypeVar("S", bound=Source, covariant=True)

PUBLISH_LOCK = ".publish.lock"


@dataclass(frozen=True)
class Options:
    # Every mode runs the same graph. "harvest", "preview" and "push" read input; the others only load.
    # "push" stores and loads nothing further, and "publish" lets exports and targets catch up with it.
    mode: Literal["harvest", "preview", "push", "publish", "ingest", "undo"] = "harvest"
    full: bool = False
    limit: int | None = None
    dry_run: bool = False
    offline: bool = False
    queue_only: bool = False
    accept_deletions: bool = False
    set: int | None = None
    pushed: Path | None = None  # the body of a push, which takes the place of `url` and `path`

    @property
    def is_rehearsal(self) -> bool:
        """Nothing may be written or moved."""
        return self.dry_run or self.mode == "preview"

    @property
    def limit_reached(self) -> str:
        return f"Stopped at --limit {self.limit}; run without it to get the rest."


class Problem(msgspec.Struct):
    """A line of problems.jsonl."""

    id: str
    state: str
    reason: str
    detail: str


@dataclass
class Stage:
    """Long work after the harvest, for the progress display."""

    name: str
    total: int | None
    done: int = 0
    started: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(eq=False)
class Run(Generic[S]):
    workspace: Workspace
    source: S
    options: Options
    folder: Path  # output/SOURCE, or a temporary stand-in where nothing may be written
    ledger: Ledger
    transforms: Transforms
    hosts: Hosts
    number: int = 0
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    cancelled: threading.Event = field(default_factory=threading.Event)

    announced: int | None = None  # how many records the source says it will send
    counts: Counter[str] = field(default_factory=Counter)  # each count is kept by one node
    causes: list[str] = field(default_factory=list)  # why the run is incomplete
    problems: list[Problem] = field(default_factory=list)  # beyond the ledger's, such as failed ingests
    messages: list[str] = field(default_factory=list)  # lines for the closing summary
    pushed: dict[str, bool] = field(default_factory=dict)  # a push's ids, and whether each was known as it is
    map_item: Callable[[Item], Record] | None = None  # the graph's mapping, for an extractor that maps ahead
    stage: Stage | None = None
    crash: BaseException | None = None
    listed_since: int | None = None  # see `listed_everything`
    closing_notes: dict[str, Any] = field(default_factory=dict)  # saved only if the run proves complete

    @property
    def path(self) -> Path | None:
        """The local file or folder to read; None where the source is at a URL."""
        return self.options.pushed or (self.workspace.path(self.source.path) if self.source.path else None)

    @cached_property
    def http(self) -> Client:
        reach = Reach(self.source.addresses(), named_only=self.options.mode == "push")
        ca_bundle = self.source.ca_bundle and str(self.workspace.path(self.source.ca_bundle))
        return Client(self.source, self.hosts, self.cancelled, reach, ca_bundle)

    @cached_property
    def mapping(self) -> int:
        """A fingerprint of all that decides how input becomes a record."""
        code = [xxhash.xxh3_64_hexdigest(path.read_bytes()) for path in self.transforms.files]
        return (
            xxhash.xxh3_64_intdigest(msgspec.json.encode([__version__, self.source.mapping_keys(), code]))
            >> 1
        )

    @cached_property
    def publishing(self) -> FileLock:
        """Held while exports or targets are written, since the push service writes them too."""
        return FileLock(self.folder / PUBLISH_LOCK)

    def fall_short(self, cause: str) -> None:
        """Something may have been missed. The run goes on, deletes nothing, and ends as incomplete."""
        if cause not in self.causes[:100]:
            self.causes.append(cause)

    def listed_everything(self, since: int | None = None) -> None:
        """The source has named all that it has, in this run or in those from `since`. The rest is gone."""
        if self.options.mode == "harvest":
            self.listed_since = since or self.number

    def until_stored(self) -> Iterator[Batch]:
        """In an extractor, `yield from` this to wait until the ledger holds all that was sent."""
        stored = threading.Event()
        yield Batch(stored=stored)
        while not stored.wait(0.1):
            self.check_cancelled()

    def check_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    def abort(self, error: BaseException) -> None:
        if self.crash is None:
            self.crash = error
        self.cancelled.set()
