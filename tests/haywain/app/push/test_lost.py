"""Pushes that went with a ledger, and that no repository has."""

import shutil

import pytest

from tests.support.oai import id_of
from tests.support.push import LOCAL, Service, page, record, tombstone


def push(workspace, *records, code=0):
    service = Service(workspace)
    try:
        assert service.push("/s", page(*records)).status == 200
    finally:
        assert service.stop() == code


def named(workspace, command):
    result = workspace.haywain(command)
    numbers = [number for number in range(1, 5) if id_of(number) in result.text]
    assert result.code == bool(numbers), result.text
    return numbers


@pytest.mark.parametrize("lost", ["output/s/ledger.sqlite", "output"])
def test_they_are_named_until_they_are_sent_again_or_given_up(workspace, lost):
    workspace.source(type="oai", push=LOCAL)
    push(workspace, record(1), record(2), record(3))
    shutil.rmtree(workspace.output) if lost == "output" else (workspace.folder / lost).unlink()
    if lost != "output":  # its exports tell the service of the loss, so it waits for a run
        assert named(workspace, "run") == [1, 2, 3]
    is_held = lost != "output"  # the exports are the only copy of the rest, so they stay as they are
    push(workspace, record(1, "Newer"), code=is_held)
    assert named(workspace, "run") == named(workspace, "verify") == [2, 3]
    push(workspace, record(2), code=is_held)
    assert (id_of(3) in workspace.titles()) == is_held
    assert named(workspace, "run") == [3]
    workspace.run("--accept-deletions")
    assert named(workspace, "run") == named(workspace, "verify") == []


def test_an_older_ledger_names_what_came_changed_and_went_until_the_latest_is_back(workspace):
    workspace.source(type="oai", push=LOCAL)
    push(workspace, record(1), record(2), record(3))
    older = (ledger := workspace.output / "s/ledger.sqlite").read_bytes()
    push(workspace, record(2, "Changed"), tombstone(3), record(4))
    latest = ledger.read_bytes()
    ledger.write_bytes(older)
    assert named(workspace, "run") == named(workspace, "run") == [2, 3, 4]
    ledger.write_bytes(latest)
    assert named(workspace, "run") == []


def test_those_that_waited_for_a_repository_are_named(workspace):
    workspace.source(type="oai", push=LOCAL, load=["json", "ocfl"])
    push(workspace, record(1), record(2))
    away = (root := workspace.output / "repository").rename(workspace.folder / "away")
    push(workspace, record(2, "Changed"), record(3), code=1)
    away.rename(root)
    (workspace.output / "s/ledger.sqlite").unlink()
    assert named(workspace, "run") == named(workspace, "run") == [2, 3]
    push(workspace, record(2, "Changed"), record(3))
    assert named(workspace, "run") == []
