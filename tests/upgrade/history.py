"""The history of one workspace under release 0.1.0.

| Source      | Type    | Is left with                                                              |
|-------------|---------|---------------------------------------------------------------------------|
| theses      | oai     | A changed, a deleted and a new record in set 2, and then a pushed record  |
| undone      | oai     | The same set 2, undone                                                    |
| waiting     | oai     | The same set 2, only queued                                               |
| outage      | oai     | Two pages of four, after which the provider was down. No optional table   |
| killed      | oai     | Two pages of four, after which the process was killed                     |
| manuscripts | iiif    | ETags, two manifests with one id, a changed, a deleted and a failed one   |
| news        | rss     | Guids that change daily, and an item that has left the feed               |
| inbox       | rss     | Only pushed items                                                         |
| frid        | mets    | A batch set: completed, updated, malformed, incomplete and unread files   |
| night       | mets    | A batch set with a document that is only queued                           |
| deposits    | mets    | A pushed zip                                                              |
| gazette     | escenic | Sections, relations, excluded items and a pushed item                     |
| almanac     | escenic | The same without the push, and so without the table `needed`              |

Titles and dates are plain, so that no correction to a mapping changes them.
"""

import json
from io import BytesIO
from zipfile import ZipFile

from tests.nodes.sources.escenic import exports as escenic
from tests.nodes.sources.mets.making import batch, entry, mets
from tests.support import feeds, iiif, push
from tests.support.oai import Provider, id_of, offset_of
from tests.support.repositories import Ocfl
from tests.support.web import MAINTENANCE, Reply

BATCH_SET, QUEUED_SET = "space/codu/frid", "space/codu/night"
SHARED_ID = "https://example.org/shared"
WITH_SETS = ["theses", "undone", "waiting"]
CUT_OFF = ["outage", "killed"]
LOST_SCAN = b"The scan that was lost"


def build(old, web):
    """`old` is a workspace that the release runs. Returns the source and id of each record it ever held."""
    _configure(old, web)
    _first_day(old, web)
    ids = _known_ids(old)
    _second_day(old, web)
    _cut_off_harvests(old, web)
    _push(old)
    _leave_work_undone(old)
    return sorted(ids | _known_ids(old) | {("killed", id_of(number)) for number in range(4)})


def _configure(old, web):
    sources = {name: {"type": "oai", "url": f"{web.url}/{name}"} for name in WITH_SETS + CUT_OFF}
    sources |= {
        "manuscripts": {"type": "iiif", "url": f"{web.url}/collection"},
        "news": {"type": "rss", "url": f"{web.url}/feed"},
        "inbox": {"type": "rss"},
        "frid": {"type": "mets", "path": BATCH_SET},
        "night": {"type": "mets", "path": QUEUED_SET},
        "deposits": {"type": "mets"},
        "gazette": {"type": "escenic", "path": "export", "exclude_sections": ["weather"]},
        "almanac": {"type": "escenic", "path": "export", "exclude_sections": ["weather"]},
    }
    for name in "theses", "inbox", "deposits", "gazette":
        sources[name]["push"] = push.LOCAL
    sources["outage"]["load"] = ["json"]
    sources["theses"]["collections"] = ["Theses"]
    old.configure(sources, defaults={"retries": 0, "load": ["json", "mods", "ocfl"]})


def _first_day(old, web):
    for name in WITH_SETS:
        web.routes[f"/{name}"] = _provider(3, deletions="persistent")
    for number in 1, 2, 3:
        put_manifest(web, number, f"Manuscript {number}")
    for number in 4, 5:
        put_manifest(web, number, f"Manuscript {number}", id=SHARED_ID)
    list_manifests(web, [1, 2, 3, 4, 5])
    put_feed(web, "monday", [1, 2])
    for name in "map", "plan":
        _put_document(old, name)
    old.write(f"{BATCH_SET}/mets/new/lost.xml", mets("Lost", entry("file:lost.tif", LOST_SCAN)))
    old.write(f"{BATCH_SET}/mets/new/torn.xml", mets("Torn").removesuffix("</mets>"))
    old.write("export/images/ford.png", escenic.png())
    put_export(old, escenic.item("retracted"))
    old.run(*WITH_SETS, "manuscripts", "news", "frid", "gazette", "almanac", expect=1)


def _second_day(old, web):
    for name in WITH_SETS:
        provider = web.routes[f"/{name}"]
        provider.put(0, "Revised")
        provider.delete(1)
        provider.put(3, "Title 3")
    put_manifest(web, 1, "Manuscript 1 revised")
    list_manifests(web, [1, 3, 4, 5, 6])  # 6 is not served
    put_feed(web, "tuesday", [2, 3])
    (plan,) = (held for held in objects(old).values() if held.label == "Plan")
    update = batch(mets("Plan revised", objid=plan.pid), command="U", type="meta")
    old.write(f"{BATCH_SET}/work/updates.xml", update)
    put_export(old)
    old.run("theses", "undone", "manuscripts", "news", "frid", "gazette", "almanac", expect=1)


def _cut_off_harvests(old, web):
    for name, fault in ("outage", Reply(MAINTENANCE, 500)), ("killed", Reply(silent=True)):
        web.routes[f"/{name}"] = provider = _provider(8, page=2)
        provider.fault = lambda query, reply, fault=fault: fault if offset_of(query) == 4 else reply
    with old.start("haywain", "run", "killed", "--queue-only") as process:
        try:
            old.run("outage", expect=1)
            push.eventually(lambda: statuses(old)["killed"]["records"] == 4)
        finally:
            process.kill()
    for name in CUT_OFF:
        web.routes[f"/{name}"].fault = lambda query, reply: reply


def _push(old):
    with ZipFile(package := BytesIO(), "w") as files:
        files.writestr("mets.xml", mets("Deposit", entry("files/deposit.tif", b"Scan of the deposit")))
        files.writestr("files/deposit.tif", b"Scan of the deposit")
    service = push.Service(old)
    try:
        answers = [
            service.push("/theses", push.page(push.record(99, "Pushed"))),
            service.push("/inbox", feeds.rss([feeds.item(1, pubDate=None)])),
            service.push("/gazette", escenic.document(escenic.item("pushed", needs=["story"]))),
            service.push("/deposits", package.getvalue(), type="application/zip"),
        ]
    finally:
        code = service.stop()
    assert ([answer.status for answer in answers], code) == ([200] * 4, 0), service.log


def _leave_work_undone(old):
    result = old.haywain("undo", "undone", "--set", 2)
    assert result.code == 0, result.text
    _put_document(old, "queued", QUEUED_SET)
    old.run("waiting", "night", "--queue-only")
    _put_document(old, "unread")


def _provider(count, **options):
    provider = Provider(**options)
    for number in range(count):
        provider.put(number, f"Title {number}")
    provider.tick(days=3)
    return provider


def _put_document(workspace, name, folder=BATCH_SET):
    scan = f"Scan of {name}".encode()
    workspace.write(f"{folder}/files/{name}.tif", scan)
    workspace.write(f"{folder}/mets/new/{name}.xml", mets(name.title(), entry(f"file:{name}.tif", scan)))


def _known_ids(workspace):
    """Those with source bytes, which the release does not keep for a document that it could not read."""
    ids, unread = set(), ("FETCH_FAILED", "UNREADABLE")
    for name in (file.parent.name for file in workspace.output.glob("*/records.jsonl")):
        problems = [id for id, one in workspace.problems(name).items() if one["reason"] not in unread]
        ids |= {(name, id) for id in [*workspace.records(name), *problems]}
    return ids


def put_manifest(web, number, title, id=None):
    web.routes[f"/m/{number}"] = iiif.with_etag(iiif.manifest(id or f"{web.url}/m/{number}", title))


def list_manifests(web, numbers):
    web.routes["/collection"] = iiif.with_etag(iiif.collection([f"{web.url}/m/{n}" for n in numbers]))


def put_feed(web, day, numbers):
    web.routes["/feed"] = feeds.rss(feeds.item(n, guid=f"{day}-{n}", pubDate=None) for n in numbers)


def put_export(workspace, *more, weather_section="weather"):
    elements = [
        '<section source="x" sourceid="s-news" name="News" unique-name="news"/>',
        escenic.item("story", needs=["ford"]),
        escenic.picture("ford", "images/ford.png", keys='dbid="17"'),
        escenic.item("forecast", home=weather_section),
        escenic.item("outlook", needs=["forecast"]),
    ]
    workspace.write("export/items.xml", escenic.document(*elements, *more))


def objects(workspace):
    """By PID."""
    return Ocfl(workspace.output / "repository").objects()


def statuses(workspace):
    workspace.haywain("status")  # which tells of any upgrade, on standard error
    result = workspace.haywain("status", "--json")
    assert result.code == 0, result.text
    return {status["source"]: status for status in json.loads(result.text)}
