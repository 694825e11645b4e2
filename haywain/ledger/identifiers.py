"""The PIDs that are reserved for records, and the handles that wait to be registered."""

from collections.abc import Iterable, Mapping, Sequence

from haywain.ledger.database import EACH, each
from haywain.ledger.job_log import PAGE
from haywain.ledger.ledger import Ledger


class ReservedPids:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def of(self, ids: Iterable[str]) -> dict[str, str]:
        """The PIDs reserved for these records."""
        return dict(self.ledger.rows(f"SELECT id, pid FROM pids WHERE id IN {EACH}", each(ids)))

    def reserved_for(self, pid: str) -> str | None:
        """The id of the record that has been given this PID, though it may not have been sent."""
        id: str | None = self.ledger.value("SELECT id FROM pids WHERE pid = ?", pid)
        return id

    def save(self, pids: Mapping[str, str]) -> None:
        with self.ledger.transaction():
            self.ledger.insert("REPLACE INTO pids VALUES {}", list(pids.items()))

    def drop(self, id: str) -> None:
        self.ledger.execute("DELETE FROM pids WHERE id = ?", id)


class HandleQueue:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def add(self, rows: Sequence[tuple[str, str, str]]) -> None:
        """Queue handles, each with its record's id and its URL. A registered one stays as it is."""
        sql = "INSERT INTO handles VALUES {} ON CONFLICT DO UPDATE SET url = excluded.url"
        self.ledger.insert(f"{sql} WHERE NOT registered", [(*row, 0) for row in rows])

    def unregistered(self, after: str = "") -> list[tuple[str, str, str]]:
        sql = "SELECT handle, id, url FROM handles WHERE NOT registered AND handle > ? ORDER BY 1 LIMIT ?"
        return self.ledger.rows(sql, after, PAGE)

    def drop_outside(self, prefix: str) -> None:
        """Those that still wait. After a change of prefix, each object has a new one."""
        sql = "DELETE FROM handles WHERE NOT registered AND instr(handle, ? || '/') != 1"
        self.ledger.execute(sql, prefix)

    def mark_registered(self, handles: Iterable[str]) -> None:
        self.ledger.execute(f"UPDATE handles SET registered = 1 WHERE handle IN {EACH}", each(handles))

    @property
    def waiting(self) -> int:
        return int(self.ledger.value("SELECT count(*) FROM handles WHERE NOT registered"))
