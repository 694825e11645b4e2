"""From a manifest to a record."""

import random

import orjson
import pytest
from lxml import etree

from haywain.batch import Item
from nodes.sources.iiif.mapping import map_manifest
from nodes.sources.iiif.shapes import id_of, is_next_page, kind_of, members_of, read_iiif
from tests.support.iiif import collection, manifest, with_etag
from tests.support.web import Reply

BASE = "https://example.org/iiif/1/manifest"


def mapped(**properties):
    return map_manifest(Item(BASE, orjson.dumps(properties), base=BASE))


@pytest.mark.parametrize(
    "label",
    [
        "A <i>map</i>\n of Cork",
        {"@value": "A map of Cork"},
        [{"@value": "Léarscáil", "@language": "ga"}, {"value": "A map of Cork", "language": "en-IE"}],
        {"ga": ["Léarscáil"], "none": ["A map of Cork"]},
        {"true": ["", "A map of Cork"]},
    ],
)
def test_every_form_of_label(label):
    assert mapped(label=label).title == "A map of Cork"


def test_metadata_keeps_repeats_languages_and_links():
    pairs = [
        ("Subject", "Maps"),
        ({"ga": ["Ábhar"], "en": ["Subject"]}, {"none": ["Ports"], "ga": ["Calafoirt"]}),
        ("Date Statement", "one<br/>two"),
        ("Full text", False),
        ("Blank", ""),
        ("", '<a href="/record?a=1&amp;b=2">Our record</a>'),
    ]
    assert mapped(metadata=[{"label": label, "value": value} for label, value in pairs]).fields == {
        "subject": ["Maps", "Ports"],
        "subject@ga": ["Calafoirt"],
        "date_statement": ["one\ntwo"],
        "full_text": ["false"],
        "unlabelled": ["Our record"],
        "unlabelled_link": ["https://example.org/record?a=1&b=2"],
        "manifest": [BASE],
    }


@pytest.mark.parametrize(
    ("metadata", "date"),
    [
        ({"Date digitized": "2013", "Date of origin": "1009–1010"}, "1009/1010"),
        ({"Accession date": "1950", "Candidate": "1800"}, "1010-05-02"),
        ({"Date": "unknown"}, None),
    ],
)
def test_the_date_is_that_of_the_work(metadata, date):
    pairs = [{"label": label, "value": value} for label, value in metadata.items()]
    assert mapped(metadata=pairs, navDate="1010-05-02T00:00:00Z").date == date


@pytest.mark.parametrize(
    ("canvas", "body", "thumbnail"),
    [
        ({"thumbnail": [{"id": "/t.jpg"}]}, {"id": "/i.jpg"}, "/t.jpg"),
        ({}, {"id": "/i.jpg", "service": [{"id": "/i/", "profile": "level1"}]}, "/i/full/200,/0/default.jpg"),
        ({}, {"id": "/i.jpg", "service": [{"id": "/i", "profile": "level0"}]}, "/i.jpg"),
        ({}, {"type": "Choice", "items": [{"id": "/i.jpg"}]}, "/i.jpg"),
        ({}, {"id": "/film.mp4", "type": "Video"}, None),
    ],
)
def test_the_first_canvas_gives_a_thumbnail(canvas, body, thumbnail):
    record = mapped(items=[{"type": "Canvas", "items": [{"items": [{"body": body}]}], **canvas}])
    assert record.fields.get("thumbnail") == (thumbnail and [f"https://example.org{thumbnail}"])


def test_the_url_is_a_page_for_people_and_never_a_script():
    assert mapped(homepage=[{"id": "../page"}]).url == "https://example.org/iiif/page"
    assert mapped(related="javascript:go()", rendering={"@id": "/a.pdf"}).url == BASE


CHILDREN = {
    "v2-collection-biblissima": 12,
    "v2-collection-bsb-paged-page": 250,
    "v2-collection-contentdm-site": 89,
    "v2-collection-contentdm": 63,
    "v2-collection-harvard-duplicates": 1,
    "v2-collection-nlw": 65,
    "v2-collection-princeton-members": 2,
    "v2-collection-scta": 205,
    "v2-collection-villanova-bottom": 9,
    "v2-collection-villanova-empty": 0,
    "v2-collection-wellcome-members": 4,
    "v3-collection-aub-range": 2,
    "v3-collection-northwestern-nested": 10,
    "v3-collection-northwestern": 3,
}


def test_the_kind_and_members_of_each_corpus_file(corpus):
    documents = {file.stem: read_iiif(file.read_bytes()) for file in (corpus / "iiif").glob("*.json")}
    assert [name for name, document in documents.items() if kind_of(document) != name.split("-")[1]] == []
    for name, count in CHILDREN.items():
        members = [member for member in members_of(documents[name]) if not is_next_page(*member)]
        assert len(members) == count, name


def test_the_corpus_of_manifests(corpus, library, workspace, mods_schema):
    files = {file.stem: file.read_bytes() for file in (corpus / "iiif").glob("*-manifest-*.json")}
    library.routes |= {f"/{name}": body for name, body in files.items()} | {"/top": collection(files)}
    library.configure(load=["json", "mods"])
    library.run()
    records = workspace.records()
    of = {name.replace("-manifest", ""): records[id_of(orjson.loads(body))] for name, body in files.items()}
    assert [name for name, record in of.items() if not record["title"]] == ["v2-no-label"]
    assert all(record["fields"]["thumbnail"] for record in of.values())
    assert len(of["v2-bodleian"]["fields"]["subject"]) == 8
    assert {"title@en", "title@ar", "title@fr"} <= of["v3-aub"]["fields"].keys()
    assert of["v2-sbb"]["date"] == "1747"
    assert of["v2-wdl"]["fields"]["rendering"][0] == f"{library.web.url}/media/3083/service/3083_1.pdf"
    assert of["v2-wellcome-empty-licence"]["fields"].get("license") is None
    assert of["v3-hamilton"]["title"].startswith("Letter from Alexander Hamilton")
    assert of["v2-artic"]["fields"]["description_top@en"][0].startswith("In his best-known")
    documents = list((workspace.output / "s/mods").glob("*.xml"))
    assert len(documents) == len(files)
    for document in documents:
        mods_schema.assertValid(etree.parse(document))


ODD = [
    None,
    True,
    0,
    1.5,
    "",
    " ",
    "\0x",
    "<a href='",
    "http://[",
    "x" * 300,
    [],
    {},
    [[]],
    [None],
    {"@id": 1},
]
KEYS = "@id id @type type label value @value metadata items sequences canvases images resource body service"
KEYS += " thumbnail rendering related navDate manifests collections members first next total en"


def garbled(choose, value):
    if choose.random() < 0.08:
        return choose.choice([*ODD, [value], {choose.choice(KEYS.split()): value}])
    if isinstance(value, dict):
        extra = {choose.choice(KEYS.split()): choose.choice(ODD)} if choose.random() < 0.2 else {}
        return {key: garbled(choose, inner) for key, inner in value.items()} | extra
    return [garbled(choose, inner) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(2))
def test_garbled_documents_each_get_an_outcome(workspace, seed):
    choose = random.Random(seed)
    for number in range(250):
        pairs = [{"label": {"en": ["Date"]}, "value": ["1900", {"@value": f"<b>{number}</b>"}]}]
        whole = manifest(f"urn:{number}", f"M{number}", metadata=pairs, rendering=[{"@id": "a"}])
        whole = whole if number % 10 else collection([f"{number + 1}.json"], [f"{number + 10}.json"])
        workspace.write(f"in/{number}.json", orjson.dumps(garbled(choose, whole)))
    workspace.source(type="iiif", path="in", load=["json", "mods"]).run(expect=1)
    assert {problem["reason"] for problem in workspace.problems().values()} == {"FETCH_FAILED"}
    assert workspace.summary()["status"] == "incomplete"
    assert sum(workspace.counts().values()) >= 200
    assert len(workspace.records()) == workspace.counts()["new"] > 150


@pytest.mark.parametrize("private", [1, 2])
@pytest.mark.parametrize("also", [{}, {"label": "Closed"}, {"sequences": []}], ids=str)
def test_one_private_copy_of_a_manifest_keeps_its_record_out(library, workspace, private, also):
    def harvest(access, listed=(1, 2), **more):
        for number in (1, 2):
            own = {"attribution": access} | more if number == private else {"attribution": "open"}
            library.routes[f"/m/{number}"] = with_etag(manifest("urn:m", "M") | own)
        library.routes["/top"] = collection([*library.add([0]), *map(library.url, listed)])
        for _ in range(2):
            library.run()
        assert workspace.counts().keys() <= {"unchanged", "excluded", "duplicate"}
        return library.titles()

    library.configure(exclude={"attribution": "restricted"}, retries=0)
    assert harvest("open") == ["M", "M0"]
    assert harvest("restricted", **also) == ["M0"]
    library.routes[f"/m/{private}"] = Reply(status=500)
    library.run(expect=1)
    assert library.titles() == ["M0"]
    assert harvest("open") == ["M", "M0"]
    assert harvest("restricted") == ["M0"]
    assert harvest("restricted", [3 - private]) == ["M", "M0"]
