"""What holds for a record of any format, and can be judged only once all its values are there."""

import re
from functools import lru_cache

from haywain.metadata.crosswalk import place_of
from haywain.metadata.dates.calendars import is_calendar_pair, with_plain_eras
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import year_range
from haywain.metadata.language_codes import iso_codes
from haywain.metadata.nesting import OTHER
from haywain.metadata.roles import NAME_PLACES
from haywain.metadata.text import ADJOINING, split_names, without_controls
from haywain.record import Record

# The years of the Hijri calendars, solar and lunar, from which most of their printed works come.
_FIRST_HIJRI_YEAR, _FIRST_WITHOUT_PUBLISHER, _LAST_HIJRI_YEAR = "1200", "1300", "1460"
# Fixed, since a record must map alike on every day. A release that raises it maps all records again.
_LATEST_YEAR = "2040"
_LONGEST_RANGE = 20  # years; a longer one is a cataloguer's estimate, in the cataloguer's calendar
_HIJRI_LANGUAGES = {"ota", "fas", "pes", "prs", "pus"}
_HAS_CONTROL = re.compile(b"\xc2[\x80-\x9f]").search  # in UTF-8
_GARBLED = re.compile("[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}").search
_ARABIC_SCRIPT = re.compile("[\u0600-\u06ff]").search
_LIFE_SPANS = range(20, 111)  # years; a shorter one is that of a council, a firm or a career
_YEARS_IN_NAME = re.compile(
    r"(?<!\d)(\d{3,4})\??(?: ?[-–/] ?|\D{1,40}[-–] ?)[^\d)]{0,40}(\d{3,4})(?!\d)"
).findall
_GIVES_CAREER = re.compile(r"\b(?:active|fl|flourished|tätig|actif|founded|established)\b").search
_GIVES_LIFE = re.compile(r"(?:artist|author|creator|maker).*(?:dates|life|bio)|life_dates|lebensdaten").search
_FLAGS = frozenset(("false", "False", "FALSE", "true", "TRUE"))  # True is a surname


def tidy_names(record: Record) -> None:
    """A service writes `false` for no name, and may list several names in HTML."""
    fields = record.fields
    for name in () if record.structure else _name_fields(tuple(fields)):
        for text in fields[name]:
            if text in _FLAGS or ("</" in text and ADJOINING.search(text)):
                break
        else:
            continue
        if flags := [text for text in fields[name] if text in _FLAGS]:
            fields.setdefault(OTHER + name, []).extend(flags)
        fields[name] = [one for text in fields[name] if text not in _FLAGS for one in split_names(text)]
        if not fields[name]:
            del fields[name]


@lru_cache(maxsize=4096)
def _name_fields(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if place_of(name.partition("@")[0], {}) in NAME_PLACES]


def drop_life_dates(record: Record) -> None:
    """A range that repeats the years of a person's birth and death does not date the work."""
    if not record.date or "/" not in record.date:
        return
    first, last = year_range(record.date)
    if first and last and last - first in _LIFE_SPANS:
        names = [*_name_fields(tuple(record.fields)), *filter(_GIVES_LIFE, record.fields)]
        texts = (text for name in names for text in record.fields[name] if not _GIVES_CAREER(text))
        if any((str(first), str(last)) in _YEARS_IN_NAME(text) for text in texts):
            record.date = None


def drop_other_calendars_date(record: Record) -> None:
    """A year far ahead is a placeholder, or of a calendar such as Nepal's."""
    if (year := (record.date or "")[:4]).isdecimal() and year > _LATEST_YEAR:
        record.date = None
    _drop_hijri_date(record)


def _drop_hijri_date(record: Record) -> None:
    """A date such as 1398-05-12 looks Gregorian, and only the rest of the record shows that it may not be."""
    date = record.date
    if not date or not _FIRST_HIJRI_YEAR <= date[:4] <= _LAST_HIJRI_YEAR:
        return
    if date < _FIRST_WITHOUT_PUBLISHER and "publisher" not in record.fields:
        return
    first, last = year_range(date)
    if not first or (last and last - first > _LONGEST_RANGE):
        return
    folded = (fold(text) for texts in record.fields.values() for text in texts)
    texts = [with_plain_eras(text) for text in folded if str(first) in text]
    if any(_shows_common_era(text, first) for text in texts):
        return
    # The year with its era, or in the order in which Iran writes a day.
    spelling = re.compile(rf"(?<![\w/]){first}(?:[-–/.\d]* ah\b|/\d\d?/\d\d?(?![\w/]))")
    has_time_of_day = re.search(r"T(?!00:00:00|23:59:59)", date)
    is_modern = has_time_of_day or "isbn" in record.fields
    if is_modern or any(map(spelling.search, texts)) or _is_from_hijri_country(record):
        record.date = None


def _shows_common_era(text: str, year: int) -> bool:
    is_paired = any(is_calendar_pair(other, str(year)) for other in re.findall(r"\b\d{3}\b", text))
    return is_paired or bool(re.search(rf"{year}[-–/.\d]* ce\b", text))


def _is_from_hijri_country(record: Record) -> bool:
    names = (name for name in record.fields if place_of(name.partition("@")[0], {}) == "language")
    codes = {code for name in names for text in record.fields[name] for code in iso_codes(text)}
    return bool(codes & _HIJRI_LANGUAGES or _ARABIC_SCRIPT(record.title or ""))


def drop_sorting_marks(record: Record, source: bytes) -> None:
    """MARC's marks outlive its conversion to any format, and other controls stand for Windows-1252.

    Most records need only a look at the bytes.
    """
    if _may_have_marks(source):
        record.title = record.title and _unmarked(record.title)
        for name, texts in record.fields.items():
            record.fields[name] = [*filter(None, map(_unmarked, texts))] or texts


def _may_have_marks(source: bytes) -> bool:
    """A search for one byte is many times as quick as a search for two."""
    return (
        (0xC2 in source and bool(_HAS_CONTROL(source)))
        or (ord("#") in source and b"&#" in source)
        or (ord("\\") in source and b"\\u00" in source)
    )


def _unmarked(text: str) -> str:
    """Garbled UTF-8 stays as it is, so that a transform can still decode it."""
    return text if text.isascii() or _GARBLED(text) else without_controls(text)
