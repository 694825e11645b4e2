import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain import xml
from haywain.errors import ConfigError
from haywain.metadata.crosswalk import check_crosswalk
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.mods_writer.document import to_mods
from haywain.metadata.mods_writer.places import PLACES
from haywain.record import Record, Relation

LINK = "https://example.org/17"
NO_CODES = ("xxx", "zz", "jp", "zz-US", "n/a", "Lao", "ASL", "other", "NA", "gae", "tag", "scc", "nan", "unk")


@pytest.mark.parametrize(
    ("field", "value", "path"),
    [
        ("creator", "al-Sufi", "name[role/roleTerm='creator']/namePart"),
        ("author(s)@en", "al-Sufi", "name[@xml:lang='en'][role/roleTerm='aut']/namePart"),
        ("title@ar", "صور الكواكب", "titleInfo[@xml:lang='ar']/title"),
        ("title@not_a_tag", "Stars", "titleInfo[@lang='not_a_tag']/title"),
        ("description_top", "A book", "abstract"),
        ("summary", "A book", "abstract"),
        ("subject.lcsh", "Stars", "subject/topic"),
        ("dc:subject", "Stars", "subject/topic"),
        ("spatial", "Shiraz", "subject/geographic"),
        ("language", "ara", "language/languageTerm[@type='code'][@authority='iso639-2b']"),
        ("language", "cmn", "language/languageTerm[@type='code'][@authority='iso639-3']"),
        ("language", "deu", "language/languageTerm[@type='code'][@authority='iso639-3']"),
        ("language", "sla", "language/languageTerm[@type='code'][@authority='iso639-2b']"),
        ("language", "zh-Hant-TW", "language/languageTerm[@type='code'][@authority='rfc5646']"),
        ("language", "en_US", "language/languageTerm[@type='code'][not(@authority)]"),
        *(("language", text, "language/*[@type='text'][not(@authority)]") for text in NO_CODES),
        ("language", "Arabic", "language/languageTerm[@type='text']"),
        ("date_statement", "400 AH", "originInfo/dateCreated"),
        ("format", "image/tiff", "physicalDescription/internetMediaType"),
        ("license", LINK, "accessCondition[@*[local-name()='href']]"),
        ("identifier", "10.1000/182", "identifier[@type='doi']"),
        ("shelfmark", "MS. Marsh 144", "location/shelfLocator"),
        ("thumbnail", LINK, "location/url[@access='preview']"),
        ("thumbnail", "none yet", "note[@displayLabel='thumbnail']"),
        ("relation", LINK, "relatedItem/location/url"),
        ("prism:publicationname", "Nature", "relatedItem[@type='host']/titleInfo/title"),
        ("feed_title", "News", "relatedItem[@type='host'][@displayLabel='Feed']"),
        ("media_content", LINK, "location/url[@access='raw object']"),
        ("leadtext", "In brief", "abstract"),
        ("binding@en", "Calf", "note[@displayLabel='binding'][@xml:lang='en']"),
    ],
)
def test_a_field_reaches_its_place(written, field, value, path):
    assert written(Record("x", fields={field: [value]}))(path) == [value]


def test_title_date_and_url_come_first_and_once(written):
    fields = {"title@de": ["Sterne"], "title@en": ["Stars"], "thumbnail": [f"{LINK}.jpg"], "link": [LINK]}
    record = Record("17", "maps", "Stars", LINK, "1009/1010", fields | {"date": ["1009–1010"]})
    record.relations = [Relation("photo", "18")]
    mods = written(record, handle="1234/5")
    assert mods("titleInfo/title") == ["Stars", "Sterne"]
    assert mods("originInfo/dateIssued") == ["1009/1010", "1009–1010"]
    assert mods("originInfo/*[@keyDate][@encoding='edtf']") == ["1009/1010"]
    assert mods("location/url") == [LINK, f"{LINK}.jpg"]
    assert mods("identifier[@type='hdl']") == ["1234/5"]
    assert mods("recordInfo/recordIdentifier") == ["17"]
    assert mods("relatedItem[@otherType='photo']") == ["18"]


def test_a_language_code_in_capitals_is_a_code(written):
    assert written(Record("x", fields={"language": ["ENG"]}))("language/*[@authority='iso639-2b']") == ["eng"]


@pytest.mark.parametrize(
    ("url", "field", "labels"),
    [
        (LINK, "link", ["primary display", "object in context"]),
        (LINK, "rendering", ["primary display", "object in context"]),
        (LINK, "enclosure", ["raw object"]),
        (f"{LINK}.pdf", "link", ["raw object"]),
        (LINK, "manifest", ["iiifManifest", "IIIF manifest"]),
        (f"{LINK}/manifest.json", "link", ["iiifManifest", "IIIF manifest"]),
    ],
)
def test_the_url_is_written_once_and_labelled_as_what_it_is(written, url, field, labels):
    mods = written(Record("x", url=url, fields={field: [url]}))
    assert (mods("location/url"), mods("location/url/@*")) == ([url], labels)


def test_a_source_overrides_the_crosswalk(written):
    record = Record("x", fields={"author@en": ["al-Sufi"], "made_in": ["Shiraz"]})
    mods = written(record, crosswalk={"author": "creator", "Made in": "place"})
    assert mods("name/role/roleTerm") == ["creator", "cre"]
    assert mods("originInfo/place/placeTerm") == ["Shiraz"]


def test_a_misspelt_place_names_the_nearest():
    check_crosswalk({"author": "creator", "a": "description"})
    with pytest.raises(ConfigError, match=r"author: 'craetor'.*Did you mean 'creator'"):
        check_crosswalk({"author": "craetor"})


def test_markup_and_forbidden_characters_are_harmless(written):
    mods = written(Record("x", title="a\x0b<b> & ]]> \ud800\r", url=f"{LINK}?f[0]=100%"))
    assert mods("titleInfo/title") == ["a <b> & ]]>  \r"]
    assert mods("location/url") == [f"{LINK}?f%5B0%5D=100%25"]


def test_dublin_core():
    fields = {"author": ["A"], "editor": ["E"], "subject@en": ["Stars"], "thumbnail": [f"{LINK}.jpg"]}
    dc = xml.parse(to_dublin_core(to_mods(Record("x", "", "T & t", LINK, "1900", fields))))
    assert [(xml.local_name(element), element.text, *element.values()) for element in dc] == [
        ("title", "T & t"),
        ("creator", "A"),
        ("contributor", "E"),
        ("date", "1900"),
        ("subject", "Stars", "en"),
        ("identifier", LINK),
    ]


url_like = st.text(" :/?#[]@%2aé.\\\n-", max_size=10)
values = st.text(min_size=1) | url_like.map("http://".__add__)
names = st.builds(
    "{}{}".format, st.sampled_from(list(PLACES)) | st.text(), st.just("") | st.text().map("@".__add__)
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.builds(
        Record,
        id=st.text(),
        title=values,
        url=values,
        fields=st.dictionaries(names, st.lists(values, max_size=2), max_size=6),
    )
)
def test_any_record_gives_valid_mods(written, record):
    assert written(record)("titleInfo/title")


@pytest.mark.parametrize("value", ["Plain words", LINK])
def test_no_place_drops_a_value(written, value):
    for place in PLACES:
        assert value in written(Record("x", fields={place: [value]}))("//text()"), place
