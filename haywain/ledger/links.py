"""What was last found at each address that `haywain links` has checked."""

from collections.abc import Iterable
from typing import NamedTuple

from haywain.ledger.database import EACH, Database, each


class Answer(NamedTuple):
    url: str
    kind: str  # the key of the common record: "url" or "thumbnail"
    result: str
    status: int | None  # of HTTP
    detail: str | None
    checked: float


class Links:
    def __init__(self, database: Database) -> None:
        self._database = database

    def answers(self, urls: Iterable[str]) -> dict[tuple[str, str], Answer]:
        """By address and kind."""
        rows = self._database.rows(f"SELECT * FROM links WHERE url IN {EACH}", each(urls))
        return {(row[0], row[1]): Answer(*row) for row in rows}

    def save(self, answer: Answer) -> None:
        with self._database.deferred_commit():
            self._database.insert("REPLACE INTO links VALUES {}", [answer])

    def forget_before(self, time: float) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM links WHERE checked < ?", time)
