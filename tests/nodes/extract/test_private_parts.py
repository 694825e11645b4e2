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
COLUMNS = "id,title,5410_a,5411_a,852$x,866,541\n1,Map,secret,shown 1,secret,$ashown 2$xsecret,1\\$ashown 3\n"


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


@pytest.mark.parametrize(
    "value",
    [
        "LEADER 00000nam a2200000 a 4500\n541 0  $asecret\n  secret\n541 1  $ashown\n852    $aA$xsecret",
        "245 10 Map\n541 0  secret\n583 secret\n541 1  shown",
        "245 10 |a Map 541 0_ |a secret 590 __ |a shown 852 __ |b A |x secret",
        "000000001 5410  L $$asecret\n000000001 5411  L $$ashown",
        "500 ## ‡a shown\n561 ‡a secret",
        {"541": "0\\$asecret", "583": "secret", "561": "1\\$aA;0\\$asecret", "590": "\\\\$ashown"},
        {"541": ["0 $asecret", "1 $ashown"], "880": "  $6541-01$aA", "541a": "secret"},
        {"541": {"ind1": "0", "a": "secret"}, "561": {"a": "secret"}, "583": {"ind1": "1", "a": "shown"}},
        {"852": ["|ashown|xsecret", "‡aA ‡xsecret"], "Note (852$x)": "secret", "852|x": "secret"},
        {"MARC 541": "secret", "541 Source": "secret", "f583_a": "secret", "1541": "shown"},
        [
            {"tag": "541", "indicators": ["0", "\\"], "content": "$a secret"},
            {"tag": "852", "indicators": ["0", "\\"], "content": "$a shown $x secret"},
            {"tag": "583", "subfields": [{"code": "a", "value": "secret"}]},
            {"tag": "852", "ind1": " ", "subfields": {"a": "A", "x": "secret"}},
        ],
        "Bought for 590 $ or 541 $300, shown",
    ],
    ids=range(12),
)
def test_other_shapes_and_indicators_that_cannot_be_read(workspace, value):
    text = outputs(workspace, "json", in_json(value))
    assert "secret" not in text and "shown" in text


def test_a_filter_sees_a_private_column(workspace):
    table = "id,title,590a\n1,Map,Staff only\n2,Plan,secret\n3,View,Torn;Staff only\n"
    assert "secret" not in outputs(workspace, "table", table, split=";", exclude={"590a": "Staff only"})
    assert list(workspace.records()) == ["2"]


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
