import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from haywain.metadata.common import CommonMapper, decode_common, years
from haywain.metadata.dublin_core_writer import to_dublin_core
from haywain.metadata.edtf import year_range
from haywain.metadata.identifiers import normalised
from haywain.metadata.language_codes import iso_codes
from haywain.metadata.mods_writer.document import to_mods
from haywain.metadata.resource_types import dcmi_types
from haywain.metadata.rights_agreement import agreed_rights
from haywain.record import Record

CC, RS = "http://creativecommons.org/", "http://rightsstatements.org/vocab/"
MODS = '<mods xmlns="http://www.loc.gov/mods/v3">{}</mods>'


def common(record, **crosswalk):
    return CommonMapper("s", None, crosswalk, {})(record)[0]


def datafield(tag, **subfields):
    inner = "".join(f'<subfield code="{code}">{text}</subfield>' for code, text in subfields.items())
    return f'<datafield tag="{tag}" ind1=" " ind2=" ">{inner}</datafield>'


@pytest.mark.parametrize(
    ("codes", "spellings"),
    [
        (
            "eng",
            "en|EN|eng|Eng|en_US|en-GB|English|english.|English (US)|anglais|http://id.loc.gov/vocabulary/iso639-2/eng",
        ),
        ("deu", "ger|deu|GER|Deutsch|German|allemand"),
        ("ara", "العربية|Arabic|Arabic (ara)|ar"),
        ("zho", "zh-Hant-TW|chi|中文"),
        ("fas", "per|Persian|Farsi"),
        ("ota", "Turkish, Ottoman|Ottoman Turkish|ota"),
        ("grc", "Greek, Ancient (to 1453)|Ancient Greek"),
        ("fro", "French, Old|Old French|French (Old)"),
        ("heb", "iw|Hebrew"),
        ("", "Mon|Ghotuo|Hung.|Ir.|Gal.|Mal.|English, Pidgin|nan|NaN"),
        ("", "French (Creole)|Deutsch (Mittelhochdeutsch)"),
        ("deu", "Deutsch (Schweiz)|German (Austria)|Deutsch (German)"),
        ("lat fra", "Latin and French|lat; fre|Latin, French|la fr|Latin with some French"),
        ("", "und|unk|Unknown|n/a|NA|other|ASL|jap|esp|sla|xx|Translated from French, German|"),
        ("", "gag|gal|gua|esk|all|tba|tbd|see"),
        ("aaa", "iso639-3:aaa|http://lexvo.org/id/iso639-3/aaa"),
    ],
)
def test_languages(codes, spellings):
    assert {text: iso_codes(text) for text in spellings.split("|")} == dict.fromkeys(
        spellings.split("|"), codes.split()
    )


@pytest.mark.parametrize(
    ("address", "spellings"),
    [
        (
            f"{CC}licenses/by-nc/4.0/",
            "CC BY-NC 4.0|cc-by-nc-4.0|https://www.creativecommons.org/licenses/by-nc/4.0/deed.de"
            "|creativecommons.org/licenses/by-nc/4.0/legalcode|Attribution-NonCommercial 4.0 International"
            "|Licensed under a Creative Commons Attribution-NonCommercial 4.0 License."
            "|Namensnennung - Nicht kommerziell 4.0 International|See (https://creativecommons.org/licenses/by-nc/4.0).",
        ),
        (
            f"{CC}licenses/by-nc-nd/3.0/us/",
            "Attribution-NonCommercial-NoDerivs 3.0 United States|CC BY-NC-ND 3.0 US"
            "|https://creativecommons.org/licenses/by-nc-nd/3.0/us/deed.en",
        ),
        (
            f"{CC}licenses/by-sa/3.0/",
            "CC BY-SA 3.0|CC BY-SA 3.0 Unported|http://creativecommons.org/licenses/by-sa/3.0/deed.de",
        ),
        (
            f"{CC}publicdomain/zero/1.0/",
            "CC0|CC0 1.0 Universal|cc0-1.0|https://creativecommons.org/publicdomain/zero/1.0",
        ),
        (
            f"{CC}publicdomain/mark/1.0/",
            "Public Domain Mark 1.0|https://creativecommons.org/publicdomain/mark/1.0/deed.de",
        ),
        (
            f"{RS}InC-EDU/1.0/",
            "In Copyright - Educational Use Permitted|https://rightsstatements.org/page/inc-edu/1.0/?language=en",
        ),
        (f"{RS}NoC-US/1.0/", "No Copyright – United States|NoC-US"),
        (
            None,
            "CC BY|Public domain|CC BY 5.0|CC BY-ND-SA 4.0|CC BY 3.0 Atlantis|All rights reserved"
            "|Not in copyright"
            "|The metadata is CC0.|This image is not licensed under CC BY 4.0|Drawn by 2.0 mm pen"
            "|https://notcreativecommons.org/licenses/by/4.0/|http://rightsstatements.org/vocab/XYZ/1.0/",
        ),
    ],
)
def test_rights(address, spellings):
    found = {text: agreed_rights([text]) for text in spellings.split("|")}
    assert found == dict.fromkeys(found, address)


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("info:eu-repo/semantics/doctoralThesis", "Text"),
        ("http://purl.org/dc/dcmitype/MovingImage", "MovingImage"),
        ("http://purl.org/coar/resource_type/c_ddb1", "Dataset"),
        ("sound recording-musical", "Sound"),
        ("Photographs", "StillImage"),
        ("Annual reports.", "Text"),
        ("Monograph or Book", "Text"),
        ("Survey data", "Dataset"),
        ("Audio books", ""),
        ("Book (audio)", ""),
        ("Radio reports", ""),
        ("letters (correspondence)", "Text"),
        ("Book or film", ""),
        ("Archives and Manuscripts", ""),
        ("TEXT; image", "Text Image"),
        ("software, multimedia", ""),
        ("info:eu-repo/semantics/publishedVersion", ""),
    ],
)
def test_types(text, types):
    assert dcmi_types(text) == types.split()


@pytest.mark.parametrize(
    ("text", "scheme", "expected"),
    [
        ("DOI: 10.5555/AB.", "", "doi:10.5555/ab"),
        ("https://doi.org/10.5555/ab?via=x", "", "doi:10.5555/ab"),
        ("1721.1/7", "handle", "hdl:1721.1/7"),
        ("https://a.example/bitstream/handle/1721.1/7/a.pdf", "", None),
        ("080442957x", "isbn", "isbn:9780804429573"),
        ("0-8044-2957-X", "", "isbn:9780804429573"),
        ("0804429571", "isbn", None),
        ("9790260000438", "", None),
        ("http://hdl.handle.net/2027/a.1?urlappend=%3Bseq=5", "", None),
        ("03785955", "issn", "issn:0378-5955"),
        ("0378-5955", "", None),  # it may be an accession number
        ("ocm00012345", "", "oclc:12345"),
        ("12345", "", None),
        ("10.2003/14", "local", None),
        ("doi:10.2003/14", "local", "doi:10.2003/14"),
        ("https://a.example/xmlui/handle/1/2", "", None),
    ],
)
def test_identifiers(text, scheme, expected):
    assert normalised(text, scheme) == expected


@given(st.from_regex(r"-?[0-2][0-9X]{3}(-0[1-9](-1[0-9])?)?[~?]?(/(2999|\.\.))?", fullmatch=True))
def test_years_are_those_of_the_edtf(date):
    assert year_range(date) == (None, None) or years(date) == year_range(date)


@given(
    st.dictionaries(
        st.sampled_from(["title", "language", "rights", "type", "isbn", "doi", "coverage", "date"]),
        st.lists(st.text(min_size=1), min_size=1),
    )
)
def test_any_text_can_be_mapped_and_leaves_the_record_as_it_was(fields):
    record = Record("1", fields={name: list(values) for name, values in fields.items()})
    assert set(common(record).rights_text) <= set(fields.get("rights", ()))
    assert record.fields == fields


def test_two_licences_contradict_each_other():
    record = common(Record("1", fields={"rights": ["CC BY 4.0", "CC BY-NC 4.0"]}))
    assert (record.rights, record.rights_text) == (None, ["CC BY 4.0", "CC BY-NC 4.0"])


BY, ZERO = f"{CC}licenses/by/4.0/", f"{CC}publicdomain/zero/1.0/"


@pytest.mark.parametrize(
    "texts",
    [
        f"Creative Commons Attribution License. The waiver ({ZERO}) applies to the data in this article.",
        f"The metadata is available under CC0 1.0|{ZERO}",
        "Bibliographic records are CC0. Digitised images are in copyright.",
        "Creative Commons Attribution 4.0 Non-Commercial",
        "CC-BY 4.0 NC-ND",
        "Creative Commons Attribution 4.0 International (CC BY-NC)",
        f"Creative Commons Attribution-NonCommercial License|{BY}",
        f"CC BY-SA license ({BY})",
        f"CC BY 3.0 ({BY})",
        f"{BY}|Version 3.0",
        f"{BY}|Images: all rights reserved",
        f"{BY}|Tous Droits Réservés",
        f"{BY}|Nur für die Forschung",
        f"{BY}|For teaching purposes",
        f"{BY}|禁止转载",
        f"{BY}|MIT License",
        f"{BY}|https://opensource.org/licenses/MIT",
        f"{BY}|Public domain",
        "CC BY-NC 4.0|Commercial use permitted",
        "Transcription: CC0",
        "Images: CC0",
        "Library Inventory: CC BY 4.0",
        "Formerly CC BY 4.0",
        "CC0|© 2020 Ann Bell",
        "CC0|Crown Copyright",
        "CC0|Copyright: Ann Lee",
        "CC0|University of Kent Users",
        f"{RS}NoC-US/1.0/|The University owns the copyright to this item.",
        f"{RS}NoC-US/1.0/|The copyright status of this item has not been evaluated.",
        f"{RS}NKC/1.0/|It belongs to the heirs of the artist.",
        f"{RS}CNE/1.0/|Copyright is retained by the author.",
        f"{RS}NoC-US/1.0/|This item is protected by copyright.",
        f"{RS}InC/1.0/|This item is in the public domain.",
    ],
)
def test_rights_that_are_not_all_accounted_for_give_no_address(texts):
    record = common(Record("1", fields={"rights": texts.split("|")}))
    assert (record.rights, record.rights_text) == (None, texts.split("|"))


@pytest.mark.parametrize(
    ("texts", "address"),
    [
        (f"© 2020 Ann Bell|{BY}|info:eu-repo/semantics/openAccess", BY),
        (f"In Copyright|Example County Library|Creative Commons Attribution License|{BY}", BY),
        (f"This work is licensed under a Creative Commons Attribution 4.0 License (CC BY 4.0), {BY}", BY),
        (f"Public domain|{ZERO}", ZERO),
        (f"{RS}CNE/1.0/|The copyright status of this item has not been evaluated.", f"{RS}CNE/1.0/"),
        (f"{RS}InC/1.0/|All rights reserved. Ask us before you publish it.", f"{RS}InC/1.0/"),
    ],
)
def test_credits_and_repetitions_are_harmless(texts, address):
    assert agreed_rights(texts.split("|")) == address


def test_a_licence_with_a_scope_is_not_the_items_unless_the_config_says_so(described):
    field = datafield("540", u=BY, **{"3": "Box 1"})
    marc = f"<record><leader>00000nam a2200000 a 4500</leader>{field}</record>"
    labelled = [
        MODS.format(f'<accessCondition {name}="Box 1">{BY}</accessCondition>')
        for name in ("type", "displayLabel")
    ]
    for record in map(described, [marc, *labelled]):
        mapped, unplaced = CommonMapper("s", None, {}, {})(record)
        assert (mapped.rights, mapped.rights_text, unplaced) == (
            None,
            [f"Box 1: {BY}"],
            [("rights", "Box 1")],
        )
        assert CommonMapper("s", None, {}, {"rights": {"box 1": ["none"]}})(record)[0].rights == BY


@pytest.mark.parametrize(
    "name", ["use_restrictions", "copyright_status", "conditions_governing_use", "dc.rights.note", "rights.1"]
)
def test_any_field_about_rights_is_heeded(name):
    record = Record(
        "1", fields={"license": ["CC BY 4.0"], name: ["No commercial use."], "playwrights": ["A"]}
    )
    assert (common(record).rights, common(record).rights_text) == (None, ["CC BY 4.0", "No commercial use."])
    assert common(record, **{name: "note"}).rights == BY


def test_the_name_of_a_field_may_claim_copyright_or_limit_a_licence():
    def rights(**fields):
        return common(Record("1", fields={name: [text] for name, text in fields.items()})).rights

    assert rights(license="CC0", copyright_holder="Ann Lee") is rights(metadata_license="CC0") is None
    assert rights(license="CC0", copyright_status="Public domain") == rights(copyright="CC0") == ZERO
    assert rights(license="CC BY 4.0", copyright_holder="Ann Lee") == BY


@pytest.mark.parametrize(
    ("text", "stand"),
    [
        ("Alle Rechte vorbehalten", []),
        ("Tous droits réservés", []),
        ("This work is licensed under CC BY-NC-ND 4.0.", []),
        ("CC BY-NC", []),
        ("All rights\nreserved", []),
        ("All\xa0rights\xa0reserved", []),
        ("<p>All rights&nbsp;reserved</p>", []),
        ("All rights<br/>reserved", []),
        ("Tous droits re\u0301serve\u0301s", []),
        ("Licensed CC\nBY-NC\xa04.0", []),
        ('<a href="https://creativecommons.org/licenses/by-nd/4.0/">Terms</a>', []),
        ("It may not be copied or reproduced without permission.", []),
        ("For non-commercial use only", []),
        ("Reproduction interdite", []),
        ("Nachdruck verboten", []),
        ("Prohibida su reproducción", []),
        ("A reproduction of a print, no longer in copyright. Copyright Act 1911.", [BY, ZERO]),
        ("© 2019 Anna Meier", [BY]),
        ("Copyright Anna Meier, 2019.", [BY]),
        ("Copyright: Anna Meier", [BY]),
        ("Copyright, 1962, by Anna Meier", [BY]),
        ("It is still in copyright.", [BY]),
        ("Some rights reserved. CC BY 4.0", [BY]),
        ("A history of copyright, and the attribution of a nature reserve's maps", [BY, ZERO]),
    ],
)
def test_a_value_of_any_name_may_contradict_a_licence(text, stand):
    for address in (BY, ZERO):
        record = Record("1", fields={"license": [address], "diritti": [text]})
        mapped = common(record)
        assert (mapped.rights, any(one.endswith(text) for one in mapped.rights_text)) == (
            (address, False) if address in stand else (None, True)
        )
        assert CommonMapper("s", None, {}, {"rights": {text: ["none"]}})(record)[0].rights == address


def test_an_attribute_a_subfield_or_a_copyright_date_may_contradict_a_licence(described):
    fields = datafield("540", a="CC0") + datafield("845", a="All rights reserved")
    free = "<accessCondition>CC0</accessCondition>"
    for xml in (
        f"<record><leader>00000nam a2200000 a 4500</leader>{fields}</record>",
        MODS.format(f'{free}<accessCondition><c xmlns="urn:c" status="copyrighted"/></accessCondition>'),
        MODS.format(f"{free}<originInfo><copyrightDate>2019</copyrightDate></originInfo>"),
    ):
        assert common(described(xml)).rights is None


def test_a_double_bar_divides_identifiers():
    record = Record("1", fields={"doi": ["https://doi.org/10.5555/a||10.5555/b"]})
    assert common(record).identifiers == ["doi:10.5555/a", "doi:10.5555/b"]


def test_marc_542_and_notes_about_rights_are_heeded(described):
    fields = datafield("540", a="CC0") + datafield("542", d="Ann Lee")
    marc = f"<record><leader>00000nam a2200000 a 4500</leader>{fields}</record>"
    mods = MODS.format('<accessCondition>CC0</accessCondition><note type="copyright">Ann Lee</note>')
    for record in map(common, map(described, (marc, mods))):
        assert (record.rights, record.rights_text) == (None, ["CC0", "Ann Lee"])


def test_the_config_may_name_a_rare_language():
    mapper = CommonMapper("s", None, {}, {"languages": {"aaa": ["aaa"]}})
    assert mapper(Record("1", fields={"language": ["aaa", "aab"]}))[0].languages == ["aaa"]


@pytest.mark.parametrize(("code", "types"), [("s", ["StillImage"]), ("v", ["MovingImage"]), ("|", [])])
def test_008_says_what_is_projected(described, code, types):
    fixed = f'<controlfield tag="008">{"200101s1990":33}{code}neng d</controlfield>'
    assert (
        common(described(f"<record><leader>00000ngm a2200000 a 4500</leader>{fixed}</record>")).types == types
    )


def test_a_local_number_is_no_doi_and_a_list_is_divided(described):
    local = common(described(MODS.format('<identifier type="local">10.2003/14</identifier>')))
    assert (local.identifiers, local.url) == ([], None)
    two = common(described(MODS.format("<identifier>doi:10.5555/e;2-x;doi:10.5555/f</identifier>")))
    assert two.identifiers == ["doi:10.5555/e;2-x", "doi:10.5555/f"]
    assert two.url == "https://doi.org/10.5555/e;2-x"


def test_greek_is_ancient_until_1453():
    found = [
        common(Record("1", date=date, fields={"language": ["Greek"]})).languages for date in ("1100", "1900")
    ]
    assert found == [["grc"], ["ell"]]


def test_an_override_reaches_mods_dublin_core_and_the_common_record(described):
    records = {
        "remark": Record("1", fields={"remark": ["Moons"]}),
        "note": described(MODS.format("<note>Moons</note>")),
        "500a": described(
            f"<record><leader>00000nam a2200000 a 4500</leader>{datafield('500', a='Moons')}</record>"
        ),
        "version": described(
            '<resource xmlns="http://datacite.org/schema/kernel-4"><version>Moons</version></resource>'
        ),
    }
    for field, record in records.items():
        assert common(record).subjects == []
        assert common(record, **{field: "subject"}).subjects == ["Moons"]
        assert b"<dc:subject>Moons<" in to_dublin_core(to_mods(record, {field: "subject"}))


def test_an_override_can_supply_title_date_and_url():
    record = Record("1", fields={"a": ["Moons"], "b": ["May 1901"], "c": ["https://example.org/1"]})
    mapped = common(record, a="title", b="date_created", c="url")
    assert (mapped.title, mapped.date, mapped.url) == ("Moons", "1901-05", "https://example.org/1")


def test_marc(described):
    fields = [
        datafield("020", a="0306406152 (pbk.)", z="9781861972712"),
        datafield("035", a="(OCoLC)ocm00012345"),
        datafield("041", a="engfre", h="ger"),
        datafield("100", a="Bell, Ann,", d="1800-1880."),
        datafield("245", a="Coasts /", c="by Ann Bell."),
        datafield("260", a="Leeds :", b="Smith,", c="1850."),
        datafield("651", a="Wales", x="History."),
        datafield("655", a="Maps."),
        datafield("700", a="Cole, Tom,", e="editor."),
    ]
    record = common(described(f"<record><leader>00000nam a2200000 a 4500</leader>{''.join(fields)}</record>"))
    assert (record.title, record.other_titles, record.year_from) == ("Coasts", [], 1850)
    assert (record.creators, record.contributors) == (["Bell, Ann, 1800-1880"], ["Cole, Tom"])
    assert (record.subjects, record.places, record.publishers) == (["Wales -- History"], ["Wales"], ["Smith"])
    assert (record.languages, record.types) == (["eng", "fra"], ["Text"])
    assert record.identifiers == ["isbn:9780306406157", "oclc:12345"]


def test_what_mods_says_of_other_things_is_left_out_and_a_transform_is_heeded(described):
    record = described(
        MODS.format(
            '<language><languageTerm type="text">Latin</languageTerm></language>'
            '<language objectPart="summary"><languageTerm>eng</languageTerm></language>'
            '<relatedItem type="host"><identifier type="doi">10.5555/host</identifier>'
            "<genre>Film</genre></relatedItem>"
            '<accessCondition xlink:href="https://creativecommons.org/licenses/by/4.0">Free</accessCondition>'
        )
    )
    mapped = common(record)
    assert (mapped.languages, mapped.identifiers, mapped.types) == (["lat"], [], [])
    assert (mapped.rights, mapped.rights_text) == (f"{CC}licenses/by/4.0/", ["Free"])
    record.fields["language"] = ["cy"]
    assert common(record).languages == ["cym"]
    record.structure = "<spoiled"
    assert common(record).languages == ["cym"]


def rights_beside(rights, description):
    return common(Record("1", fields={"rights": [rights], "description": [description]})).rights


@pytest.mark.parametrize("address", [f"{CC}publicdomain/mark/1.0/", f"{RS}NoC-US/1.0/"])
@pytest.mark.parametrize(
    ("text", "contradicts"),
    [
        ("Copyright retained by the photographer.", True),
        ("The author retains copyright.", True),
        ("This item is protected by copyright.", True),
        ("(c) DACS 2020", True),
        ("Crown copyright.", True),
        ("Photo (c) Jane Doe", True),
        ("A view by its author(s) (c. 1900).", False),
        ("Urheberrechtlich geschützt.", True),
        ("Protégé par le droit d'auteur.", True),
        ("The copyright has expired.", False),
        ("It is no longer in copyright.", False),
        ("No known copyright restrictions.", False),
        ("Shows (a) a mill, (b) a weir and (c) a lock.", False),
    ],
)
def test_a_mention_of_copyright_in_any_field_contradicts_the_public_domain(address, text, contradicts):
    assert rights_beside(address, text) == (None if contradicts else address)


@pytest.mark.parametrize(
    ("text", "contradicted"),
    [
        ("Keine kommerzielle Nutzung.", ["by"]),
        ("Usage commercial interdit.", ["by"]),
        ("Prohibido el uso comercial.", ["by"]),
        ("Geen commercieel gebruik.", ["by"]),
        ("A mill. For educational use only.", ["by"]),
        ("For private study only.", ["by"]),
        ("Permission to publish must be obtained from the Archivist.", ["by", "by-nc"]),
        ("Commercial use requires a fee.", ["by"]),
        ("Do not reproduce.", ["by", "by-nc"]),
        ("The CC licence applies only to the metadata, not to the image.", ["by", "by-nc"]),
        ("Reproduction no. 12 of a commercial street.", []),
        ("Only one species reproductively isolated.", []),
        ("We use only three samples, and do not claim more.", []),
    ],
)
def test_a_restriction_in_any_field_contradicts_a_licence_that_allows_more(text, contradicted):
    licences = ["by", "by-nc"]
    assert [one for one in licences if not rights_beside(f"{CC}licenses/{one}/4.0/", text)] == contradicted


@pytest.mark.parametrize("text", ["[CC0?]", "CC BY 4.0?"])
def test_a_licence_with_a_question_mark_is_none(text):
    assert agreed_rights([text]) is None


@pytest.mark.parametrize("label", ["Finding aid", "Collection", "Related dataset"])
def test_an_identifier_that_is_labelled_as_another_things_is_not_the_items(workspace, label):
    other = f'<identifier type="uri" displayLabel="{label}">http://hdl.handle.net/2027/other</identifier>'
    own = '<identifier type="uri">https://example.org/1</identifier>'
    workspace.write("1.xml", MODS.format(f"<titleInfo><title>A</title></titleInfo>{other}{own}"))
    workspace.source(type="xml", path="1.xml", records="/*", id="*[3]", load=["common"]).run()
    found = decode_common((workspace.output / "s/common.jsonl").read_bytes())
    assert (found.url, found.identifiers) == ("https://example.org/1", [])


@pytest.mark.parametrize(
    ("of_image", "stands"), [("publicdomain/zero/1.0/", True), ("licenses/by-nc/4.0/", False)]
)
@pytest.mark.parametrize("version", [2, 3])
def test_the_licence_of_an_image_can_contradict_its_manifests(workspace, version, of_image, stands):
    manifest, zero = (
        {"id": "https://example.org/1", "type": "Manifest", "label": "A"},
        f"{CC}publicdomain/zero/1.0/",
    )
    if version == 2:
        canvas = {"images": [{"resource": {"license": CC + of_image}}]}
        manifest |= {"license": zero, "sequences": [{"canvases": [canvas]}]}
    else:
        manifest |= {"rights": zero, "items": [{"items": [{"items": [{"body": {"rights": CC + of_image}}]}]}]}
    workspace.write("1.json", json.dumps(manifest))
    workspace.source(type="iiif", path="1.json", load=["common"]).run()
    found = decode_common((workspace.output / "s/common.jsonl").read_bytes())
    assert (found.rights, found.rights_text) == (
        (zero, []) if stands else (None, [zero, f"Another field has: {CC}{of_image}"])
    )


@pytest.mark.parametrize("markup", ["<m:content url='a.jpg'>{}</m:content>", "<m:content url='a.jpg'/>{}"])
def test_the_licence_of_a_picture_is_not_that_of_its_article(workspace, markup):
    picture = markup.format(f"<m:license href='{CC}licenses/by/4.0/'/>")
    item = f"<item xmlns:m='http://search.yahoo.com/mrss/'><guid>1</guid><title>A</title>{picture}</item>"
    workspace.write("f.xml", f"<rss version='2.0'><channel>{item}</channel></rss>")
    workspace.source(type="rss", path="f.xml", load=["common"]).run()
    assert decode_common((workspace.output / "s/common.jsonl").read_bytes()).rights is None


@pytest.mark.parametrize("text", ["English, UK", "pt, BR"])
def test_a_country_is_no_second_language(text):
    assert iso_codes(text) == []


@pytest.mark.parametrize(
    ("rights", "field", "text"),
    [
        ("No Copyright - United States", "rights", "This item is NOT in the public domain."),
        ("No Copyright - United States", "public_domain", "No"),
        ("No Copyright - United States", "rights_status", "Not evaluated"),
        ("CC BY 4.0", "reproduction", "Not permitted"),
        ("CC BY 4.0", "allow_commercial", "false"),
        ("CC0", "ispublicdomain", "false"),
        ("In Copyright", "rights", "Not in copyright"),
        ("In Copyright", "rights", "Copyright expired"),
    ],
)
def test_a_statement_that_the_record_denies_is_none(rights, field, text):
    record = Record("1", fields={"rights": [rights]})
    assert common(record).rights
    record.fields.setdefault(field, []).append(text)
    assert common(record).rights is None and text in common(record).rights_text[-1]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Twi, Ga, Ewe", []),
        ("Yi", []),
        ("Ho", []),
        ("Tai", []),
        ("Gaelic, Irish", ["gle"]),
        ("En; Fr", ["eng", "fra"]),
    ],
)
def test_a_short_name_is_not_the_code_of_another_language(text, codes):
    assert iso_codes(text) == codes


@pytest.mark.parametrize(
    ("start", "has_begun"), [("20950101", False), ("2095-01-01", False), ("2015-01-01", True)]
)
def test_a_licence_that_has_not_begun_is_none(start, has_begun):
    for fields in (
        {"rights": ["CC BY 4.0", start]},
        {"rights": ["CC BY 4.0"], "date": [f"info:eu-repo/date/embargoEnd/{start}"]},
    ):
        assert common(Record("1", fields=fields)).rights == (BY if has_begun else None)


@pytest.mark.parametrize(("start", "rights"), [("20950101", None), ("20950000", None), ("20150101", ZERO)])
def test_marc_gives_the_start_of_a_licence(described, start, rights):
    fields = datafield("245", a="A") + datafield("540", a="CC0", g=start)
    assert (
        common(described(f'<record xmlns="http://www.loc.gov/MARC21/slim">{fields}</record>')).rights
        == rights
    )


def test_a_licence_that_the_vocabulary_knows_keeps_its_scope():
    mapper = CommonMapper("s", None, {}, {"rights": {"CC BY": ["CC BY 4.0"]}})
    own, other = (mapper(Record("1", fields={name: ["CC BY"]}))[0] for name in ("rights", "metadata_license"))
    assert (own.rights, other.rights, other.rights_text) == (BY, None, ["metadata_license: CC BY"])


@pytest.mark.parametrize(("text", "date"), [("1900-01-01", None), ("1901-02", "1901/1902"), ("1903", "1903")])
def test_the_vocabulary_outweighs_the_reading_of_a_date(text, date):
    mapper = CommonMapper("s", None, {}, {"dates": {"1900-01-01": ["none"], "1901-02": ["1901/1902"]}})
    assert mapper(Record("1", date=text, fields={"date": [text]}))[0].date == date


@pytest.mark.parametrize(
    "fields",
    [
        {"rights": ["CC BY 4.0"], "note": ["Permission required for publication"]},
        {"rights": ["CC BY 4.0"], "note": ["Images: BY-NC-ND"]},
        {"rights": ["In Copyright", "Copyright status unknown"]},
        {"rights": ["In Copyright", "No longer protected by copyright"]},
    ],
)
def test_rights_that_another_text_puts_in_doubt(fields):
    assert common(Record("1", fields=fields)).rights is None


@pytest.mark.parametrize(
    ("text", "codes"),
    [("es-en", []), ("en-EN", ["eng"]), ("en-uk", ["eng"]), ("Frans en Duits", ["fra", "deu"])],
)
def test_a_second_language_is_no_region(text, codes):
    assert iso_codes(text) == codes


def test_a_name_says_which_greek_its_code_means(described):
    terms = '<languageTerm type="code">gre</languageTerm><languageTerm>Greek, Ancient</languageTerm>'
    record = described(f'<mods xmlns="http://www.loc.gov/mods/v3"><language>{terms}</language></mods>')
    assert common(record).languages == ["grc"]


def test_a_placeholder_is_no_identifier():
    assert common(Record("1", fields={"isbn": ["0000000000"], "issn": ["0000-0000"]})).identifiers == []


def test_a_name_after_http_is_no_url(described):
    identifier = '<identifier type="purl">http://kant_1784</identifier>'
    assert common(described(f'<mods xmlns="http://www.loc.gov/mods/v3">{identifier}</mods>')).url is None
