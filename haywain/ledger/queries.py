"""The named selections of a ledger's records, as in `ledger.select.live().count()`."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import orjson

from haywain.batch import Entry
from haywain.chunks import chunks
from haywain.ledger.database import EACH, Database, each
from haywain.ledger.jobs import OPEN

CHUNK = 500

_COLUMNS = ", ".join(Entry.__struct_fields__)
_decode_entries = msgspec.json.Decoder(list[Entry]).decode


class Selection:
    def __init__(self, database: Database, condition: str, *parameters: Any) -> None:
        self._database, self._condition, self._parameters = database, condition, parameters

    def __iter__(self) -> Iterator[list[Entry]]:
        """In chunks, so that the ledger is free between them."""
        return map(Selection.all, map(Queries(self._database).with_keys, chunks(self.keys(), CHUNK)))

    def all(self) -> list[Entry]:
        return _decode_entries(self._aggregate(f"json_group_array(json_array({_COLUMNS}))"))

    def keys(self) -> list[int]:
        return list(orjson.loads(self._aggregate("json_group_array(key)")))

    def digests(self) -> dict[str, str | None]:
        """Of their input, by id. That of a deleted one is empty."""
        digest = "CASE state WHEN 'deleted' THEN '' ELSE digest END"
        return dict(orjson.loads(self._aggregate(f"json_group_object(id, {digest})")))

    def count(self) -> int:
        return int(self._aggregate("count(*)"))

    def first(self, number: int) -> "Selection":
        return self._with(f"key IN (SELECT key FROM records WHERE {self._condition} LIMIT {number:d})")

    def live(self) -> "Selection":
        return self._with(f"({self._condition}) AND +version IS NOT NULL")

    def unpublished(self) -> "Selection":
        return self._with(f"({self._condition}) AND +version IS NULL")

    def guarded(self) -> "Selection":
        """Those that are live, or would be but for a recent edit of the user's."""
        return self._with(f"({self._condition}) AND (+version IS NOT NULL OR +hidden_version IS NOT NULL)")

    def _with(self, condition: str) -> "Selection":
        return Selection(self._database, condition, *self._parameters)

    def _aggregate(self, value: str) -> Any:
        return self._database.value(f"SELECT {value} FROM records WHERE {self._condition}", *self._parameters)


class Queries:
    """A `run` is the number of one. A unary plus keeps SQLite from choosing that column's index."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _where(self, condition: str, *parameters: Any) -> Selection:
        return Selection(self._database, condition, *parameters)

    # By name

    def pushed(self) -> Selection:
        """Those that a push has made live, or that have been deleted since."""
        return self._where("pushed AND (version IS NOT NULL OR state = 'deleted')")

    def pushed_and_unsent(self) -> Selection:
        """Those whose last push is queued, and is in no repository yet."""
        sent = """SELECT 1 FROM jobs INDEXED BY jobs_by_id
                  WHERE id = open.id AND state = 'done' AND version IS open.version"""
        return self._where(
            f"pushed AND id IN (SELECT id FROM jobs open WHERE state IN {OPEN} AND NOT EXISTS ({sent}))"
        )

    def with_ids(self, ids: Iterable[str]) -> Selection:
        return self._where(f"id IN {EACH}", each(ids))

    def with_keys(self, keys: Iterable[int]) -> Selection:
        return self._where(f"key IN {EACH}", each(keys))

    def within(self, id: str) -> Selection:
        """The record with this id, and those whose ids add a #fragment to it."""
        return self._where("id = ?1 OR (id > ?1 || '#' AND id < ?1 || '$')", id)

    def with_padded_ids(self) -> Selection:
        """Such as 007 and 1990.10."""
        return self._where("(id GLOB '0[0-9]*' OR id GLOB '[0-9]*.*0')")

    def starting_with(self, prefix: str) -> Selection:
        return self._where("id >= ?1 AND id < ?1 || char(1114111)", prefix)

    # By state

    def live(self) -> Selection:
        return self._where("version IS NOT NULL")

    def wanted(self) -> Selection:
        """Neither deleted nor excluded, though they may have failed."""
        return self._where("state NOT IN ('deleted', 'excluded')")

    def excluded(self) -> Selection:
        return self._where("state = 'excluded'")

    def deleted(self) -> Selection:
        return self._where("state = 'deleted'")

    def hidden(self) -> Selection:
        """Those that a recent edit of the user's has excluded."""
        return self._where("hidden_version IS NOT NULL")

    def with_problems(self) -> Selection:
        return self._where("reason IS NOT NULL")

    def with_repairs(self) -> Selection:
        return self._where("repairs IS NOT NULL")

    # Work that is due

    def mapped(self) -> Selection:
        return self._where("mapping IS NOT NULL")

    def mapped_by(self, mapping: int) -> Selection:
        return self._where("mapping = ?", mapping)

    def to_map_again(self, mapping: int, run: int) -> Selection:
        """Those that another mapping made, and those that failed before this run."""
        condition = """key IN (SELECT key FROM records WHERE mapping < ?1 OR mapping > ?1
                               UNION SELECT key FROM records INDEXED BY records_with_problems
                               WHERE reason IS NOT NULL AND state = 'failed' AND touched < ?2)"""
        return self._where(condition, mapping, run)

    def unfetched_before(self, run: int) -> Selection:
        return self._where("reason IS NOT NULL AND state = 'unfetched' AND touched < ?", run)

    def held(self, *risks: str) -> Selection:
        """Those with a change that waits for the guard, and no tombstone."""
        return self._where(f"held IS NOT NULL AND held IN {EACH} AND NOT +gone", each(risks))

    # What the source has listed

    def unlisted_since(self, run: int) -> Selection:
        return self._where("listed < ? AND version IS NOT NULL AND NOT pushed", run)

    def unread_since(self, run: int) -> Selection:
        """Those whose present state the source has not shown in that run or a later one."""
        lags = "version IS NOT NULL AND (state != 'ok' OR held IS NOT NULL OR gone > 0)"
        return self._where(f"listed < ? OR ({lags})", run)

    def as_listed_in(self, run: int) -> Selection:
        """Those that this run took without a fault, and that nothing has touched since."""
        condition = "listed = ?1 AND touched = ?1 AND NOT pushed AND state IN ('ok', 'excluded')"
        return self._where(f"{condition} AND held IS NULL", run)

    def with_tombstone_from(self, run: int) -> Selection:
        return self._where("gone > 0 AND gone = ?", run)

    def gone(self, unlisted_since: int | None) -> Selection:
        """Those with a tombstone and, after a complete listing, those that it did not name."""
        if unlisted_since is None:
            return self._where("gone > 0")
        return self._where("gone > 0 OR (listed < ? AND NOT pushed AND state != 'deleted')", unlisted_since)

    # What has changed

    def changed_since(self, revision: int) -> Selection:
        """Records that came, changed or went after that revision. Those that went have no version."""
        return self._where("revision > ?", revision)

    def changed_in(self, run: int) -> Selection:
        return self._where("touched = ? AND version IS NOT prior", run)

    def changed_after(self, revision: int, run: int, change: str) -> Selection:
        """Those that were new, changed or deleted when a later run last touched them."""
        conditions = {
            "new": "prior IS NULL AND version IS NOT NULL",
            "changed": "version != prior",
            "deleted": "prior IS NOT NULL AND version IS NULL",
        }
        return self._where(f"revision > ? AND touched > ? AND {conditions[change]}", revision, run)
