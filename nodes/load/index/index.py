"""One record target as one source sees it: its documents, and what the ledger says that it has been sent."""

import time
from collections.abc import Iterator, Sequence
from functools import cache
from hashlib import blake2b
from typing import Any

import orjson
from xxhash import xxh3_64_hexdigest

from haywain import bookmark, plugins
from haywain.config.repository import STAMP, Repository
from haywain.errors import ConfigError, Incomplete
from haywain.files import ctime_of, replacing, safe_name
from haywain.ledger.indexes import DiskMap, IndexState, save_index_states, states_of
from haywain.ledger.published import Published, Row
from haywain.run import Run
from nodes.load.index.layout import Layout
from nodes.load.index.model import Document, RecordTarget


def key_of(owner: str, id: str) -> str:
    """A source's name holds no slash, so no two records share a key."""
    return f"{_readable(owner)}-{blake2b(f'{owner}/{id}'.encode(), digest_size=16).hexdigest()}"


@cache
def _readable(owner: str) -> str:
    return safe_name(owner).rpartition("-")[0]


def check_layout(name: str, repository: Repository) -> None:
    try:
        Layout(repository, plugins.load("record_targets", repository.type).default_names)
    except ConfigError as error:
        raise ConfigError(f"Repository '{name}': {error}") from None


class Index:
    def __init__(self, run: Run[Any], name: str, repository: Repository) -> None:
        self.run, self.name, self.view = run, name, Published(run.ledger)
        check_layout(name, repository)
        self.target: RecordTarget = plugins.load("record_targets", repository.type)(repository, run.workspace)
        self.owner = run.source.owner
        self.ours = f"{self.owner}/{bookmark.workspace_id(run)}/"  # how the stamp of each document starts
        self._layout = xxh3_64_hexdigest(orjson.dumps(self.target.layout.names))
        basis = [self.ours, self._layout, run.ledger.note("rebuilt")]
        stored = states_of(run.ledger, {name: repository})[name]
        self.state = stored or IndexState(repository.place, basis)
        is_rebuilt = self.state.basis[2:] != basis[2:]
        if self.state.basis != basis:
            self.state.basis, self.state.must_compare = basis, True
        self.state.stamp_fields = sorted({*self.state.stamp_fields, *self.target.layout.names[STAMP]})
        self._mark = f".index-{safe_name(name)}"
        mark = run.workspace.output / run.source.name / self._mark  # also for a dry run
        # A workspace that was restored or copied cannot know what the index has been sent since.
        is_copy = stored and stored.mark != ctime_of(mark)
        if is_rebuilt or is_copy:
            self.state.must_compare, self.state.is_committed = True, False
            self.state.doubted = (is_rebuilt and run.ledger.note("rebuilt")) or run.number

    def save(self) -> None:
        with replacing(mark := self.run.folder / self._mark) as file:
            file.write(b"%d\n" % time.time_ns())
        self.state.mark = ctime_of(mark)
        save_index_states(self.run.ledger, {self.name: self.state})

    def key(self, row: Row) -> str:
        return key_of(self.owner, row.id)

    def stamp(self, row: Row) -> str | None:
        """None for a record that the index should not hold."""
        return f"{self.ours}{row.digest}-{self._layout[:8]}" if row.line else None

    def documents(self, rows: Sequence[Row]) -> list[Document]:
        """Of the live ones among these."""
        ledger, layout = self.run.ledger, self.target.layout
        with_fields = ledger.entries(row.id for row in rows).values() if layout.source_fields else ()
        fields = {id: record.fields for id, record in ledger.records(with_fields).items()}
        return [
            Document(
                self.key(row), stamp, layout.arrange(orjson.loads(row.line), stamp, fields.get(row.id, {}))
            )
            for row in rows
            if row.line and (stamp := self.stamp(row))
        ]

    def edited(self, rows: Sequence[Row], stamps: dict[str, str]) -> set[str]:
        """The ids of those whose document has the right stamp, by key, and other values."""
        current = {
            key: row for row in rows if row.line and stamps.get(key := self.key(row)) == self.stamp(row)
        }
        keys = self.target.edited(self.documents([*current.values()])) if current else ()
        return {current[key].id for key in keys}

    def listing(self) -> DiskMap | None:
        """The stamp of each of our documents, by key. None if the target cannot list them."""
        stamps = self.target.stamps(f"{self.owner}/")
        return None if stamps is None else DiskMap(self._only_ours(iter(stamps)))

    def _only_ours(self, stamps: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
        """A source of the same name in another workspace has the same keys, so each would undo the other."""
        for key, stamp in stamps:
            self.run.check_cancelled()
            if not stamp.startswith(self.ours):
                identity = bookmark.state_folder(self.run.workspace) / "workspace"
                raise Incomplete(
                    f"It holds documents of a source '{self.owner}' of another workspace. Give this source "
                    "an `original_name` that no other has; or, if this workspace replaces that one, "
                    f"write {stamp.split('/')[1]} into {identity} and run with --claim-indexes."
                )
            yield key, stamp
