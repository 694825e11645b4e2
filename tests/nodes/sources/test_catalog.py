"""One source of each driver and paging style in a real aggregator's catalog, and samples of real services."""

import json

import pytest
import yaml
from lxml import etree

from tests.support.web import Reply

COUNT = 7
NUMBERS = range(COUNT)


def page(start, size=3):
    return NUMBERS[int(start) : int(start) + size]


def each(template, numbers):
    return "".join(template.replace("#", str(number)) for number in numbers)


def objects(numbers):
    return [{"id": number, "title": f"Work {number}"} for number in numbers]


def feed(request):
    start = (int(request.query.get("paged", 1)) - 1) * 3
    numbers = page(start) if "paged" in request.query else NUMBERS
    items = each("<item><guid>#</guid><title>Work #</title></item>", numbers)
    return Reply(f"<rss><channel><title>News</title>{items}</channel></rss>", 200 if numbers else 404)


def gallica(request):
    record = (
        '<srw:record><srw:recordData><oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:identifier>#</dc:identifier>'
        "<dc:title>Work #</dc:title></oai_dc:dc></srw:recordData></srw:record>"
    )
    records = each(record, page(int(request.query["startRecord"]) - 1))
    return (
        '<srw:searchRetrieveResponse xmlns:srw="http://www.loc.gov/zing/srw/">'
        f"<srw:numberOfRecords>{COUNT}</srw:numberOfRecords><srw:records>{records}</srw:records>"
        "</srw:searchRetrieveResponse>"
    )


def library_cloud(request):
    record = (
        '<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Work #</title></titleInfo>'
        "<recordInfo><recordIdentifier>#</recordIdentifier></recordInfo></mods>"
    )
    return (
        f'<results xmlns="http://api.lib.harvard.edu/v2/item"><pagination><numFound>{COUNT}</numFound>'
        f"</pagination><items>{each(record, page(request.query['start']))}</items></results>"
    )


def newcastle(request):
    start = int(request.query["resumptionToken"])
    token = f"<resumptionToken>offset={start + 3}</resumptionToken>" if start + 3 < COUNT else ""
    items = each("<item><node_id>#</node_id><title>Work #</title></item>", page(start))
    return f"<response>{items}{token}</response>"


def openn(request):
    if request.path.endswith(".html"):
        return "<html>" + each(
            '<p><a href="/Data/#.html">Browse</a> <a href="/Data/#.xml">TEI XML</a>', NUMBERS
        )
    return (
        '<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc><titleStmt>'
        f"<title>Work {request.path[6]}</title></titleStmt></fileDesc></teiHeader></TEI>"
    )


def brooklyn(request):
    if request.headers["api_key"] != "the key":
        return Reply("Who are you?", 401)
    if "offset" in request.query:
        return {"data": [{"id": number} for number in page(request.query["offset"])]}
    return {"message": None, "data": objects([int(request.path[-1])])[0]}


def rows(request):
    return "id,title\n" + each("#,Work #\n", NUMBERS[:3] if request.query["page"] == "1" else NUMBERS[3:])


def hathi(request):
    if request.path == "/cgi/mb":
        return "htid\tht_bib_key\n" + each("v1.#\t#\nv2.#\t#\n", NUMBERS)
    record = (
        '<collection xmlns="http://www.loc.gov/MARC21/slim"><record><leader>00000ntm a2200000 a 4500</leader>'
        '<datafield tag="245" ind1="0" ind2="0"><subfield code="a">Work #</subfield></datafield>'
        "</record></collection>"
    )
    return each(record, [request.path.removesuffix(".xml")[-1]])


# The catalog's file, its source, a stand-in for the provider, and the entry with HOST for the provider's.
SOURCES = [
    ("aims", "aims", feed, "{type: xml, url: HOST/feed, records: .//item, id: .//guid}"),
    ("shahre_farang", "english", feed, "{type: xml, url: 'HOST/en/feed/?paged={page}', records: .//item}"),
    ("bnf", "ideo", gallica, "{type: xml, url: 'HOST/SRU?operation=searchRetrieve&version=1.2&query=ideo'}"),
    (
        "harvard",
        "scw",
        library_cloud,
        """
        type: xml
        url: HOST/v2/items?q=SCW2016.*&limit={limit}&start={offset}
        page_size: 250
        namespaces: {h: "http://api.lib.harvard.edu/v2/item"}
        records: //mods:mods
        total: /h:results/h:pagination/h:numFound
        """,
    ),
    (
        "newcastle",
        "gertrude-bell",
        newcastle,
        """
        type: xml
        url: HOST/export?resumptionToken={token}
        first_token: 0
        next: substring-after(//resumptionToken, '=')
        records: .//item
        id: .//node_id
        """,
    ),
    (
        "openn",
        "muslim_world",
        openn,
        """
        type: xml
        url: HOST/html/muslimworld_contents.html
        records: //a[.='TEI XML']
        detail: "{id}"
        """,
    ),
    (
        "met",
        "egyptian",
        lambda request: {"totalResults": COUNT, "results": objects(page(request.query["offset"]))},
        """
        type: json
        url: HOST/api/collection/collectionlisting?department=10&perPage={limit}&offset={offset}
        records: results
        total: totalResults
        """,
    ),
    (
        "loc",
        "abdul-hamid-books",
        lambda request: {
            "pagination": {"total": 3},
            "content": {"results": objects(page(3 * int(request.query["sp"]) - 3))},
        },
        """
        type: json
        url: HOST/collections/abdul-hamid-ii-books/?c=100&fo=json&sp={page}
        records: content.results
        total_pages: pagination.total
        """,
    ),
    (
        "brooklyn",
        "near-east-egyptian",
        brooklyn,
        """
        type: json
        url: HOST/api/v2/collection/5/object?limit={limit}&offset={offset}
        page_size: 25
        headers_env: {api_key: BROOKLYN_KEY}
        records: data
        detail: HOST/api/v2/object/{id}
        detail_record: data
        """,
    ),
    ("yale", "babylonian", rows, "{type: table, url: ['HOST/a.csv?page=1', 'HOST/a.csv?page=2']}"),
    (
        "mcgill",
        "manuscripts",
        hathi,
        """
        type: table
        url: HOST/cgi/mb?c=466077623;source=hathifiles;a=download
        id: ht_bib_key
        detail: HOST/Record/{id}.xml
        """,
    ),
]


def harvest(workspace, check_mods, keys, expect=0):
    workspace.source(**keys, load=["json", "mods"]).run(expect=expect)
    documents = list(workspace.output.glob("s/mods/*.xml"))
    assert len(documents) == len(workspace.records())
    for document in documents:
        check_mods(etree.parse(document))
    return workspace.records()


@pytest.mark.parametrize(("file", "name", "provider", "entry"), SOURCES, ids=[one[0] for one in SOURCES])
def test_a_source_takes_a_few_lines(
    workspace, serve, corpus, check_mods, monkeypatch, file, name, provider, entry
):
    """The catalog's own field paths go along unchanged, where they are for this syntax."""
    monkeypatch.setenv("BROOKLYN_KEY", "the key")
    keys = yaml.safe_load(entry.replace("HOST", serve({"*": provider}).url))
    assert len(yaml.safe_dump({name: keys}).splitlines()) <= 15
    theirs = yaml.safe_load((corpus / f"catalog/{file}.yaml").read_text())["sources"][name]["metadata"][
        "fields"
    ]
    if keys["type"] != "table":
        keys["fields"] = {field: one["path"] for field, one in theirs.items()}
        declared = (pair for one in theirs.values() for pair in (one.get("namespace") or {}).items())
        keys["namespaces"] = dict(declared) | keys.get("namespaces", {})
    records = harvest(workspace, check_mods, keys)
    assert sorted(record["title"] for record in records.values()) == [f"Work {number}" for number in NUMBERS]


def test_the_library_of_congress(workspace, corpus, check_mods):
    file = corpus / "apis/loc-collection-page.json"
    keys = {"type": "json", "path": str(file), "records": "content.results"}
    assert "has a next page" in workspace.source(**keys).run(expect=1).text
    records = harvest(workspace, check_mods, keys | {"next": ""})
    listed = json.loads(file.read_bytes())["content"]["results"]
    assert {id: (one["title"], one["url"]) for id, one in records.items()} == {
        one["id"]: (" ".join(one["title"].split()), one["url"]) for one in listed
    }
    first = records["http://www.loc.gov/item/2017498321/"]
    assert (first["date"], first["fields"]["language"]) == ("18XX", ["arabic", "persian"])
    added = workspace.haywain("add", file, "--name", "again").text
    assert "results[*]" in added and "id: $.id" in added and first["title"] in added


def test_library_cloud(workspace, serve, corpus, check_mods):
    web = serve({"*": (corpus / "apis/librarycloud-page.xml").read_bytes()})
    keys = {"type": "xml", "url": web.url, "records": "//items/*", "id": ".//mods:title"}
    assert harvest(workspace, check_mods, keys, expect=1)["Title 1"]["title"] == "Title 1"
    assert "announce 19,206 records but holds 1" in workspace.summary()["cause"]


def test_hathitrust(workspace, serve, corpus, check_mods):
    files = {f"/{file.name}": file.read_bytes() for file in corpus.glob("apis/hathitrust-*")}
    url = serve(files).url
    keys = {"type": "table", "url": f"{url}/hathitrust-collection.tsv", "id": "ht_bib_key"}
    records = harvest(workspace, check_mods, keys | {"detail": url + "/hathitrust-{id}.xml"})
    assert set(records) == {"5245329", "2583088"}
    assert "Maslak al-iʻtidāl" in records["5245329"]["title"] and records["2583088"]["date"].startswith(
        "1623"
    )
    workspace.configure({"x": {"type": "xml", "url": f"{url}/hathitrust-2583088.xml"}}).run()
    assert workspace.records("x")["002583088"]["fields"] == records["2583088"]["fields"]
