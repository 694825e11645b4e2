"""The URL and the thumbnail of each format."""

import pytest

from haywain.batch import Item
from nodes.sources.oai.mapping import map_record

SITE = "https://example.org"
PAGE, PDF, DOI, SMALL = f"{SITE}/id/eprint/3/", f"{SITE}/a.pdf", "https://doi.org/10.1000/1", f"{SITE}/small"
MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'.format
OPENAIRE = '<resource xmlns="http://namespace.openaire.eu/schema/oaire/">{}</resource>'.format
METS = '<mets xmlns="http://www.loc.gov/METS/" xmlns:dv="http://dfg-viewer.de/">{}</mets>'.format
ESE = '<record xmlns="http://www.europeana.eu/schemas/ese/">{}</record>'.format
EDM = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns:ore="http://www.openarchives.org/ore/terms/" xmlns:skos="http://www.w3.org/2004/02/skos/core#"
xmlns="http://www.europeana.eu/schemas/edm/">{}</rdf:RDF>""".format


def dc(**fields):
    elements = (f"<dc:{name}>{text}</dc:{name}>" for name, texts in fields.items() for text in texts)
    return f"<oai_dc:dc>{''.join(elements)}</oai_dc:dc>"


def location(*urls):
    return MODS(f"<location>{''.join(f'<url {label}>{url}</url>' for label, url in urls)}</location>")


@pytest.mark.parametrize(
    ("description", "url"),
    [
        (dc(relation=[PAGE], identifier=["Writer, A. (2020) Eels."]), PAGE),
        (dc(relation=[PAGE], identifier=[f"{PAGE}1/counts.xlsx"]), PAGE),
        (dc(relation=[DOI, PAGE], identifier=[f"{PAGE}1/paper.pdf", DOI]), PAGE),
        (dc(relation=[f"{SITE}/3/"], identifier=[f"{SITE}/3/1/README"]), f"{SITE}/3/"),
        (dc(relation=[PAGE], identifier=[f"{SITE}/17"]), f"{SITE}/17"),
        (dc(relation=[f"{SITE}/"], identifier=[PDF]), PDF),
        (dc(relation=[f"{SITE}/collection"]), None),
        (dc(identifier=[PDF, DOI, f"{SITE}/17/manifest", f"{SITE}/17"]), f"{SITE}/17"),
        (dc(identifier=[PDF, "doi:10.1000/1"]), DOI),
        (dc(identifier=[f"{SITE}/17/thumbnail.jpg"]), None),
        (location(('access="raw object"', SMALL), ("", PDF), ("", PAGE)), PAGE),
        (location(('note="iiif-manifest"', SMALL), ('displayLabel="Contents"', SITE), ("", PAGE)), PAGE),
        (location(('usage="primary"', PDF), ('access="object in context"', PAGE)), PAGE),
        (MODS(f"<identifier>{DOI}</identifier><identifier>{PAGE}</identifier>"), PAGE),
        (OPENAIRE('<identifier identifierType="Handle">1/2</identifier>'), "https://hdl.handle.net/1/2"),
        (OPENAIRE(f"<identifier>urn:x:1</identifier><file>{SMALL}</file>"), SMALL),
        (METS(f"<amdSec><dv:presentation>{PAGE}</dv:presentation></amdSec>"), PAGE),
        (ESE(f"<dc:identifier>{SITE}/x</dc:identifier><isShownAt>{PAGE}</isShownAt>"), PAGE),
        (ESE(f"<isShownBy>{SMALL}</isShownBy><type>TEXT</type>"), SMALL),
    ],
)
def test_the_url_is_the_page_for_people(described, description, url):
    assert described(description).url == url


@pytest.mark.parametrize(
    ("field", "number", "page"), [("relation", "17", f"{SITE}/17/"), ("identifier", "1/17", f"{SITE}/1/17")]
)
def test_the_providers_own_page_ends_as_the_oai_identifier_does(field, number, page):
    values = f"<identifier>https://publisher.example/a</identifier><{field}>{page}</{field}>"
    raw = f'<record><metadata><dc xmlns="http://purl.org/dc/elements/1.1/">{values}</dc></metadata></record>'
    assert map_record(Item(f"oai:example.org:{number}", raw.encode())).url == page


@pytest.mark.parametrize(
    ("description", "thumbnail"),
    [
        (dc(identifier=[PAGE], description=[f"{SITE}/thumbnail.jpg"]), f"{SITE}/thumbnail.jpg"),
        (dc(identifier=[PAGE, f"{SITE}/getthumbnail/1"]), f"{SITE}/getthumbnail/1"),
        (dc(identifier=[PAGE], relation=[f"vignette : {SMALL}"]), SMALL),
        (location(('access="preview"', SMALL)), SMALL),
        (location(('displayLabel="Thumbnail"', SMALL)), SMALL),
        (OPENAIRE(f'<file objectType="thumbnail">{SMALL}</file>'), SMALL),
        (METS(f'<fileGrp USE="THUMBS"><file><FLocat xlink:href="{SMALL}"/></file></fileGrp>'), SMALL),
        (ESE(f"<object>{SMALL}</object><isShownAt>{PAGE}</isShownAt>"), SMALL),
        (f'<DIDL>{dc(title=["Eels"])}<Resource ref="{PDF}.jpg"/></DIDL>', f"{PDF}.jpg"),
        (
            f"""<metadata xmlns="http://www.lyncode.com/xoai"><element name="bundles"><element name="bundle">
            <field name="name">THUMBNAIL</field><element name="bitstreams"><element name="bitstream">
            <field name="url">{SMALL}</field></element></element></element></element></metadata>""",
            SMALL,
        ),
    ],
)
def test_each_format_gives_its_thumbnail(described, written, description, thumbnail):
    record = described(description)
    assert record.fields["thumbnail"] == [thumbnail]
    assert record.url != thumbnail
    mods = written(record)
    assert mods(f"location/url[.='{thumbnail}']/@*")[0].lower() in ("preview", "thumbnail")
    assert not mods("abstract")


def test_edm_gives_the_values_of_the_work_and_not_of_its_context(described, written):
    record = described(
        EDM(f"""<WebResource rdf:about="{PDF}"><dc:title>Scan</dc:title><terms:created>2015</terms:created>
        </WebResource><Agent rdf:about="#a"><skos:prefLabel>Halley</skos:prefLabel><dc:date>1656</dc:date>
        </Agent><TimeSpan rdf:about="#t"><begin>1705</begin><end>1706</end></TimeSpan>
        <ProvidedCHO rdf:about="#o"><dc:title>Comets</dc:title><dc:creator rdf:resource="#a"/>
        <dc:date rdf:resource="#t"/></ProvidedCHO><ore:Aggregation><dataProvider>A library</dataProvider>
        <isShownAt rdf:resource="{PAGE}"/><isShownBy rdf:resource="{PDF}"/><object rdf:resource="{SMALL}"/>
        <provider>A hub</provider><rights rdf:resource="{SITE}/licence"/></ore:Aggregation>""")
    )
    assert (record.title, record.date, record.url) == ("Comets", "1705/1706", PAGE)
    assert (record.fields["creator"], record.fields["agent_date"]) == (["Halley"], ["1656"])
    assert (record.fields["thumbnail"], record.fields["provider"]) == ([SMALL], ["A hub"])
    mods = written(record)
    assert mods("location/url") == [PAGE, PDF, SMALL]
    assert mods("location/url/@access") == ["object in context", "raw object", "preview"]
    assert mods("location/physicalLocation|accessCondition") == ["A library", f"{SITE}/licence"]


def test_edm_with_its_resources_nested(described):
    record = described(
        EDM(f"""<ore:Aggregation><aggregatedCHO><ProvidedCHO><dc:creator><Agent><dc:date>1656</dc:date>
        <skos:prefLabel>Halley</skos:prefLabel></Agent></dc:creator><dc:title>Comets</dc:title></ProvidedCHO>
        </aggregatedCHO><isShownAt><WebResource rdf:about="{PAGE}"/></isShownAt></ore:Aggregation>""")
    )
    assert (record.title, record.date, record.url) == ("Comets", None, PAGE)
    assert record.fields["creator"] == ["Halley"]


def test_arxiv_gives_its_own_page_and_whole_names(described):
    record = described(
        """<arXiv xmlns="http://arxiv.org/OAI/arXiv/"><id>0000.0017</id><doi>10.1000/1</doi><authors>
        <author><keyname>Halley</keyname><forenames>Edmond</forenames></author></authors></arXiv>"""
    )
    assert (record.url, record.fields["creator"]) == ("https://arxiv.org/abs/0000.0017", ["Halley, Edmond"])
