import ast
import re
import time
from contextlib import closing

from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.batch import Entry, Item
from haywain.ledger.ledger import Ledger
from tests.support.oai import id_of
from tests.support.workspace import PROJECT


@settings(max_examples=40)
@given(st.lists(st.sets(st.integers(1, 120), max_size=120), max_size=12))
def test_each_record_reads_back_as_last_written_and_waste_is_bounded(tmp_path_factory, rounds):
    expected = {}
    with closing(Ledger(tmp_path_factory.mktemp("ledger"))) as ledger, ledger.transaction():
        for number, keys in enumerate(rounds):
            items = {key: Item(str(key), b"%d %d" % (number, key), context={"round": number}) for key in keys}
            known = ledger.entries(map(str, keys))
            ledger.save_entries([known.get(str(key)) or Entry(str(key), key=key) for key in keys], items)
            expected |= {item.id: (item.raw, item.context) for item in items.values()}
        stored = ledger.items(ledger.entries(expected).values())
        assert [(item.id, (item.raw, item.context)) for item in stored] == sorted(
            expected.items(), key=lambda pair: int(pair[0])
        )
        assert ledger.value("SELECT total(size) FROM blocks") <= 2 * len(expected)


def test_history_has_each_change_with_its_run_and_time(workspace, provide):
    provider, began = provide(2, deletions="persistent"), time.time()
    workspace.run()
    provider.put(0, "Corrected")
    provider.delete(1)
    workspace.run()
    workspace.run()
    with closing(Ledger(workspace.output / "s")) as ledger:
        history = list(ledger.history())
    assert [change[:3] for change in history] == [
        (id_of(0), "new", 1),
        (id_of(1), "new", 1),
        (id_of(0), "changed", 2),
        (id_of(1), "deleted", 2),
    ]
    assert began < history[0][3] < history[-1][3] < time.time()


def test_damaged_source_bytes_are_not_mapped(workspace, provide):
    provide(2)
    workspace.run()
    with closing(Ledger(workspace.output / "s")) as ledger:
        data = ledger.value("SELECT data FROM blocks")
        ledger.execute("UPDATE blocks SET data = ?", data[:-9] + bytes([data[-9] ^ 1]) + data[-8:])
    assert "The ledger is damaged" in workspace.run("--offline", expect=1).text


def test_all_sql_is_in_the_ledger_package():
    sql = re.compile(
        r"\b(SELECT .*FROM|(INSERT|REPLACE) INTO|DELETE FROM|UPDATE \w+ SET|IS (NOT )?NULL)\b", re.S
    )
    holders = {
        path.parent
        for package in ("haywain", "nodes", "pipelines")
        for path in (PROJECT / package).rglob("*.py")
        for part in ast.walk(ast.parse(path.read_text()))
        if isinstance(part, ast.Constant) and sql.search(str(part.value))
    }
    assert holders == {PROJECT / "haywain" / "ledger"}
