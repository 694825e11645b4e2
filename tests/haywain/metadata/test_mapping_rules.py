"""Each rule of each mapping, on a small description that is harvested as a user's would be."""

# ruff: noqa: E501  (the tables have a line for each rule)

import pytest
from lxml import etree

from tests.support.marc import marc
from tests.support.push import page
from tests.support.repositories import Ocfl
from tests.support.workspace import Workspace

MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'.format
DATACITE = '<resource xmlns="http://datacite.org/schema/kernel-4">{}</resource>'.format
DC = '<dc:title xmlns:dc="http://purl.org/dc/elements/1.1/">{}</dc:title>'.format


def each(tags, field, *expected):
    return [(f"{tag} {field}", *expected) for tag in tags.split()]


NOTES = {"502": "thesis", "504": "bibliography", "541": "acquisition", "561": "ownership", "563": "binding"}
# A field, an XPath from <mods>, and the texts there, with "|" between them.
FROM_MARC = [
    ("001 b17", "recordInfo/recordIdentifier[2]", "b17"),
    (f"008 850101s1985    enk{' ' * 17}lat d", "language/languageTerm[@type='code']", "lat"),
    ("010 ## $a 85012345", "identifier[@type='lccn']", "85012345"),
    ("020 ## $a 9780306406157 $z 0306406153", "identifier[@type='isbn'][not(@invalid)]", "9780306406157"),
    ("020 ## $z 0306406153", "identifier[@type='isbn'][@invalid='yes']", "0306406153"),
    ("022 ## $a 0028-0836", "identifier[@type='issn']", "0028-0836"),
    ("024 7# $a 10.1000/182 $2 doi", "identifier[@type='doi']", "10.1000/182"),
    ("035 ## $a (Example)17", "identifier", "(Example)17"),
    ("041 0# $a lat $a ara", "language/languageTerm[@type='code']", "lat|ara"),
    ("050 00 $a QB6 $b .H57", "classification[@authority='lcc']", "QB6 .H57"),
    ("080 ## $a 523.6", "classification[@authority='udc']", "523.6"),
    ("082 04 $a 523.8", "classification[@authority='ddc']", "523.8"),
    ("084 ## $a US 1000 $2 rvk", "classification[@authority='rvk']", "US 1000"),
    *each("100 700", "1# $a Halley, Edmond, $d 1656-1742", "name[@type='personal']/namePart", "Halley, Edmond|1656-1742"),
    *each("110 710", "2# $a Royal Society. $b Library", "name[@type='corporate']/namePart", "Royal Society|Library"),
    *each("111 711", "2# $a Comet Congress", "name[@type='conference']/namePart", "Comet Congress"),
    ("100 1# $a Halley, Edmond $u Oxford", "name[@usage='primary']/affiliation", "Oxford"),
    ("700 1# $a Halley, Edmond $4 edt", "name[not(@usage)]/role/roleTerm[@type='code']", "edt"),
    ("720 ## $a Halley", "name/namePart", "Halley"),
    ("730 00 $a Almagest", "relatedItem[not(@type)]/titleInfo/title", "Almagest"),
    *each("130 240", "00 $a Almagest", "titleInfo[@type='uniform']/title", "Almagest"),
    ("210 0# $a Astron J", "titleInfo[@type='abbreviated']/title", "Astron J"),
    ("242 10 $a Stars", "titleInfo[@type='translated']/title", "Stars"),
    ("245 10 $a Stars. $n Part 2, $p North", "titleInfo/*", "Stars|Part 2|North"),
    ("245 10 $a Stars / $c by Halley", "note[@type='statement of responsibility']", "by Halley"),
    *each("246 740", "0# $a Star atlas", "titleInfo[@type='alternative']/title", "Star atlas"),
    ("250 ## $a Second edition", "originInfo/edition", "Second edition"),
    ("255 ## $a Scale 1:500 ; $b Conic", "subject/cartographics/*", "Scale 1:500|Conic"),
    ("260 ## $a London : $b Elmsly, $c 1798", "originInfo/place/placeTerm|originInfo/publisher", "London|Elmsly"),
    ("260 ## $c 1798", "originInfo/dateIssued[@keyDate]", "1798"),
    ("264 #0 $c 1798", "originInfo[@eventType='production']/dateCreated", "1798"),
    ("264 #1 $b Elmsly", "originInfo[@eventType='publication']/publisher", "Elmsly"),
    ("264 #4 $c 1798", "originInfo/copyrightDate", "1798"),
    ("300 ## $a 136 pages ; $c 42 cm", "physicalDescription/extent", "136 pages ; 42 cm"),
    ("310 ## $a Monthly", "originInfo/frequency", "Monthly"),
    ("336 ## $a text $2 rdacontent", "genre[@authority='rdacontent']", "text"),
    ("337 ## $a unmediated $2 rdamedia", "physicalDescription/form[@authority='rdamedia']", "unmediated"),
    ("338 ## $a volume $2 rdacarrier", "physicalDescription/form[@authority='rdacarrier']", "volume"),
    ("340 ## $a vellum", "physicalDescription/form", "vellum"),
    *each("440 490 830", "00 $a Memoirs", "relatedItem[@type='series']/titleInfo/title", "Memoirs"),
    *each("500 504 546 561 590", "## $a With an index.", "note", "With an index."),
    ("505 0# $a North -- South.", "tableOfContents", "North -- South."),
    ("506 ## $a By appointment.", "accessCondition[@type='restriction on access']", "By appointment."),
    ("520 ## $a A list of stars.", "abstract", "A list of stars."),
    ("521 ## $a Navigators", "targetAudience", "Navigators"),
    ("540 ## $a Public domain.", "accessCondition[@type='use and reproduction']", "Public domain."),
    ("600 10 $a Halley, Edmond $x Travel", "subject[@authority='lcsh']//*[not(*)]", "Halley, Edmond|Travel"),
    ("610 20 $a Royal Society", "subject/name[@type='corporate']/namePart", "Royal Society"),
    ("611 20 $a Comet Congress", "subject/name[@type='conference']/namePart", "Comet Congress"),
    ("630 00 $a Almagest", "subject/titleInfo/title", "Almagest"),
    ("648 #7 $a 1700-1799 $2 fast", "subject[@authority='fast']/temporal", "1700-1799"),
    ("650 #2 $a Eye $y 1798 $v Atlases", "subject[@authority='mesh'][topic][temporal]/genre", "Atlases"),
    ("651 #0 $a Slough", "subject/geographic", "Slough"),
    ("653 #0 $a Comets $a Nebulae", "subject[not(@authority)]/topic", "Comets|Nebulae"),
    ("655 #7 $a Atlases $2 lcgft", "genre[@authority='lcgft']", "Atlases"),
    ("773 0# $t Memoirs $g page 17 $x 0028-0836", "relatedItem[@type='host']//*[not(*)]", "Memoirs|page 17|0028-0836"),
    ("774 0# $t Plates", "relatedItem[@type='constituent']/titleInfo/title", "Plates"),
    ("775 0# $t Sterne", "relatedItem[@type='otherVersion']/titleInfo/title", "Sterne"),
    ("776 0# $z 9780306406157", "relatedItem[@type='otherFormat']/identifier[@type='isbn']", "9780306406157"),
    ("780 00 $t Notices", "relatedItem[@type='preceding']/titleInfo/title", "Notices"),
    ("785 00 $t Journal", "relatedItem[@type='succeeding']/titleInfo/title", "Journal"),
    ("787 0# $a Halley", "relatedItem/name/namePart", "Halley"),
    ("852 ## $a Example Library $j MS 17", "location/physicalLocation|location/shelfLocator", "Example Library|MS 17"),
    ("856 40 $u https://example.org/17 $y Read it", "location/url[@displayLabel='Read it']", "https://example.org/17"),
    *((f"{tag} ## $a Said.", f"note[@type='{kind}']", "Said.") for tag, kind in NOTES.items()),
    ("020 ## $a 0306406152 (pbk.) :", "identifier[@type='isbn']", "0306406152"),
    ("022 ## $y 0028-0837", "identifier[@type='issn'][@invalid]", "0028-0837"),
    ("024 2# $a M230671187", "identifier[@type='ismn']", "M230671187"),
    ("028 22 $a B. 17", "identifier[@type='music plate']", "B. 17"),
    ("035 ## $a (OCoLC)17", "identifier[@type='oclc']", "(OCoLC)17"),
    ("040 ## $a DLC $e rda", "recordInfo/recordContentSource|recordInfo/descriptionStandard", "DLC|rda"),
    ("041 1# $a engfre $h lat", "language[not(@objectPart)]/*[@authority='iso639-2b']", "eng|fre"),
    ("041 1# $a engfre $h lat", "language[@objectPart='translation']/*", "lat"),
    ("245 00 $k Papers, $f 1917-1950.", "titleInfo/title", "Papers, 1917-1950"),
    ("245 10 $a Stars $h [microform] : $b a list", "titleInfo/*", "Stars|a list"),
    ("246 31 $i In German: $a Sterne", "titleInfo[@type='translated'][@displayLabel='In German']/title", "Sterne"),
    ("260 ## $c c1798.", "originInfo/dateIssued[not(@keyDate)]", "c1798"),
    ("264 #2 $c 1798", "originInfo[@eventType='distribution']/dateOther[@type='distribution']", "1798"),
    ("600 10 $a Halley, Edmond. $t Synopsis. $n 2", "subject//*[not(*)]", "Halley, Edmond|Synopsis|2"),
    ("700 12 $a Halley, Edmond. $t Synopsis.", "relatedItem[@type='constituent']//*[not(*)]", "Halley, Edmond|Synopsis"),
    ("710 2# $i Parody of: $a Navy. $t Tables.", "name|relatedItem[not(@type)][@displayLabel='Parody of']//title", "Tables"),
    *each("730 740", "02 $a Almagest.", "titleInfo|relatedItem[@type='constituent']//title", "Almagest"),
    ("752 ## $a England $d London.", "subject/hierarchicalGeographic/*", "England|London"),
    ("800 1# $a Halley, Edmond. $t Works ; $v 2", "relatedItem[@type='series']//*[not(*)]", "Halley, Edmond|Works|2"),
    ("880 10 $6 245-01/(3/r $a صور", "titleInfo[@script='Arab']/title", "صور"),
    ("880 ## $6 500-00 $a صور", "note[not(@altRepGroup)]", "صور"),
    ("880 10 $6 245-01 $a صور الكواكب", "titleInfo[@altRepGroup='01']/title", "صور الكواكب"),
]  # fmt: skip
RESOURCE_TYPES = {
    "a": "text",
    "c": "notated music",
    "e": "cartographic",
    "g": "",  # a slide or a film, which only 007 or 008 can say
    "k": "still image",
}

PERSON = """<creators><creator><creatorName nameType="Personal">Halley, Edmond</creatorName>
<givenName>Edmond</givenName><familyName>Halley</familyName>
<nameIdentifier nameIdentifierScheme="ISNI">0000 0017</nameIdentifier></creator></creators>"""
SPONSOR = """<contributors><contributor contributorType="Sponsor">
<contributorName nameType="Organizational">Royal Society</contributorName></contributor></contributors>"""
JOURNAL = """<relatedItems><relatedItem relationType="IsPublishedIn"><titles><title>Memoirs</title></titles>
<relatedItemIdentifier relatedItemIdentifierType="ISSN">0028-0836</relatedItemIdentifier></relatedItem></relatedItems>"""
POINT = "<geoLocationPoint><pointLongitude>0.6</pointLongitude><pointLatitude>51.5</pointLatitude></geoLocationPoint>"
LICENCE = "https://creativecommons.org/licenses/by/4.0/"
FROM_DATACITE = [
    (PERSON, "name[@type='personal']/namePart[@type='family']|name/namePart[@type='given']", "Halley|Edmond"),
    (PERSON, "name/nameIdentifier[@type='isni']", "0000 0017"),
    (SPONSOR, "name[@type='corporate'][role/roleTerm]/namePart", "Royal Society"),
    ('<titles><title titleType="Subtitle">A list</title></titles>', "titleInfo/subTitle", "A list"),
    ('<resourceType resourceTypeGeneral="Text">Atlas</resourceType>', "typeOfResource|genre[.='Atlas']", "text|Atlas"),
    ("<publisher>Elmsly</publisher>", "originInfo/publisher", "Elmsly"),
    ('<publicationYear>1799</publicationYear><dates><date dateType="Issued">1798</date></dates>', "//dateIssued[.=1799]", "1799"),
    ("<publicationYear>1798</publicationYear>", "//dateIssued", "1798"),
    ('<publicationYear>1798</publicationYear><dates><date dateType="Issued">1798-05</date></dates>', "//dateIssued", "1798-05"),
    ('<publicationYear>2019</publicationYear><dates><date dateType="Created">1798</date></dates>', "//dateCreated[@keyDate]", "1798"),
    ('<description descriptionType="Abstract">One<br/>Two</description>', "abstract", "One\nTwo"),
    ('<dates><date dateType="Updated">1802</date></dates>', "originInfo/dateModified", "1802"),
    ('<dates><date dateType="Copyrighted">1801</date></dates>', "originInfo/copyrightDate", "1801"),
    ('<dates><date dateType="Accepted">1797</date></dates>', "originInfo/dateOther[@type]", "1797"),
    ("<version>2.1</version>", "originInfo/edition", "2.1"),
    ("<language>lat</language>", "language/languageTerm[@type='code']", "lat"),
    ("<sizes><size>136 pages</size></sizes>", "physicalDescription/extent", "136 pages"),
    ("<formats><format>text/csv</format></formats>", "physicalDescription/internetMediaType", "text/csv"),
    ("<formats><format>Print</format></formats>", "physicalDescription/form", "Print"),
    ('<description descriptionType="Abstract">Stars</description>', "abstract", "Stars"),
    ('<description descriptionType="TableOfContents">North</description>', "tableOfContents", "North"),
    ('<description descriptionType="Methods">By eye</description>', "note[@type]", "By eye"),
    ('<subjects><subject subjectScheme="lcsh">Comets</subject></subjects>', "subject[@authority='lcsh']/topic", "Comets"),
    ("<geoLocation><geoLocationPlace>Slough</geoLocationPlace></geoLocation>", "subject/geographic", "Slough"),
    (POINT, "subject/cartographics/coordinates", "pointLongitude=0.6; pointLatitude=51.5"),
    ("<geoLocationBox>51 0 52 1</geoLocationBox>", "subject/cartographics/coordinates", "51 0 52 1"),
    ('<identifier identifierType="DOI">10.1000/182</identifier>', "identifier[@type='doi']", "10.1000/182"),
    ('<alternateIdentifier alternateIdentifierType="local">17</alternateIdentifier>', "identifier[@type='local']", "17"),
    (
        '<relatedIdentifier relatedIdentifierType="DOI" relationType="Cites">10.1000/183</relatedIdentifier>',
        "relatedItem[@type='references']/identifier[@type='doi']",
        "10.1000/183",
    ),
    (JOURNAL, "relatedItem[@type='host']/titleInfo/title|relatedItem/identifier[@type='issn']", "Memoirs|0028-0836"),
    (f'<rights rightsURI="{LICENCE}">CC BY</rights>', "accessCondition[.='CC BY']/@*[local-name()='href']", LICENCE),
    (f'<licenseCondition uri="{LICENCE}"/>', "accessCondition", LICENCE),
    ("<fundingReference><funderName>Navy</funderName></fundingReference>", "note[@type='funding']", "Navy"),
]  # fmt: skip

# What the schema forbids is moved to an extension, which says where it was.
TWICE = "<holdingSimple><copyInformation><note>{}</note></copyInformation></holdingSimple>".format
CONFORMED = [
    (f"<location>{TWICE('One')}{TWICE('Two')}</location>", "location/holdingSimple", "One"),
    (f"<location>{TWICE('One')}{TWICE('Two')}</location>", "extension/*[@at='mods/location/holdingSimple']", "Two"),
    ("<originInfo/><note>Kept</note>", "originInfo|note", "Kept"),
    ('<extension><own xmlns="urn:x"><part>Kept</part></own></extension>', "extension/*[not(@at)]/*", "Kept"),
    ('<extension><name type="person">A</name></extension>', "extension/*[contains(@at, 'name/@type')]", "person"),
    ('<note ID="n">One</note><note ID="n">Two</note>', "note[@ID]", "One"),
    ("<originInfo><issuance>Serial</issuance></originInfo>", "originInfo/issuance", "serial"),
    ("<titleInfo>Stars</titleInfo>", "titleInfo/title", "Stars"),
]  # fmt: skip

TO_MODS = [
    *((marc(field), path, texts) for field, path, texts in FROM_MARC),
    *((marc("001 b17", kind=kind), "typeOfResource", name) for kind, name in RESOURCE_TYPES.items()),
    *((DATACITE(content), path, texts) for content, path, texts in FROM_DATACITE),
    *((MODS(content), path, texts) for content, path, texts in CONFORMED),
]

# MODS, and the Dublin Core element and texts that it becomes.
TO_DUBLIN_CORE = [
    ("<typeOfResource>text</typeOfResource><genre>Atlas</genre>", "type", "text|Atlas"),
    ("<abstract>A</abstract><tableOfContents>B</tableOfContents><note>C</note>", "description", "A|B|C"),
    ("<originInfo><publisher>Elmsly</publisher></originInfo>", "publisher", "Elmsly"),
    ("<originInfo><dateCreated>1798</dateCreated></originInfo>", "date", "1798"),
    ('<originInfo><dateIssued point="start">1798</dateIssued><dateIssued point="end">1802</dateIssued></originInfo>', "date", "1798/1802"),
    ('<language objectPart="translation"><languageTerm>lat</languageTerm></language>', "language", ""),
    ("<physicalDescription><form>print</form><extent>9 maps</extent></physicalDescription>", "format", "print|9 maps"),
    ('<language><languageTerm type="code">lat</languageTerm></language>', "language", "lat"),
    ("<accessCondition>Public domain</accessCondition>", "rights", "Public domain"),
    ("<subject><geographic>Slough</geographic><temporal>1798</temporal></subject>", "coverage", "Slough|1798"),
    ("<subject><name><namePart>Halley</namePart></name></subject>", "subject", "Halley"),
    ("<subject><titleInfo><title>Almagest</title></titleInfo></subject>", "subject", "Almagest"),
    ('<identifier>b17</identifier><identifier invalid="yes">b18</identifier>', "identifier", "b17"),
    ('<relatedItem type="host"><titleInfo><title>Memoirs</title></titleInfo></relatedItem>', "relation", "Memoirs"),
    ('<relatedItem type="original"><identifier>MS 17</identifier></relatedItem>', "source", "MS 17"),
]  # fmt: skip

EPDCX = """<e:descriptionSet xmlns:e="http://purl.org/eprint/epdcx/2006-11-16/"><e:description>
<e:statement e:propertyURI="http://purl.org/dc/elements/1.1/title"><e:valueString>Stars</e:valueString></e:statement>
<e:statement e:propertyURI="http://purl.org/dc/terms/abstract"><e:valueString xml:lang="de">Sterne</e:valueString>
</e:statement><e:statement e:propertyURI="http://purl.org/dc/elements/1.1/type" e:valueURI="urn:example:book"/>
</e:description></e:descriptionSet>"""
DIM = """<dim xmlns="http://www.dspace.org/xmlns/dspace/dim"><field mdschema="dc" element="title">Stars</field>
<field mdschema="dc" element="subject" qualifier="lcsh" lang="de" authority="s17">Sterne</field>
<field mdschema="thesis" element="degree">PhD</field></dim>"""
XOAI = """<metadata xmlns="http://www.lyncode.com/xoai"><element name="dc">
<element name="title"><element name="none"><field name="value">Stars</field></element></element>
<element name="subject"><element name="lcsh"><element name="de"><field name="value">Sterne</field></element></element>
</element></element><element name="others"><field name="handle">1234/5</field></element></metadata>"""
DSPACE = {
    EPDCX: {"abstract@de": ["Sterne"], "type": ["urn:example:book"]},
    DIM: {"subject.lcsh@de": ["Sterne"], "subject.lcsh.authority": ["s17"], "thesis.degree": ["PhD"]},
    XOAI: {"subject.lcsh@de": ["Sterne"], "others.handle": ["1234/5"]},
}


def wrapped(title, name="dmdSec", attributes="", description=None):
    description = description or MODS(f"<titleInfo><title>{title}</title></titleInfo>")
    return f'<{name} ID="{title}" {attributes}><mdWrap><xmlData>{description}</xmlData></mdWrap></{name}>'


# In each, the description of the work has the title "work".
METS = '<mets xmlns="http://www.loc.gov/METS/">{}</mets>'.format
METS_2 = '<mets xmlns="http://www.loc.gov/METS/v2"><mdSec>{}</mdSec></mets>'.format
MAIN_DESCRIPTIONS = {
    "the richer format": METS(wrapped("poorer", description=DC("poorer")) + wrapped("work")),
    "bare Dublin Core": METS(wrapped("work", description=DC("work"))),
    "not the superseded one": METS(wrapped("old", attributes='STATUS="superseded"') + wrapped("work")),
    "the logical map": METS(
        wrapped("scan")
        + wrapped("work")
        + '<structMap TYPE="PHYSICAL"><div DMDID="scan"/></structMap>'
        + '<structMap TYPE="LOGICAL"><div DMDID="work"/></structMap>'
    ),
    "METS 2": METS_2(wrapped("origin", "md", 'USE="SOURCE"') + wrapped("work", "md", 'USE="DESCRIPTIVE"')),
}


@pytest.fixture(scope="module")
def harvested(tmp_path_factory):
    """The record and the repository streams of every description above, from one harvest."""
    descriptions = [row[0] for row in TO_MODS] + [MODS(row[0]) for row in TO_DUBLIN_CORE]
    ids = {text: f"r{n}" for n, text in enumerate([*descriptions, *DSPACE, *MAIN_DESCRIPTIONS.values()])}
    record = "<record><header><identifier>{}</identifier></header><metadata>{}</metadata></record>"
    workspace = Workspace(tmp_path_factory.mktemp("rules"))
    workspace.write("page.xml", page(*(record.format(id, text) for text, id in ids.items())))
    workspace.source(type="oai", path="page.xml", load=["json", "ocfl"]).run()
    records, objects = workspace.records(), Ocfl(workspace.output / "repository").records()
    return {text: records[id] | objects[id].streams for text, id in ids.items()}


@pytest.mark.parametrize(("description", "path", "texts"), TO_MODS, ids=[row[1] for row in TO_MODS])
def test_a_value_reaches_its_place_in_mods(harvested, read_mods, description, path, texts):
    assert "|".join(read_mods(harvested[description]["MODS"])(path)) == texts


@pytest.mark.parametrize(("mods", "name", "texts"), TO_DUBLIN_CORE)
def test_a_value_reaches_its_dublin_core_element(harvested, mods, name, texts):
    root = etree.fromstring(harvested[MODS(mods)]["DC"])
    assert "|".join(each.text for each in root.iter(f"{{http://purl.org/dc/elements/1.1/}}{name}")) == texts


@pytest.mark.parametrize("description", DSPACE, ids=["epdcx", "dim", "xoai"])
def test_dspace_names_a_field_by_its_attributes(harvested, description):
    assert harvested[description]["title"] == "Stars"
    assert harvested[description]["fields"] == {"title": ["Stars"], **DSPACE[description]}


@pytest.mark.parametrize("case", MAIN_DESCRIPTIONS)
def test_mets_takes_the_description_of_the_work(harvested, case):
    assert harvested[MAIN_DESCRIPTIONS[case]]["title"] == "work"
