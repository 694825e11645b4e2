"""Dates as people write them, to EDTF. What could mean two things gives None, never a guess.

A text that is not EDTF already goes through these modules, each a table of rules:
`times` (timestamps), `statements` (corrections, notes and phrases around a date), `calendars` (eras and
other calendars), `ranges` (ranges, alternatives and lists) and `periods` (one day, year, decade or century).
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from haywain.metadata.dates.calendars import is_calendar_pair
from haywain.metadata.dates.periods import LAST_YEAR, is_season_or_range, may_be_short_range
from haywain.metadata.dates.spelling import fold
from haywain.metadata.dates.statements import read_statement
from haywain.metadata.dates.times import read_timestamp
from haywain.metadata.edtf import is_edtf, year_range

MAX_LENGTH = 200  # characters; a longer text is prose, and the limit bounds the time that any value takes
# Cataloguers have since written both years of a range in full, while repositories put ISO months in imprints.
_FULL_YEARS_SINCE = "1980"

# Dates and times that are EDTF already and need no look at the calendar.
_PLAIN = re.compile(
    r"(?:1[0-9]|20)[0-9]{2}(?:-(?:0[1-9]|1[0-2])"
    r"(?:(?:-(?:0[1-9]|1[0-9]|2[0-8])|(?<!02)-(?:29|30)|(?<=0[13578]|1[02])-31)"
    r"(?:T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:Z|[+-](?!00:00)(?:0[0-9]|1[0-3]):[0-5][0-9])?)?)?)?"
).fullmatch
_RFC_822_MONTHS = {
    name: f"{number:02}"
    for number, name in enumerate(re.findall("...", "JanFebMarAprMayJunJulAugSepOctNovDec"), 1)
}
_RFC_822 = re.compile(
    r"(?:[A-Z][a-z]{2}, )?(\d\d) ([A-Z][a-z]{2}) (\d{4}) ([\d:]{8}) (?:GMT|[+-]0000|([+-]\d\d)(\d\d))"
).fullmatch
# Day zero of .NET, and what PHP and Java make of 0000-00-00.
_YEAR_ZERO = r"(?:0001-01-01|-?000[0-2]-11-30)(?:T.*)?"
# Valid EDTF by accident: what systems write for no date, and a cataloguer's brackets round one date.
_NOT_MEANT_AS_EDTF = re.compile(rf"0000(?:-XX)*/?|{_YEAR_ZERO}|[X/-]+|\[[^,.]*\]").fullmatch
# In EDTF, -1920 is 1921 BCE. In a catalogue it is as likely to be a range that lacks its start.
_OPEN_START_OR_BCE = re.compile(r"-(?:1\d|20)[\dX]{2}[^/]*").fullmatch
# Day zero of spreadsheets and of Unix (in any time zone), and midnight of that of other systems.
_ZERO_DATE = re.compile(
    rf"{_YEAR_ZERO}|1899-12-30(?:T.*)?|1970-01-01(?:T(?:0\d|1[0-4]):(?:00|30|45):00.*)?"
    r"|1969-12-31T(?:1[2-9]|2\d):[03]0:00.*|(?:1601-01-01|1753-01-01|1899-12-31|190[04]-01-01)T00:00:00.*"
).fullmatch
_ZERO_YEARS = ("1601-", "1753-", "1899-", "1900-", "1904-", "1969-", "1970-")
_YEAR_AS_DECIMAL = re.compile(r"^(\d{4})[.,]0+$")  # as a spreadsheet saves a column of numbers
# In an imprint, 657 is a Hebrew year without its thousands, or a Hijri one. [197-] is a decade.
_SHORT_YEAR = re.compile(r"\W*(?:[1-9]\d\d|(?:2[1-9]|[3-9]\d)\d-)[\].,;\s]*").fullmatch
_TWO_YEARS = re.compile(r"(?!0000)(\d{4})/(\d{4})").fullmatch


def first_date(values: Iterable[str], *, c_is_copyright: bool = False) -> str | None:
    """The first of these values that is a date."""
    for value in values:
        if edtf := to_edtf(value, c_is_copyright=c_is_copyright):
            return edtf
    return None


def to_edtf(text: str, *, c_is_copyright: bool = False) -> str | None:
    """`c_is_copyright` is for an imprint, as in MARC: c1920 is not circa, and 1905-06 is two years."""
    edtf = literal_date(text, c_is_copyright)
    may_be_placeholder = edtf and edtf.startswith(_ZERO_YEARS) and (edtf != text or "T" in edtf)
    return None if may_be_placeholder and is_placeholder(text) else edtf


def is_placeholder(text: str) -> bool:
    """Whether it is what software writes for no date. A day with its month in words is a person's."""
    edtf = literal_date(text) or text
    return bool(_ZERO_DATE(edtf)) and ("T" in edtf or not any(map(str.isalpha, text)))


def literal_date(text: str, c_is_copyright: bool = False) -> str | None:
    """As `to_edtf`, but a placeholder is a date like any other."""
    if c_is_copyright and not (_PLAIN(text) and text >= _FULL_YEARS_SINCE):
        if _SHORT_YEAR(text):
            return None
        text = with_copyright_sign(text)
        text = re.sub(r"^(\D*\d\d(\d\d))-(\d\d\D*)$|^\s*-(?=\d)", _as_range, text)
    if _PLAIN(text):
        return text
    # The dates of a feed all differ, so the cache below is no help with them.
    if (mail := _RFC_822(text)) and (month := _RFC_822_MONTHS.get(mail[2])):
        zone = f"{mail[5]}:{mail[6]}" if mail[5] else "Z"
        if _PLAIN(edtf := f"{mail[3]}-{month}-{mail[1]}T{mail[4]}{zone}"):
            return edtf
    elif text.endswith("+00:00") and _PLAIN(edtf := text[:-6] + "Z"):
        return edtf
    text = " ".join(text.split())
    return _read(text) if len(text) <= MAX_LENGTH and not _OPEN_START_OR_BCE(text) else None


def with_copyright_sign(text: str) -> str:
    """For a text in which c1920 is not circa. After a word, a capital C ends an era or a century."""
    return re.sub(r"(?:\bc|(?<![\w.])(?<![A-Za-z.] )C) ?(?=\[?\d{4})", "©", text)


def from_coded(text: str) -> str | None:
    """For a value that is declared to be ISO 8601 or EDTF: -1920 is BCE, and 1290/1873 is a range."""
    text = text.strip()
    if (years := _TWO_YEARS(text)) and int(years[1]) < int(years[2]) <= LAST_YEAR:
        return text
    return text if _OPEN_START_OR_BCE(text) and is_edtf(text) else to_edtf(text)


def _as_range(dash: re.Match[str]) -> str:
    """An en dash is never read as part of an ISO date."""
    if not dash[1]:
        return "–"
    return f"{dash[1]}–{dash[3]}" if dash[3][:2] > dash[2] else dash[0]


@lru_cache(maxsize=8192)
def _read(text: str) -> str | None:
    text = _YEAR_AS_DECIMAL.sub(r"\1", text)
    if _passes_through(text):
        return text
    if is_season_or_range(text):
        return None
    edtf = read_timestamp(fold(text)) or read_statement(text)
    # Exported dates are read again, so we give only what reads back as itself.
    return edtf if edtf and (_PLAIN(edtf) or _passes_through(edtf)) else None


def _passes_through(text: str) -> bool:
    """Whether the text is EDTF, and no likelier to be something else."""
    if not is_edtf(text) or _NOT_MEANT_AS_EDTF(text) or may_be_short_range(text):
        return False
    start, _, end = text.partition("/")
    pair = re.match(r"(\d{4})/(\d{4})", text)
    if start == end or (pair and is_calendar_pair(pair[1], pair[2])):
        return False
    first, last = year_range(text)
    last = None if "X" in text else last  # 2XXX may well be a year that has passed
    return text.startswith("Y") or max(first or 0, last or 0) <= LAST_YEAR
