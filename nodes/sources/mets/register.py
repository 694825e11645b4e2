"""What the ledger knows of METS documents beyond their records: their order, their files, and moves."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger
from nodes.sources.mets.documents import Command
from nodes.sources.mets.facts import Facts

_SCHEMA = """
CREATE TABLE mets_submissions (
    id TEXT PRIMARY KEY, scope TEXT, digest TEXT, turn INTEGER, command TEXT, pid TEXT, likeness TEXT,
    bounds BLOB, completed BLOB, due INTEGER);
CREATE INDEX mets_by_digest ON mets_submissions (digest);
CREATE INDEX mets_by_turn ON mets_submissions (turn);
CREATE INDEX mets_by_pid ON mets_submissions (pid) WHERE pid IS NOT NULL;
CREATE INDEX mets_by_likeness ON mets_submissions (likeness) WHERE completed IS NULL;
CREATE INDEX mets_due ON mets_submissions (id) WHERE due;
CREATE TABLE mets_papers (
    scope TEXT, name BLOB, id TEXT, stamp TEXT, run INTEGER, command TEXT, aside INTEGER,
    objid TEXT, section TEXT, warnings TEXT, content BLOB, UNIQUE (scope, name));
CREATE INDEX mets_papers_by_id ON mets_papers (id);
CREATE TABLE mets_content (scope TEXT, location TEXT, stamp TEXT, now TEXT, PRIMARY KEY (location, stamp));
CREATE INDEX mets_content_to_move ON mets_content (scope) WHERE now IS NULL;
CREATE TABLE mets_moves (scope TEXT, source BLOB, stamp TEXT, target BLOB)"""
PAGE = 500


class Submission(msgspec.Struct):
    """A document, under whatever file name it comes and however often."""

    id: str
    scope: str  # its batch set, or how else it came
    digest: str
    turn: int = 0  # of two that write to one object, the later wins
    command: Command = "normal"
    pid: str | None = None
    likeness: str | None = None  # a corrected copy has the same
    bounds: bytes = b""  # the folder that its files must lie in
    completed: bytes | None = None  # its Facts when every target last held it
    due: bool = False  # it has come to a batch set, and has been neither completed nor forgotten

    def as_completed(self) -> Facts | None:
        return msgspec.json.decode(self.completed, type=Facts) if self.completed else None


class Paper(msgspec.Struct):
    """A file that we have read in a batch set, and that is not yet in `completed`."""

    scope: str
    name: bytes  # its path from the set's folder
    id: str
    stamp: str
    run: int  # the last that read it
    command: Command = "normal"  # unless it says otherwise
    aside: bool = False  # it has been moved to a folder for failures
    objid: str = ""
    section: str = ""  # the ID of its description
    warnings: str = ""
    content: bytes = b"{}"  # the stamps that its files had, by location, as JSON

    def path(self, root: Path) -> Path:
        return root / os.fsdecode(self.name)


class Register:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        with ledger.transaction():
            if not ledger.has("mets_moves"):
                ledger.create(_SCHEMA)

    # Submissions

    def submissions(self, condition: str, *parameters: Any) -> list[Submission]:
        sql = f"SELECT * FROM mets_submissions WHERE {condition}"
        return [Submission(*row) for row in self.ledger.rows(sql, *parameters)]

    def by_id(self, ids: Iterable[str]) -> dict[str, Submission]:
        return {found.id: found for found in self.submissions(f"id IN {EACH}", each(ids))}

    def save_submissions(self, submissions: Iterable[Submission]) -> None:
        rows = list(map(msgspec.structs.astuple, submissions))
        self.ledger.insert("REPLACE INTO mets_submissions VALUES {}", rows)

    def last_turn(self) -> int:
        return int(self.ledger.value("SELECT max(turn) FROM mets_submissions") or 0)

    def later_updates(self, pid: str, turn: int) -> set[str]:
        """The commands that have changed this object since that turn."""
        sql = """SELECT command FROM mets_submissions later WHERE pid = ? AND turn > ?
                 AND EXISTS (SELECT 1 FROM records CROSS JOIN jobs INDEXED BY jobs_by_id USING (id, version)
                             WHERE records.id = later.id AND jobs.state = 'done')"""
        return {command for (command,) in self.ledger.rows(sql, pid, turn)}

    def mark_completed(self, ids: Iterable[str]) -> None:
        sql = f"""UPDATE mets_submissions SET due = 0, completed = (
                      SELECT context FROM records CROSS JOIN inputs USING (key)
                      WHERE id = mets_submissions.id)
                  WHERE id IN {EACH}"""
        self.ledger.execute(sql, each(ids))

    def abandoned(self) -> list[Submission]:
        """Those that are due, and no longer have a file."""
        return self.submissions(
            "due AND NOT EXISTS (SELECT 1 FROM mets_papers WHERE id = mets_submissions.id)"
        )

    # Papers

    def papers(self, scope: str) -> Iterator[list[Paper]]:
        """In the order in which they were last read, a page at a time."""
        sql = "SELECT json_group_array(rowid) FROM mets_papers WHERE scope = ?"
        keys = sorted(msgspec.json.decode(self.ledger.value(sql, scope)))
        for start in range(0, len(keys), PAGE):
            sql = f"SELECT * FROM mets_papers WHERE rowid IN {EACH} ORDER BY rowid"
            yield [Paper(*row) for row in self.ledger.rows(sql, each(keys[start : start + PAGE]))]

    def save_papers(self, papers: Iterable[Paper]) -> None:
        self.ledger.insert("REPLACE INTO mets_papers VALUES {}", list(map(msgspec.structs.astuple, papers)))

    def drop_paper(self, paper: Paper) -> None:
        self.ledger.execute("DELETE FROM mets_papers WHERE scope = ? AND name = ?", paper.scope, paper.name)

    def drop_papers_outside(self, scopes: Iterable[str]) -> None:
        self.ledger.execute(f"DELETE FROM mets_papers WHERE scope NOT IN {EACH}", each(scopes))

    # Content files

    def add_content(self, scope: str, location: str, stamp: str) -> None:
        """It is to move to `completed`, once no document needs it."""
        self.ledger.execute("REPLACE INTO mets_content VALUES (?, ?, ?, NULL)", scope, location, stamp)

    def content_to_move(self, scope: str) -> list[tuple[str, str]]:
        return self.ledger.rows(
            "SELECT location, stamp FROM mets_content WHERE scope = ? AND now IS NULL", scope
        )

    def save_content(self, scope: str, rows: Iterable[tuple[str, str, str]]) -> None:
        self.ledger.insert("REPLACE INTO mets_content VALUES {}", [(scope, *row) for row in rows])

    def moved_to(self, location: str, stamp: str) -> str | None:
        sql = "SELECT now FROM mets_content WHERE location = ? AND stamp = ?"
        return self.ledger.value(sql, location, stamp) or None
