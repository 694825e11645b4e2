"""A link, a date or an encoding is taken where something speaks for it."""

import pytest

from haywain.batch import Item
from haywain.decoding import REPAIR, decode, encoding_of
from haywain.errors import Refused
from haywain.metadata.date_labels import labelled_date
from haywain.metadata.dates import to_edtf
from haywain.metadata.feeds.mapping import map_item
from tests.haywain.metadata.test_misleading_values import PAGE, dc, marc, mods

ROOT, OTHER, PDF = "https://example.org/", "https://example.org/other", "https://example.org/1.pdf"


@pytest.mark.parametrize(
    ("metadata", "url"),
    [
        (marc(f"85640$u{OTHER}$zOff-campus instructions", f"85640$u{PAGE}"), PAGE),
        (marc(f"85640$u{OTHER}$yMore", f"85640$u{PDF}"), PDF),
        (marc(f"85640$u{PDF}$zCampus only", f"85640$u{PAGE}$zCampus only"), PAGE),
        (marc(f"8564 $u{OTHER}$zPurchased with the Smith Fund"), None),
        (marc(f"8564 $u{OTHER}$zQuatrième de couverture"), None),
        (marc(f"8564 $u{ROOT}", f"8564 $u{PDF}"), PDF),
        (marc(f"8564 $u{ROOT}"), ROOT),
        (marc(f"8564 $u{PAGE}$zPermalink"), PAGE),
        (mods(f"<location><url>{ROOT}</url></location><identifier>{PAGE}</identifier>"), PAGE),
        (dc(identifier=[ROOT, PDF]), PDF),
        (dc(identifier=["https://www.wikidata.org/wiki/Q1", PAGE]), PAGE),
    ],
)
def test_url(described, metadata, url):
    record = described(metadata)
    assert (record.url, record.fields.get("thumbnail")) == (url, None)


@pytest.mark.parametrize(
    ("year", "imprint", "date"),
    [
        ("2055", "2055 [1998]", None),
        ("1850", "Śaka 1850 [1928]", "1928"),
        ("1990", "1990 [1997 or 1998]", None),
        ("1375", "[1996]", "1996"),
        ("1430", "1430; 2009", "2009"),
        ("1985", "1985 [1986]", "1985"),
    ],
)
def test_coded_year_of_another_calendar(described, year, imprint, date):
    assert described(marc(f"260  $c{imprint}", year=year)).date == date


@pytest.mark.parametrize(
    ("text", "date"),
    [("1.1872 - 12.1883", "1872/1883"), ("03.1887", "1887-03"), ("5.1924,Okt.", None), ("H. 1066", None)],
)
def test_number_that_may_be_a_volume_or_a_hijri_year(text, date):
    assert to_edtf(text) == date


def test_dates_alone_yields_to_another_label():
    assert labelled_date({"dates": ["1606-1669"], "object_date": ["1642"]}, []) == "1642"
    assert labelled_date({"dates": ["1606-1669"]}, []) == "1606/1669"


def test_punctuation_of_sbn(described):
    record = described(marc("2001 $aIl *nome della rosa", "700 1$aEco$b, Umberto"))
    assert (record.title, record.fields["creator"]) == ("Il nome della rosa", ["Eco, Umberto"])


def test_default_header_yields_to_a_declaration_but_the_encoding_key_does_not():
    text = '<?xml version="1.0" encoding="windows-1251"?><a>Война</a>'
    assert decode(text.encode("cp1251"), "ISO-8859-1") == text
    assert "Âîéíà" in decode(text.encode("cp1251"), encoding_of("ISO-8859-1"))


def test_turkish_that_claims_to_be_utf8_is_refused():
    with pytest.raises(Refused, match="`encoding`"):
        decode("<a>Osmanlı tarihi ve çağdaş şiir</a>".encode("cp1254"), default="utf-8", errors=REPAIR)


def test_two_authors_in_one_element():
    item = b"<item><author>a@example.org (Lee, Ann), b@example.org (Bo Kim)</author></item>"
    assert map_item(Item("1", item)).fields["author"] == ["Lee, Ann", "Bo Kim"]
