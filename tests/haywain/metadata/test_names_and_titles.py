"""Names and titles with markup in them, and names that a transform changes."""

import pytest

from haywain.batch import Item
from haywain.metadata.date_labels import labelled_date
from haywain.metadata.feeds.mapping import map_item

MODS = """<mods xmlns="http://www.loc.gov/mods/v3"><name type="personal" valueURI="https://example.org/1">
  <namePart type="given">John</namePart><namePart type="family">Smtih</namePart>
  <displayForm>John Smtih</displayForm><nameIdentifier>1</nameIdentifier><affiliation>MIT</affiliation>
  <role><roleTerm>creator</roleTerm></role></name></mods>"""
DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4"><creators><creator>
  <creatorName nameType="Personal">Smtih, John</creatorName><givenName>John</givenName>
  <familyName>Smtih</familyName><nameIdentifier>1</nameIdentifier><affiliation>MIT</affiliation>
  </creator></creators></resource>"""
JATS = "<article><front><article-meta>{}</article-meta></front></article>"
TITLE = JATS.format("<title-group><article-title>{}</article-title></title-group>")
AUTHOR = JATS.format('<contrib-group><contrib contrib-type="author">{}</contrib></contrib-group>')
EAD = "<ead><archdesc><did><unittitle>Papers</unittitle>{}</did></archdesc></ead>"
TEI = "<TEI><teiHeader><fileDesc><titleStmt><author>{}</author></titleStmt></fileDesc></teiHeader></TEI>"
DC = "<oai_dc:dc><dc:title><![CDATA[{}]]></dc:title></oai_dc:dc>"
LI = "<name><surname>Li</surname><given-names>Wei</given-names></name>"
TEX = r"<tex-math>\documentclass{minimal}\begin{document}$$B_s$$\end{document}</tex-math>"


@pytest.mark.parametrize("source", [MODS, DATACITE], ids=["mods", "datacite"])
@pytest.mark.parametrize(
    ("names", "parts", "is_same"),
    [
        (["SMTIH, JOHN"], ["JOHN", "SMTIH"], True),
        (["JOHN SMTIH"], ["JOHN SMTIH"], True),
        (["Doe, Jane", "SMTIH, JOHN"], ["JOHN", "SMTIH"], True),
        (["Smith, John"], ["Smith, John"], False),
        (["Smith, Jane"], ["Smith, Jane"], False),
    ],
)
def test_only_a_respelt_name_keeps_its_identity(described, written, source, names, parts, is_same):
    record = described(source)
    record.fields["creator"] = names
    mods = written(record)
    kind = "@type='personal'" if is_same else "not(@type)"
    assert sorted(mods(f"name[{kind}][role/roleTerm='creator']/namePart")) == parts
    assert mods("name/nameIdentifier | name/affiliation") == (["1", "MIT"] if is_same else [])
    assert bool(mods("name/@valueURI")) == (is_same and source == MODS)
    assert "Smtih" not in "".join(mods("//text()"))


@pytest.mark.parametrize(
    ("source", "title"),
    [
        (TITLE.format('COVID-19<xref ref-type="fn"><sup>1</sup></xref>'), "COVID-19"),
        (TITLE.format("10<sup>5</sup> cells"), "10⁵ cells"),
        (TITLE.format("On <xref>Smith 2010</xref>"), "On Smith 2010"),
        (TITLE.format("Hay<break/>again<fn><p>Grant 12</p></fn>"), "Hay again"),
        (TITLE.format(f"Decay of {TEX}"), "Decay of B_s"),
        (TITLE.format(f"A <alternatives>{TEX}<math><mi>B</mi></math></alternatives> meson"), "A B meson"),
        (DC.format("CO<sub>2</sub> in <em>Zea</em> &amp; rice"), "CO₂ in Zea & rice"),
        (DC.format("10<sup>5</sup> cells"), "10⁵ cells"),
        (DC.format("a < b in Frankfurt <Main>"), "a < b in Frankfurt <Main>"),
        (DC.format("<i>Zea</i>").replace("<dc:title>", '<dc:title xml:lang="en">'), "Zea"),
        (EAD.format("</did><controlaccess><title>Hamlet</title></controlaccess><did>"), "Papers"),
    ],
)
def test_a_title_is_only_its_own_words(described, written, source, title):
    record = described(source)
    assert [record.title] == written(record)("titleInfo/title") == [title]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (AUTHOR.format(f"<name-alternatives>{LI}{LI.replace('Wei', '伟')}</name-alternatives>"), ["Li, Wei"]),
        (
            AUTHOR.format(f"<collab>Team<contrib-group><contrib>{LI}</contrib></contrib-group></collab>"),
            ["Team"],
        ),
        (TEI.format("<name>Jane Doe</name><affiliation>MIT</affiliation>"), ["Jane Doe"]),
        (TEI.format("Jane Doe <email>jd@example.org</email>"), ["Jane Doe"]),
        (EAD.format("<origination><name><part>Doe</part><part>J</part></name></origination>"), ["Doe, J"]),
        (EAD.format("<origination><famname>A</famname><persname>B</persname></origination>"), ["A", "B"]),
        (EAD.format('<origination label="source"><persname>A</persname></origination>'), []),
        (EAD.format('<origination><persname role="dnr">A</persname></origination>'), []),
    ],
)
def test_the_creators_of_a_document(described, written, source, names):
    assert written(described(source))("name/namePart") == names


@pytest.mark.parametrize("other", ['type="bulk"', 'unitdatetype="bulk"', 'datechar="digitized"'])
def test_a_collection_is_dated_as_a_whole(described, other):
    dates = f"<unitdate {other}>1920</unitdate><unitdate>1900-1950</unitdate>"
    assert described(EAD.format(dates)).date == "1900/1950"


def test_the_moment_of_deposit_is_not_a_labelled_date():
    assert labelled_date({"date": ["2015-03-04T10:11:12Z", "2015-03-04T10:11:12Z", "1998"]}, []) == "1998"


def test_a_feed_keeps_a_qualifier_and_has_no_epoch_in_any_zone():
    entry = "<author>Frankfurt &lt;Main&gt;</author><pubDate>Thu, 01 Jan 1970 01:00:00 +0100</pubDate>"
    record = map_item(Item("x", f"<item>{entry}</item>".encode()))
    assert (record.fields["author"], record.date) == (["Frankfurt <Main>"], None)


@pytest.mark.parametrize(
    ("label", "is_whole"),
    [("Example Digital Library", True), ("Ex Ample Press", True), ("Example index", False)],
)
def test_a_link_may_be_labelled_with_its_provider(described, label, is_whole):
    record = described(f"""<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam</leader>
      <datafield tag="856" ind1="4" ind2="0"><subfield code="3">{label}</subfield>
      <subfield code="u">https://example.org/1</subfield></datafield></record>""")
    assert record.url == ("https://example.org/1" if is_whole else None)
