"""The ids that one run has met. Past a point they go to disk, so that memory stays flat."""

import orjson

from haywain.ledger.database import EACH, Database, each

IN_MEMORY = 120_000


class Seen:
    def __init__(self, in_memory: int = IN_MEMORY) -> None:
        self._in_memory = in_memory
        self._recent: dict[str, str | None] = {}
        self._disk: Database | None = None

    def stamps(self, ids: list[str]) -> dict[str, str | None]:
        """The stamp of each of these that has been met."""
        found: dict[str, str | None] = {}
        if self._disk:
            sql = f"SELECT json_group_object(id, stamp) FROM seen WHERE id IN {EACH}"
            found = orjson.loads(self._disk.value(sql, each(ids)))
        return found | {id: self._recent[id] for id in ids if id in self._recent}

    def add(self, stamps: dict[str, str | None]) -> None:
        self._recent.update(stamps)
        if len(self._recent) > self._in_memory:
            if not self._disk:
                self._disk = Database("")  # a temporary file, which SQLite removes even after a kill
                self._disk.execute("PRAGMA journal_mode = OFF")
                self._disk.execute(f"PRAGMA cache_size = -{self._in_memory // 4}")  # kB
                self._disk.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID")
            in_order = orjson.dumps(self._recent, option=orjson.OPT_SORT_KEYS).decode()
            self._disk.execute("REPLACE INTO seen SELECT key, value FROM json_each(?)", in_order)
            self._recent.clear()

    def close(self) -> None:
        if self._disk:
            self._disk.close()
