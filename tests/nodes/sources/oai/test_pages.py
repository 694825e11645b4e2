"""A page that is cut into records without a tree reads as it would with one."""

from hypothesis import given, settings
from hypothesis import strategies as st

from haywain import xml
from haywain.errors import Unreadable
from nodes.sources.oai.pages import _read_plain_list, _read_tree

NAMESPACE = "http://www.openarchives.org/OAI/2.0/"
HEADER = "<header{}><identifier>{}</identifier><datestamp>2020-01-01</datestamp>{}</header>"
INNER = f"<record>{HEADER.format('', 'inner', '')}<metadata><a/></metadata></record>"


def mostly(usual, *others):
    return st.sampled_from([usual] * 4 * len(others) + list(others))


records = st.builds(
    lambda tag, status, id, sets, payload, after: (
        f"<{tag}>{HEADER.format(status, id, sets)}{payload}</{tag.split()[0]}>{after}"
    ),
    mostly("record", 'record id="a"', "o:record"),
    mostly("", ' status="deleted"', ' status="Deleted"'),
    mostly("é:1", " a\n", "a&amp;b", "", "a\r\nb"),
    mostly("", "<setSpec> a </setSpec>\n<setSpec>b</setSpec>", "<setSpec/>", "<setSpec> </setSpec>"),
    mostly(
        "<metadata> <o:a>x</o:a></metadata>",
        *("", "<metadata/>", "<metadata><!--x--></metadata>", "<metadata><record><a/></record></metadata>"),
        *(f"<metadata>{INNER}</metadata>", f"<metadata><a><![CDATA[{INNER}]]></a></metadata>"),
        *("<metadata><a>R&D</a></metadata>", "<metadata><dc:a/></metadata>", "<metadata><a></metadata>"),
        "<metadata><a>&nbsp;</a></metadata>",
    ),
    mostly("\n", "", "text", f"<!--{INNER}-->", "<resumptionToken>early</resumptionToken>"),
)
pages = st.builds(
    lambda start, around, records, end: (
        f'{start}<OAI-PMH xmlns="{NAMESPACE}" xmlns:o="{NAMESPACE}">{around.format("".join(records))}{end}'
    ).encode(),
    mostly("", '<?xml version="1.0" encoding="ISO-8859-1"?>', '<!DOCTYPE a SYSTEM "a">', "Notice: "),
    mostly(
        '<ListRecords>{}<resumptionToken completeListSize="9">t</resumptionToken></ListRecords>',
        *("<ListRecords><!--{}--></ListRecords>", "<GetRecord>{}</GetRecord>", "<error>{}</error>"),
    ),
    st.lists(records, max_size=3),
    mostly("</OAI-PMH>", ""),
)


def contents(page):
    documents = [item.raw and xml.to_bytes(xml.parse(item.raw)) for item in page.items]
    headers = [(item.id, item.datestamp, item.state, item.repairs or None) for item in page.items]
    return documents, headers, page.sets, page.token, page.size, page.nameless, page.errors


def test_both_ways_agree():
    plain = []

    @settings(max_examples=1500)
    @given(pages)
    def compare(body):
        if page := _read_plain_list(body):
            plain.append(body)
            try:
                assert contents(page) == contents(_read_tree(body, None))
            except Unreadable as error:
                raise AssertionError(body) from error

    compare()
    assert len(plain) > 50


def test_marc_whose_leader_says_so_is_a_deletion():
    marc = "<metadata><record xmlns='urn:marc'><leader>00000{}am a2200000 a 4500</leader></record></metadata>"
    listed = "".join(f"<record>{HEADER.format('', one, '')}{marc.format(one)}</record>" for one in "ndcd")
    body = f'<OAI-PMH xmlns="{NAMESPACE}"><ListRecords>{listed}</ListRecords></OAI-PMH>'.encode()
    assert [item.state for item in _read_tree(body, None).items] == ["ok", "deleted"] * 2
