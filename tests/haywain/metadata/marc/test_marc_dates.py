import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.metadata.edtf import is_edtf
from tests.support.marc import fixed, marc

# 008/06-14, 260 $c, and the record's date.
DATES = [
    ("s1998", "", "1998"),
    ("s199u", "", "199X"),
    ("s19uu", "1980.", "1980"),
    ("s1920", "c1920.", "1920"),
    ("s1900", "[ca. 1900]", "1900~"),
    ("s1998", "March 1998", "1998-03"),
    ("s1998", "1377.", "1998"),
    ("s1819", "1234-1819", "1819"),
    ("s5752", "", None),
    ("s0000", "", None),
    ("suuuu", "1850", "1850"),
    ("|||||||||", "c1920", "1920"),
    ("#1850", "", "1850"),
    ("e19830615", "1983.", "1983-06-15"),
    ("e198306", "", "1983-06"),
    ("e198306uu", "", "1983-06"),
    ("e19831399", "", "1983"),
    ("q1500", "", "1500?"),
    ("q1500", "1500", "1500?"),
    ("q15001500", "", "1500?"),
    ("q18501859", "1855", "1850/1859"),
    ("q18501859", "[185-]", "185X"),
    ("quuuu1600", "", "../1600"),
    ("r19781950", "", "1978"),
    ("r19851946", "1946.", "1946"),
    ("t20152014", "c2014", "2015"),
    ("p19821975", "", "1982"),
    ("c19849999", "", "1984/.."),
    ("c19uu9999", "1980-", "1980/.."),
    ("m19859999", "<c1985-c1990>", "1985/.."),
    ("m19uu9999", "<1998-2003>", "19XX/XXXX"),
    ("c19509999", "1950-1989", "1950/.."),
    ("m1985uuuu", "<1985-1990>", "1985/"),
    ("s2019", "C 2019", "2019"),
    ("s2029", "", "2029"),
    ("s2035", "", None),
    ("s2035", "2005", "2005"),
    ("s2035", "2035", "2035"),
    ("d19281941", "1928", "1928/1941"),
    ("d184u18uu", "", "184X/18XX"),
    ("c197u9999", "", "197X/XXXX"),
    ("u197uuuuu", "[197-]-", "197X/XXXX"),
    ("duuuu197u", "", "XXXX/197X"),
    ("m197u1985", "[197-]-1985", "197X/1985"),
    ("q197u", "", "1970?/1979?"),
    ("d1928uuuu", "", "1928/"),
    ("u1948uuuu", "", "1948/"),
    ("m19051906", "1905-06.", "1905/1906"),
    ("s2003    ", "2003-12", "2003-12"),
    ("m20032012", "2003-12", "2003/2012"),
    ("m19659999", "1962-", "1965/.."),
    ("m19061905", "", "1906"),
    ("i17651770", "", "1765/1770"),
    ("k17961796", "", "1796"),
    ("nuuuuuuuu", "[n.d.]", None),
    ("n1900", "", None),
    ("b", "500", None),
    ("b", "500 B.C.", "-0499"),
]


@pytest.mark.parametrize(("coded", "stated", "date"), DATES)
def test_coded_and_stated_dates(described, written, coded, stated, date):
    record = described(marc(fixed(coded), f"260 ## $c {stated}"))
    assert record.date == date
    assert written(record)("originInfo/*[@keyDate]") == ([date] if date else [])


def test_an_undated_manuscript_is_not_given_an_exact_year(described):
    assert described(marc(fixed("q1500"), "260 ## $c [s.a., S. XVI].")).date in ("1500?", "15XX")


@pytest.mark.parametrize(
    ("fields", "date"),
    [
        ((fixed("b"), "046 ## $a s $b 245"), "-0244"),
        ((fixed("b"), "046 ## $a q $b 300 $d 201"), "-0299/-0200"),
        ((fixed("b"), "046 ## $a i $b 10 $e 14"), "-0009/0014"),
        (("264 #4 $c ©2014", "264 #3 $c 2016", "264 #1 $c 2015"), "2015"),
        ((fixed("d1950uuuu"), "260 ## $c 1950-1989", "260 3# $c 1990-"), "1950/"),
        ((fixed("s2035", "nep"), "260 ## $c 2035."), None),
        ((fixed("s2020", "nep"), "260 ## $c 2020."), "2020"),
        (("245 00 $k Papers, $f 1917-1950.",), "1917/1950"),
        (("100 1# $a Halley, Edmond, $d 1656-1742",), None),
    ],
)
def test_dates_in_other_fields(described, fields, date):
    assert described(marc(*fields)).date == date


@pytest.mark.parametrize(
    ("coded", "path", "texts"),
    [
        ("s1798", "*[starts-with(name(), 'date')]", ["1798"]),
        ("q17901799", "dateIssued[@qualifier='questionable'][@point]", ["1790", "1799"]),
        ("c17989999", "dateIssued[@encoding='marc']", ["1798", "9999"]),
        ("t17981797", "copyrightDate", ["1797"]),
        ("r17981650", "dateOther[@type='original']", ["1650"]),
        ("p17981797", "dateCreated", ["1797"]),
    ],
)
def test_mods_has_each_coded_date_once(described, written, coded, path, texts):
    assert written(described(marc(fixed(coded), "264 #1 $c 1798")))(f"originInfo/{path}") == texts


years = st.text("0129u #|-", min_size=4, max_size=4) | st.sampled_from(["1850", "1900", "19uu", "9999"])


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from("bcdeikmnpqrstu |"), years, years)
def test_any_008_gives_valid_edtf_or_nothing(described, written, kind, first, second):
    record = described(marc(fixed(kind + first + second)))
    assert record.date is None or is_edtf(record.date)
    assert written(record)("originInfo/*[@keyDate]") == ([record.date] if record.date else [])
