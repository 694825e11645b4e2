"""The service follows edits to transforms, and publishes nothing past a mistaken filter."""

from concurrent.futures import ThreadPoolExecutor, wait

from filelock import FileLock

from haywain.run import PUBLISH_LOCK
from tests.support.oai import id_of
from tests.support.push import LOCAL, eventually, page, record

CODE = """
import helpers
from haywain import transform

@transform("s")
def tidy(record):
    record.title = helpers.WORD
    return record
"""


def test_an_edit_reaches_the_next_push_and_then_the_earlier_ones(workspace, start):
    workspace.write("tidy.py", CODE)
    workspace.write("helpers.py", "WORD = 'old'")
    service = start(workspace.source(type="oai", push=LOCAL, transforms="tidy.py"))
    assert service.push("/s", page(record(1))).status == 200
    workspace.write("helpers.py", "WORD = ")
    assert service.push("/s", page(record(2))).status >= 500
    workspace.write("helpers.py", "WORD = 'new'")
    assert service.push("/s", page(record(2))).status == 200
    assert service.stop() == 0
    assert workspace.titles() == {id_of(1): "old", id_of(2): "new"}
    workspace.run()
    assert (set(workspace.titles().values()), workspace.counts()) == ({"new"}, {"changed": 1})


def test_a_misspelt_filter_keeps_a_push_unpublished(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL, exclude={"titel": "Secret"}))
    assert service.push("/s", page(record(1, "Secret"), record(2))).status == 200
    eventually(lambda: "Did you mean 'title'?" in service.log)
    assert service.stop() == 1
    assert "Secret" not in "".join(path.read_text() for path in workspace.output.glob("s/records.jsonl"))
    workspace.source(type="oai", push=LOCAL, exclude={"title": "Secret"}).run()
    assert list(workspace.records()) == [id_of(2)]


def test_a_push_that_reveals_the_mistake_waits_for_an_export_under_way(workspace, start):
    service = start(workspace.source(type="oai", push=LOCAL, exclude={"titel": "Secret"}))
    with ThreadPoolExecutor() as sender:
        with FileLock(workspace.output / "s" / PUBLISH_LOCK):
            pushing = sender.submit(service.push, "/s", page(record(1, "Secret")))
            assert not wait([pushing], timeout=1).done
        assert pushing.result().status == 200
