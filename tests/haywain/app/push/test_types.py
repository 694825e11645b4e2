"""Each source type that ships, pushed to."""

import io
import json
import signal
from zipfile import ZipFile

import pytest

from tests.support.push import LOCAL, eventually, page, record

FEED = """<rss version="2.0"><channel><title>Example Library</title>
<item><guid>news-{0}</guid><title>{1}</title></item></channel></rss>"""
ESCENIC = """<escenic xmlns="http://xmlns.escenic.com/2009/import" version="2.0">
<content source="gazette" sourceid="{0}" type="news" state="published">
<field name="title">{1}</field></content>
</escenic>"""
METS = """<mets xmlns="http://www.loc.gov/METS/" xmlns:xlink="http://www.w3.org/1999/xlink" OBJID="map-1">
<dmdSec ID="d"><mdWrap MDTYPE="MODS"><xmlData>
  <mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Harbour map</title></titleInfo></mods>
</xmlData></mdWrap></dmdSec>
<fileSec><fileGrp><file ID="f"><FLocat LOCTYPE="URL" xlink:href="{}"/></file></fileGrp></fileSec>
<structMap><div DMDID="d"><fptr FILEID="f"/></div></structMap></mets>"""


def manifest(id, title):
    return {"id": id, "type": "Manifest", "label": {"en": [title]}, "items": []}


BODIES = {
    "json": ("application/json", lambda number, title: json.dumps([{"id": number, "title": title}])),
    "xml": ("text/xml", "<item><id>{}</id><title>{}</title></item>".format),
    "oai": ("text/xml", lambda number, title: page(record(number, title))),
    "rss": ("application/rss+xml", FEED.format),
    "escenic": ("application/xml", ESCENIC.format),
    "iiif": (
        'application/ld+json;profile="http://iiif.io/api/presentation/3/context.json"',
        lambda number, title: json.dumps(manifest(f"https://example.org/{number}", title)),
    ),
}


@pytest.mark.parametrize("type", BODIES)
def test_pushes_add_and_update_and_reach_every_target(workspace, start, type):
    service = start(workspace.source(type=type, push=LOCAL, load=["json", "mods", "ocfl"]))
    media_type, body = BODIES[type]
    pushes = [(1, "Maps"), (1, "Maps"), (2, "Plans"), (1, "Charts")]
    answers = [service.push("/s", body(*push), type=media_type) for push in pushes]
    assert [answer.status for answer in answers] == [200, 204, 200, 200]
    assert answers[3].json["counts"]["changed"] == 1
    assert service.stop() == 0, service.log
    expected = {answers[0].json["ids"][0]: "Charts", answers[2].json["ids"][0]: "Plans"}
    assert workspace.titles() == expected
    assert len(list((workspace.output / "s" / "mods").iterdir())) == 2
    assert len(list((workspace.output / "repository").rglob("s%3a*/0=ocfl_object_*"))) == 2
    assert "1 of 1 source complete" in (workspace.output / "index.html").read_text()
    workspace.run()
    assert workspace.titles() == expected


def test_a_collection_leads_only_to_hosts_that_the_source_names(workspace, start, serve):
    named, other = serve(), serve()
    for web in named, other:
        web.routes["/1"] = manifest(f"{web.url}/1", "Fetched")
    local = workspace.write("own.json", json.dumps(manifest("https://example.org/own", "Local")))
    service = start(workspace.source(type="iiif", url=f"{named.url}/all", push=LOCAL))
    refused = [f"{other.url}/1", local.as_uri()]
    members = [{"id": id, "type": "Manifest"} for id in [f"{named.url}/1", *refused]]
    collection = {"id": "https://example.org/all", "type": "Collection", "items": members}
    answer = service.push("/s", json.dumps(collection), type="application/json")
    assert (answer.status, answer.json["ids"]) == (200, [f"{named.url}/1"])
    assert {problem["id"] for problem in answer.json["problems"]} == set(refused)
    assert other.connections == 0
    eventually((workspace.output / "s" / "records.jsonl").exists)
    eventually(lambda: workspace.titles() == {f"{named.url}/1": "Fetched"})


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as package:
        for name, content in files.items():
            package.writestr(name, content)
    return buffer.getvalue()


def test_a_zip_of_mets_and_files_reaches_the_repository_through_a_kill(workspace, start):
    plate = bytes(range(256)) * 8000
    package = zipped({"mets.xml": METS.format("files/plate.tif"), "files/plate.tif": plate})
    killed = start(workspace.source(type="mets", push=LOCAL))
    answer = killed.push("/s", package, type="application/zip")
    killed.stop(signal.SIGKILL)
    assert (answer.status, answer.json["counts"]["new"]) == (200, 1)
    for _ in range(2):
        service = start(workspace)
        assert service.push("/s", package, type="application/zip").status == 204
        assert service.stop() == 0, service.log
    assert workspace.titles() == {answer.json["ids"][0]: "Harbour map"}
    stored = [path.read_bytes() for path in workspace.output.rglob("*") if path.is_file()]
    assert stored.count(plate) == 1
    assert [path.read_bytes() for path in (workspace.output / "repository").rglob("*plate*")] == [plate]


def test_a_faulty_zip_is_refused_and_no_local_file_is_read(workspace, start):
    private = workspace.write("private.tif", "not for senders")
    service = start(workspace.source(type="mets", push=LOCAL))
    places = ["absent.tif", private, private.as_uri(), "../../../../private.tif"]
    bodies = [(zipped({"mets.xml": METS.format(place)}), "application/zip") for place in places]
    bodies += [(METS.format(place), "text/xml") for place in ["private.tif", *places]]
    for files in {"mets.xml": METS[:-3]}, {"plate.tif": "no METS"}:
        bodies.append((zipped(files), "application/zip"))
    for body, type in [*bodies, ("no zip", "application/zip")]:
        answer = service.push("/s", body, type=type)
        assert answer.status == 400 and "output/" not in str(answer.json), answer
    assert (service.stop(), workspace.records()) == (0, {})
