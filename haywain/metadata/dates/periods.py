"""One day, month, season, year, decade or century."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

from haywain.metadata.dates import words
from haywain.metadata.dates.spelling import fold, number
from haywain.metadata.edtf import marked

LAST_YEAR = 2100  # a higher number is a placeholder, a shelfmark or a year of another calendar

_NTH = r"(\d\d?|[xvi]+)"
_ORDINAL = rf"(?:{words.ORDINAL}|\.|°)"
_ROMAN_MONTH = "(i[xv]|v?i{1,3}|v|xi{0,2})"
_PART_OF_CENTURY = r"(?:\.? ?(?:in|ex|med|[12]|[1-4]/[2-4]))?"  # as palaeographers write it
_PART = rf"^(?:{words.ARTICLE} )?(?:{words.PART}(?: {words.OF_THE}|,)?(?:[ -]|(?=\d)))*"


class Parts(NamedTuple):
    """What a date in words says. An end of a range may leave some of it to the other end."""

    year: int | None
    month: int | None
    day: int | None


def read_period(text: str) -> str | None:
    """A period, marked if it is approximate or uncertain. It is an interval where EDTF has no other way."""
    if edtf := _unqualified(text):
        return edtf
    text = re.sub(r"(?<!\d)([12]\d\d)\?$", r"\1x", text)  # the last digit, and no doubt about the year 190
    text, doubts = re.subn(rf"^(?:{words.PROBABLY}\.? |\? ?)| ?\?$|,? {words.PROBABLY}$", "", text)
    text, circas = re.subn(rf"^(?:{words.CIRCA}(?:\. ?| |(?=\d))|~ ?)|,? (?!c$){words.CIRCA}$| ?~$", "", text)
    mark = "%" if doubts and circas else "~" if circas else "?" if doubts else ""
    if not mark or not (edtf := _unqualified(text)):
        return None
    return marked(edtf, mark)


def is_part(text: str) -> bool:
    """Whether it names only a part of the period that `read_period` gives, as "late 1950s" does."""
    return bool(re.search(words.whole(words.PART), text))


def may_be_short_range(text: str) -> bool:
    """Whether a value such as 2019-21 may be two years, though EDTF has codes from 21 to 41 for seasons.

    Catalogues are full of such ranges. The codes date from 2012, and are seldom used for the past century.
    """
    if not (parts := re.fullmatch(r"(\d\d)(\d\d)-([234]\d)", text)):
        return False
    years = int(parts[3]) - int(parts[2])
    return years > 0 and (years < 20 or parts[1] < "20")


def is_season_or_range(text: str) -> bool:
    """Whether neither is the likelier: in this century, few shorten a range of more than ten years."""
    return may_be_short_range(text) and text >= "2000" and int(text[5:]) - int(text[2:4]) > 10


def is_century(text: str) -> bool:
    return bool(re.search(words.whole(rf"(?:{words.CENTURY}|(?<!\ds){words.SHORT_CENTURY})|\dth c"), text))


def calendar_date(
    year: int | str, month: int | str | None = None, day: int | str | None = None
) -> str | None:
    """A year, month or day, if the calendar has it."""
    try:
        real = date(int(year), int(1 if month is None else month), int(1 if day is None else day))
    except ValueError:
        return None
    return real.isoformat()[: 10 if day else 7 if month else 4] if real.year <= LAST_YEAR else None


def parts_in_words(text: str) -> Parts | None:
    # 3.1887 is a volume and its year. German "um" is "at" before a time, but "about" before a date.
    if re.search(r"[^\w\s.,/'°-]|^[-/]|[-/]$|^\d\d?\.\d{4}|^um ", text):
        return None
    text = re.sub(r"(كانون|تشرين) ", r"\1_", re.sub(r"\bd'", "", text))
    tokens = [one for one in re.findall(r"\d+|[^\W\d]+", text) if not re.fullmatch(words.FILLER, one)]
    # The day of the week comes first, and may look like a month: "mar, 15 nov 2022".
    if len(tokens) == 4 and (tokens[0] in words.WEEKDAYS or re.match(r"[^\W\d]{2,3}\.?,", text)):
        del tokens[0]
    years = [int(token) for token in tokens if token.isdecimal() and len(token) in (3, 4)]
    days = [int(token) for token in tokens if token.isdecimal() and len(token) <= 2]
    months = [words.MONTHS[token] for token in tokens if token in words.MONTHS]
    if not days and words.DOUBTFUL_MONTHS.intersection(tokens):
        return None
    found = (years, months, days)
    if not tokens or sum(map(len, found)) != len(tokens) or max(map(len, found)) > 1:
        return None
    return Parts(*(one[0] if one else None for one in found))


def _unqualified(text: str) -> str | None:
    for form in dict.fromkeys((text, re.sub(_PART, "", text))):
        for pattern, read in _RULES:
            if (match := re.fullmatch(pattern, form)) and (edtf := read(*match.groups())):
                return edtf
    return None


def _in_words(text: str) -> str | None:
    parts = parts_in_words(text)
    if not parts or not parts.year or not parts.month or parts.year < 300:
        return None  # May 199 has more likely lost a digit
    return calendar_date(parts.year, parts.month, parts.day)


def _new_style(day: str, old_year: str, new_year: str) -> str | None:
    year = str(int(old_year) + 1)
    return _in_words(day + year) if year.endswith(new_year) else None


def _day_or_month_first(first: str, _: str, second: str, year: str) -> str | None:
    readings = {calendar_date(year, first, second), calendar_date(year, second, first)} - {None}
    return readings.pop() if len(readings) == 1 else None


def _month_unless_next_year(year: str, month: str) -> str | None:
    """2010/11 and 1999-00 are two years. So is 1505/10, a range that holds the month too."""
    if int(month) == (int(year) + 1) % 100 or (year < "2000" and month > year[2:]):
        return None
    return calendar_date(year, int(month) or None)


def _week_date(year: str, week: str, day: str | None) -> str | None:
    try:
        days = [date.fromisocalendar(int(year), int(week), int(one)) for one in day or "17"]
    except ValueError:
        return None
    return "/".join(map(date.isoformat, days))


def _unknown_digits(known: str) -> str | None:
    return known.ljust(4, "X") if int(known.ljust(4, "0")) < LAST_YEAR else None


def _century(nth: str) -> str | None:
    return _unknown_digits(f"{value - 1:02}") if (value := number(nth)) and value <= 21 else None


def _season(name: str, year: str) -> str | None:
    code = next(code for code, names in words.SEASONS.items() if re.fullmatch(names, name))
    return calendar_date(year) and (year if may_be_short_range(f"{year}-{code}") else f"{year}-{code}")


def _before_common_era(period: str) -> str | None:
    """EDTF has a year 0, which is 1 BCE."""
    if re.fullmatch(r"\d{1,4}", period) and int(period):
        return _signed(1 - int(period))
    if tens := re.fullmatch(r"([1-9]\d{0,2}0)'?s", period):  # the 500s may be the century, which holds both
        last = 1 - int(tens[1])
        return f"{_signed(last - (99 if tens[1].endswith('00') else 9))}/{_signed(last)}"
    if nth := re.fullmatch(rf"([1-9]){_ORDINAL}? {words.MILLENNIUM}\.?", re.sub(_PART, "", period)):
        return f"{_signed(1 - 1000 * int(nth[1]))}/{_signed(1000 - 1000 * int(nth[1]))}"
    if is_century(period) and (century := _unqualified(period)) and century.endswith("XX"):
        return f"{_signed(-100 * int(century[:2]) - 99)}/{_signed(-100 * int(century[:2]))}"
    return None


def _signed(year: int) -> str:
    return f"{year:05}" if year < 0 else f"{year:04}"


_SEASON = f"({'|'.join(words.SEASONS.values())})"

# The first pattern that matches the whole text, and whose function accepts its groups, gives the date.
_RULES: list[tuple[str, Callable[..., str | None]]] = [
    # ISO 8601, with other separators, and with the zeros that databases write for what is unknown.
    (r"(\d{4}|[1-9]\d\d)(?:-00-00|-xx|-xx-xx|-uu|-uu-uu)?", calendar_date),
    (r"(\d{4})-(\d\d)(?:-00|-xx|-uu)?", calendar_date),
    (r"(\d{4})(?:/|-(?=00))(\d\d)", _month_unless_next_year),
    # With slashes, a year from 1300 to 1499 is how Persian and Hijri dates are written.
    (
        r"(?!1[34]\d\d/)(\d{4})([-/:]|\. ?)(\d\d?)\2(\d\d?)(?:z|[+-]\d\d:00)?",
        lambda y, _, m, d: calendar_date(y, m, d),
    ),
    (r"([12]\d{3})(\d\d)(\d\d)", calendar_date),
    (r"(\d{4})-?w(\d\d)(?:-?(\d))?", _week_date),
    # With full stops or a Roman month, the day comes first. Otherwise only the numbers can tell.
    (r"(\d\d?)\. ?(\d\d?)\. ?(\d{4})", lambda d, m, y: calendar_date(y, m, d)),
    (rf"(\d\d?)[-/. ]+{_ROMAN_MONTH}[-/. ]+(\d{{4}})", lambda d, m, y: calendar_date(y, number(m), d)),
    (r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", _day_or_month_first),
    # In 3.1887, the 3 is a month or a serial's volume. The year holds for both.
    (r"(?:[1-9]|1[0-2])\.(\d{4})", calendar_date),
    (r"(0?[1-9]|1[0-2])[/.](\d{4})", lambda m, y: calendar_date(y, m)),
    (r"(0[1-9]|1[0-2])-(\d{4})", lambda m, y: calendar_date(y, m)),
    (fold(r"(\d{4})(?:年|년) ?(?:(\d\d?)(?:月|월) ?(?:(\d\d?)(?:日|일))?)?"), calendar_date),
    # Unknown digits: AACR2 1.4F7 has 197- and 18--, MARC has 19uu, and French catalogues have 18..
    (r"([12]\d\d)[-–xu?_.*]", _unknown_digits),
    (r"([12]\d)(?:[-–xu?_.*] ?[-–xu?_.*]|–)", _unknown_digits),
    (r"([12])[-xu?_.]{3}", _unknown_digits),
    # Decades. The 1900s may be the century, which holds both.
    (rf"(1\d)00{words.DECADE_OR_CENTURY_AFTER}", _unknown_digits),
    (rf"(\d{{3}})0(?:{words.DECADE_AFTER}|{words.DECADE_OR_CENTURY_AFTER})", _unknown_digits),
    (rf"{words.DECADE_BEFORE} (\d{{3}})0", _unknown_digits),
    # Centuries. A short word for one counts only beside an ordinal or a Roman numeral.
    (rf"{_NTH}{_ORDINAL}?[ -]?{words.CENTURY}\.?", _century),
    (rf"{words.CENTURY}\.? ?{_NTH}{_ORDINAL}?{_PART_OF_CENTURY}", _century),
    (rf"(\d\d?){_ORDINAL} ?{words.SHORT_CENTURY}\.?", _century),
    (rf"([xvi]+){_ORDINAL}? {words.SHORT_CENTURY}\.?", _century),
    (rf"(?:ss?|secc?)(?:\. ?| )([xvi]+){_ORDINAL}?{_PART_OF_CENTURY}", _century),
    (r"c(\d\d)th", _century),
    # Seasons (EDTF level 1).
    (rf"{_SEASON}(?:,| {words.OF_THE})? (\d{{4}})", _season),
    (rf"(\d{{4}}),? {_SEASON}", lambda year, name: _season(name, year)),
    (rf"{words.PART}/{words.PART},? (\d{{4}})", calendar_date),
    # Eras, as `calendars` spells them.
    (r"(.+) bce", _before_common_era),
    (r"(\d\d?) ce", calendar_date),
    (r"(.+) ce", lambda period: _unqualified(period)),
    # Old and New Style: until 1752, the English year began on 25 March.
    (r"(.*(?:jan|feb|mar).* )(1[4-7]\d\d)/(\d{1,4})", _new_style),
    # Months by name, in any order (DACS 2.4 has 1906 March 17).
    (r"(.*[^\W\d].*)", _in_words),
]
