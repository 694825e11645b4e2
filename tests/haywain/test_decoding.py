"""Bytes become the text that their author wrote, however they are labelled."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haywain import xml
from haywain.decoding import decode
from haywain.errors import Unreadable
from tests.support.web import Reply

CASES = [  # title, real encoding, declared, in the header
    ("Grüße aus Gießen", "utf-8", "ISO-8859-1", "utf-8"),
    ("Grüße aus Gießen", "utf-8", "UTF-8", "ISO-8859-1"),
    ("Grüße aus Gießen", "utf-8", None, "ISO-8859-1"),
    ("Grüße aus Gießen", "utf-8", "US-ASCII", None),
    ("Grüße aus Gießen", "utf-8", "UTF-16", None),
    ("Grüße aus Gießen", "utf-8", "UTF-8", "no-such-charset"),
    ("Grüße aus Gießen", "utf-8-sig", "ISO-8859-1", "ISO-8859-1"),
    ("Grüße aus Gießen", "utf-16", "UTF-16", "utf-8"),
    ("“Grüße” – 5 €", "cp1252", "ISO-8859-1", None),
    ("Летопись", "cp1251", "windows-1251", "utf-8"),
    ("Летопись", "cp1251", None, "windows-1251"),
    ("Летопись", "koi8-r", "windows-1251", "koi8-r"),
    ("古籍善本目录", "gbk", "utf-8", "gbk"),
    ("朱镕基文集", "gbk", "gb2312", None),
    ("㈱髙島屋", "cp932", "Shift_JIS", None),
    ("古文書", "iso2022_jp", None, "ISO-2022-JP"),
    ("똠방각하", "cp949", "EUC-KR", None),
    ("หอสมุด", "cp874", "windows-874", None),
]


def feed(title, declared):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    item = f"<item><guid>1</guid><title>{title}</title></item>"
    return f'{declaration}<rss version="2.0"><channel>{item}</channel></rss>'


@pytest.mark.parametrize(("title", "encoding", "declared", "header"), CASES)
def test_a_title_is_harvested_as_written(workspace, serve, title, encoding, declared, header):
    headers = {"Content-Type": f"text/xml; charset={header}"} if header else {}
    web = serve({"/": Reply(feed(title, declared).encode(encoding), headers=headers)})
    workspace.source(type="rss", url=web.url).run()
    assert list(workspace.titles().values()) == [title]
    assert "repaired" not in workspace.counts()


@pytest.mark.parametrize("header", [None, "utf-8", "iso-8859-1"])
def test_a_stray_byte_is_repaired_without_garbling_the_rest(header):
    document = xml.read("<r><a>Köln, Gießen \ufffd</a><b>caf".encode() + b"\xe9</b></r>", header)
    assert [element.text for element in document.root] == ["Köln, Gießen \ufffd", "café"]
    assert [bool(document.repairs_in(element)) for element in document.root] == [False, True]


def test_html_within_xml_does_not_choose_its_encoding():
    data = '\n<?xml version="1.0"?><r><meta charset="koi8-r"/>é</r>'.encode()
    assert xml.read(data).root[0].tail == "é"


@pytest.mark.parametrize("label", ["klingon", "base64", "iso-2022-kr"])
def test_an_unknown_encoding_is_named(label):
    with pytest.raises(Unreadable, match=f"unknown encoding, '{label}'"):
        xml.read(feed("A", label).encode())


@given(st.text(st.characters(min_codepoint=32, codec="utf-8", exclude_characters="\ufeff")), st.data())
def test_unicode_reads_back_as_itself(text, data):
    encoding = data.draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    header = data.draw(st.sampled_from([None, "utf-8", "latin1", "gbk"]))
    assert decode(text.encode(encoding), header, default="utf-8", errors="strict") == text
