"""What was last found at each address that `haywain links` has checked."""

import threading
from collections.abc import Iterable
from typing import NamedTuple

from haywain.ledger.database import EACH, Database, each

SAVE_WITHIN = 0.5  # seconds


class Answer(NamedTuple):
    url: str
    kind: str  # the key of the common record: "url" or "thumbnail"
    result: str
    status: int | None  # of HTTP
    detail: str | None
    checked: float


class Links:
    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._unsaved: dict[tuple[str, str], Answer] = {}

    def answers(self, urls: Iterable[str]) -> dict[tuple[str, str], Answer]:
        """By address and kind."""
        with self._lock:
            rows = self._database.rows(f"SELECT * FROM links WHERE url IN {EACH}", each(urls))
            return {(row[0], row[1]): Answer(*row) for row in rows} | self._unsaved

    def save(self, answer: Answer) -> None:
        """Soon, with those that follow. An open transaction would hold up harvests and pushes."""
        with self._lock:
            if not self._unsaved:
                timer = threading.Timer(SAVE_WITHIN, self.flush)
                timer.daemon = True
                timer.start()
            self._unsaved[answer.url, answer.kind] = answer

    def flush(self) -> None:
        with self._lock:
            if self._unsaved:
                with self._database.transaction():
                    self._database.insert("REPLACE INTO links VALUES {}", list(self._unsaved.values()))
                self._unsaved = {}

    def forget_before(self, time: float) -> None:
        with self._database.transaction():
            self._database.execute("DELETE FROM links WHERE checked < ?", time)
