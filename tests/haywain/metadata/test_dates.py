import re
from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime
from pathlib import Path

import pytest
from edtf import parse_edtf
from hypothesis import given, settings
from hypothesis import strategies as st

from haywain.metadata.date_agreement import agreed
from haywain.metadata.dates import first_date, from_coded, to_edtf
from haywain.metadata.edtf import is_edtf, overlaps
from tests.support.workspace import PROJECT

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)

DATES = {
    "1720": "1720",
    " 1984-10\n": "1984-10",
    "2020-02-29": "2020-02-29",
    "964": "0964",
    "20210311": "2021-03-11",
    "2021/3/11": "2021-03-11",
    "1999-00-00": "1999",
    "1999-04-XX": "1999-04-XX",
    "1927;": "1927",
    "1914.": "1914",
    "[1787]": "1787",
    "©1999": "1999",
    "1900 [i.e. 1901]": "1901",
    "M.DCC.LXXXVII": "1787",
    "12-20-2007": "2007-12-20",
    "25/12/2020": "2020-12-25",
    "04/04/2020": "2020-04-04",
    "03.04.2020": "2020-04-03",
    "03/2020": "2020-03",
    "2020年3月4日": "2020-03-04",
    "١٩٢٠": "1920",
    "July 27, 2009": "2009-07-27",
    "1969, April 25": "1969-04-25",
    "Sept. 1st, 1939": "1939-09-01",
    "1er août 1914": "1914-08-01",
    "3. MÄRZ 1848": "1848-03-03",
    "12 de octubre de 1492": "1492-10-12",
    "11 listopada 1918 r.": "1918-11-11",
    "9 мая 1945 г.": "1945-05-09",
    "01-Jan-2001": "2001-01-01",
    "mei 1940": "1940-05",
    "Spring 2001": "2001-21",
    "Spring 1920": "1920",  # 1920-21 would be read back as two years
    "2020-21": "2020/2021",
    "189?": "189X",
    "ca. 190?": "1900~/1909~",
    "3 May 1900 or 1901": "[1900-05-03,1901-05-03]",
    "1900, 1901 or 1902": "[1900,1901,1902]",
    "25 December 800 AD": "0800-12-25",
    "2 Feb. 1641/2": "1642-02-02",
    "Spring/Summer 2003": "2003",
    "1999م - 1420هـ": "1999",
    "Rajab 12, 1234/May 7, 1819": "1819-05-07",
    "Iran, 16th century": "15XX",
    "1799 (an VII)": "1799",
    "1920 (approximate)": "1920~",
    "1920 (uncertain)": "1920?",
    '"1920" (inferred)': "1920",
    "1920년 5월 1일": "1920-05-01",
    "1920年代": "192X",
    "Photographs taken ca. 1850-1860": "1850~/1860",
    "1811-12 CE (1226 AH)": "1811/1812",
    "741-<[750]> [1981-<1990>]": "1981/..",
    "1360-   [1981-   ]": "1981/..",
    "Herat : [publisher not identified], 1305 [1926 or 1927]": "[1926,1927]",
    "Agra : Star Press, 1300, 1883.": "1883",
    "1890s-1900s": "1890/1909",
    "13th/19th century": "18XX",
    "15th/16th century": "1400/1599",
    "1016/1607-08": "1607/1608",
    "0800/1399": "0800/1399",
    "1905-06.": "1905/1906",
    "1900-1905 [i.e. 1906]": "1900/1906",
    "1009–1010": "1009/1010",
    "1873/1874": "1873/1874",
    "1748/1748": "1748",
    "1914-18": "1914/1918",
    "1908–09": "1908/1909",
    "2010/11": "2010/2011",
    "um 1505/10": "1505~/1510",
    "[1910/12]": "1910/1912",
    "2003/12": "2003-12",
    "950 - 1050": "0950/1050",
    "2001-01-05/2001-03": "2001-01-05/2001-03",
    "[between 1900 and 1910]": "1900/1910",
    "1900 to 1910": "1900/1910",
    "12-15 March 1900": "1900-03-12/1900-03-15",
    "March 12-15, 1900": "1900-03-12/1900-03-15",
    "March-April 1900": "1900-03/1900-04",
    "1968-": "1968/..",
    "after 1900": "1900/..",
    "by 1838": "../1838",
    "[1900 or 1901]": "[1900,1901]",
    "ca. 1900": "1900~",
    "c.1900": "1900~",
    "um 1500": "1500~",
    "[1900?]": "1900?",
    "[ca. 1900?]": "1900%",
    "circa 1900-1910": "1900~/1910",
    "1920s": "192X",
    "1900s": "19XX",
    "[192-]": "192X",
    "[192-?]": "1920?/1929?",
    "19uu": "19XX",
    "1920s-1930s": "1920/1939",
    "19th century": "18XX",
    "late 9th c.": "08XX",
    "XVe siècle": "14XX",
    "first half of the twelfth century": "11XX",
    "1850 circa": "1850~",
    "١٢ مارس ٢٠٢٠": "2020-03-12",
    "2001-01-01T10:00:00Z/2002-01-01T10:00:00+01:00": "2001-01-01/2002-01-01",
    "2020-01-01 12:00:00 +0100 CET": "2020-01-01T12:00:00+01:00",
    "19. Jh.": "18XX",
    "siglo XIX": "18XX",
    "15th-16th century": "1400/1599",
    "siglos XV-XVI": "1400/1599",
    "500 BC": "-0499",
    "500-400 B.C.": "-0499/-0399",
    "AD 79": "0079",
    "1234 AH / 1819 CE": "1819",
    "AH 400 (1009-1010 AD)": "1009/1010",
    "1320 هـ / 1902 م": "1902",
    "2021-03-11T10:31Z": "2021-03-11T10:31:00Z",
    "2016-06-27T07:36:54.007-07:00": "2016-06-27T07:36:54-07:00",
    "2011-12-16T15:09-0500": "2011-12-16T15:09:00-05:00",
    "2017:03:07 18:22:46": "2017-03-07T18:22:46",
    "Seg, 24 Set 2018 19:42:40 -0300": "2018-09-24T19:42:40-03:00",
    "mar, 15 nov 2022 00:38:15 +0100": "2022-11-15T00:38:15+01:00",
    "Sat, Dec 16 2023 02:02:33 PM": "2023-12-16T14:02:33",
    "Sat, 16 Dec 2023 12:05 am EST": "2023-12-16T00:05:00-05:00",
    "Sat, 07 Sep 02 00:00:01 GMT": "2002-09-07T00:00:01Z",
    "Wed, 3 Jan 2018 14:11:52 GMT+0530": "2018-01-03T14:11:52+05:30",
    "Wed Jan 3 14:11:52 UTC 2018": "2018-01-03T14:11:52Z",
}

NO_DATES = """
03/04/2020 | 03-04-2020 | 22-03-94 | 050525 | 42576 | 12 | 0000 | 9999 | 0001-01-01T00:00:00Z | 2560
2012-17-07 | 2021-02-29 | 2020-13 | 31 April 1900 | 2020-01-01T25:00:00 | 1910-1900 | 1234-5678 | 2020-13-01
MS 1234 | MS. Marsh 144 | Add. 1850 | Cod. 12-1900 | vol. 12, 1900 | 10.1000/182 | MD | 1900, 1950
1234 AH | A.H. 1234 | 1234 H. | H. 1320 | 1320 هـ | ١٣٢٠ | 1200-1210 AH | 12 Rajab 1234 | 8th century AH
undated | n.d. | s.d. | May | May 12 | 12 jui 1900 | 03/04/2020 10:00
2020-1 | 20s | 197-1980 | نسخ في سنة 1234 | ca. ١٣٢٠ | 1234/1235 AH | Rajab 12, 1234 | 0000/ | 1900 [1905]
Smith, John, ca. 1850-1920 | Jean Dupont ca. 1850-1920 | Ar. 1850 | 1390/01/15 | May 199
"""


@pytest.mark.parametrize(("text", "edtf"), DATES.items())
def test_a_date_becomes_edtf_and_stays_so(text, edtf):
    assert to_edtf(text) == edtf
    assert to_edtf(edtf) == edtf


@pytest.mark.parametrize("text", re.split(r" \| |\n", NO_DATES))
def test_what_is_ambiguous_impossible_or_no_date_gives_none(text):
    assert to_edtf(text) is None


def read_spellings():
    for file in sorted(Path(__file__).parent.glob("*date_spellings.tsv")):
        rows = (line.split("\t") for line in file.read_text().splitlines() if line and line[0] != "#")
        yield from ((text, right) for text, *right in rows)


SPELLINGS = list(read_spellings())


def test_the_tables_of_spellings():
    read = [(text, to_edtf(text) or "null", right) for text, right in SPELLINGS]
    assert len(read) > 500
    # 1 BCE is the year 0000, which is far more often a placeholder.
    assert [(text, edtf) for text, edtf, right in read if edtf not in right] == [("1 BCE", "null")]


@pytest.mark.parametrize(
    ("text", "edtf"),
    [
        ("c1920.", "1920"),
        ("[c1920]", "1920"),
        ("ca. 1920", "1920~"),
        ("c1920-c1925", "1920/1925"),
        ("1905-06", "1905/1906"),
        ("1985-04", "1985-04"),
        ("-1985", None),
    ],
)
def test_an_imprint(text, edtf):
    assert to_edtf(text, c_is_copyright=True) == edtf


def test_first_date_passes_over_what_is_no_date():
    assert first_date(["undated", "ca. 1900", "1950"]) == "1900~"
    assert first_date([]) is None


@quick
@given(st.dates(date(1000, 1, 1), date(2099, 12, 31)))
def test_every_spelling_of_a_day_gives_that_day(day):
    for spelling in (
        "%Y-%m-%d",
        "%Y%m%d",
        "%d.%m.%Y",
        "%d %B %Y",
        "%b. %d, %Y",
        "%A, %B %d, %Y",
        "[%Y %b %d]",
    ):
        assert to_edtf(day.strftime(spelling)) == day.isoformat()
    certain = day.day > 12 or day.day == day.month
    for spelling in ("%d/%m/%Y", "%m/%d/%Y"):
        assert to_edtf(day.strftime(spelling)) == (day.isoformat() if certain else None)


@quick
@given(st.datetimes(datetime(1970, 1, 2), datetime(2099, 1, 1)), st.integers(-48, 56))
def test_a_feed_date_keeps_its_instant(moment, quarters):
    moment = moment.replace(microsecond=0, tzinfo=timezone(timedelta(minutes=15 * quarters)))
    for text in (format_datetime(moment), moment.isoformat(), moment.strftime("%b %d %Y %I:%M:%S %p %z")):
        assert datetime.fromisoformat(to_edtf(text)).astimezone(UTC) == moment


PIECES = sorted({piece for text, _ in SPELLINGS for piece in re.findall(r"\d+|[^\W\d]+|.", text)})
YEARS = st.integers(1, 2200).map(str)


@st.composite
def altered_spellings(draw):
    """A real spelling with other numbers, or other pieces, which is likelier to be read than noise is."""
    pieces = re.findall(r"\d+|[^\W\d]+|.", draw(st.sampled_from([text for text, _ in SPELLINGS])))
    for place in draw(st.lists(st.integers(0, len(pieces) - 1), max_size=2)):
        pieces[place] = draw(YEARS | st.integers(0, 45).map("{:02}".format) | st.sampled_from(PIECES))
    return "".join(pieces)


def check_valid_and_stable(text):
    edtf = to_edtf(text)
    if edtf and edtf != text.strip():  # the library lacks parts of level 2, which we only pass through
        assert parse_edtf(edtf) is not None
    assert edtf is None or from_coded(edtf) == edtf


def test_each_spelling_gives_valid_edtf_that_reads_back_as_itself():
    for text, _ in SPELLINGS:
        check_valid_and_stable(text)


@settings(quick, max_examples=1000)
@given(altered_spellings() | st.text(max_size=20))
def test_any_text_gives_none_or_valid_edtf_that_reads_back_as_itself(text):
    check_valid_and_stable(text)


@settings(quick, max_examples=300)
@given(st.lists(st.sampled_from([text for text, _ in SPELLINGS]), min_size=2, max_size=4))
def test_what_several_dates_come_to_is_valid_and_one_of_them_supports_it(texts):
    for _, edtf in agreed(texts):
        assert edtf is None or is_edtf(edtf)
        assert edtf is None or any(overlaps(edtf, to_edtf(text) or "") for text in texts)


@pytest.mark.parametrize("text", ["191.", "[193 ]", "192", "ca. 201", "Paris, 188."])
def test_a_year_that_may_lack_a_digit_is_no_date(text):
    assert to_edtf(text) is None


def test_an_era_or_a_zero_makes_an_early_year_certain():
    assert [to_edtf(text) for text in ("AD 191", "191 CE", "[0191]")] == ["0191"] * 3


def test_the_table_in_the_manual_is_true():
    manual = (PROJECT / "docs" / "mods.md").read_text().partition("| Written | `date` |")[2]
    rows = re.findall(r"^\| (`.+`) \| `?(.+?)`? \|$", manual, re.MULTILINE)
    assert len(rows) > 10
    for texts, edtf in rows:
        assert {to_edtf(text) or "null" for text in re.findall("`(.+?)`", texts)} == {edtf}
