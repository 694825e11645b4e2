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

    # Submissions

    def submissions(self, condition: str, *parameters: Any) -> list[Submission]:
        sql = f"SELECT * FROM submissions WHERE {condition}"
        return [Submission(*row) for row in self.ledger.rows(sql, *parameters)]

    def by_id(self, ids: Iterable[str]) -> dict[str, Submission]:
        return {found.id: found for found in self.submissions(f"id IN {EACH}", each(ids))}

    def save_submissions(self, submissions: Iterable[Submission]) -> None:
        rows = list(map(msgspec.structs.astuple, submissions))
        self.ledger.insert("REPLACE INTO submissions VALUES {}", rows)

    def last_turn(self) -> int:
        return int(self.ledger.value("SELECT max(sequence) FROM submissions") or 0)

    def later_updates(self, pid: str, turn: int) -> set[str]:
        """The commands that have changed this object since that turn."""
        sql = """SELECT command FROM submissions later WHERE pid = ? AND sequence > ?
                 AND EXISTS (SELECT 1 FROM records CROSS JOIN jobs INDEXED BY jobs_by_id USING (id, version)
                             WHERE records.id = later.id AND jobs.state = 'done')"""
        return {command for (command,) in self.ledger.rows(sql, pid, turn)}

    def mark_completed(self, ids: Iterable[str]) -> None:
        for item in self.ledger.items(self.ledger.entries(ids).values()):
            sql = "UPDATE submissions SET due = 0, completed = ? WHERE id = ?"
            self.ledger.execute(sql, msgspec.json.encode(item.context), item.id)

    def abandoned(self) -> list[Submission]:
        """Those that are due, and no longer have a file."""
        return self.submissions("due AND NOT EXISTS (SELECT 1 FROM set_files WHERE id = submissions.id)")

    # Papers

    def papers(self, scope: str) -> Iterator[list[Paper]]:
        """In the order in which they were last read, a page at a time."""
        sql = "SELECT json_group_array(rowid) FROM set_files WHERE scope = ?"
        keys = sorted(msgspec.json.decode(self.ledger.value(sql, scope)))
        for start in range(0, len(keys), PAGE):
            sql = f"SELECT * FROM set_files WHERE rowid IN {EACH} ORDER BY rowid"
            yield [Paper(*row) for row in self.ledger.rows(sql, each(keys[start : start + PAGE]))]

    def save_papers(self, papers: Iterable[Paper]) -> None:
        self.ledger.insert("REPLACE INTO set_files VALUES {}", list(map(msgspec.structs.astuple, papers)))

    def drop_paper(self, paper: Paper) -> None:
        self.ledger.execute("DELETE FROM set_files WHERE scope = ? AND name = ?", paper.scope, paper.name)

    def drop_papers_outside(self, scopes: Iterable[str]) -> None:
        self.ledger.execute(f"DELETE FROM set_files WHERE scope NOT IN {EACH}", each(scopes))

    # Content files

    def add_content(self, scope: str, location: str, stamp: str) -> None:
        """It is to move to `completed`, once no document needs it."""
        self.ledger.execute("REPLACE INTO content_files VALUES (?, ?, ?, NULL)", scope, location, stamp)

    def content_to_move(self, scope: str) -> list[tuple[str, str]]:
        return self.ledger.rows(
            "SELECT location, signature FROM content_files WHERE scope = ? AND moved_to IS NULL", scope
        )

    def save_content(self, scope: str, rows: Iterable[tuple[str, str, str]]) -> None:
        self.ledger.insert("REPLACE INTO content_files VALUES {}", [(scope, *row) for row in rows])

    def moved_to(self, location: str, stamp: str) -> str | None:
        sql = "SELECT moved_to FROM content_files WHERE location = ? AND signature = ?"
        return self.ledger.value(sql, location, stamp) or None
