"""Titles, names, abstracts and addresses in which two conventions meet."""

from xml.sax.saxutils import escape

import pytest

from tests.support.marc import marc

UNIMARC = "100 ## $a 19990101d1987####m##y0frey50######ba"
PAGE, PDF = "https://example.org/cdm/ref/collection/c/id/1", "https://example.org/bitstream/1/2/a.pdf"


def dc(name, *texts):
    return "<oai_dc:dc>" + "".join(f"<dc:{name}>{text}</dc:{name}>" for text in texts) + "</oai_dc:dc>"


@pytest.mark.parametrize(
    "address",
    [
        "https://example.org/bitstream/1/2/license.txt?sequence=2",
        "https://example.org/bitstream/1/2/a.pdf.txt",
        "http://www.worldcat.org/oclc/123",
        "https://example.org/special/ordering.html",
        "https://example.org/oai?verb=GetRecord&amp;identifier=1",
        "http://purl.org/coar/resource_type/c_6501",
        "http://kant_1784",
    ],
)
def test_an_address_that_is_not_the_items_is_never_its_url(described, address):
    urls = [described(dc("identifier", address, *others)).url for others in ([], [PDF], [PAGE])]
    assert urls == [None, PDF, PAGE]


def test_a_page_with_a_number_comes_first(described):
    assert described(dc("identifier", "https://example.org/special/", PAGE)).url == PAGE


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("<p>CO<sub>2</sub> &amp; hay.</p><p>Mills.</p>", "CO₂ & hay.\nMills."),
        ("Hay &amp; mills", "Hay & mills"),
        ("For n <k where k=3 and m> 2", "For n <k where k=3 and m> 2"),
    ],
)
def test_html_in_an_abstract(described, written, text, plain):
    datacite = (
        '<resource xmlns="http://datacite.org/schema/kernel-4"><descriptions>'
        f'<description descriptionType="Abstract">{escape(text)}</description></descriptions></resource>'
    )
    for record in map(described, (dc("description", escape(text)), datacite)):
        assert record.fields["description"] == written(record)("abstract") == [plain]


@pytest.mark.parametrize("encode", [str, escape])
def test_ruby_text_is_no_part_of_a_title(described, encode):
    assert (
        described(dc("title", encode("<ruby>漢字<rp>(</rp><rt>かんじ</rt><rp>)</rp></ruby>"))).title == "漢字"
    )


@pytest.mark.parametrize("agent", ["", '<Agent rdf:about="#a"/>'])
@pytest.mark.parametrize(
    "creator", ['<dc:creator rdf:resource="#a"/>', '<dc:creator><Agent rdf:about="#a"/></dc:creator>']
)
def test_a_link_to_no_name_is_no_name(described, written, creator, agent):
    record = described(
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<ProvidedCHO rdf:about="#c"><dc:title>Hay</dc:title>{creator}</ProvidedCHO>{agent}</rdf:RDF>'
    )
    assert (record.fields.get("creator"), record.fields["creator_resource"]) == (None, ["#a"])
    assert written(record)("name") == []


@pytest.mark.parametrize(
    ("subfields", "title"),
    [
        ("$a [Mill $h [graphic]].", "[Mill]"),
        ("$a [Mill $h [graphic]] : $b a view", "[Mill] : a view"),
        ("$a [Mill : $b a view / $c by Ann Lee]", "[Mill : a view]"),
        ("$a Mill $h [graphic : $b a view].", "Mill : [a view]"),
    ],
)
def test_a_bracket_in_what_a_title_leaves_out(described, subfields, title):
    assert described(marc(f"245 00 {subfields}")).title == title


def test_a_bracket_in_what_a_name_leaves_out(described):
    assert described(marc("245 00 $a Hay", "100 1# $a [Lee, Ann, $e author]")).fields["creator"] == [
        "[Lee, Ann]"
    ]


@pytest.mark.parametrize(
    ("title", "name", "expected"),
    [
        ("<<La >>*storia", "710 02 $a *Università degli *studi", ("La storia", "Università degli studi")),
        ("1: La *storia", "700 #1 $a De_Amicis $b , Edmondo", ("1: La storia", "De Amicis, Edmondo")),
        ("M*A*S*H", "700 #1 $a Madame de ***", ("M*A*S*H", "Madame de ***")),
    ],
)
def test_the_filing_marks_of_sbn(described, title, name, expected):
    record = described(marc(UNIMARC, f"200 1# $a {title}", name))
    assert (record.title, *record.fields["creator"]) == expected
