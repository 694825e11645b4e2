"""What each of a provider's lists has said of each id, so that all of it can be weighed in any order."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import orjson

from haywain.batch import ListPage
from haywain.ledger.database import EACH, Database, each

# The first parameter is a JSON array of the lists' names, so that a look-up by id can use the primary key.
_ROWS_OF = "SELECT 1 FROM json_each(?1) CROSS JOIN list_rows other ON other.list = value AND other.id = {}"


class Counts(NamedTuple):
    ids: int
    rows: int  # more than `ids` where an id is listed with several datestamps or states
    live: int
    recent: int
    newest: str | None  # datestamp


class Suspect(NamedTuple):
    """An id whose newest evidence is not that of a live record."""

    id: str
    status: str | None  # "deleted" or "outside"; None where no list has it
    has_live_row: bool  # an older one
    datestamp: str | None = None  # of that evidence


class ListRows:
    """A `reading` numbers one pass over a list. Later ones have higher numbers."""

    def __init__(self, database: Database) -> None:
        self._ledger = database

    def save(self, page: ListPage) -> None:
        """It is only appended for now. Sorting many pages into the index at once is four times as quick."""
        parts: dict[tuple[str, str, int], dict[str, str]] = defaultdict(dict)
        for id, datestamp, status in page.rows:
            copy, sets = 0, page.sets.get(id, "")
            while id in parts[status, sets, copy]:
                copy += 1
            parts[status, sets, copy][id] = datestamp
        rows = [
            (page.list, page.reading, *key[:2], orjson.dumps(part).decode()) for key, part in parts.items()
        ]
        self._ledger.insert("INSERT INTO list_pages VALUES {}", rows)

    def _indexed(self) -> Database:
        """Moves saved pages into `list_rows`, in place of what earlier readings said of the same ids."""
        database = self._ledger
        pages = "list_pages page, json_each(page.datestamps) WHERE page.list = ?1 AND page.reading = ?2"
        for reading in database.rows("SELECT DISTINCT list, reading FROM list_pages ORDER BY reading"):
            with database.deferred_commit():
                if database.value("SELECT 1 FROM list_rows WHERE list = ? AND reading < ? LIMIT 1", *reading):
                    sql = f"""DELETE FROM list_rows WHERE list = ?1 AND reading < ?2
                              AND id IN (SELECT key FROM {pages})"""
                    database.execute(sql, *reading)
                sql = f"""REPLACE INTO list_rows SELECT ?1, key, value, status, ?2, sets
                          FROM {pages} ORDER BY key"""
                database.execute(sql, *reading)
                database.execute("DELETE FROM list_pages WHERE list = ? AND reading = ?", *reading)
        return database

    def counts(self, name: str, since: int = 0, recent_from: str = "~") -> Counts:
        """Of the rows that this reading or a later one has seen."""
        sql = """SELECT count(DISTINCT id), count(*), count(*) FILTER (WHERE status = 'live'),
                        count(*) FILTER (WHERE datestamp >= substr(?, 1, length(datestamp))), max(datestamp)
                 FROM list_rows WHERE list = ? AND reading >= ?"""
        return Counts(*self._indexed().rows(sql, recent_from, name, since)[0])

    def has_all(self, name: str, datestamps: dict[str, str]) -> bool:
        """Whether the list has given each of these ids with this datestamp, in days or in seconds."""
        sql = """SELECT 1 FROM json_each(?2) WHERE NOT EXISTS (
                     SELECT 1 FROM list_rows WHERE list = ?1 AND list_rows.id = key
                     AND substr(datestamp, 1, length(value)) = substr(value, 1, length(datestamp)))"""
        return not self._indexed().value(sql, name, orjson.dumps(datestamps).decode())

    def sets_of(self, name: str, ids: Iterable[str]) -> dict[str, str]:
        """For those that the list has, the sets that their headers named. Pages saved since the last other
        query do not count, so that this can be asked while a reading is being stored.
        """
        sql = """SELECT list_rows.id, sets FROM json_each(?2)
                 CROSS JOIN list_rows ON list = ?1 AND list_rows.id = value ORDER BY datestamp"""
        return dict(self._ledger.rows(sql, name, each(ids)))

    def forget_before(self, name: str, reading: int) -> int:
        """Returns how many rows have gone."""
        return self._indexed().execute("DELETE FROM list_rows WHERE list = ? AND reading < ?", name, reading)

    def some_live(self, lists: Iterable[str], most: int) -> list[str]:
        sql = f"SELECT id FROM list_rows WHERE list IN {EACH} AND status = 'live' LIMIT ?"
        return [id for (id,) in self._indexed().rows(sql, each(lists), most)]

    def twins(self, name: str, ids: Iterable[str]) -> list[tuple[str, str]]:
        """The live rows, as id and datestamp, of these ids and of all that have several."""
        sql = """SELECT id, datestamp FROM list_rows WHERE list = ?1 AND status = 'live' AND id IN (
                     SELECT id FROM list_rows WHERE list = ?1 AND status = 'live'
                     GROUP BY id HAVING count(*) > 1
                     UNION SELECT value FROM json_each(?2))"""
        return self._indexed().rows(sql, name, each(ids))

    def contradicted(self, lists: Iterable[str]) -> list[Suspect]:
        """Ids with a tombstone or out of scope, unless a list has them live with a datestamp as new."""
        live = _ROWS_OF.format("own.id") + " WHERE other.status = 'live'"
        sql = f"""SELECT own.id, min(status), EXISTS ({live}), max(own.datestamp)
                  FROM list_rows own LEFT JOIN records USING (id)
                  WHERE status != 'live' AND NOT EXISTS ({live} AND other.datestamp >= own.datestamp)
                  AND iif(status = 'deleted', state IS NOT 'deleted', state NOT IN ('deleted', 'excluded'))
                  AND pushed IS NOT 1 GROUP BY own.id"""
        return [Suspect(*row) for row in self._indexed().rows(sql, each(lists))]

    def absent(self, lists: Iterable[str], received_before: int) -> list[Suspect]:
        """The records that none of these lists has, among those that last came before that run."""
        listed = _ROWS_OF.format("records.id")
        sql = f"""SELECT id FROM records WHERE listed < ?2 AND state != 'deleted' AND NOT pushed
                  AND NOT EXISTS ({listed})"""
        return [Suspect(id, None, False) for (id,) in self._indexed().rows(sql, each(lists), received_before)]
