"""Sickle, Catmandu and Haywain each keep an exact copy, in full and by increments, while records change."""

import json
import random
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from sickle import Sickle
from sickle.oaiexceptions import NoRecordsMatch

from tests.support.publish import short
from tests.support.workspace import Workspace


def with_sickle(hub, since, folder):
    with suppress(NoRecordsMatch):
        for record in Sickle(hub.url, http_method="POST").ListRecords(metadataPrefix="oai_dc", **since):
            yield record.header.identifier, None if record.deleted else record.metadata["title"][0]


def with_catmandu(hub, since, folder):
    command = ["catmandu", "convert", "OAI", "--url", hub.url, *(f"--{k}={v}" for k, v in since.items())]
    done = subprocess.run([*command, "to", "JSON"], capture_output=True, check=True)
    for record in json.loads(done.stdout):
        yield record["_id"], None if record["_status"] == "deleted" else record["title"][0]


def with_haywain(hub, since, folder):
    """It keeps its own copy and its own date."""
    workspace = Workspace(folder).source(type="oai", url=hub.url)
    earlier = workspace.titles() if since else {}
    result = workspace.call("haywain", "run")
    assert result.code == 0, result.text
    return (dict.fromkeys(earlier) | workspace.titles()).items()


needs_catmandu = pytest.mark.skipif(not shutil.which("catmandu"), reason="install libcatmandu-oai-perl")


@pytest.mark.parametrize(
    "harvest", [with_sickle, pytest.param(with_catmandu, marks=needs_catmandu), with_haywain]
)
def test_a_harvester_keeps_an_exact_copy(archive, workspace, hub, tmp_path, harvest):
    chance, copy, since = random.Random(7), {}, {}

    def change(count):
        for id in (f"r{number} é" for number in chance.sample(range(300), count)):
            archive.delete(id) if chance.random() < 0.2 else archive.set(id, f"Title & صور {chance.random()}")
        archive.write()
        assert workspace.call("haywain", "run").code == 0

    def catch_up():
        started = hub.now()
        found = {short(identifier): title for identifier, title in harvest(hub, since, tmp_path / "copy")}
        copy.update(found)
        since["from"] = started

    def check():
        live = {id.replace(" é", "%20%C3%A9"): one["title"] for id, one in archive.records.items() if one}
        wanted = {f"{source}:{id}": title for source in "st" for id, title in live.items()}
        assert {name: title for name, title in copy.items() if title} == wanted

    archive.publish({"page_size": 7}, s={}, t={})
    change(250)
    catch_up()
    check()
    for is_full in (False, True):
        if is_full:
            copy.clear(), since.clear(), shutil.rmtree(tmp_path / "copy", ignore_errors=True)
        with ThreadPoolExecutor(1) as pool:
            writing = pool.submit(lambda: [change(40) for _ in range(3)])
            while not writing.done():
                catch_up()
            writing.result()
        catch_up()
        check()
