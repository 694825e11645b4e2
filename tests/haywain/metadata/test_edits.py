"""What is published after a transform has edited the fields of a MARC, MODS or DataCite record."""

import pytest

from haywain.metadata.common import CommonMapper
from haywain.metadata.mods_writer import document
from tests.support.edits import followed, looked_up
from tests.support.marc import fixed, marc

PAGE, NEW = "https://example.org/old", "https://example.org/new"
MARC = marc(
    fixed("s1798"),
    "041 0# $a eng $a lat",
    "100 1# $a Herschel, Carolin, $d 1750-1848, $e astronomer. $0 n1",
    "245 14 $a The stars : $b a catalogue",
    "260 ## $a London : $b Elmsly, $c 1798.",
    "600 10 $a Flamsteed, Jon, $d 1646-1719 $v Catalogs.",
    "650 #0 $a Cometts $z England $x History.",
    "650 #0 $a Stars $z England $x History.",
    "650 #7 $a Stars $z France. $2 fast",
    "651 #0 $a Slough $x History.",
    "700 1# $a Smith, John, $d 1700-1780, $e author.",
    "700 1# $a Smith, John, $d 1750-1848, $e engraver.",
    "700 12 $a Halley, Edmond. $t Synopsis.",
    f"856 40 $u {PAGE}",
    "856 4# $u https://example.org/toc $z Table of contents",
    "999 ## $6 880-01 $a Secret",
    "880 ## $6 999-01 $a Секрет",
)
MODS = f"""<mods xmlns="http://www.loc.gov/mods/v3">
  <titleInfo><nonSort>The</nonSort><title>stars</title><subTitle>a catalogue</subTitle></titleInfo>
  <name usage="primary"><namePart type="family">Herschel</namePart>
    <namePart type="given">John</namePart></name>
  <name><namePart type="family">Smith</namePart><namePart type="given">John</namePart>
    <role><roleTerm>editor</roleTerm></role></name>
  <name><namePart>Doe, Jane</namePart><role><roleTerm>editor</roleTerm></role></name>
  <name><namePart>Roe, Ann</namePart></name>
  <subject authority="lcsh"><topic>Comets</topic>
    <geographic>England</geographic><topic>History</topic></subject>
  <subject authority="lcsh"><topic>Stars</topic>
    <geographic>England</geographic><topic>History</topic></subject>
  <identifier type="isbn">9780306406157</identifier><language><languageTerm>eng</languageTerm></language>
  <originInfo><dateIssued>1798</dateIssued></originInfo><location><url>{PAGE}</url></location></mods>"""
DATACITE = """<resource xmlns="http://datacite.org/schema/kernel-4"><publicationYear>1798</publicationYear>
  <identifier identifierType="DOI">10.1000/182</identifier><titles><title>Stars</title></titles><creators>
  <creator><creatorName>Li, Wei</creatorName><givenName>Wei</givenName><familyName>Li</familyName></creator>
  <creator><creatorName>Li, Na</creatorName><givenName>Na</givenName><familyName>Li</familyName></creator>
  </creators><contributors><contributor contributorType="Editor"><contributorName>Doe</contributorName>
  </contributor></contributors></resource>"""
UNIMARC = marc(
    "200 1# $a Moulins", "606 ## $a Moulin $y Normandie $2 rameau", "701 #1 $a Second $b Paul $4 070"
)
SOURCES = pytest.mark.parametrize(
    "source", [MARC, MODS, DATACITE, UNIMARC], ids=["marc", "mods", "datacite", "unimarc"]
)


def common(record):
    return CommonMapper("s", None, {}, {})(followed(record))[0]


def to_mods(record):
    return document.to_mods(followed(record))


def replace(record, name, old, new):
    assert any(old in text for text in record.fields[name])
    record.fields[name] = [text.replace(old, new) for text in record.fields[name]]


@SOURCES
def test_removing_repeats_changes_nothing(described, source):
    record = described(source)
    before = to_mods(record)
    record.fields = {name: [*dict.fromkeys(texts)] for name, texts in record.fields.items()}
    assert to_mods(record) == before


@SOURCES
@pytest.mark.parametrize("edit", [str, str.upper])
def test_sorting_pairs_no_value_with_another(described, written, source, edit):
    record = described(source)
    before = common(record)
    record.fields = {name: sorted({*map(edit, texts)}, reverse=True) for name, texts in record.fields.items()}
    after = common(record)
    for key in ("creators", "contributors", "subjects", "places"):
        assert {*map(str.upper, getattr(after, key))} == {*map(str.upper, getattr(before, key))}
    assert after.creators == record.fields["creator"]
    assert written(record)("titleInfo")


@SOURCES
def test_chosen_fields_are_published_whole(described, written, source):
    record = described(source)
    before, whole = common(record), written(record)
    chosen = ("creator", "contributor", "subject", "subject_geographic", "language")
    record.fields = {name: texts for name, texts in record.fields.items() if name in chosen}
    after, mods = common(record), written(record)
    for key in ("title", "creators", "contributors", "subjects", "languages"):
        assert getattr(after, key) == getattr(before, key)
    for path in ("titleInfo/*", "name/namePart", "name/role/*", "subject/@authority", "subject/geographic"):
        assert mods(path) == whole(path)
    is_marc = source in (MARC, UNIMARC)  # elsewhere they have fields of their own, which were not chosen
    assert mods("location/url") == [*filter(None, [is_marc and record.url])]
    assert mods("originInfo/*[@keyDate]") == [*filter(None, [is_marc and record.date])]
    assert not after.publishers


def test_marc_may_be_chosen_by_tag(described, written):
    record = described(MARC)
    record.fields = {name: record.fields[name] for name in ("100a", "651a", "856u")}
    mods = written(record)
    assert mods("name/namePart") == ["Herschel, Carolin"]
    assert mods("subject/*") == ["Slough"]
    assert mods("location/url") == [PAGE]


@pytest.mark.parametrize("source", [MARC, MODS], ids=["marc", "mods"])
def test_a_removed_name_goes_with_its_parts(described, source):
    record = described(source)
    contributors = record.fields["contributor"]
    del record.fields["creator"]
    assert b"Herschel" not in to_mods(record)
    assert (common(record).creators, common(record).contributors) == ([], contributors)


@pytest.mark.parametrize(
    ("old", "new", "path", "terms"),
    [
        ("Cometts", "Comets", "[not(@authority)][geographic='England']", ["Comets", "England", "History"]),
        ("Cometts -- England", "Cometts -- Wales", "[@authority='lcsh'][geographic='Wales']", None),
        (
            "Cometts -- England -- History",
            "Cometts -- England",
            "[@authority='lcsh']",
            ["Cometts", "England"],
        ),
        ("Cometts", "Poetry", "[not(@authority)][geographic='England']", ["Poetry", "England", "History"]),
        ("Slough", "Poetry", "[not(@authority)][not(geographic)]", ["Poetry", "History"]),
        ("Catalogs", "Biography", "[@authority='lcsh'][name/namePart[@type='date']='1646-1719']", None),
    ],
)
@pytest.mark.parametrize("is_alone", [False, True])
def test_a_corrected_heading_keeps_its_kinds(described, written, old, new, path, terms, is_alone):
    record = described(MARC)
    if is_alone:
        record.fields = {"subject": record.fields["subject"]}
    replace(record, "subject", old, new)
    assert sorted(common(record).subjects) == sorted(record.fields["subject"])
    found = written(record)(f"subject{path}" + (f"[*[1]='{terms[0]}']/*" if terms else ""))
    assert found == terms if terms else len(found) == 1


def test_a_heading_in_another_script_can_be_changed(described):
    record = described(marc("650 #0 $6 880-01 $a Komety", "880 #0 $6 650-01 $a Кометы"))
    record.fields["subject"][1] += " -- История"
    assert common(record).subjects == ["Komety", "Кометы -- История"]


def test_a_corrected_heading_in_unimarc(described, written):
    record = described(UNIMARC)
    record.fields["subject"] = ["Moulin -- Normandie -- 1900", "Ponts -- France"]
    mods = written(record)
    assert mods("subject[@authority='rameau'][temporal='1900']/geographic") == ["Normandie"]
    assert mods("subject[not(@authority)][topic='Ponts']/geographic") == ["France"]


@pytest.mark.parametrize(
    ("old", "new", "ids"), [("Carolin", "CAROLIN", ["n1"]), ("Carolin", "Caroline", []), ("1750", "1751", [])]
)
def test_a_corrected_name_keeps_its_role_and_dates(described, written, old, new, ids):
    record = described(MARC)
    replace(record, "creator", old, new)
    mods = written(record)
    parts = [part.replace(old, new) for part in ("Herschel, Carolin", "1750-1848")]
    assert mods("name[role/roleTerm='astronomer']/namePart") == parts
    assert mods("name/nameIdentifier") == ids


@pytest.mark.parametrize(
    ("name", "texts", "subjects", "places"),
    [
        ("650z", ["Wales", "Wales", "France."], ["Cometts -- Wales -- History"], []),
        ("650z", ["Kent", "Kent", "Wales"], ["Cometts -- History", "Stars -- History"], ["Kent", "Wales"]),
        ("650a", ["Comets", "Stars"], ["Comets", "Stars -- France"], ["England"]),
        ("650a", ["Poetry", "Stars", "Stars"], ["History", "Poetry"], ["England"]),
    ],
)
def test_a_subfield_is_corrected_where_it_stands_if_that_is_sure(described, name, texts, subjects, places):
    record = described(MARC)
    record.fields[name] = texts
    assert {*subjects} <= {*common(record).subjects} and {*places} <= {*common(record).places}


def test_a_correction_in_both_fields_is_published_once(described):
    record = described(marc("650 #0 $a Aliens $z Ohio."))
    record.fields |= {"650a": ["Noncitizens"], "subject": ["Noncitizens -- Ohio"]}
    assert common(record).subjects == ["Noncitizens -- Ohio"]


def test_roles_that_are_looked_up_stay_with_their_names(described, written):
    record = described(marc("700 1# $a Roe, $e ill.", "700 1# $a Doe, $e ed."))
    record = looked_up(record, "700e", {"ill.": "illustrator", "ed.": "editor"}, then=sorted)
    assert written(record)("name[namePart='Doe']/role/roleTerm") == ["editor"]


@pytest.mark.parametrize("name", ["rights", "540a"])
def test_a_corrected_licence_is_the_only_one(described, name):
    record = described(marc("540 ## $a CC BY 4.0"))
    record.fields[name] = ["CC BY-NC 4.0"]
    assert common(record).rights == "http://creativecommons.org/licenses/by-nc/4.0/"
    assert common(record).rights_text == ["CC BY-NC 4.0"]


def test_url_and_thumbnail_follow_their_subfields(described):
    record = described(marc(f"856 40 $u {PAGE}", f"856 42 $u {PAGE}.jpg $3 Thumbnail"))
    record.fields["856u"] = [NEW, f"{PAGE}.jpg"]
    assert (common(record).url, common(record).thumbnail) == (NEW, f"{PAGE}.jpg")
    record.fields["856u"] = [PAGE, f"{NEW}.jpg"]
    assert (common(record).url, common(record).thumbnail) == (PAGE, f"{NEW}.jpg")
    del record.fields["856u"]
    assert (common(record).url, common(record).thumbnail) == (None, None)
    assert PAGE.encode() not in to_mods(record)
    record.fields["links"] = [PAGE, f"{PAGE}.jpg"]
    assert common(record).url == PAGE
    del record.fields["links"]
    record.fields["856u"] = []
    assert (common(record).url, common(record).thumbnail) == (None, None)


@pytest.mark.parametrize(("parts", "creators"), [(["Anonymous"], ["Anonymous"]), ([], [])])
def test_a_name_goes_with_its_only_part(workspace, parts, creators):
    workspace.write(
        "in.xml",
        '<all><mods xmlns="http://www.loc.gov/mods/v3" ID="a"><titleInfo><title>T</title></titleInfo>'
        '<name valueURI="https://example.org/Doe"><namePart>Doe, Jane</namePart>'
        "<displayForm>Jane Doe</displayForm></name></mods></all>",
    )
    workspace.write(
        "fix.py",
        "from haywain import transform\n@transform('s')\ndef fix(record):\n"
        f"    record.fields['namepart'] = {parts}\n    return record",
    )
    keys = {"records": "//mods", "id": "@ID", "transforms": "fix.py", "load": ["json", "mods", "common"]}
    workspace.source(type="xml", path="in.xml", **keys).run()
    [document] = workspace.output.glob("s/mods/*.xml")
    assert "Doe" not in document.read_text()
    assert workspace.common()["a"]["creators"] == creators


def test_another_value_takes_only_the_role_of_a_replaced_one(described, written):
    record = described(MODS)
    record.fields["contributor"][1] = "Poe, Edgar"
    record.fields["identifier"] = ["MS 17"]
    record.fields["subject"] = ["Poetry", "History", "Stars", "History"]
    mods = written(record)
    assert common(record).contributors == ["Smith, John", "Poe, Edgar", "Roe, Ann"]
    assert mods("name[role/roleTerm='editor']/namePart") == ["Smith", "John", "Poe, Edgar"]
    assert mods("identifier[not(@type)]") == ["MS 17"]
    assert mods("subject[not(@authority)]") == ["Poetry"]
    assert common(record).subjects == ["History", "Stars -- England -- History", "Poetry"]


def test_an_added_creator_leaves_the_others_creators(described):
    record = described(
        '<mods xmlns="http://www.loc.gov/mods/v3"><name><namePart>Roe</namePart></name></mods>'
    )
    record.fields["creator"].append("Poe")
    assert common(record).creators == ["Roe", "Poe"]


@pytest.mark.parametrize("source", [MARC, MODS], ids=["marc", "mods"])
def test_a_replaced_address_goes(described, written, source):
    record = described(source)
    record.url = NEW
    assert written(record)("location/url") == [NEW]
    assert PAGE.encode() not in to_mods(record)


@pytest.mark.parametrize(
    ("texts", "subjects"),
    [
        (["France", "France"], ["Rails -- France", "Canals -- France"]),
        (["France"], ["Rails -- France", "Canals -- France"]),
        (["Frances", "Frances"], ["Rails -- Frances", "Canals -- Frances"]),
    ],
)
def test_a_term_that_is_tidied_into_another_stays_in_its_heading(described, texts, subjects):
    record = described(marc("650 #0 $a Rails $z France", "650 #0 $a Canals $z France."))
    record.fields["650z"] = texts
    assert common(record).subjects == subjects


def test_sorted_terms_that_are_alike_stay_in_their_headings(described):
    record = described(marc("650 #0 $a Alps $z Austria", "650 #0 $a Reefs $z Australia"))
    record.fields["650z"].sort()
    assert common(record).subjects == ["Alps -- Austria", "Reefs -- Australia"]


@pytest.mark.parametrize("codes", [["edt", "aut", "edt"], ["aut", "edt"]])
def test_roles_that_become_codes_stay_with_their_names(described, written, codes):
    record = described(
        marc("700 1# $a Roe, $e editor.", "700 1# $a Wu, $e author.", "700 1# $a Doe, $e editor,")
    )
    record.fields["700e"] = codes
    assert (common(record).creators, common(record).contributors) == (["Wu"], ["Roe", "Doe"])
    assert written(record)("name[role/roleTerm='edt']/namePart") == ["Roe", "Doe"]


def test_one_date_takes_the_place_of_a_range(described, written):
    points = '<dateCreated point="start">1900</dateCreated><dateCreated point="end">1910</dateCreated>'
    record = described(f'<mods xmlns="http://www.loc.gov/mods/v3"><originInfo>{points}</originInfo></mods>')
    record.fields["datecreated"] = ["1905"]
    assert common(record).date == "1905"
    assert written(record)("originInfo/*") == ["1905"]


def test_the_twin_of_a_removed_field_goes(described):
    record = described(MARC)
    del record.fields["999a"]
    assert "Секрет" not in to_mods(record).decode()


@pytest.mark.parametrize("name", ["language", "041a"])
def test_a_corrected_language_is_in_neither_008_nor_041(described, name):
    record = described(MARC)
    replace(record, name, "eng", "ger")
    assert sorted(common(record).languages) == ["deu", "lat"]


@pytest.mark.parametrize(
    ("source", "url", "date"), [(MODS, "url", "dateissued"), (DATACITE, "identifier", "publicationyear")]
)
def test_url_and_date_go_with_a_dropped_field_and_stay_with_a_renamed_one(described, source, url, date):
    record = described(source)
    page, texts = record.url, [record.fields.pop(name) for name in (url, date)]
    assert (common(record).url, common(record).date) == (None, None)
    assert not any(text.encode() in to_mods(record) for (text,) in texts)
    record.fields["my_link"], record.fields["my_year"] = texts
    assert (common(record).url, common(record).date) == (page, "1798")
