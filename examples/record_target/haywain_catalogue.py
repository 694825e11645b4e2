import json
import sqlite3
from contextlib import closing

from nodes.load.index.model import RecordTarget


class Catalogue(RecordTarget):
    def execute(self, sql, rows=None, parameters=()):
        file = self.workspace.path(self.repository.path or "catalogue.sqlite")
        with closing(sqlite3.connect(file, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS records (key PRIMARY KEY, stamp, json)")
            return list(database.executemany(sql, rows) if rows else database.execute(sql, parameters))

    def send(self, documents):
        rows = [(one.key, one.stamp, json.dumps(one.record)) for one in documents]
        self.execute("REPLACE INTO records VALUES (?, ?, ?)", rows)

    def delete(self, keys):
        self.execute("DELETE FROM records WHERE key = ?", [(key,) for key in keys])

    def stamps(self, prefix):
        return self.execute("SELECT key, stamp FROM records WHERE instr(stamp, ?) = 1", parameters=[prefix])
