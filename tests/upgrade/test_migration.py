"""The migration of a ledger is all or nothing."""

import resource
import shutil
import sqlite3
from contextlib import closing

import pytest

import haywain
from tests.support.oai import Provider, id_of
from tests.support.workspace import Workspace

COUNT = 20_000


@pytest.fixture(scope="module")
def large(old_release, tmp_path_factory):
    old, provider = old_release.open(Workspace(tmp_path_factory.mktemp("large"))), Provider(COUNT)
    records = "".join(held.record() for held in provider.held.values())
    old.write("saved.xml", provider.envelope(f"<ListRecords>{records}</ListRecords>"))
    old.source(type="oai", path="saved.xml").run()
    (old.folder / "saved.xml").unlink()  # so that nothing can be harvested again
    return old


@pytest.fixture
def workspace(large, tmp_path):
    return Workspace(shutil.copytree(large.folder, tmp_path / "workspace"))


def ask(workspace, sql):
    with closing(sqlite3.connect(workspace.output / "s" / "ledger.sqlite")) as ledger:
        return ledger.execute(sql).fetchall()


def assert_is_upgraded_by_the_next_run(workspace, large):
    assert ask(workspace, "PRAGMA user_version") == [(1,)]
    assert ask(workspace, "PRAGMA integrity_check") == [("ok",)]
    assert "to format 2: 0%" in workspace.run("--offline").text
    assert workspace.records() == large.records()
    assert b"Title 19999 of" in haywain.source_bytes("s", id_of(COUNT - 1), workspace.config)


def test_a_kill(workspace, large):
    journal = workspace.output / "s" / "ledger.sqlite-journal"
    with workspace.start("haywain", "run", "--offline") as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size > 100_000):
            pass
        process.kill()
    assert process.returncode == -9
    assert_is_upgraded_by_the_next_run(workspace, large)


def test_a_full_disk(workspace, large):
    size = (workspace.output / "s" / "ledger.sqlite").stat().st_size + 200_000

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    result = workspace.call("haywain", "run", "--offline", preexec_fn=limit)
    assert result.code == 1 and "run again" in result.text and "Traceback" not in result.text
    assert_is_upgraded_by_the_next_run(workspace, large)


def test_two_processes_at_once_leave_the_tables_of_a_new_ledger(workspace, large, tmp_path):
    processes = [workspace.start("haywain", "status") for _ in range(2)]
    told = [process.communicate()[0] for process in processes]
    assert all("20,000 records" in text for text in told) and sum("Upgrading" in text for text in told) == 1

    fresh = Workspace(tmp_path / "fresh").source(type="oai", path="absent")
    fresh.run(expect=1)
    tables = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert ask(workspace, tables) == ask(fresh, tables)
    before, after = ((one.output / "s" / "ledger.sqlite").stat().st_size for one in (large, workspace))
    assert after < 0.7 * before
