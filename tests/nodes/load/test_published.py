from contextlib import closing

import pytest

from haywain.ledger.ledger import Ledger
from haywain.ledger.published import Published
from tests.support.oai import DC


@pytest.fixture
def view(workspace):
    def read(query, *arguments):
        with closing(Ledger(workspace.output / "s")) as ledger:
            found = getattr(Published(ledger), query)
            return found(*arguments) if callable(found) else found

    return read


def test_a_source_that_does_not_ask_has_no_view(workspace, provide, view):
    provide(3)
    workspace.run()
    assert view("changed_since", 0) == []
    assert not (workspace.output / "s" / "findings.jsonl").exists()


def test_each_change_takes_the_next_number(workspace, provide, view):
    provider = provide(3, {"publish": True}, deletions="persistent")
    workspace.run()
    first = view("changed_since", 0)
    assert [row.sequence for row in first] == [1, 2, 3]
    workspace.run()
    workspace.run("--full")
    assert view("changed_since", 0) == first

    provider.put(0, "Another title")
    provider.delete(1)
    workspace.run()
    changed = view("changed_since", 3)
    assert {row.id: row.line is None for row in changed} == {first[0].id: False, first[1].id: True}
    assert sorted(row.id for row in view("changed_since", 0)) == sorted(row.id for row in first)


def test_an_edit_to_the_config_renumbers_only_what_it_changes(workspace, provide, view):
    provider = provide(2, {"load": ["common"]})
    provider.put(2, metadata=DC.format("<dc:title>A</dc:title><dc:type>Flugblatt</dc:type>"))
    workspace.run()
    workspace.source(**provider.keys, vocabulary={"types": {"flugblatt": "Text"}})
    workspace.run("--offline")
    [row] = view("changed_since", 3)
    assert workspace.common()[row.id]["types"] == ["Text"]


def test_a_withheld_record_is_taken_back_and_one_never_published_has_no_row(workspace, provide, view):
    provider = provide(1, {"load": ["common"]})
    workspace.run()
    provider.put(1)
    workspace.source(**provider.keys, rules={"require": "thumbnail", "withhold": True})
    workspace.run()
    assert [row.line for row in view("changed_since", 0)] == [None]
    assert workspace.common() == {}
    assert [finding["rule"] for finding in workspace.findings()] == ["require thumbnail"] * 2
