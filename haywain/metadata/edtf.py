"""EDTF values of levels 0 to 2: which are valid, and what they cover.

The specification is at https://www.loc.gov/standards/datetime/.
"""

import re
from calendar import isleap
from collections.abc import Iterator
from functools import lru_cache

Day = tuple[int, int, int]  # year, month, day
Bounds = tuple[Day | None, Day | None]  # None is an open or unknown end

_DAYS_IN_MONTH = (31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
_DATE = re.compile(
    r"(?:[?~%](?=.+-))?(?!-0000)(-?[\dX]{4})[?~%]?(?:-[?~%]?([\dX]{2})[?~%]?(?:-[?~%]?([\dX]{2})[?~%]?)?)?",
    re.ASCII,
).fullmatch
_SEASON = re.compile(r"(?!-0000)(-?\d{4})-(?:2[1-9]|3\d|4[01])", re.ASCII).fullmatch
_LONG_YEAR = re.compile(
    r"(?:Y(-?[1-9]\d{4,15})|Y(-?[1-9]\d{0,15})E([1-9]\d?)|(-?[1-9]\d{3})(?=S))(?:S([1-9]))?", re.ASCII
).fullmatch
_DATE_AND_TIME = re.compile(
    r"(\d{4}-\d\d-\d\d)T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d"
    r"(?:Z|[+-](?!00(?::00)?$)(?:(?:0\d|1[0-3])(?::[0-5]\d)?|14:00))?",
    re.ASCII,
).fullmatch


def is_edtf(text: str) -> bool:
    return bounds(text) is not None


def year_range(edtf: str) -> tuple[int | None, int | None]:
    """The first and last year. Either is None where that end is open or unknown, or the value is no EDTF."""
    first, last = bounds(edtf) or (None, None)
    return first and first[0], last and last[0]


def overlaps(edtf: str, other: str) -> bool:
    """Whether the two could be the same day. Qualifiers are ignored, and a set counts as its whole span."""
    one, two = bounds(edtf), bounds(other)
    return bool(one and two and _in_order(one[0], two[1]) and _in_order(two[0], one[1]))


def ends(period: str) -> tuple[str, str]:
    """Where a period starts and ends: 192X is 1920 to 1929, and a season is its year."""
    start, _, end = re.sub(r"(?<=^\d{4})-2[1-4]$", "", period).partition("/")
    end = end or start
    return start[:4].replace("X", "0") + start[4:], end[:4].replace("X", "9") + end[4:]


def marked(edtf: str, mark: str) -> str:
    """With ?, ~ or % on each end. Many readers of EDTF refuse a mark after X, or after a season."""
    pair = edtf.replace("XXXX", "").split("/") if "/" in edtf else ends(edtf.partition("T")[0])
    start, end = ends(pair[0])[0], ends(pair[1])[1]
    return _with_mark(start, mark) if start == end else f"{_with_mark(start, mark)}/{_with_mark(end, mark)}"


def _with_mark(date: str, mark: str) -> str:
    if date in ("", "..") or date.endswith((mark, "%")):
        return date
    return f"{date[:-1]}%" if date.endswith(("?", "~")) else date + mark


def interval(start: str, end: str) -> str | None:
    """The range between two dates, or None if it is not valid. An end may be open (..) or unknown (empty).

    Unknown digits are of level 2, and the other signs of level 1. Many readers refuse a mix of the two.
    """
    if start == end:
        return start if is_edtf(start) else None
    if "X" in start + end:
        if mark := re.search("[?~%]", start + end):
            start = _with_mark(ends(start)[0], mark[0]) if "X" in start else start
            end = _with_mark(ends(end)[1], mark[0]) if "X" in end else end
        else:
            start, end = ("XXXX" if one in ("", "..") else one for one in (start, end))
    return edtf if is_edtf(edtf := f"{start}/{end}") else None


def bounds(edtf: str) -> Bounds | None:
    """The first and last day that the value covers, or None if it is not valid."""
    if edtf[:1] + edtf[-1:] in ("[]", "{}"):
        return _set(edtf[1:-1].split(","))
    if "/" in edtf:
        start, _, end = edtf.partition("/")
        return _interval(start, end, ("", ".."))
    if moment := _DATE_AND_TIME(edtf):
        return _date(moment[1])
    if year := _LONG_YEAR(edtf):
        number = int(year[1] or year[2] or year[4]) * 10 ** int(year[3] or 0)
        significant = str(abs(number))[: int(year[5]) if year[5] else None]
        return _years(("-" if number < 0 else "") + significant.ljust(len(str(abs(number))), "X"))
    return _date(edtf)


def _set(members: list[str]) -> Bounds | None:
    # Only the first member may be open at its start, and only the last at its end.
    if any(one.startswith("..") for one in members[1:]) or any(one.endswith("..") for one in members[:-1]):
        return None
    starts, ends = [], []
    for member in members:
        start, dots, end = member.partition("..")
        if not (span := _interval(start, end, ("",)) if dots else _date(member)):
            return None
        starts.append(span[0])
        ends.append(span[1])
    return starts[0] and min(filter(None, starts)), ends[-1] and max(filter(None, ends))


def _interval(start: str, end: str, open_ends: tuple[str, ...]) -> Bounds | None:
    first, last = ((None, None) if one in open_ends else _date(one) for one in (start, end))
    if not first or not last or (start in open_ends and end in open_ends):
        return None
    return (first[0], last[1]) if _in_order(first[0], last[1]) else None


def _in_order(first: Day | None, last: Day | None) -> bool:
    return not first or not last or first <= last


def _date(text: str) -> Bounds | None:
    if season := _SEASON(text):  # its months depend on the hemisphere
        return _years(season[1])
    if not (parts := _DATE(text)):
        return None
    year, month, day = parts.groups("XX")
    low, high = _year_numbers(year)
    if not (real := _real_days(month, day, has_leap_day=low != high or isleap(low))):
        return None
    return (None, None) if year == "XXXX" else ((low, *real[0]), (high, *real[-1]))


@lru_cache(maxsize=2048)
def _real_days(month: str, day: str, has_leap_day: bool) -> list[tuple[int, int]]:
    months, days = list(_matching(month, 12)), list(_matching(day, 31))
    return [(m, d) for m in months for d in days if d <= _DAYS_IN_MONTH[m - 1] + (m == 2 and has_leap_day)]


def _matching(digits: str, highest: int) -> Iterator[int]:
    """The numbers from 1 that fit two digits, of which either may be X."""
    tens, units = (range(10) if digit == "X" else [int(digit)] for digit in digits)
    return (number for ten in tens for unit in units if 1 <= (number := 10 * ten + unit) <= highest)


def _years(year: str) -> Bounds:
    low, high = _year_numbers(year)
    return (low, 1, 1), (high, 12, 31)


def _year_numbers(year: str) -> list[int]:
    return sorted([int(year.replace("X", "0")), int(year.replace("X", "9"))])
