"""Seeded fuzzing of parsing and repair."""

from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain import xml
from haywain.batch import parse_json
from haywain.errors import Unreadable
from haywain.files import safe_name
from nodes.sources.oai.mapping import map_record
from nodes.sources.oai.pages import read_page
from tests.support.oai import Provider

PROVIDER = Provider(3)
PAGE = PROVIDER.envelope(PROVIDER._ListRecords({"verb": "ListRecords", "metadataPrefix": "oai_dc"})).encode()
PIECES = [
    b"&",
    b"<",
    b">",
    b"&#0;",
    b"&#xD800;",
    b"&x;",
    b"\xff",
    b"\x00",
    b"<!--",
    b"<![CDATA[",
    b"<?x ?>",
    b"<!---->",
]
TEXT = st.text(st.characters(min_codepoint=32, max_codepoint=0x10FFEF, exclude_categories=["Cs", "Cn"]))


@settings(max_examples=1500)
@given(
    st.lists(
        st.tuples(st.integers(0, len(PAGE)), st.integers(0, 40), st.sampled_from([b"", *PIECES])), max_size=4
    )
)
def test_a_damaged_page_is_read_or_refused(edits):
    page = PAGE
    for start, length, piece in edits:
        page = page[:start] + piece + page[start + length % 3 * length :]
    with suppress(Unreadable):
        for item in read_page(page).items:
            if item.state == "ok":
                assert xml.parse(item.raw) is not None
                assert map_record(item).id == item.id


@given(st.integers(0, len(PAGE) - 1))
def test_a_page_that_is_cut_off_is_never_accepted(length):
    with pytest.raises(Unreadable):
        read_page(PAGE[:length])


@given(TEXT, st.sampled_from([b"& ", b"\x01", b"\xe9 ", b"&nbsp;", b"&#11;", b"< "]))
def test_a_repair_touches_no_other_text(text, spot):
    document = xml.read(b"<r><a>" + spot + b"</a><b>" + escape(text).encode() + b"</b></r>")
    damaged, sound = document.root
    assert (sound.text or "") == text
    assert document.repairs_in(damaged) and not document.repairs_in(sound)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "iso-8859-1", "cp1252"])
def test_encodings_and_blank_lines_make_no_difference(encoding):
    declared = encoding.removesuffix("-sig")
    assert (
        xml.read(f'\r\n<?xml version="1.0" encoding="{declared}"?><r>é</r>'.encode(encoding)).root.text == "é"
    )


@given(st.text())
def test_no_identifier_can_name_a_file_elsewhere(identifier):
    name = safe_name(identifier)
    assert name.replace("-", "").isalnum() and name.isascii() and len(name) < 100
    assert name.lower() != safe_name(identifier + "x").lower()


def test_a_named_dtd_is_never_read(tmp_path):
    dtd, file = tmp_path / "own.dtd", tmp_path / "document.xml"
    dtd.write_text('<!ENTITY e "private"><!ATTLIST r c CDATA "private">')
    file.write_text(f'<!DOCTYPE r SYSTEM "{dtd.as_uri()}"><r b="&e;"><a>&e;</a></r>')
    assert xml.to_bytes(xml.read(file.read_bytes()).root) == b'<r b="&amp;e;"><a>&amp;e;</a></r>'
    with suppress(Unreadable):
        assert not any(b"private" in xml.to_bytes(element) for element in xml.stream(file))


WARNING = b"<br />\n<b>Warning</b>: Undefined key in <b>/srv/oai.php</b> on line <b>12</b><br />\n"
NOTICES = [
    WARNING,
    b"Notice: x < 3 & y\n",
    b"<!-- served -- in 0.1 s by <cache> -->",
    b"\x00\x00\xff",
    b"<font size='1'><table><tr><td>Deprecated</td></tr></table></font>",
    b"<!DOCTYPE html><html><body><script>a<bc</script><h1>Oops</h1></body></html>",
]


@pytest.mark.parametrize("notice", NOTICES)
@pytest.mark.parametrize("layout", [b"%(n)b%(d)b%(r)b", b"%(d)b%(n)b%(r)b", b"%(d)b%(r)b%(n)b%(n)b"])
def test_notices_around_the_root_are_passed_over(notice, layout):
    declaration, root = b'<?xml version="1.0" encoding="koi8-r"?>', "<r><rec>мир & 1</rec></r>"
    document = xml.read(layout % {b"n": notice, b"d": declaration, b"r": root.encode("koi8-r")})
    assert document.root[0].text == "мир & 1"
    assert "outside the document" in document.repairs_in(document.root[0])[-1]


@given(st.integers(0, len(PAGE) - 1), st.sampled_from([b"", *NOTICES]), st.sampled_from([*NOTICES, PAGE]))
def test_no_repair_accepts_a_page_that_is_cut_off(length, before, after):
    cut = PAGE[:length].replace(b"xmlns:dc=", b"xmlns:xx=")
    if after != PAGE or b"<OAI-PMH " in cut:
        with pytest.raises(Unreadable):
            read_page(before + cut + after)


@pytest.mark.parametrize(
    "data",
    [
        b"<r><rec/></r><r><rec/></r>",
        b"<r><rec/></r><rec>lost</rec>",
        b"<div><rec>first of many</rec>",
        b"end</rec><rec>last of many</rec>",
        b'{"error": "<r>no</r>"}',
        WARNING,
        WARNING + b'<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>',
    ],
)
def test_only_notices_are_ever_left_out(data):
    with pytest.raises(Unreadable):
        xml.read(data)


@pytest.mark.parametrize(
    ("spot", "mended"),
    [
        ('<?xml version="1.0" encoding="UTF-8"?><t/>', "<t/>"),
        ('\ufeff<?xml version="1.0"?><!DOCTYPE t SYSTEM "t.dtd"><t/>', "<t/>"),
        ("<dc:t>x</dc:t>", '<dc:t xmlns:dc="http://purl.org/dc/elements/1.1/">x</dc:t>'),
        ("<t own:a='>'/>", '<t xmlns:own="urn:own" own:a="&gt;"/>'),
        ("<new:t><new:u/></new:t>", '<new:t xmlns:new="urn:undeclared:new"><new:u/></new:t>'),
    ],
)
def test_stray_markup_is_mended_in_its_record_alone(spot, mended):
    other = '<b xmlns:own="urn:own"><![CDATA[<?xml version="1.0"?><no:tag>]]></b>'
    document = xml.read(f"<r>{other}<a>{spot}</a></r>".encode())
    sound, damaged = document.root
    assert xml.to_bytes(damaged).decode() == f"<a>{mended}</a>"
    assert xml.to_bytes(sound) == xml.to_bytes(xml.parse(other))
    assert document.repairs_in(damaged) and not document.repairs_in(sound)


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("ISO-8859-1", "cp1252", "“é”"),
        ("gb2312", "gbk", "朱镕基"),
        ("us-ascii", "utf-8", "é"),
        ("utf-16", "utf-8", "é"),
        ("ISO-8859-1", "utf-8-sig", "é"),
        ("utf-16", "utf-16", "é"),
        ("utf-16", "utf-16-be", "é"),
    ],
)
def test_a_stream_is_decoded_as_a_whole_document_is(tmp_path, label, encoding, text):
    data = f'\n<?xml version="1.0" encoding="{label}"?><r><a>{text * 30_000}</a></r>'.encode(encoding)
    (path := tmp_path / "file.xml").write_bytes(data)
    assert [element.text for element in xml.stream(path)] == [None, text * 30_000]
    assert xml.read(data).root[0].text == text * 30_000


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b'<?xml version="1.0" encoding="cp850x"?><r/>', "unknown encoding"),
        (b"<r><a>\xe9 </a></r>", "byte 6 is not valid"),
        (b"<r><a><no:b/></a></r>", "prefix no"),
        (b"<r><a>", "not well-formed"),
        (b"<r><a>x</b></r>", "not well-formed"),
        (b"<r><a><b>x", "not well-formed"),
        (b"", "not well-formed"),
    ],
)
def test_a_stream_hands_out_nothing_that_is_damaged(tmp_path, data, told):
    (path := tmp_path / "file.xml").write_bytes(data)
    with pytest.raises(Unreadable, match=told):
        for element in xml.stream(path):
            assert element.tag == "r"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_json_in_utf16_needs_no_byte_order_mark(encoding):
    assert parse_json('{"a": "é"}'.encode(encoding)) == {"a": "é"}


@pytest.mark.parametrize("length", [1, 100_000])
def test_a_cdata_section_that_runs_on_into_a_later_record_is_refused(tmp_path, length):
    data = b"<l><r><d><![CDATA[%b</d></r><r><d><![CDATA[Whole]]></d></r></l>" % (b"x" * length)
    (path := tmp_path / "list.xml").write_bytes(data)
    assert not xml.is_well_formed(data)
    with path.open("rb") as file:
        for reading in (map(xml.read, [data]), xml.stream(path), xml.growing_tree(file)):
            with pytest.raises(xml.Malformed, match="in <d> is cut off"):
                list(reading)


@pytest.mark.parametrize("text", ["<script>//<![CDATA[ a //]]&gt;</script>", "<d>a</d><d><![CDATA[", "a</d>"])
def test_a_cdata_section_may_hold_markup(text):
    assert xml.read(f"<l><d><![CDATA[{text}]]></d><d><![CDATA[b]]></d></l>".encode()).root[0].text == text
