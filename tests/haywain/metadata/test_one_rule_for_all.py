"""The same misleading link, date or name, in each format that can hold it."""

import orjson
import pytest

from haywain.batch import Item
from haywain.decoding import REPAIR, REPAIR_MARK, decode
from haywain.metadata.feeds.mapping import map_item
from haywain.metadata.final_checks import drop_life_dates, tidy_names
from haywain.metadata.generic import json_fields, summarise_fields
from haywain.metadata.identifiers import normalised
from haywain.record import Record
from nodes.sources.iiif.mapping import map_manifest
from tests.haywain.metadata.test_rules_across_formats import DATACITE, DC, MODS, from_binary

MANIFEST, PAGE, OTHER = "https://x.org/iiif/17/manifest", "https://x.org/item/1", "https://y.org/a/2"
SPANS = "<span>A Bee</span><span>C Dee</span>"
ESCAPED = SPANS.replace("<", "&lt;")


def manifest(metadata, **properties):
    pairs = [{"label": label, "value": value} for label, value in metadata.items()]
    return map_manifest(Item(MANIFEST, orjson.dumps(properties | {"metadata": pairs}), base=MANIFEST))


def row(**members):
    summarise_fields(record := Record("x", fields=json_fields(members)), {})
    tidy_names(record)
    return record


@pytest.mark.parametrize(
    "label", ["Wikipedia", "Artist biography", "Online exhibition", "Online shop", "Read about Monet", "Zqx"]
)
def test_a_link_to_something_else_loses(described, label):
    for permalink, url in (({"Permalink": PAGE}, PAGE), ({}, MANIFEST)):
        assert manifest({"Link": f'<a href="{OTHER}">{label}</a>'} | permalink).url == url
        assert manifest(permalink, related={"@id": OTHER, "label": label}).url == url
    assert from_binary(f"856 40 $u {OTHER} $y {label}", f"856 40 $u {PAGE} $y Permalink").url == PAGE
    urls = f'<url displayLabel="{label}">{OTHER}</url><url>{PAGE}</url>'
    assert described(MODS(f"<location>{urls}</location>")).url == PAGE
    assert row(link=OTHER, permalink=PAGE).url == PAGE


def test_a_shared_number_ties_a_link_to_its_manifest():
    assert manifest({}, related={"@id": "https://y.org/17", "label": "Zqx"}).url == "https://y.org/17"


@pytest.mark.parametrize(
    "other",
    [
        "https://scienti.minciencias.gov.co/cvlac/visualizador/generarCurriculoCv.do?cod_rh=1",
        "http://buscatextual.cnpq.br/buscatextual/visualizacv.do?id=K1",
        "http://dx.doi.org/10.13039/501100000780",
    ],
)
def test_a_cv_or_a_funder_is_not_the_work(described, other):
    assert described(DC(f"<dc:identifier>{other}</dc:identifier>")).url is None
    assert described(MODS(f"<identifier>{other}</identifier>")).url is None
    assert from_binary(f"856 40 $u {other}").url is None
    assert row(identifier=other).url is None
    assert row(url=[other, PAGE]).url == PAGE
    assert normalised(other) is None


@pytest.mark.parametrize(
    ("name", "date", "is_life"),
    [
        ("Monet, Claude, 1840-1926", "1840/1926", True),
        ("Claude Monet (Paris 1840 - 1926 Giverny)", "1840/1926", True),
        ("Monet, Claude, 1840-1926", "1890/1926", False),
        ("Mill, Ann, active 1840-1880", "1840/1880", False),
        ("Vatican Council (1962-1965)", "1962/1965", False),
    ],
)
def test_a_life_does_not_date_the_work(name, date, is_life):
    drop_life_dates(record := Record("x", date=date, fields={"artist": [name]}))
    assert record.date == (None if is_life else date)


@pytest.mark.parametrize(("made", "date"), [("1650", "1650"), ("2013", "2014-05-03T10:11:12Z")])
def test_a_timestamp_yields_to_a_much_older_date(described, made, date):
    stamp = "2014-05-03T10:11:12Z"
    for text in (
        DC(f"<terms:created>{made}</terms:created><terms:issued>{stamp}</terms:issued>"),
        MODS(f"<originInfo><dateIssued>{stamp}</dateIssued><dateCreated>{made}</dateCreated></originInfo>"),
        DATACITE(
            f'<dates><date dateType="Issued">{stamp}</date><date dateType="Created">{made}</date></dates>'
        ),
    ):
        assert described(text).date == date
    assert row(issued=stamp, date_created=made).date == date


@pytest.mark.parametrize(
    ("line", "count"),
    [("Boston, Massachusetts", 1), ("Paris, France", 1), ("Woolf, Virginia", 2), ("Roe, D.C.", 2)],
)
def test_a_place_below_a_name_is_no_creator(line, count):
    assert len(manifest({"Creator": f"Smith, John<br>{line}"}).fields["creator"]) == count


def test_false_is_no_name():
    tidy_names(record := manifest({"Creator": False}))
    assert "creator" not in record.fields
    assert row(author=False).fields == {"other.author": ["false"]}


def test_adjoining_spans_are_two_names(described):
    item = map_item(Item("x", f"<item><author>{ESCAPED}</author></item>".encode()))
    assert item.fields["author"] == row(author=SPANS).fields["author"] == ["A Bee", "C Dee"]
    assert described(DC(f"<dc:creator>{ESCAPED}</dc:creator>")).fields["creator"] == ["A Bee", "C Dee"]
    assert described(MODS(f"<name><namePart>{ESCAPED}</namePart></name>")).fields["creator"] == [
        "A Bee; C Dee"
    ]


@pytest.mark.parametrize("within", ["{}", "<source>{}</source>"])
def test_an_author_without_a_name_is_not_the_feeds(within):
    author = within.format("<author><email>guest@b.org</email></author>")
    entry = f'<entry xmlns="http://www.w3.org/2005/Atom"><title>T</title>{author}</entry>'
    assert "author" not in map_item(Item("x", entry.encode(), context={"author": ["Owner"]})).fields


@pytest.mark.parametrize(
    ("data", "text"),
    [("Война и мир".encode()[:-1], "Война и ми\ufffd"), (b"Caf\xc3", "Caf\ufffd"), (b"Caf\xe9", "Café")],
)
@pytest.mark.parametrize("around", ["<a>%s</a>", '["%s"]', "1,%s\n", "\x1fa%s\x1e"])
def test_a_character_that_was_cut_is_not_read_as_another(data, text, around):
    assert (
        decode(around.encode() % data, default="utf-8", errors=REPAIR).replace(REPAIR_MARK, "")
        == around % text
    )


@pytest.mark.parametrize(
    ("rest", "title"),
    [(" ; Son of Kong", "King Kong ; Son of Kong"), (" / by RKO", "King Kong"), (" (DVD)", "King Kong")],
)
def test_words_after_the_medium_stay_in_the_title(rest, title):
    assert from_binary(f"245 10 $a King Kong $h [videorecording]{rest}").title == title


@pytest.mark.parametrize("title", ["<<A>> history", "<<I>> promessi sposi", "<A >cidade", "<<Li>> romanz"])
def test_an_article_in_brackets_is_no_tag(title):
    assert manifest({}, label=title).title == row(title=title).title == title


@pytest.mark.parametrize("label", ["MARC record", "User guide", "Information about the author"])
def test_a_link_beside_the_work_is_never_its_url(label):
    assert from_binary("245 00 $a T", f"856 40 $u {OTHER} $z {label}").url is None


@pytest.mark.parametrize("text", ["c2019", "C 2019"])
def test_a_date_of_copyright_is_not_approximate(text):
    assert manifest({"Copyright date": text}).date == row(copyright_date=text).date == "2019"


@pytest.mark.parametrize(
    ("label", "text", "date"),
    [
        ("Era", "B.C.", "-1199"),
        ("Era", "AH", None),
        ("Era", "Medieval", "1200"),
        ("Date qualifier", "ca.", "1200~"),
        ("Date qualifier", "questionable", "1200?"),
        ("Date qualifier", "before", "../1200"),
        ("Date qualifier", "exact", "1200"),
    ],
)
def test_a_date_is_read_with_its_era_and_qualifier(label, text, date):
    fields = {"Date": "1200", label: text}
    assert manifest(fields).date == row(**fields).date == date
