"""What a record target implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from haywain.config.repository import STAMP, Repository
from haywain.config.workspace import Workspace
from nodes.load.index.layout import Layout

Refusals = Mapping[str, str]  # by key, why the target did not take a change


class Document(NamedTuple):
    key: str  # short, ASCII, and unique across sources
    stamp: str  # SOURCE/WORKSPACE/DIGEST: whose document it is, and of which version
    record: dict[str, Any]  # the common record and the stamp, under the target's field names


class Census(NamedTuple):
    documents: int | None = None
    edition: str | None = None  # changes whenever one of them is written, and goes back with a backup


class RecordTarget(ABC):
    """Any call may be repeated after a crash. Only `send` and `delete` are required."""

    needs_url = False
    is_thread_safe = False  # if so, `connections` batches are sent at once
    default_names: Mapping[str, Sequence[str]] = {}  # of the common record's keys, where they differ

    def __init__(self, repository: Repository, workspace: Workspace) -> None:
        self.repository, self.workspace = repository, workspace
        self.layout = Layout(repository, self.default_names)
        self.stamp_field = self.layout.names[STAMP][0]

    @abstractmethod
    def send(self, documents: Sequence[Document]) -> Refusals | None:
        """Adds or replaces them. After a RecordError, they are sent again in smaller batches."""

    @abstractmethod
    def delete(self, keys: Sequence[str]) -> Refusals | None:
        """A key that is not there is no error."""

    def prepare(self) -> None:  # noqa: B027
        """Before the first change of a run."""

    def commit(self) -> None:  # noqa: B027
        """Makes all changes durable, and visible to the methods below."""

    def stamps(self, prefix: str) -> Iterable[tuple[str, str]] | None:
        """The key and stamp of each document whose stamp starts so. None if the target cannot list them."""
        return None

    def census(self, prefix: str) -> Census:
        """Of the documents that `stamps` would give, where that is quicker to ask."""
        return Census()

    def edited(self, documents: Sequence[Document]) -> Iterable[str]:
        """The keys of those that the target holds with other values."""
        return ()
