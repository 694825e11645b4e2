"""What each of a provider's lists has said of each id, so that all of it can be weighed in any order."""

from collections.abc import Iterable
from typing import NamedTuple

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


class ListRows:
    """A `reading` numbers one pass over a list. Later ones have higher numbers."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def save(self, page: ListPage) -> None:
        """Its rows take the place of what earlier readings said of the same ids."""
        sql = f"DELETE FROM list_rows WHERE list = ? AND id IN {EACH} AND reading < ?"
        self._database.execute(sql, page.list, each([row[0] for row in page.rows]), page.reading)
        rows = [(*row, page.list, page.reading) for row in page.rows]
        self._database.insert("REPLACE INTO list_rows (id, datestamp, status, list, reading) VALUES {}", rows)

    def counts(self, name: str, since: int = 0, recent_from: str = "~") -> Counts:
        """Of the rows that this reading or a later one has seen."""
        sql = """SELECT count(DISTINCT id), count(*), count(*) FILTER (WHERE status = 'live'),
                        count(*) FILTER (WHERE datestamp >= substr(?, 1, length(datestamp))), max(datestamp)
                 FROM list_rows WHERE list = ? AND reading >= ?"""
        return Counts(*self._database.rows(sql, recent_from, name, since)[0])

    def forget_before(self, name: str, reading: int) -> int:
        """Returns how many rows have gone."""
        return self._database.execute("DELETE FROM list_rows WHERE list = ? AND reading < ?", name, reading)

    def some_live(self, lists: Iterable[str], most: int) -> list[str]:
        sql = f"SELECT id FROM list_rows WHERE list IN {EACH} AND status = 'live' LIMIT ?"
        return [id for (id,) in self._database.rows(sql, each(lists), most)]

    def twins(self, name: str, ids: Iterable[str]) -> list[tuple[str, str]]:
        """The live rows, as id and datestamp, of these ids and of all that have several."""
        sql = """SELECT id, datestamp FROM list_rows WHERE list = ?1 AND status = 'live' AND id IN (
                     SELECT id FROM list_rows WHERE list = ?1 AND status = 'live'
                     GROUP BY id HAVING count(*) > 1
                     UNION SELECT value FROM json_each(?2))"""
        return self._database.rows(sql, name, each(ids))

    def contradicted(self, lists: Iterable[str]) -> list[Suspect]:
        """Ids with a tombstone or out of scope, unless a list has them live with a datestamp as new."""
        live = _ROWS_OF.format("own.id") + " WHERE other.status = 'live'"
        sql = f"""SELECT own.id, min(status), EXISTS ({live}) FROM list_rows own LEFT JOIN records USING (id)
                  WHERE status != 'live' AND NOT EXISTS ({live} AND other.datestamp >= own.datestamp)
                  AND iif(status = 'deleted', state IS NOT 'deleted', state NOT IN ('deleted', 'excluded'))
                  AND pushed IS NOT 1 GROUP BY own.id"""
        return [Suspect(*row) for row in self._database.rows(sql, each(lists))]

    def absent(self, lists: Iterable[str]) -> list[Suspect]:
        """The records that none of these lists has."""
        listed = _ROWS_OF.format("records.id")
        sql = f"SELECT id FROM records WHERE state != 'deleted' AND NOT pushed AND NOT EXISTS ({listed})"
        return [Suspect(id, None, False) for (id,) in self._database.rows(sql, each(lists))]
