"""A text that replaces another keeps its role and limits, and what no field shows is not published."""

import pytest

from haywain.errors import RecordError
from haywain.metadata.common import CommonMapper
from haywain.metadata.mods_writer.document import to_mods
from tests.support.edits import followed, looked_up
from tests.support.marc import marc

CC0 = "https://creativecommons.org/publicdomain/zero/1.0/"
WEB = "https://example.org"
NAME = "<name><namePart>{}</namePart><role><roleTerm>{}</roleTerm></role></name>"


def mods(body):
    title = "<titleInfo><title>Letters</title></titleInfo>"
    return f'<mods xmlns="http://www.loc.gov/mods/v3">{title}{body}</mods>'


def common(record):
    return CommonMapper("s", None, {}, {})(followed(record))[0]


def published(record):
    return to_mods(followed(record)).decode()


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (marc("540 ## $3 Metadata $a Free"), "540a"),
        (marc("540 ## $3 Finding aid $a Free"), "rights"),
        (marc("540 ## $3 Metadata $a Free $u https://creativecommons.org/licenses/by/4.0/"), "540a"),
        (mods('<accessCondition displayLabel="Metadata licence">Free</accessCondition>'), "accesscondition"),
    ],
)
def test_a_licence_keeps_its_scope(described, source, name):
    record = described(source)
    record.fields[name] = [CC0]
    assert common(record).rights is None
    assert CC0 in published(record) and "Free" not in published(record)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        (marc("100 1# $a Roe, J. $q (Jane), $d 1801-1870, $e former owner. $0 n1234"), ["100a"]),
        (
            mods(
                '<name valueURI="n1234"><namePart type="family">Roe</namePart><namePart type="given">Jane'
                '</namePart><namePart type="date">1801-1870</namePart>'
                "<role><roleTerm>former owner</roleTerm></role></name>"
            ),
            ["namepart"],
        ),
    ],
)
@pytest.mark.parametrize("is_whole", [False, True])
def test_a_name_keeps_its_role_and_loses_its_identity(described, written, source, names, is_whole):
    record = described(source)
    for name in ["contributor"] if is_whole else names:
        record.fields[name][0] = "Astor, Ann"
    assert common(record).creators == []
    assert written(record)("name[role/roleTerm='former owner']/namePart") == ["Astor, Ann"]
    assert not [old for old in ("Roe", "Jane", "1801", "n1234") if old in published(record)]


def test_a_scope_is_replaced_together_with_its_licence(described):
    record = described(marc(f"540 ## $a Free $u {WEB}/terms $3 Roe's list"))
    record.fields |= {"540a": [CC0], "5403": ["Metadata"]}
    assert common(record).rights is None
    assert "Roe" not in published(record)


def test_a_name_in_unimarc_loses_its_authority_number(described):
    record = described(marc("200 1# $a Moulins", "702 #1 $3 n1234 $a Second $b Paul $4 390"))
    record.fields["702a"] = ["Astor"]
    assert (common(record).creators, common(record).contributors) == ([], ["Astor"])
    assert "n1234" not in published(record)


def test_the_author_of_a_related_work_stays_with_it(described, written):
    record = described(marc("700 1# $i Parody of (work): $a Clemens, Samuel, $d 1835-1910. $t Tom Sawyer."))
    record.fields["700a"] = ["Twain, Mark,"]
    assert common(record).contributors == []
    assert written(record)("relatedItem[titleInfo/title='Tom Sawyer']/name/namePart") == ["Twain, Mark"]


def test_a_name_takes_no_role_from_a_list_in_which_others_have_moved(described, written):
    record = described(marc("700 1# $a Doe, $e editor.", "700 1# $a Roe, $e engraver."))
    record.fields["700a"] = ["Roe,", "Wu,"]
    assert written(record)("name[role/roleTerm='editor' or role/roleTerm='engraver']/namePart") == ["Roe"]


def test_an_invalid_identifier_stays_invalid(described, written):
    record = described(mods('<identifier type="isbn" invalid="yes">0306406152</identifier>'))
    record.fields["identifier"] = ["9780306406157"]
    assert written(record)("identifier[@invalid]") == written(record)("identifier") == ["9780306406157"]


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("name", ["856u", "url"])
def test_a_link_keeps_its_label(described, name, count):
    urls = [f"{WEB}/toc/{n}" for n in range(count)]
    links = "".join(f'<url displayLabel="Table of contents">{url}</url>' for url in urls)
    fields = [f"856 42 $3 Table of contents $u {url}" for url in urls]
    record = described(marc(*fields) if name == "856u" else mods(f"<location>{links}</location>"))
    record = looked_up(record, name, {url: f"{WEB}/p/99{n}" for n, url in enumerate(urls)})
    assert common(record).url is None
    assert f"{WEB}/p/990" in published(record)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (marc("264 #1 $b HMSO", "264 #3 $b Clowes"), "264b"),
        (
            mods(
                "<originInfo><publisher>HMSO</publisher></originInfo>"
                '<originInfo eventType="manufacture"><publisher>Clowes</publisher></originInfo>'
            ),
            "publisher",
        ),
    ],
)
def test_a_printer_does_not_become_a_publisher(described, source, name):
    record = described(source)
    record.fields[name] = ["Stationery Office", "Beccles Printworks"]
    with pytest.raises(RecordError):
        followed(record)
    table = {"HMSO": "Stationery Office", "Clowes": "Beccles Printworks"}
    record = looked_up(described(source), name, table, then=sorted)
    assert common(record).publishers == ["Stationery Office"]


def test_translated_roles_stay_with_their_names(described, written):
    record = described(mods(NAME.format("Weber", "Verfasser") + NAME.format("Klein", "Herausgeber")))
    record = looked_up(record, "roleterm", {"Verfasser": "author", "Herausgeber": "editor"})
    assert written(record)("name[role/roleTerm='author']/namePart") == ["Weber"]
    assert written(record)("name[role/roleTerm='editor']/namePart") == ["Klein"]


@pytest.mark.parametrize("ends", [["1850", "1855"], ["1955", "1960"], ["1940", "1950"]])
def test_a_range_stays_a_range(described, ends):
    points = '<dateCreated point="start">1950</dateCreated><dateCreated point="end">1955</dateCreated>'
    record = described(mods(f"<originInfo>{points}</originInfo>"))
    record.fields["datecreated"] = ends
    assert common(record).date == "/".join(ends)


def test_comments_and_instructions_are_never_published(described, written):
    record = described(mods("<!-- Roe --><?staff Roe?><note>A <!-- Roe -->gift</note>"))
    assert "Roe" not in published(record)
    assert written(record)("note") == ["A gift"]


def test_attributes_in_an_extension_are_fields(described):
    record = described(mods('<extension><acq xmlns="urn:local" donor="Roe" price="5000"/></extension>'))
    assert record.fields.pop("extension_acq_donor") == ["Roe"]
    assert "Roe" not in published(record) and 'price="5000"' in published(record)


def test_chosen_fields_leave_no_attributes_of_others(described):
    extension = '<extension displayLabel="Roe"><acq xmlns="urn:local" donor="Roe"/></extension>'
    record = described(mods(f'{extension}<note displayLabel="Roe"/><acq xmlns="urn:local" donor="Roe"/>'))
    record.fields = {"title": record.fields["title"]}
    assert "Roe" not in published(record)


SCOPED = [
    (marc("540 ## $3 Metadata $a Free", "540 ## $a Ask us"), "540a", "5403"),
    (marc("540 ## $3 Metadata $a Free", "540 ## $a Ask us"), "rights", "5403"),
    (
        mods('<accessCondition displayLabel="Metadata">Free</accessCondition>'),
        "accesscondition",
        "accesscondition_displaylabel",
    ),
]


@pytest.mark.parametrize(("source", "name", "_"), SCOPED)
def test_a_scope_is_not_lost_in_a_list_of_another_length(described, source, name, _):
    record = described(source)
    record.fields[name] = [CC0] if len(record.fields[name]) == 2 else [CC0, "Enjoy"]
    with pytest.raises(RecordError, match=f"'Free' has left the field {name}"):
        followed(record)
    record = looked_up(described(source), name, {"Free": CC0}, then=lambda texts: [texts[0], "One", "Two"])
    assert common(record).rights is None and f"Metadata: {CC0}" in "".join(common(record).rights_text)


@pytest.mark.parametrize(("source", "name", "scope"), SCOPED)
def test_a_scope_that_is_taken_out_still_limits_its_licence(described, source, name, scope):
    record = described(source.replace("Free", CC0).replace("Ask us", CC0))
    del record.fields[scope]
    assert common(record).rights is None and "Metadata" not in published(record)


@pytest.mark.parametrize("name", ["700a", "contributor"])
def test_names_that_are_replaced_and_sorted_swap_no_roles(described, written, name):
    source = marc("700 1# $a Doe $e editor.", "700 1# $a Roe $e engraver.")
    record = described(source)
    record.fields[name] = ["Astor", "Zorn"]
    assert written(record)("name/namePart") == ["Astor", "Zorn"]
    assert "editor" not in published(record) and "engraver" not in published(record)
    record = looked_up(described(source), name, {"Doe": "Zorn", "Roe": "Astor"}, then=sorted)
    assert written(record)("name[role/roleTerm='editor']/namePart") == ["Zorn"]
    assert written(record)("name[role/roleTerm='engraver']/namePart") == ["Astor"]


def test_a_heading_whose_first_term_is_looked_up_stays_whole(described, written):
    record = looked_up(described(marc("650 #0 $a Aliens $z Ohio. $0 sh1")), "650a", {"Aliens": "Noncitizens"})
    assert common(record).subjects == ["Noncitizens -- Ohio"]
    assert not written(record)("subject/@authority") and "sh1" not in published(record)


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ('<note type="From Roe">Gift</note>', "note_type"),
        ('<note donor="Roe">Gift</note>', "note_donor"),
        ('<abstract displayLabel="Roe">Gift</abstract>', "abstract_displaylabel"),
        ('<name type="Roe"><namePart>Gift</namePart></name>', "name_type"),
        (f'<location><url note="Gift of Roe">{WEB}/Gift</url></location>', "url_note"),
        (f'<identifier displayLabel="Donor Roe">{WEB}/Gift</identifier>', "identifier_displaylabel"),
        (
            '<originInfo displayLabel="Acquired by Roe"><dateIssued>1999</dateIssued>'
            "<publisher>Gift</publisher></originInfo>",
            "origininfo_displaylabel",
        ),
    ],
)
def test_an_attribute_is_a_field_that_can_be_taken_out(described, body, name):
    record = described(mods(body))
    assert "Roe" in record.fields.pop(name)[0]
    assert "Roe" not in published(record) and "Gift" in published(record)
    assert (common(record).url, common(record).date) == (None, None)


def test_marc_attributes_that_give_no_field_are_never_published(described):
    record = described(marc("500 ## $a Gift").replace("<datafield", '<datafield donor="Roe"'))
    assert "Roe" in record.structure and "Roe" not in published(record) and "Gift" in published(record)
