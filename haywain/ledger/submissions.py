"""Documents that are handed in: their order, the files that hold them, their content files, and moves."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec.structs import astuple

from haywain.chunks import chunks
from haywain.ledger.database import EACH, each
from haywain.ledger.ledger import Ledger
from haywain.ledger.queries import CHUNK


class Submission(msgspec.Struct):
    """A document, under whatever file name it comes and however often."""

    id: str
    scope: str  # its batch set, or how else it came
    digest: str
    sequence: int = 0  # grows each time that it counts as handed in anew
    command: str = "normal"
    pid: str | None = None
    correction_key: str | None = None  # a corrected copy has the same
    bounds: bytes = b""  # the folder that its files must lie in
    completed: bytes | None = None  # its item's context when every target last held it
    due: bool = False  # it has come to a batch set, and has been neither completed nor forgotten
    arrived: float = 0  # of two updates to one object, the later wins. 0 if release 0.1.0 has applied it


class SetFile(msgspec.Struct):
    """A file that has been read in a batch set, and that is not yet in `completed`."""

    scope: str
    name: bytes  # its path from the set's folder
    id: str
    signature: str
    run: int  # the last that read it
    command: str = "normal"  # unless it says otherwise
    in_failed_folder: bool = False
    objid: str = ""
    section: str = ""  # the ID of its description
    warnings: str = ""
    content: bytes = b"{}"  # the signatures of its content files, by location, as JSON
    delivery: int | None = None  # the same for files that came together


class Submissions:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def _where(self, condition: str, *parameters: Any) -> list[Submission]:
        rows = self.ledger.rows(f"SELECT * FROM submissions WHERE {condition}", *parameters)
        return [Submission(*row) for row in rows]

    def by_id(self, ids: Iterable[str]) -> dict[str, Submission]:
        return {found.id: found for found in self._where(f"id IN {EACH}", each(ids))}

    def by_digest(self, digest: str) -> list[Submission]:
        return self._where("digest = ?", digest)

    def updates_of(self, pid: str) -> list[Submission]:
        return self._where("pid = ?", pid)

    def pending_or_updates(self, besides: str) -> list[Submission]:
        """Those that have a file in a batch set, and the updates of every scope but one."""
        ids = "SELECT id FROM set_files UNION SELECT id FROM submissions WHERE pid NOT NULL AND scope != ?"
        return self._where(f"id IN ({ids}) ORDER BY id", besides)

    def with_scope(self) -> list[Submission]:
        return self._where("scope != ''")

    def listed_ids(self) -> list[str]:
        """Of the documents that are read where they lie, or were until they were deleted."""
        sql = "SELECT id FROM submissions CROSS JOIN records USING (id) WHERE scope = '' AND block NOT NULL"
        return [id for (id,) in self.ledger.rows(sql)]

    def abandoned(self) -> list[Submission]:
        """Those that are due, and no longer have a file."""
        return self._where("due AND NOT EXISTS (SELECT 1 FROM set_files WHERE id = submissions.id)")

    def completed_keys(self, keys: Iterable[str | None]) -> set[str]:
        """Those of these correction keys that a completed document has."""
        if not (keys := list(filter(None, keys))):
            return set()
        sql = f"SELECT correction_key FROM submissions WHERE completed NOT NULL AND correction_key IN {EACH}"
        return {key for (key,) in self.ledger.rows(sql, each(keys))}

    def last_sequence(self) -> int:
        return int(self.ledger.value("SELECT max(sequence) FROM submissions") or 0)

    def corrected_by(self, ids: Iterable[str], scope: str, suffix: str, run: int) -> list[str]:
        """The records that failed before this run, and that these correct. Their ids may end in `suffix`."""
        sql = f"""SELECT id FROM records WHERE id IN (
                      SELECT id || suffix FROM submissions, (SELECT '' AS suffix UNION SELECT ?)
                      WHERE correction_key IN (SELECT correction_key FROM submissions WHERE id IN {EACH})
                      AND completed IS NULL AND scope = ?)
                  AND touched < ? AND (mapping IS NULL OR EXISTS (
                      SELECT 1 FROM jobs INDEXED BY jobs_by_id WHERE id = records.id AND state = 'failed'))"""
        return [id for (id,) in self.ledger.rows(sql, suffix, each(ids), scope, run)]

    def save(self, submissions: Iterable[Submission]) -> None:
        self.ledger.insert("REPLACE INTO submissions VALUES {}", list(map(astuple, submissions)))

    def mark_completed(self, ids: Iterable[str]) -> None:
        for item in self.ledger.items(self.ledger.entries(ids).values()):
            sql = "UPDATE submissions SET due = 0, completed = ? WHERE id = ?"
            self.ledger.execute(sql, msgspec.json.encode(item.context), item.id)

    # The files of batch sets

    def files(self, scope: str) -> Iterator[list[SetFile]]:
        """In the order in which they were last read, a page at a time."""
        keys = self.ledger.value("SELECT json_group_array(rowid) FROM set_files WHERE scope = ?", scope)
        sql = f"SELECT * FROM set_files WHERE rowid IN {EACH} ORDER BY rowid"
        for page in chunks(sorted(msgspec.json.decode(keys)), CHUNK):
            yield [SetFile(*row) for row in self.ledger.rows(sql, each(page))]

    def waiting(self) -> dict[str, str]:
        """The scope of each submission whose file has not failed, by id."""
        return dict(self.ledger.rows("SELECT id, scope FROM set_files WHERE NOT in_failed_folder"))

    def save_files(self, files: Iterable[SetFile]) -> None:
        self.ledger.insert("REPLACE INTO set_files VALUES {}", list(map(astuple, files)))

    def drop_file(self, file: SetFile) -> None:
        self.ledger.execute("DELETE FROM set_files WHERE scope = ? AND name = ?", file.scope, file.name)

    def drop_files_outside(self, scopes: Iterable[str]) -> None:
        self.ledger.execute(f"DELETE FROM set_files WHERE scope NOT IN {EACH}", each(scopes))

    # Content files, and planned moves

    def save_content(self, scope: str, location: str, signature: str, moved_to: str | None) -> None:
        """`moved_to` is None while the file waits to move, and empty if it is not ours to move."""
        self.ledger.insert("REPLACE INTO content_files VALUES {}", [(scope, location, signature, moved_to)])

    def digest_of(self, location: str) -> tuple[str, str] | None:
        """The file's signature when it was last read, and its digest."""
        sql = "SELECT signature, digest FROM file_digests WHERE location = ?"
        return next(iter(self.ledger.rows(sql, location)), None)

    def save_digests(self, digests: dict[str, tuple[str, str]]) -> None:
        rows = [(location, *known) for location, known in digests.items()]
        self.ledger.insert("REPLACE INTO file_digests VALUES {}", rows)

    def content_to_move(self, scope: str) -> list[tuple[str, str]]:
        sql = "SELECT location, signature FROM content_files WHERE scope = ? AND moved_to IS NULL"
        return self.ledger.rows(sql, scope)

    def was_used(self, location: str) -> bool:
        """Whether a completed document has ever had a file there."""
        return bool(self.ledger.value("SELECT 1 FROM content_files WHERE location = ?", location))

    def is_taken(self, location: str, signature: str) -> bool:
        """Whether a completed document has used this file, which has not been moved since."""
        sql = (
            "SELECT 1 FROM content_files WHERE location = ? AND signature = ? AND coalesce(moved_to, '') = ''"
        )
        return bool(self.ledger.value(sql, location, signature))

    def moved_to(self, location: str, signature: str) -> str | None:
        sql = "SELECT moved_to FROM content_files WHERE location = ? AND signature = ?"
        return self.ledger.value(sql, location, signature) or None

    def moves_of(self, location: str) -> list[str]:
        """Where each of the files that were delivered at this location has been moved."""
        sql = "SELECT moved_to FROM content_files WHERE location = ? AND moved_to != ''"
        return [place for (place,) in self.ledger.rows(sql, location)]

    def places_of(self, filename: str) -> list[str]:
        """Where the content files that were delivered under this name are now."""
        sql = """SELECT coalesce(nullif(moved_to, ''), location) FROM content_files
                 WHERE substr('/' || location, -length(?1) - 1) = '/' || ?1"""
        return [place for (place,) in self.ledger.rows(sql, filename)]

    def add_move(self, scope: str, source: bytes, signature: str, target: bytes) -> None:
        self.ledger.insert("INSERT INTO moves VALUES {}", [(scope, source, signature, target)])

    def moves(self, scope: str) -> list[tuple[bytes, str, bytes]]:
        return self.ledger.rows("SELECT source, signature, target FROM moves WHERE scope = ?", scope)

    def drop_moves(self, scope: str) -> None:
        self.ledger.execute("DELETE FROM moves WHERE scope = ?", scope)
