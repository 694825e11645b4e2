"""One run of one source, as its nodes see it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from filelock import FileLock
from xxhash import xxh3_64_intdigest

from haywain.baseline import Baseline, read_baseline
from haywain.batch import Batch
from haywain.config.source import Source
from haywain.config.workspace import Workspace
from haywain.edition import Edition
from haywain.errors import Cancelled
from haywain.http.client import Client
from haywain.http.copies import Copies
from haywain.http.hosts import Hosts
from haywain.ledger.ledger import Ledger
from haywain.result import Outcomes, Result
from haywain.transforms import Transforms

S = TypeVar("S", bound=Source, covariant=True)

PUBLISH_LOCK = ".publish.lock"
CURSOR = "extract.cursor"  # a note: where a reader goes on
HAS_FINDINGS = "transforms add findings"  # a note, which makes the source keep its published view
FIRST_RUN = "first run"  # a note: the run in which the harvest that is under way began


@dataclass(frozen=True)
class Options:
    full: bool = False
    limit: int | None = None
    sample: int | None = None  # a preview may stop after this many records, so read no further ahead
    accept_deletions: bool = False
    claim_indexes: bool = False
    watching: bool = False  # under --watch, where no person has asked for this run
    set: int | None = None  # the ingest set to send or to undo
    ids: tuple[str, ...] = ()  # the records to withdraw or to restore

    @property
    def limit_reached(self) -> str:
        return f"Stopped at --limit {self.limit}; run without it to get the rest."


@dataclass(eq=False)
class Run(Generic[S]):
    """What every node is given. What the nodes find goes into `result`."""

    workspace: Workspace
    source: S
    options: Options
    folder: Path  # output/SOURCE, or a temporary stand-in where nothing may be written
    ledger: Ledger
    transforms: Transforms
    package_edition: Edition
    hosts: Hosts
    mapping: int  # a fingerprint of all the code and config that turns input into a record
    number: int
    pushed: Path | None = None  # the body of a push, which takes the place of `url` and `path`
    # Entered around each step that acts once. It gives whether the step may act.
    permit: Callable[[str], AbstractContextManager[bool]] = lambda step: nullcontext(True)
    started: datetime = field(init=False, default_factory=lambda: datetime.now(UTC))
    cancelled: threading.Event = field(init=False, default_factory=threading.Event)
    result: Result = field(init=False)
    # The user's part of `mapping`: a fingerprint of the transforms and config, which may be meant to redact.
    recipe: int = field(init=False)

    def __post_init__(self) -> None:
        self.recipe = recipe_of(self.source, self.transforms.edition.name)
        self.result = Result(Outcomes(self.number), stored={} if self.pushed else None)

    @property
    def path(self) -> Path | None:
        """The local file or folder to read; None where the source is at a URL."""
        return self.pushed or (self.workspace.path(self.source.path) if self.source.path else None)

    @cached_property
    def copies(self) -> Copies:
        return Copies(self.ledger, may_go_back=self.options.accept_deletions)

    @cached_property
    def http(self) -> Client:
        variant = self.source.request_digest(self.ledger.identity)
        return Client(
            self.workspace,
            self.source,
            self.hosts,
            self.cancelled,
            bool(self.pushed),
            variant=variant,
            copies=self.copies,
        )

    @cached_property
    def baseline(self) -> Baseline:
        return read_baseline(self.ledger, self.source)

    @cached_property
    def first_run(self) -> int:
        """The run in which this harvest began: an earlier one, if it goes on from a cursor."""
        return self.number if self.pushed else int(self.ledger.note(FIRST_RUN, self.number))

    @cached_property
    def publishing(self) -> FileLock:
        """Held while exports or targets are written, since the push service writes them too."""
        return FileLock(self.folder / PUBLISH_LOCK)

    def fall_short(self, cause: str) -> None:
        """Something may have been missed. The run goes on, deletes nothing, and ends as incomplete."""
        if cause not in self.result.causes[:100]:
            self.result.causes.append(cause)

    def listed_everything(self) -> None:
        """The source has named all that it has, in this run or in those that it resumes. The rest is gone."""
        self.result.listed_since = self.first_run

    def announce(self, count: int) -> None:
        """The source says that it will send so many more records."""
        self.result.announced = (self.result.announced or 0) + count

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
        if self.result.crash is None:
            self.result.crash = error
        self.cancelled.set()


def recipe_of(source: Source, edition: str | None) -> int:
    return xxh3_64_intdigest(msgspec.json.encode([edition, source.content_keys()])) >> 1
