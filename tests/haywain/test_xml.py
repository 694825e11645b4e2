"""Seeded fuzzing of parsing and repair."""

from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain import xml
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
