"""The ids that one run has met, on disk so that memory stays flat."""

import orjson

from haywain.ledger.database import EACH, Database, each


class Seen(Database):
    def __init__(self) -> None:
        super().__init__("")  # a temporary file, which SQLite removes even after a kill
        self.execute("PRAGMA journal_mode = OFF")
        self.execute("CREATE TABLE seen (id TEXT PRIMARY KEY, stamp TEXT) WITHOUT ROWID")

    def stamps(self, ids: list[str]) -> dict[str, str | None]:
        sql = f"SELECT json_group_object(id, stamp) FROM seen WHERE id IN {EACH}"
        return orjson.loads(self.value(sql, each(ids)))  # type: ignore[no-any-return]

    def add(self, stamps: dict[str, str | None]) -> None:
        self.execute("REPLACE INTO seen SELECT key, value FROM json_each(?)", orjson.dumps(stamps).decode())
