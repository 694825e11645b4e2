"""Ranges, alternatives and lists of periods."""

import re
from collections.abc import Callable, Iterator

from haywain.metadata.dates import words
from haywain.metadata.dates.periods import calendar_date, is_century, is_part, parts_in_words, read_period
from haywain.metadata.edtf import ends, interval, year_range

_TO = rf" ?(?:--|[-–/]|\.\.) ?| {words.TO} "
_AND = ",? (?:and|&|und|et|y) |[,;] "
# One day in numbers. Where its order is not known, it is still no range.
_NUMERIC_DAY = re.compile(r"\D*(?:\d\d?([-/])\d\d?\1\d{1,4}|\d{3,4}([-/])\d\d?\2\d\d?)\D*").fullmatch
_HAS_WORDS = re.compile(r"[^\W\d_xu]").search  # x and u stand for digits
_MAX_SIGNS = 7  # two ISO dates and the dash between them have five
_MAX_YEARS_OVER_CENTURY = 15  # 1998/02 is a range, but 2020/13 is a mistake


def read_dates(text: str) -> str | None:
    for pattern, read in _RULES:
        if (match := re.fullmatch(pattern, text)) and (edtf := read(*match.groups())):
            return edtf
    return None


def _until(text: str) -> str | None:
    end = read_period(text)
    return end and f"../{ends(end)[1]}"


def _since(text: str) -> str | None:
    start = read_period(text)
    return start and f"{ends(start)[0]}/.."


def _before(text: str) -> str | None:
    """A year itself stays possible, but nothing of a decade or century does."""
    if not _is_long(text):
        return _until(text)
    years = _whole_period(text)
    return years and f"../{years[0] - 1:04}"


def _after(text: str) -> str | None:
    if not _is_long(text):
        return _since(text)
    years = None if re.search(r"\d00", text) else _whole_period(text)  # the 1900s end in 1909 or in 1999
    return years and f"{years[1] + 1:04}/.."


def _after_and_before(text: str) -> str | None:
    pairs = _pairs(text, rf",? (?:(?:{words.AND}|but) )?(?:{words.NOT_AFTER}|{words.BEFORE}) ")
    return next((_interval(*pair) for pair in pairs if not any(map(_spans_years, pair))), None)


def _is_long(text: str) -> bool:
    return _spans_years(read_period(text) or "")


def _spans_years(period: str) -> bool:
    return "X" in period or "/" in period


def _whole_period(text: str) -> tuple[int, int] | None:
    """The first and last year of a decade or century that is named with no doubt, and is not only a part."""
    period = read_period(text) or ""
    if not period.endswith("X") or period == "00XX" or is_part(text) or not _HAS_WORDS(text):
        return None
    return int(ends(period)[0]), int(ends(period)[1])


def _one_end(first: str, last: str) -> str | None:
    """A range whose other end is open (..) or unknown (empty)."""
    start, end = (one if one in ("", "..") else read_period(one) for one in (first, last))
    return None if start is None or end is None else _interval(start, end)


def _range(text: str, sign: str = _TO) -> str | None:
    return next(filter(None, (_interval(*pair, text) for pair in _pairs(text, sign))), None)


def _interval(first: str, last: str, text: str = "") -> str | None:
    """An end keeps its unknown digits, except that two periods in words, as in 1920s-1930s, are one span."""
    is_span = _spans_years(first) and _spans_years(last) and _HAS_WORDS(text)
    start = first if first.endswith("X") and not is_span else ends(first)[0]
    end = last if last.endswith("X") and not is_span else ends(last)[1]
    return interval(start, end)


def _with_short_end(start: str, end: str) -> str | None:
    """ISO 8601 lets the end leave out what it shares with the start, as in 1920-05-05/07."""
    return _interval(start, start[: -len(end)] + end) if len(end) < len(start) - len("YYYY") else None


def _alternatives(text: str) -> str | None:
    if re.fullmatch(rf"(?:\d{{4}}(?:,|,? {words.OR}) )*\d{{4}},? {words.OR} \d{{4}}", text):
        return "[" + ",".join(re.findall(r"\d{4}", text)) + "]"
    for first, last in _pairs(text, rf",? {words.OR} "):
        end, start = year_range(first)[1], year_range(last)[0]
        is_next = end is not None and start is not None and 0 <= start - end <= 1
        if any(ends(one) != (one, one) for one in (first, last)):  # the 15th or 16th century
            return interval(ends(first)[0], ends(last)[1]) if is_next else None
        if re.fullmatch(r"\d{4}-[-\d]+", first) and len(last) == 4:  # 3 May 1900 or 1901
            return f"[{first},{last}{first[4:]}]" if is_next else None
        return f"[{first},{last}]"
    return None


def _list(text: str) -> str | None:
    """Two years with only a comma between them may be those of an edition and its original."""
    members = [read_period(one) or _range(one) or "" for one in re.split(_AND, text)]
    if re.fullmatch(r"\d{4}[,;] \d{4}", text) or not all(
        map(re.compile(r"\d{4}(/\d{4})?").fullmatch, members)
    ):
        return None
    return "{" + ",".join(members).replace("/", "..") + "}" if members == sorted(set(members)) else None


def _pairs(text: str, sign: str) -> Iterator[tuple[str, str]]:
    """Each way to read the text as two periods with the sign between them."""
    signs = [] if _NUMERIC_DAY(text) else list(re.finditer(sign, text))
    for found in signs if len(signs) <= _MAX_SIGNS else ():
        first, last = text[: found.start()], text[found.end() :]
        if pair := _sharing_words(first, last):
            yield pair
            continue
        start, end = map(read_period, _completed(first, last, found[0]))
        if start and end:
            yield start, end


def _sharing_words(first: str, last: str) -> tuple[str, str] | None:
    """Ends that share a year or month, as in 12-14 July 2014 and 1975 March-August (DACS 2.4)."""
    one, other = parts_in_words(first), parts_in_words(last)
    if not one or not other or not (one.month or other.month) or bool(one.day) != bool(other.day):
        return None
    # In "12 March 1900-05" and "March 1900-05", the last number is no day.
    if not (one.day or (one.month and other.month)) or (not other.month and re.search(r"\d{4}$", first)):
        return None
    if one.day and one.month and other.month and one.month > other.month:  # Dec. 28-Jan. 3, 1921
        one = one._replace(year=one.year or (other.year and other.year - 1))
        other = other._replace(year=other.year or (one.year and one.year + 1))
    start, end = (
        calendar_date(own.year or shared.year or 0, own.month or shared.month, own.day)
        for own, shared in ((one, other), (other, one))
    )
    return (start, end) if start and end else None


def _completed(first: str, last: str, sign: str) -> tuple[str, str]:
    """The two ends, each with what it leaves to the other to say."""
    if era := re.search(" b?ce$", last):  # 500-400 BC
        if first.endswith("ce"):
            return first, last
        last = last[: era.start()]
        if era[0] == " ce" or is_century(f"{first} {last}"):
            first, last = _completed(first, last, sign)
        elif _may_be_shortened_bce(first, last):
            return first, ""
        return first + era[0], last + era[0]
    if is_century(first) != is_century(last) and not re.search(r"\d{3}", first + last):  # siglos XV-XVI
        return (first, f"{last} century") if is_century(first) else (f"{first} century", last)
    if re.fullmatch(r"\d\d?\.", first) and (month := re.fullmatch(r"\d\d?\.( ?\d\d?\. ?\d{4})", last)):
        return first + month[1], last  # 12.-14.3.1900
    year = re.fullmatch(r"\D*(\d{3,4})('?s)?\??", first)
    short = re.fullmatch(r"(\d{1,3})('?s)?(?![-xu])(\D*)", last)
    if year and short and len(short[1]) < len(year[1]) and not re.search("[a-z]{3}", short[3]):  # 1914-18
        has_month = re.search(r"\d{4}-[01]", read_period(first) or "")
        # In 1941-4? and 1900-19?, the question mark may stand for digits.
        is_cut = short[3].startswith("?") and (len(short[1]) == 1 or year[1].startswith(short[1]))
        end = (
            None if has_month or is_cut or (short[2] and not year[2]) else _full_year(year[1], short[1], sign)
        )
        last = f"{end}{short[2] or ''}{short[3]}" if end else ""
    return _as_decades(first, last)


def _may_be_shortened_bce(first: str, last: str) -> bool:
    """Years BCE count down, so 1479-25 may end in 1425 or in 25, while 100-44 can end only in 44."""
    start, end = re.search(r"\d{3,4}", first), re.fullmatch(r"\D*(\d\d?)\D*", last)
    return bool(start and end and start[0][-len(end[1]) :] > end[1])


def _full_year(start: str, short: str, sign: str) -> int | None:
    if len(short) == 1 and sign in ("-", "/") and int(start) >= 1970:  # 2020-1 may be January
        return None
    end = int(start[: -len(short)] + short)
    if end > int(start):
        return end
    end += 10 ** len(short)
    return end if len(short) == 2 and end - int(start) <= _MAX_YEARS_OVER_CENTURY else None


def _as_decades(first: str, last: str) -> tuple[str, str]:
    """Beside a decade, as in 1890s-1900s, the 1900s are one too. After a year, they may be either."""
    if re.search(r"[1-9]0'?s", f"{first} {last}"):
        first, last = (re.sub(r"(?<=\d\d0)0'?s", "x", one) for one in (first, last))
    elif re.search(r"\d{4}\W*$", first) and re.fullmatch(r"\d\d00'?s\W*", last):
        return first, ""
    return first, last


# The first pattern that matches the whole text, and whose function accepts its groups, gives the date.
_RULES: list[tuple[str, Callable[..., str | None]]] = [
    (r"(.+)", read_period),
    # RDA 1.9.2: between 1906 and 1912, not before 1479, not after 1492, 1971 or 1972.
    (rf"{words.BETWEEN} (.+)", lambda text: _range(text, rf" {words.AND} |{_TO}")),
    (rf"{words.FROM} (.+)", _range),
    (rf"(?:{words.NOT_BEFORE}|{words.AFTER}) (.+)", _after_and_before),
    (rf"{words.NOT_AFTER}[ -](.+)", _until),
    (rf"{words.BEFORE}[ -](.+)", _before),
    (rf"(.+) {words.OR_EARLIER}", _until),
    (rf"{words.NOT_BEFORE}[ -](.+)", _since),
    (rf"{words.AFTER}[ -](.+)", _after),
    (rf"(?:{words.FROM} )?(.+?) ?{words.ONWARDS}", _since),
    (rf"(.+ {words.OR} .+)", _alternatives),
    # AACR2 1.4F8: 1968- for a work that is still appearing, with <1975> for the latest part so far.
    (r"<([^<>]+)>", read_dates),
    (
        rf"(.+?)(?: ?[-–] ?(?:<[^<>]*>|9999)?|/9999|/\.\.|(?:{_TO}){words.PRESENT})",
        lambda text: _one_end(text, ".."),
    ),
    (r"(.+?) ?[-–] ?(?:\?+|uuuu|unknown)", lambda text: _one_end(text, "")),
    (r"(?:\?+|uuuu|unknown) ?[-–] ?(.+)", lambda text: _one_end("", text)),
    (r"(\d{4}(?:-\d\d){1,2})/(\d\d(?:-\d\d)?)", _with_short_end),
    (r"\.\./(.+)", _until),
    # Two bare numbers below 1000 are as likely to be pages, and 197-1980 has lost a digit.
    (r"(?!\d{1,3} ?[-–/]+ ?\d{1,3}$|[12]\d\d ?[-–/]+ ?\d{4}$)(.+)", _range),
    # DACS 2.4: 1827, 1952-1978.
    (rf"(\d{{4}}[-–\d]*(?:{_AND}).+)", _list),
]
