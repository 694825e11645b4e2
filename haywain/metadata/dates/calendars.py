"""Eras, and years of other calendars beside Gregorian ones. No date is converted from another calendar."""

import re

from haywain.metadata.dates import words
from haywain.metadata.dates.periods import is_century
from haywain.metadata.dates.ranges import read_dates
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import year_range

FIRST_CERTAIN_YEAR = 1500  # no Hijri or Persian year is as high yet
LEAST_ERA_OFFSET = 7  # years, in the Ethiopian calendar
_LUNAR_YEAR, _HIJRI_EPOCH = 0.970224, 621.5774  # in Gregorian years
# Solar calendars: the first year that is met in print, and what to add for the Gregorian years that it spans.
_SOLAR_CALENDARS = {
    "Persian": (1300, (621, 622)),
    "Buddhist": (2300, (-543, -542)),
    "Hebrew": (5000, (-3761, -3760)),
}

_ERAS = {"bce": words.BEFORE_COMMON_ERA, "ce": words.COMMON_ERA, "ah": words.OTHER_ERA}
_YEARS = r"\d{1,4}(?:(?:[-–]| or )\d{1,4})?"
# One date among several: it ends at a bracket or a separator, but not at the slashes of 12/7/1234.
_CLAUSE = r"(?:(?<!\d)\d\d?/|[^][()=;,/])+"
_OTHER = rf"\bah\b|{words.whole(words.OTHER_MONTH)}"
# A range with only its start in another calendar. Its end alone would be another date.
_STARTS_IN_OTHER = re.compile(
    rf"\bah,? (?:{words.TO}|{words.NOT_AFTER}|{words.BEFORE}) (?![^/(\[=;]*\bah\b)"
).search
_RUMI = re.compile(rf"{words.whole(words.TURKISH_MONTH)}.*\b1(?:2\d|3[0-4])\d\b").search
_YEAR_PAIR = (
    r"(?<![\d/])(\d{3,4})(?:(?:[-–]| or )\d{1,4})?\??( ?[/=,;] ?| [\[(])(?=(?:ca?\. ?)?(\d{3,4})(?!\d))"
)
_CENTURY_PAIR = (
    rf"(?<!\d)(\d\d?){words.ORDINAL}?\.?(?:[-–]\d\d?{words.ORDINAL}?)?(?: century)? ?/ ?(?=(\d\d?)(?!\d))"
)


def with_plain_eras(text: str) -> str:
    """Each era as bce, ce or ah, after its year."""
    for era, pattern in _ERAS.items():
        text = re.sub(rf" ?(?<!<){words.whole(pattern)}", f" <{era}>", text)
    text = re.sub(r"(?<=\d) ?[(\[] ?(<(?:b?ce|ah)>)[)\]]", r" \1", text)  # as in 2000 (Samvat)
    text = re.sub(rf"(?<![\w.?>]) ?<(b?ce|ah)> ?({_YEARS})(?!\d|[a-z]{{2}})", r" \2 <\1>", text)
    text = re.sub(rf"(?<=[^\W\d]|\.)(?<!\d\.) <(b?ce|ah)> ?({_YEARS})(?![\w ]*<)", r" \2 <\1>", text)
    return re.sub("<(b?ce|ah)>", r"\1", text).strip()


def read_gregorian(text: str) -> str | None:
    """The date, from a text that may give it in another calendar too."""
    if _STARTS_IN_OTHER(text):
        return None
    text = re.sub(r"\b(ah)\b(?: ?[-–](?=[^/(\[]* ce\b))?|\b(ce) (?=\d.* ah\b)", r"\1\2/", text)
    text = re.sub(r"\bce ?[-–](?=[\d ]+ ah\b)", "ce/", text)
    text = re.sub(
        rf"({words.whole(words.OTHER_MONTH)}[^,/(\[]*),", r"\1", text
    )  # Rajab 12, 1234 is one clause
    if _has_shared_era(text):
        return None
    rest = _without_pairs(re.sub(_CLAUSE, lambda one: "" if re.search(_OTHER, one[0]) else one[0], text))
    rest = re.sub(r"[][()]", "", rest) if rest == text else re.sub(r"[][()]", " ", rest).strip(" /=,;")
    return read_dates(" ".join(re.sub(words.whole(words.YEAR), "", rest).split()).strip(" ,;:="))


def _has_shared_era(text: str) -> bool:
    """Whether another calendar's era is that of the years before its clause too, as in 1950/51 Samvat."""
    if " ce" in text or is_century(text) or not re.search(r"\bah\b", text):
        return False
    others = " ".join(one for one in re.findall(_CLAUSE, text) if re.search(_OTHER, one))
    years = [int(year) for year in re.findall(r"\d{3,4}", others)]
    rest = [int(year) for year in re.findall(r"\d{3,4}", text) if int(year) not in years]
    return not years or any(abs(one - year) < LEAST_ERA_OFFSET for one in rest for year in years)


def may_be_hijri(edtf: str, text: str, *, is_arabic_script: bool) -> bool:
    """Whether a date that was read from the text could be of the Hijri or Persian calendar after all."""
    if not (is_arabic_script or re.search(_OTHER, text) or _RUMI(text)) or re.search(r"\bb?ce\b", text):
        return False
    first, last = year_range(edtf)
    year, numbers = first or last or 0, re.findall(r"\d+", text)
    if is_century(text):
        is_paired = any(_is_century_pair(int(other), year // 100 + 1) for other in numbers)
    else:
        is_paired = any(is_calendar_pair(other, str(year)) for other in numbers if len(other) > 2)
    return year < FIRST_CERTAIN_YEAR and not is_paired


def names_other_calendar(text: str) -> bool:
    return bool(re.search(_OTHER, with_plain_eras(fold(text))))


def is_calendar_pair(other: str, gregorian: str) -> bool:
    """Whether the two are one year in two calendars, as in 1234/1819. With a leading zero it is ISO 8601."""
    year, common = int(other), int(gregorian)
    if other.startswith("0"):
        return False
    start = year * _LUNAR_YEAR + _HIJRI_EPOCH
    return (year < FIRST_CERTAIN_YEAR and int(start) <= common <= int(start + _LUNAR_YEAR)) or any(
        first <= year < first + 1000 and common - year in offsets and common < 2100
        for first, offsets in _SOLAR_CALENDARS.values()
    )


def _is_century_pair(hijri: int, gregorian: int) -> bool:
    first, last = (int(year * _LUNAR_YEAR + _HIJRI_EPOCH) for year in (100 * hijri - 99, 100 * hijri))
    return first // 100 <= gregorian - 1 <= last // 100


def _without_pairs(text: str) -> str:
    """Takes out what only arithmetic shows to be of another calendar: 1016/1607-08, 8th/14th century."""
    if "bce" in text:
        return text
    text = re.sub(_YEAR_PAIR, lambda pair: "" if is_calendar_pair(pair[1], pair[3]) else pair[0], text)
    text = re.sub(
        r"(\d{4})(?: ?[/=;] ?| [\[(])(\d{3,4})[\])]?$",
        lambda pair: pair[1] if is_calendar_pair(pair[2], pair[1]) else pair[0],
        text,
    )
    if is_century(text):
        text = re.sub(
            _CENTURY_PAIR, lambda pair: "" if _is_century_pair(int(pair[1]), int(pair[2])) else pair[0], text
        )
    return text
