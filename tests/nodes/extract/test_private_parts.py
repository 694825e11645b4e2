"""What a format marks as private stays so, whatever holds it."""

import json
from xml.sax.saxutils import escape

import pytest
from lxml import etree

from haywain.metadata.description import describe
from haywain.record import Record

FIELDS = [
    ("541", "0", {"6": "880-01", "a": "secret"}),
    ("541", "1", {"6": "880-02", "a": "shown 1"}),
    ("852", " ", {"a": "shown 2", "x": "secret"}),
    ("880", " ", {"6": "541-01/(N", "a": "secret"}),
    ("880", " ", {"6": "541-02/(N", "a": "shown 3"}),
]
MARCXML = "<record>{}</record>".format(
    "".join(
        f'<datafield tag="{tag}" ind1="{first}" ind2=" ">'
        + "".join(f'<subfield code="{code}">{text}</subfield>' for code, text in parts.items())
        + "</datafield>"
        for tag, first, parts in FIELDS
    )
)
KEYED = [
    {tag: {"ind1": first, "subfields": [{code: text} for code, text in parts.items()]}}
    for tag, first, parts in FIELDS
]
TAGGED = [
    {
        "@tag": tag,
        "@ind1": first,
        "subfield": [{"#text": text, "@code": code} for code, text in parts.items()],
    }
    for tag, first, parts in FIELDS
]
ARRAYS = [[tag, first, " ", *(one for pair in parts.items() for one in pair)] for tag, first, parts in FIELDS]
MNEMONIC = [
    f"={tag}  {first} " + "".join(f"${code}{text}" for code, text in parts.items())
    for tag, first, parts in FIELDS
]
INVENIO = {
    "5410_": [{"a": "secret"}],
    "5411_": {"a": "shown 1"},
    "852__": {"a": "shown 2", "x": ["secret"]},
    "500__": {"x": "shown 3"},
}
COLUMNS = "id,title,5410_a,5411_a,852$x,866,541\n1,Map,secret,shown 1,secret,$ashown 2$xsecret,shown 3\n"


def outputs(workspace, kind, content, **keys):
    workspace.write("in", content)
    workspace.source(type=kind, path="in", load=["json", "mods"], **keys).run()
    files = [*(workspace.output / "s").glob("*.jsonl"), *(workspace.output / "s").rglob("*.xml")]
    return "".join(file.read_text() for file in files)


def in_json(value):
    return json.dumps([{"id": 1, "title": "Map", "marc": value}])


@pytest.mark.parametrize(
    ("kind", "content", "selector"),
    [
        ("xml", f'<bib id="1"><title>Map</title>{MARCXML}</bib>', "."),
        ("xml", f'<bib id="1"><title>Map</title><marc>{escape(MARCXML)}</marc></bib>', "marc"),
        ("json", in_json([f'<?xml version="1.0" encoding="UTF-16"?>{MARCXML}']), "marc"),
        ("json", in_json({"fields": KEYED}), "marc"),
        ("json", in_json({"datafield": TAGGED}), "marc"),
        ("table", f"id\ttitle\tmarc\n1\tMap\t{MARCXML}\n", "marc"),
        ("json", in_json(ARRAYS), "marc"),
        ("json", in_json("\r\n".join(MNEMONIC)), "marc"),
        ("json", in_json(MNEMONIC[:3] + MNEMONIC[4:]), "marc"),
        ("xml", f'<bib id="1"><title>Map</title><marc>{" ".join(MNEMONIC)}</marc></bib>', "marc"),
        ("json", in_json(INVENIO), "marc"),
        ("table", COLUMNS, "866"),
        ("json", in_json([*ARRAYS, {"linked": ARRAYS}, MARCXML, *KEYED]), "marc"),
    ],
    ids=range(13),
)
def test_marc_within_another_record(workspace, kind, content, selector):
    keys = {"records": "/*"} if kind == "xml" else {}
    text = outputs(workspace, kind, content, fields={"picked": selector}, **keys)
    assert "secret" not in text and all(f"shown {number}" in text for number in (1, 2, 3))


@pytest.mark.parametrize(
    "value",
    [
        MARCXML[:-5],
        "00049nam a2200037 a 4500541001100000\x1e0 \x1fasecret\x1e\x1d",
        "00049nam a2200037 a 4500541001100000#30;0 #31;asecret#30;#29;",
    ],
    ids=["cut", "iso", "vufind"],
)
def test_marc_that_cannot_be_taken_apart_is_left_out(workspace, value):
    assert "secret" not in outputs(workspace, "json", in_json(value))
    assert workspace.titles() == {"1": "Map"}


EAD = """<ead><eadheader audience="internal"><eadid url="https://example.org/e">e</eadid><p>secret</p></eadheader>
<archdesc><did><unittitle>Papers <name audience="internal">secret</name>of Ann</unittitle></did><dsc>
<c id="open"><unittitle>Letters</unittitle><note audience="Internal">secret</note></c>
<c id="closed" audience="internal"><c id="within"><unittitle>secret</unittitle></c></c>
</dsc></archdesc></ead>"""


def test_internal_parts_of_a_finding_aid(workspace):
    assert "secret" not in outputs(workspace, "xml", EAD)
    [record] = workspace.records().values()
    assert (record["title"], record["url"]) == ("Papers of Ann", "https://example.org/e")


def test_internal_components_are_no_records(workspace):
    assert "secret" not in outputs(workspace, "xml", EAD, records="//c")
    assert list(workspace.records()) == ["open"]


def test_an_internal_finding_aid_is_empty_and_inactive():
    describe(
        record := Record("e"), etree.fromstring(EAD.replace("<archdesc", '<archdesc audience="internal"'))
    )
    assert record.inactive and not record.fields
