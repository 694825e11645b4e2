import pytest

from tests.support.marc import fixed, marc

SITE = "https://example.org"


@pytest.mark.parametrize(
    ("line", "name", "values"),
    [
        ("245 10 $a Stars $h [microform] : $b a list / $c by Halley.", "title", ["Stars : a list"]),
        ("245 10 $a Stars $b a list $n 2 $p North", "title", ["Stars : a list. 2. North"]),
        ("245 00 $k Papers.", "title", ["Papers"]),
        ("245 00 $a Stars\xa0/ $c Halley", "title", ["Stars"]),
        ("245 00 $a Stars, planets, etc.", "title", ["Stars, planets, etc."]),
        ("245 00 $a And then...", "title", ["And then..."]),
        ("246 3# $a Star atlas", "alternative_title", ["Star atlas"]),
        ("100 1# $a Halley, E. $q (Edmond), $d 1656-1742.", "creator", ["Halley, E. (Edmond), 1656-1742"]),
        ("100 1# $a Goethe, J. W. \x98von\x9c $d 1749-1832", "creator", ["Goethe, J. W. von, 1749-1832"]),
        ("700 1# $a Halley, E., $e author.", "creator", ["Halley, E."]),
        ("700 1# $a Halley, E. $4 edt", "contributor", ["Halley, E."]),
        ("700 1# $i Parody of: $a Halley, E. $t Comets.", "contributor", None),
        ("700 1# $i Parody of: $a Halley, E. $t Comets.", "relation", ["Halley, E. Comets"]),
        ("700 12 $a Halley, Edmond. $t Comets.", "has_part", ["Halley, Edmond. Comets"]),
        ("600 10 $a Halley, E., $d 1656-1742 $x Travel.", "subject", ["Halley, E., 1656-1742 -- Travel"]),
        ("653 ## $a Comets $a Nebulae", "subject", ["Comets", "Nebulae"]),
        ("264 #1 $a London : $b Elmsly,", "publisher", ["Elmsly"]),
        ("264 #3 $b Bowyer", "publisher", None),
        ("264 #3 $b Bowyer", "manufacturer", ["Bowyer"]),
        ("020 ## $a 0306406152 (pbk.)", "isbn", ["0306406152"]),
        ("041 0# $a engfreger", "language", ["eng", "fre", "ger"]),
        ("041 0# $a ENG, FRE", "language", ["eng", "fre"]),
        ("041 0# $a german", "language", ["german"]),
        (f"856 42 $3 Cover image $u {SITE}/17", "thumbnail", [f"{SITE}/17"]),
        (f"856 4# $u {SITE}/a.gif $x icon", "thumbnail", [f"{SITE}/a.gif"]),
        (f"856 41 $u {SITE}/17/manifest.json", "manifest", [f"{SITE}/17/manifest.json"]),
    ],
)
def test_a_field_by_name(described, line, name, values):
    assert described(marc(line)).fields.get(name) == values


@pytest.mark.parametrize(
    ("line", "article", "rest"),
    [
        ("245 14 $a The stars", "The ", "stars"),
        ("245 12 $a L'étoile", "L'", "étoile"),
        ("245 14 $a Hē Selēnē", "Hē ", "Selēnē"),
        ("245 12 $a الكواكب", "ال", "كواكب"),
        ("245 14 $a Starlight", "", "Starlight"),
        ("245 19 $a Sun", "", "Sun"),
        ("245 10 $a \x98The \x9cstars", "The ", "stars"),
        ("245 10 $a <<Die>> Sterne", "Die ", "Sterne"),
        ("245 10 $a ¬Die¬ Sterne", "Die ", "Sterne"),
        ("740 4# $a The stars", "The ", "stars"),
    ],
)
def test_what_does_not_sort(described, written, line, article, rest):
    record = described(marc(line))
    assert (record.title or record.fields["alternative_title"][0]) == article + rest
    mods = written(record)
    assert ("".join(mods("titleInfo/nonSort")), mods("titleInfo/title")) == (article, [rest])


def test_a_manuscript_with_its_title_and_author_in_two_scripts(described, written):
    lines = (
        *("880 10 $6 245-01/(3/r $a كتاب الآبار.", "245 10 $6 880-01 $a Kitab al-abar."),
        *("100 0# $6 880-02 $a Karaji", "880 0# $6 100-02 $a كرجي", "880 ## $a Unlinked", "260 ## $c 1700"),
    )
    record = described(marc(*lines, kind="t"))
    assert record.title == "Kitab al-abar"
    assert record.fields["title"] == ["Kitab al-abar", "كتاب الآبار"]
    assert record.fields["creator"] == ["Karaji", "كرجي"]
    mods = written(record)
    assert mods("titleInfo[@altRepGroup='01']/title") == record.fields["title"]
    assert mods("name[@usage]/namePart") == ["Karaji"]
    assert mods("typeOfResource/@manuscript") == ["yes"]
    assert mods("originInfo/dateCreated[@keyDate]") == ["1700"]


@pytest.mark.parametrize(
    ("lines", "url"),
    [
        ((f"856 41 $3 Table of contents $u {SITE}/toc", f"856 40 $u {SITE}/17"), f"{SITE}/17"),
        ((f"856 41 $u {SITE}/version", f"856 40 $u {SITE}/17"), f"{SITE}/17"),
        ((f"856 40 $u {SITE}/file $q application/pdf", f"856 41 $u {SITE}/17"), f"{SITE}/17"),
        (("856 40 $u https://doi.org/10.1000/1", f"856 4# $u {SITE}/17"), f"{SITE}/17"),
        ((f"856 40 $u {SITE}/17.pdf", "024 7# $a 10.1000/1 $2 doi"), "https://doi.org/10.1000/1"),
        ((f"856 41 $3 Table of contents $u {SITE}/toc",), None),
        ((f"856 42 $u {SITE}/author",), None),
        ((f"856 40 $3 ExampleLink $u {SITE}/17",), f"{SITE}/17"),
        (("856 40 $3 Wiley Online Library $u https://doi.org/10.1000/1",), "https://doi.org/10.1000/1"),
        ((f"856 40 $u {SITE}/17 $z Full text, including table of contents",), f"{SITE}/17"),
        ((f"856 40 $u {SITE}/04 $x Inhaltsverzeichnis",), None),
        ((f"856 40 $u {SITE}/17 $z Click on thumbnail to view",), f"{SITE}/17"),
    ],
)
def test_the_url_is_the_page_for_people(described, written, lines, url):
    record = described(marc(*lines))
    assert record.url == url
    mods = written(record)
    assert mods("location/url")[:1] == mods("location/url[@usage]") == ([url] if url else [])


def test_mods_labels_each_856(described, written):
    lines = (f"856 40 $u {SITE}/a.pdf", f"856 42 $3 Thumbnail $u {SITE}/t", f"856 42 $u {SITE}/review")
    mods = written(described(marc(*lines)))
    assert mods("location/url/@access") == ["raw object", "preview"]
    assert mods("relatedItem/location/url") == [f"{SITE}/review"]


@pytest.mark.parametrize("wrap", ["{}", "<collection>{}</collection>"])
@pytest.mark.parametrize("attributes", ["", 'xmlns="info:lc/xmlns/marcxchange-v2"', 'xmlns="urn:x"'])
def test_marc_in_any_namespace_or_none(described, written, wrap, attributes):
    record = described(wrap.format(marc(fixed("s1798"), "245 10 $a Stars.", attributes=attributes)))
    assert (record.title, record.date) == ("Stars", "1798")
    mods = written(record)
    assert mods("titleInfo/title") == ["Stars"]
    assert mods("extension/*[namespace-uri()]/*[@tag='245']/*") == ["Stars."]


def test_removing_one_packed_language_keeps_the_others(described, written):
    record = described(marc("041 0# $a engfreger"))
    record.fields["language"].remove("fre")
    assert written(record)("language/languageTerm") == ["eng", "ger"]
