"""Creates a ledger's tables, or brings those of an earlier format up to date."""

import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import orjson

from haywain.errors import HaywainError
from haywain.ledger.database import Database
from haywain.ledger.inputs import DELETION, Input, Inputs
from haywain.ledger.jobs import UNDONE_BY_RELEASE
from haywain.ledger.outputs import Outputs, StoredOutput

PROGRESS_EVERY = 2  # seconds

# A migration yields the share of its work that is done, from 0 to 1.
Migration = Callable[[Database], Iterator[float]]


def upgrade(database: Database, name: str) -> None:
    """In one transaction, so that a kill or a full disk leaves the ledger as it was."""
    if _format(database, name) == FORMAT:
        return
    with database.transaction():
        found = _format(database, name)  # again, since another process may have been quicker
        if not found:
            _create_tables(database)
            database.execute("INSERT INTO notes VALUES ('identity', ?)", orjson.dumps(uuid4().hex))
        for number in range(found or FORMAT, FORMAT):
            _show_progress(MIGRATIONS[number - 1](database), f"Upgrading {name} to format {number + 1}")
        database.execute(f"PRAGMA user_version = {FORMAT}")
    if 0 < found < FORMAT:
        with suppress(sqlite3.OperationalError):  # without room for a copy, the file only stays larger
            database.execute("VACUUM")


def _format(database: Database, name: str) -> int:
    if (found := int(database.value("PRAGMA user_version"))) > FORMAT:
        raise HaywainError(f"{name} was written by a later release (format {found}); upgrade Haywain.")
    return found


def _create_tables(database: Database) -> None:
    database.create(Path(__file__).with_name("schema.sql").read_text())


def _show_progress(shares: Iterator[float], what: str) -> None:
    due = 0.0
    for share in shares:
        if time.monotonic() >= due:
            print(f"{what}: {share:.0%}", file=sys.stderr, flush=True)
            due = time.monotonic() + PROGRESS_EVERY


# Each table of format 1 that is copied, with its name in format 2. Its columns keep their order, and those
# that format 2 adds come after them. Format 1 made most of these tables on first use, so any may be absent.
_TABLES_OF_FORMAT_1 = {
    **{name: name for name in ("pages", "notes", "runs")},
    **{name: name for name in ("sets", "jobs", "pids", "handles", "needs", "withheld", "aliases")},
    "extras": "elements",
    "mets_submissions": "submissions",
    "mets_papers": "set_files",
    "mets_content": "content_files",
    "mets_moves": "moves",
}


def _from_format_1(database: Database) -> Iterator[float]:
    yield 0
    found = database.rows(
        "SELECT type, name FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite%'"
    )
    tables = [name for kind, name in found if kind == "table"]
    for kind, name in found:
        if kind != "table":
            database.execute(f'DROP {kind} "{name}"')
    rebuilt = ("records", "inputs", "outputs", "earlier_outputs", "needed")
    known = [name for name in tables if name in (*_TABLES_OF_FORMAT_1, *rebuilt)]
    for name in known:
        database.execute(f"ALTER TABLE {name} RENAME TO old_{name}")
    _create_tables(database)
    yield from (0.7 * share for share in _copy_records(database))
    for done, name in enumerate(known):
        if new := _TABLES_OF_FORMAT_1.get(name):
            width = len(database.rows(f"PRAGMA table_info(old_{name})"))
            columns = ", ".join(row[1] for row in database.rows(f"PRAGMA table_info({new})")[:width])
            database.execute(f"INSERT INTO {new} ({columns}) SELECT * FROM old_{name} NOT INDEXED")
        yield 0.7 + 0.3 * done / len(known)
    _note_what_was_sent(database)
    for name in known:
        database.execute(f"DROP TABLE old_{name}")
    database.execute("REPLACE INTO notes VALUES ('history_from', ?)", orjson.dumps(time.time()))


def _note_what_was_sent(database: Database) -> None:
    """Objects of format 1 do not say what they were made from, and their records will be mapped again."""
    for table in ("earlier_outputs", "outputs"):
        database.execute(
            f"""INSERT INTO released_records
                SELECT id, json_set(text, '$.fields',
                    json_object('datestamp', json(coalesce(json_extract(text, '$.fields.datestamp'), '[]'))))
                FROM (SELECT id, CAST(line AS TEXT) AS text FROM records CROSS JOIN old_{table} USING (key)
                      WHERE id IN (SELECT id FROM jobs))"""
        )
    sql = "SELECT json_extract(line, '$.source') FROM released_records ORDER BY rowid DESC LIMIT 1"
    if owner := database.value(sql):
        database.execute("REPLACE INTO notes VALUES ('owner', ?)", orjson.dumps(owner))
    database.execute("UPDATE jobs SET input = ? WHERE state = 'undone' AND version IS NULL", DELETION)
    # The key of its job gives an update its place, also one that has failed and is corrected later.
    database.execute(
        """UPDATE submissions SET arrived = (SELECT min(key) FROM jobs WHERE id = submissions.id)
           WHERE pid NOT NULL AND id IN (SELECT id FROM jobs GROUP BY id HAVING min(state = 'failed'))"""
    )
    sql = "SELECT jobs.key FROM jobs CROSS JOIN records USING (id, version) WHERE jobs.state = 'undone'"
    if keys := [key for (key,) in database.rows(sql)]:
        database.execute("REPLACE INTO notes VALUES (?, ?)", UNDONE_BY_RELEASE, orjson.dumps(keys))


def _copy_records(database: Database) -> Iterator[float]:
    """With their source bytes and outputs, which format 1 kept uncompressed. It knew no media types."""
    last, inputs = database.value("SELECT max(key) FROM old_records") or 0, Inputs(database)
    outputs = Outputs(database)
    for start in range(0, last, 50):
        span = "key > ?1 AND key <= ?1 + 50"
        rows = database.rows(f"SELECT key, raw, base, context, NULL FROM old_inputs WHERE {span}", start)
        blocks = orjson.dumps(inputs.add(Input(*row) for row in rows), option=orjson.OPT_NON_STR_KEYS)
        columns = """id, state, outcome, version, digest, mapping, {}, validators, reason, detail, repairs,
                     listed, touched, prior, revision, gone, pushed, key"""
        database.execute(
            f"""INSERT INTO records ({columns.format("datestamp")}, accepted, block)
                SELECT {columns.format("stamp")}, CASE WHEN state != 'failed' THEN digest END,
                       json_extract(?2, '$."' || key || '"')
                FROM old_records WHERE {span}""",
            start,
            blocks.decode(),
        )
        for table in ("old_earlier_outputs", "old_outputs"):
            sql = f"SELECT key, id, line, xml FROM old_records CROSS JOIN {table} USING (key) WHERE {span}"
            stored = {row[0]: StoredOutput(*row) for row in database.rows(sql, start)}
            outputs.save(stored, superseded=stored)
        yield start / last


MIGRATIONS: list[Migration] = [_from_format_1]  # the first leads from format 1 to format 2
FORMAT = len(MIGRATIONS) + 1
