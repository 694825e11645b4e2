"""A manifest's date, page and thumbnail."""

import orjson
import pytest

from haywain.batch import Item
from nodes.sources.iiif.mapping import map_manifest
from tests.support.iiif import collection

SITE = "https://example.org"
ADDRESS, SERVICE = f"{SITE}/iiif/1/manifest", f"{SITE}/image-api/1"
V1, V2 = "http://library.stanford.edu/iiif/image-api/1.1/compliance.html#", "http://iiif.io/api/image/2/"
SIZES = [{"width": 800, "height": 400}, {"width": 100, "height": 50}, {"width": 250, "height": 125}]


def mapped(metadata=(), **properties):
    pairs = [{"label": label, "value": value} for label, value in metadata]
    return map_manifest(Item(ADDRESS, orjson.dumps(properties | {"metadata": pairs}), base=ADDRESS))


@pytest.mark.parametrize("label", ["Artist dates", "Author's dates", "Lebensdaten", "Date de naissance"])
def test_a_life_is_not_the_date_of_the_work(label):
    assert mapped([(label, "1790-1862"), ("Date", "1835")]).date == "1835"
    assert mapped([(label, "1790-1862"), ("Created by", "Mill, Ann, 1790-1862")]).date is None


@pytest.mark.parametrize(("made", "date"), [("2021", "1987"), ("1950", "1950")])
def test_a_work_is_not_made_after_it_was_published(made, date):
    assert mapped([("Date created", made), ("Published", "1987")]).date == date


@pytest.mark.parametrize("label", ["Date de mise en ligne", "Date (AH)", "Date of donation", "Metadata date"])
def test_an_unknown_label_does_not_date_the_work(label):
    assert mapped([(label, "1280"), ("Date", "1650")]).date == "1650"
    assert mapped([(label, "1280")]).date is None


@pytest.mark.parametrize(
    ("labels", "date"),
    [
        (("Start date", "End date"), "1850/1860"),
        (("earliestDate", "latestDate"), "1850/1860"),
        (("Date (not before)", "Date (not after)"), "1850/1860"),
        (("Date from", "Shelf"), "1850/"),
        (("Excavation start date", "Date d'édition"), "1860"),
        (("From", "To"), None),
    ],
)
def test_two_labels_may_hold_one_range(labels, date):
    assert mapped(zip(labels, ("1850", "1860"), strict=True)).date == date


@pytest.mark.parametrize(
    ("nav_date", "date"),
    [
        ("1835-01-01T00:00:00Z", "1835"),
        ("1835-01-01:T00:00:00Z", "1835"),
        ("1835-06-01T00:00:00Z", "1835-06"),
        ("1835-01-21T00:00:00+01:00", "1835-01-21"),
        ("0001-01-01T00:00:00Z", None),
    ],
)
def test_nav_date_claims_no_more_than_it_knows(nav_date, date):
    assert mapped(navDate=nav_date).date == date


@pytest.mark.parametrize(
    "properties",
    [
        {"homepage": [{"id": "/1.pdf"}, {"id": "/item/1"}]},
        {"related": ["/1.pdf", f"{SITE}/", "/iiif/2/manifest", "/item/1"]},
        {"rendering": [{"@id": "/get/1"}, {"@id": "/item/1", "format": "text/html"}]},
        {"related": "https://doi.org/10.5555/1", "metadata": [("Permalink", f"{SITE}/item/1")]},
        {"metadata": [("Item URL", '<a href="/item/1">See it</a>')]},
        {"metadata": [("", '<a href="/item/1">View in the gallery</a>')]},
    ],
)
def test_the_url_is_the_page_for_people(properties):
    record = mapped(**properties)
    assert (record.url, record.fields["manifest"]) == (f"{SITE}/item/1", [ADDRESS])


def test_without_a_page_the_url_is_the_manifest():
    metadata = [("Rights URL", f"{SITE}/terms"), ("Source", '<a href="/about">Us</a>')]
    assert mapped(metadata, related="/1.pdf", rendering="/get/1").url == ADDRESS


@pytest.mark.parametrize(
    ("service", "path"),
    [
        ({"profile": f"{V1}level1"}, "/full/200,/0/native.jpg"),
        ({"profile": f"{V2}level2.json"}, "/full/200,/0/default.jpg"),
        ({"profile": [f"{V2}level0.json", {"supports": ["sizeByW"]}]}, "/full/200,/0/default.jpg"),
        ({"profile": f"{V2}level0.json", "sizes": SIZES}, "/full/250,/0/default.jpg"),
        ({"profile": f"{V2}level0.json"}, "/whole.jpg"),
        ({"type": "ImageService3", "profile": "level0", "sizes": SIZES}, "/full/250,125/0/default.jpg"),
        ({"type": "ImageService3", "profile": "level1"}, "/full/200,/0/default.jpg"),
        ({"type": "ImageService3", "profile": "level1", "width": 90}, "/full/max/0/default.jpg"),
    ],
)
def test_a_thumbnail_follows_the_version_and_level_of_its_service(service, path):
    login = {"@id": f"{SITE}/login", "profile": "http://iiif.io/api/auth/1/login"}
    image = {"@id": f"{SERVICE}/whole.jpg", "service": [login, {"@id": SERVICE, **service}]}
    record = mapped(sequences=[{"canvases": [{"images": [{"resource": image}]}]}])
    assert record.fields["thumbnail"] == [SERVICE + path]


def test_a_thumbnail_that_is_only_a_service_becomes_an_image():
    thumbnail = {"@id": SERVICE, "service": {"@id": SERVICE, "profile": f"{V2}level1.json"}}
    assert mapped(thumbnail=thumbnail).fields["thumbnail"] == [f"{SERVICE}/full/200,/0/default.jpg"]


def test_a_thumbnail_from_the_collection_follows_its_changes(library):
    (url,) = library.add([1])
    for listed, thumbnail in [
        ({"thumbnail": "/a.jpg"}, f"{library.web.url}/a.jpg"),
        ({"thumbnail": [{"id": f"{SITE}/b.jpg"}]}, f"{SITE}/b.jpg"),
        ({}, f"{SITE}/page.jpg"),
    ]:
        library.routes["/top"] = collection() | {"manifests": [{"@id": url, **listed}]}
        for _ in range(2):
            library.run()
            assert library.workspace.records()[url]["fields"]["thumbnail"] == [thumbnail]
        assert library.web.requests[-1].headers["If-None-Match"]


def test_a_json_file_that_is_not_json_says_so(library):
    library.workspace.write("list.JSON", "\n".join(library.add([1, 2])))
    library.workspace.source(type="iiif", path="list.JSON")
    library.run(expect=1)
    assert "list.JSON is not" in library.workspace.summary()["cause"]
    assert not library.fetched()


def test_control_characters_are_mended_as_in_xml():
    record = mapped([("No\0te", "a\x07b")], label={"en": ["Ti\0des\x1b\x0bof\x08 Kent"]})
    assert (record.title, record.fields["note"]) == ("Tides of Kent", ["ab"])


@pytest.mark.parametrize(
    ("metadata", "date"),
    [
        ([("Date", {"ar": ["1234"], "en": ["1819"]})], "1819"),
        ([("Date", {"fa": ["1350"], "en": ["ca. 1970"]})], "1970~"),
        ([("Date", {"ar": ["1234"], "en": ["1234 AH"]})], None),
        ([("Date", {"ar": ["1234"], "en": ["1234"]})], None),
        ([("Date", {"ar": ["1234"]})], None),
        ([("Date", {"ar": ["1234 م"]})], "1234"),
        ([("Date", {"ar": ["1920"]})], "1920"),
        ([("Start date", {"ar": ["1234"], "en": ["1819"]})], "1819/"),
        ([("Date", "1234"), ("Gregorian date", "1819")], "1819"),
    ],
)
def test_a_hijri_year_is_not_taken_for_a_gregorian_one(metadata, date):
    assert mapped(metadata).date == date


@pytest.mark.parametrize(
    ("metadata", "nav_date", "date"),
    [
        ([("Date", "undated")], "2019-05-06T10:11:12Z", None),
        ([("Date", "Ming dynasty")], "1400-01-01T00:00:00Z", None),
        ([("Published", "[n.d.]")], "1900-01-01T00:00:00Z", None),
        ([("Published", "London")], "1900-05-06T00:00:00Z", "1900-05-06"),
        ([("Date", "03/04/1920")], "1920-04-03T00:00:00Z", "1920-04-03"),
        ([], "1970-01-01T00:00:00Z", None),
        ([], "1969-12-31T19:00:00-05:00", None),
        ([], "1969-12-31T00:00:00Z", "1969-12-31"),
    ],
)
def test_nav_date_counts_only_where_nothing_speaks_against_it(metadata, nav_date, date):
    assert mapped(metadata, navDate=nav_date).date == date


@pytest.mark.parametrize(
    ("label", "value", "values"),
    [
        ("author", "<b>Mill, Ann</b>;<br>Roe, J.", ["Mill, Ann", "Roe, J."]),
        ("subject", "<ul><li>Hay</li><li>Carts</li></ul>", ["Hay", "Carts"]),
        ("artist", "Ann Mill<br/>(1790-1862)<br/>Roe", ["Ann Mill (1790-1862); Roe"]),
        ("artist", "Ann Mill\nDutch, 1790-1862", ["Ann Mill, Dutch, 1790-1862"]),
        ("artist", "Mill, Ann<br>Dutch, 1790-1862", ["Mill, Ann, Dutch, 1790-1862"]),
        ("artist", ["Ann Mill", "British, b. 1950", "Roe"], ["Ann Mill, British, b. 1950", "Roe"]),
        ("artist", "Ann\nSouth Netherlandish, active 1450", ["Ann, South Netherlandish, active 1450"]),
        ("artist", "Giorgione\nTitian, 1488-1576", ["Giorgione; Titian, 1488-1576"]),
        ("artist", "Roe\nFrench, D. C., 1850-1931", ["Roe; French, D. C., 1850-1931"]),
        ("author", "Mill, Ann<br>van Roe, J.", ["Mill, Ann", "van Roe, J."]),
        ("author", "Ann Mill;<br>Jo Roe", ["Ann Mill", "Jo Roe"]),
        ("author", "<ul><li>Ann Mill<br>Miller</li><li><p>Roe</p></li></ul>", ["Ann Mill; Miller", "Roe"]),
        ("author", "<span>Ann Mill</span><span>Jo Roe</span>", ["Ann Mill", "Jo Roe"]),
        ("author", "<p>Mill, Ann</p><p>Professor of History</p>", ["Mill, Ann; Professor of History"]),
        ("author", "College of Kent,\nWye. School of\nArt", ["College of Kent, Wye. School of Art"]),
        ("language", "Latin\nDutch", ["Latin", "Dutch"]),
        ("note", "One<br/>Two", ["One\nTwo"]),
    ],
)
def test_each_line_of_a_list_is_a_value(label, value, values):
    assert mapped([(label, value)]).fields[label] == values


@pytest.mark.parametrize(
    ("own_id", "fetched_from"),
    [
        ("http://localhost:8080/manifest", ADDRESS),
        ("https://gone.example.org/manifest", ADDRESS),
        (ADDRESS, "http://10.0.0.5:8080/manifest"),
        (ADDRESS, "https://cdn.example.org/1.json?Expires=1&Signature=a"),
    ],
)
def test_the_manifest_is_cited_at_an_address_that_others_can_open(own_id, fetched_from):
    links = {"related": "http://localhost/item/1", "thumbnail": "http://127.0.0.1:8182/1.jpg"}
    record = map_manifest(Item(own_id, orjson.dumps(links), base=fetched_from))
    assert (record.id, record.url, record.fields["manifest"]) == (own_id, ADDRESS, [ADDRESS])
    assert "thumbnail" not in record.fields


@pytest.mark.parametrize(
    "properties",
    [
        *({"homepage": [{"id": SITE + path}]} for path in ("/", "/en/", "/de/index.html", "/?lang=en")),
        {"related": {"@id": "/digital", "label": "Kent Library"}, "attribution": "Kent Library"},
        {"homepage": [{"id": "/library"}], "provider": [{"homepage": [{"id": "/library/"}]}]},
    ],
)
def test_the_providers_front_page_is_not_the_url(properties):
    assert mapped(**properties).url == ADDRESS


def test_the_providers_name_may_label_the_items_page():
    assert mapped(related={"@id": "/item/1", "label": "Kent"}, attribution="Kent").url == f"{SITE}/item/1"


def test_a_link_without_a_scheme_is_no_relative_path():
    assert mapped(related="www.example.net/item/1").url == ADDRESS
    assert mapped(related="example.org/item/1").url == f"{SITE}/item/1"


def test_a_homepage_with_an_unknown_label_yields_to_a_permalink():
    homepage = {"id": f"{SITE}/en/", "format": "text/html", "label": "Leiden University Libraries"}
    assert mapped([("Permalink", f"{SITE}/item/1")], homepage=homepage).url == f"{SITE}/item/1"


def test_a_link_to_a_register_is_no_name():
    value = f'<a href="{SITE}/goethe">Goethe</a> <a href="https://viaf.org/viaf/1">VIAF</a>'
    assert mapped([("Creator", value)]).fields["creator"] == ["Goethe"]


def test_a_tiff_is_no_thumbnail():
    canvas = {"items": [{"items": [{"body": {"id": f"{SITE}/a.tif", "format": "image/tiff"}}]}]}
    assert "thumbnail" not in mapped(items=[canvas]).fields


def test_a_nav_date_that_may_be_of_either_year_gives_no_date():
    assert mapped(navDate="1849-12-31T23:00:00Z").date is None


@pytest.mark.parametrize(
    ("tags", "field"), [("es", "publisher"), ("pt-BR", "publisher"), ("es en", "editor"), ("none", "editor")]
)
def test_a_spanish_editor_is_a_publisher(tags, field):
    assert mapped([({tag: ["Editor"] for tag in tags.split()}, "Emecé")]).fields[field] == ["Emecé"]
