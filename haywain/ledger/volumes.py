"""The names of documents, and the names that documents give for the whole that they are part of."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import orjson

from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger


class Volumes:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def save(self, names: Mapping[str, Iterable[str]], hosts: Mapping[str, Sequence[str]]) -> dict[str, str]:
        """Both are by id. Returns the parent of each of these documents that has one."""
        ledger, earlier = self.ledger, self._rows(f"id IN {EACH}", each(hosts))
        for table in ("document_names", "volumes"):
            ledger.execute(f"DELETE FROM {table} WHERE id IN {EACH}", each(names))
        rows = [(id, name) for id, own in names.items() for name in set(own)]
        ledger.insert("INSERT INTO document_names VALUES {}", rows)
        linked = {id: parent for id, _, parent in earlier}
        volumes = [(id, list(named), linked.get(id)) for id, named in hosts.items() if named]
        parents = self._resolve(volumes)
        saved = [(id, each(named), parents.get(id)) for id, named, _ in volumes]
        ledger.insert("INSERT INTO volumes VALUES {}", saved)
        return parents

    def outdate_relinked(self) -> list[str]:
        """Marks for a replay the volumes whose parent has changed, and returns them."""
        volumes = self._rows("(SELECT state FROM records WHERE id = volumes.id) = 'ok'")
        parents = self._resolve(volumes)
        ids = [id for id, _, linked in volumes if parents.get(id) != linked]
        self.ledger.execute(f"UPDATE records SET mapping = 0 WHERE id IN {EACH}", each(ids))
        return ids

    def _rows(self, condition: str, *parameters: str) -> list[tuple[str, list[str], str | None]]:
        rows = self.ledger.rows(f"SELECT id, hosts, parent FROM volumes WHERE {condition}", *parameters)
        return [(id, orjson.loads(hosts), parent) for id, hosts, parent in rows]

    def _resolve(self, volumes: list[tuple[str, list[str], str | None]]) -> dict[str, str]:
        """A name counts if one document has it, or if the volume's present parent is among those."""
        sql = f"""SELECT name, id FROM document_names CROSS JOIN records USING (id)
                  WHERE name IN {EACH} AND (state = 'ok' OR version NOT NULL)"""
        holders, parents = defaultdict(set), {}
        for name, id in self.ledger.rows(sql, each({name for _, hosts, _ in volumes for name in hosts})):
            holders[name].add(id)
        for id, hosts, linked in volumes:
            # A name that the volume has too, such as its journal's ISSN, is also that of its siblings.
            for others in (holders[name] for name in hosts if id not in holders[name]):
                if linked in others or len(others) == 1:
                    parents[id] = linked if linked and linked in others else min(others)
                    break
        return parents
