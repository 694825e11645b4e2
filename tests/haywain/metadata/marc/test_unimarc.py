import pytest

from tests.support.marc import SLIM, marc

BOOK = (
    "010 ## $a 2-07-036024-5",
    "100 ## $a 19990101d1987####m##y0frey50######ba",
    "101 1# $a fre $c ger",
    "200 1# $a \x88Les \x89moulins $b Texte imprimé $e une histoire $f Anne Exemple",
    "210 ## $a Rouen $c Éditions du Bief $d DL 1987",
    "330 ## $a Une étude.",
    "461 #1 $1 001b17 $1 2001# $a Cahiers $v 3",
    "606 ## $a Moulins $y Normandie $z 19e siècle $2 rameau",
    "700 #1 $a Exemple $b Anne $f 1950-.... $4 070",
    "701 #1 $a Second $b Paul",
    "702 #1 $a Tiers $b Luc $4 730",
    "712 02 $a Société des moulins $b Bureau",
    "856 4# $u https://example.org/17",
)


@pytest.mark.parametrize("attributes", [SLIM, "", 'xmlns="info:lc/xmlns/marcxchange-v2" format="UNIMARC"'])
def test_the_record(described, attributes):
    record = described(marc(*BOOK, attributes=attributes))
    assert (record.title, record.date) == ("Les moulins : une histoire", "1987")
    assert record.url == "https://example.org/17"
    assert record.fields["210a"] == ["Rouen"]
    assert {name: values for name, values in record.fields.items() if name[0].isalpha()} == {
        "leader": ["00000nam a2200000 i 4500"],
        "isbn": ["2-07-036024-5"],
        "title": ["Les moulins : une histoire"],
        "place_of_origin": ["Rouen"],
        "publisher": ["Éditions du Bief"],
        "description": ["Une étude"],
        "subject": ["Moulins -- Normandie -- 19e siècle"],
        "creator": ["Exemple, Anne, 1950-....", "Second, Paul"],
        "contributor": ["Tiers, Luc", "Société des moulins. Bureau"],
        "language": ["fre"],
    }


def test_the_mods(described, written):
    mods = written(described(marc(*BOOK, kind="b")))
    assert mods("titleInfo/*") == ["Les ", "moulins", "une histoire"]
    assert mods("name[@usage]/namePart") == ["Exemple, Anne", "1950-...."]
    assert mods("name[role/roleTerm='trl']/namePart") == ["Tiers, Luc"]
    assert mods("typeOfResource[@manuscript]") == ["text"]
    assert mods("originInfo/place/*") == ["Rouen"]
    assert mods("subject[@authority='rameau'][temporal]/geographic") == ["Normandie"]
    assert mods("relatedItem[@type='host']//*[not(*)]") == ["Cahiers", "3"]


@pytest.mark.parametrize(
    ("coded", "date"),
    [
        ("a19509999", "1950/.."),
        ("b19501960", "1950/1960"),
        ("d19######", "19XX"),
        ("e19871750", "1987"),
        ("f17501760", "1750/1760"),
        ("f1750####", "1750?"),
        ("h19871986", "1987"),
        ("j19870615", "1987-06-15"),
        ("u########", None),
    ],
)
def test_coded_dates_which_are_never_a_name(described, coded, date):
    record = described(marc(f"100 ## $a 19990101{coded}m##y0frey50######ba"))
    assert (record.date, record.fields.get("creator")) == (date, None)


def test_the_second_indicator_of_214_differs_from_that_of_264(described):
    fields = described(marc("200 1# $a Moulins", "214 #0 $c Bief", "214 #3 $c Presse")).fields
    assert (fields["publisher"], fields["manufacturer"]) == (["Bief"], ["Presse"])
