"""Which wins, of the pushes and harvests of one id."""

import pytest

from tests.support.oai import id_of
from tests.support.push import LOCAL, Service, page, record, tombstone


def push(workspace, *bodies, type="text/xml"):
    service = Service(workspace)
    try:
        return [service.push("/s", body, type=type).status for body in bodies]
    finally:
        assert service.stop() == 0, service.log


def dated(year, *titles):
    """A page of the records 1, 2 and so on. None is a tombstone."""
    stamp = f"<datestamp>{year}-03-01</datestamp></header>"
    records = (record(n, title) if title else tombstone(n) for n, title in enumerate(titles, 1))
    return page(*records).replace("<datestamp>2024-03-01</datestamp>", "").replace("</header>", stamp)


@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_the_newer_datestamp_wins_whichever_way_it_came(workspace, is_ledger_lost):
    workspace.source(type="oai", path="dump.xml", push=LOCAL, load=["json", "ocfl"])
    workspace.write("dump.xml", dated(2021, "Old", "Old", "Old"))
    workspace.run()
    pushes = dated(2020, "Oldest"), dated(2023, "New", None), dated(2022, "Late", "Late")
    assert push(workspace, *pushes) == [204, 200, 204]
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    workspace.write("dump.xml", dated(2022, None, "Edited", "Edited"))
    workspace.run()
    assert workspace.titles() == {id_of(1): "New", id_of(3): "Edited"}
    workspace.write("dump.xml", dated(2024, None, "Newest", "Edited"))
    workspace.run()
    assert workspace.titles() == {id_of(2): "Newest", id_of(3): "Edited"}


@pytest.mark.parametrize("is_ledger_lost", [False, True])
def test_without_datestamps_only_changed_input_overrules_a_push(workspace, is_ledger_lost):
    workspace.source(type="table", path="t.csv", id="id", push=LOCAL, load=["json", "ocfl"])
    workspace.write("t.csv", "id,title\n1,One\n2,Two\n")
    workspace.run()
    assert push(workspace, "id,title\n1,Uno\n2,Dos\n", "id,title\n2,Due\n", type="text/csv") == [200, 200]
    if is_ledger_lost:
        (workspace.output / "s/ledger.sqlite").unlink()
    workspace.write("t.csv", "id,title\n1,First\n2,Two\n3,Three\n")
    for options in [], ["--full"]:
        workspace.run(*options)
        assert workspace.titles() == {"1": "First", "2": "Due", "3": "Three"}
