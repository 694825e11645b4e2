"""The date of a MARC 21 record, from its coded dates and its imprint.

Source: MARC 21 Bibliographic, 008/06-14 and 046.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from haywain.metadata.date_kinds import Reading, best_reading, copy_dates, is_miscoded
from haywain.metadata.dates import to_edtf
from haywain.metadata.dates.calendars import may_be_hijri, with_plain_eras
from haywain.metadata.dates.periods import LAST_YEAR
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import interval, is_edtf, marked, overlaps, year_range
from haywain.metadata.marc.fields import Marc

# Types of date (008/06) by what Date 2 holds. With any other type, Date 1 stands alone.
RANGES = ("c", "d", "i", "k", "m", "q", "u")  # the end: of a serial, a collection, a set, or a guess (q)
SECOND_DATES = {"p": "production", "r": "original", "t": "copyright"}
_DETAILED = "e"  # the month and day

# Where a date is written out, best first: tag, second indicator if it matters, and subfield.
_STATEMENTS = (
    ("264", "1", "c"),  # publication
    ("260", "", "c"),
    ("264", "0", "c"),  # production
    ("264", " ", "c"),
    ("245", "", "f"),  # the inclusive dates of an archive
    ("269", "", "a"),  # local to Invenio and TIND
    ("046", "", "k"),  # creation
    ("264", "2", "c"),  # distribution
    ("264", "4", "c"),  # copyright
    ("264", "3", "c"),  # manufacture
)
DATE_TAGS = frozenset(("533", *(tag for tag, _, _ in _STATEMENTS)))
_HIJRI_LANGUAGES = ("ara", "ota", "per", "pus", "urd")
# Their books may be dated in the Vikram era, which is 57 years ahead.
_VIKRAM_LANGUAGES = ("bho", "guj", "hin", "mai", "mar", "nep", "new", "pan", "pra", "raj", "san")
_MOST_NOTICE = 5  # years, by which a record may precede its publication
_ENTERED = re.compile(r"(\d\d)(?:0[1-9]|1[0-2])[0-3]\d").fullmatch
_YEAR = re.compile(r"\d+[ux?-]*", re.IGNORECASE | re.ASCII).fullmatch


class CodedDates(NamedTuple):
    kind: str
    first: str | None  # EDTF years, with X for an unknown digit
    second: str | None
    written: str  # Date 2 as it stands, which need not be a year


def coded_dates(marc: Marc) -> CodedDates:
    kind, first, second = marc.code("008", 6), marc.code("008", 7, 4), marc.code("008", 11, 4)
    if kind == "b":  # 008 has no room for years before the Common Era, so 046 holds them
        for field in marc.tagged("046"):
            start = _era_year(field.text("b"), field.text("c"))
            end = _era_year(field.text("d"), field.text("e"))
            if start:
                return CodedDates(field.text("a") or ("m" if end else "s"), start, end, "")
    year = _year(first)
    is_other_calendar = year and (
        any(is_miscoded(year, text) for text in _statements(marc) if text != year)
        or (year < "1500" and _may_be_hijri(marc, year))
        or (year < "1000" and _is_published(marc))
        or _postdates_record(marc, year)
    )
    if kind in ("b", "n") or is_other_calendar or (year and _dates_reproduction(marc, year)):
        return CodedDates(kind, None, None, "")
    return CodedDates(kind, year, _year(second), second)


def date_of(marc: Marc) -> str | None:
    """The imprint often says more than the codes, such as "ca." or a month. It counts if they agree."""
    coded = coded_dates(marc)
    edtf = _as_edtf(coded)
    readings = (reading for reading in _readings(marc) if not _is_part_of_run(marc, *reading))
    if not edtf and coded.kind != "b":
        date = best_reading(readings)
        is_doubtful = date and (
            (date < "1500" and _may_be_hijri(marc, date)) or _postdates_record(marc, date)
        )
        return None if is_doubtful else date
    inclusive = [part.text for field in marc.tagged("245") for part in field.parts("f")]
    for text, stated in ((text, stated) for text, stated in readings if stated):
        if coded.kind == "b":
            if (year_range(stated)[0] or 0) < 1:
                return stated
        elif text in inclusive and edtf and edtf.isdecimal() and not stated.startswith(edtf):
            continue  # it dates the contents, which may be older than the work
        elif edtf and re.search(rf"{re.escape(edtf)}\W*(?:i\. ?e\b|that is\b)", text):
            return stated  # the code repeats a year that the cataloguer has corrected
        elif edtf and (stated == edtf or _agrees(stated, coded, edtf)):
            return stated
    return edtf


def _readings(marc: Marc) -> Iterator[Reading]:
    return ((text, to_edtf(text, c_is_copyright=True)) for text in _statements(marc))


def _is_part_of_run(marc: Marc, text: str, stated: str | None) -> bool:
    """Whether a range covers only the volumes seen so far, as <1985-1990> does, or one publisher's years."""
    if not stated or "/" not in stated:
        return False
    imprints = [*marc.tagged("260"), *(field for field in marc.tagged("264") if field.second == "1")]
    has_moved = any(field.first in ("2", "3") for field in imprints[1:])
    return has_moved or (text.rstrip(" .").endswith(">") and year_range(stated)[1] is not None)


def _postdates_record(marc: Marc, edtf: str) -> bool:
    """A record copied from an older one keeps its date of entry, so an imprint may confirm the year."""
    if not (entered := _ENTERED(marc.code("008", 0, 6))):
        return False
    year = int(entered[1]) + (1900 if entered[1] >= "66" else 2000)  # MARC dates from 1966
    if (year_range(edtf)[0] or 0) <= year + _MOST_NOTICE:
        return False
    is_confirmed = any(edtf in text or (date and overlaps(date, edtf)) for text, date in _readings(marc))
    return not is_confirmed or marc.code("008", 35, 3) in _VIKRAM_LANGUAGES


def _dates_reproduction(marc: Marc, year: str) -> bool:
    """Whether the coded year is that of the microfilm or scan in 533, and the imprint that of the work."""
    events = [text for field in marc.tagged("533") for text in field.texts("d")]
    return bool(events) and year in copy_dates([year, *filter(to_edtf, _statements(marc))], events)


def _is_published(marc: Marc) -> bool:
    imprints = (*marc.tagged("260"), *marc.tagged("264"))
    return marc.code("leader", 6) == "a" and any(field.has("b") for field in imprints)


def _may_be_hijri(marc: Marc, edtf: str) -> bool:
    """Whether an imprint in Arabic script, or romanised from it, gives this early year with no era."""
    # Nothing in these languages had a publisher before 1500.
    is_printed = marc.code("leader", 6) == "a" and marc.code("008", 35, 3) in _HIJRI_LANGUAGES
    imprints = (field for field in marc.fields if field.tag in ("260", "264"))
    return any(
        ((is_printed and field.has("b")) or re.search("[\u0600-\u06ff]", field.text("abc")))
        and edtf[:4] in (text := with_plain_eras(fold(field.text("c"))))
        and may_be_hijri(edtf, text, is_arabic_script=True)
        for field in imprints
    )


def _statements(marc: Marc) -> Iterator[str]:
    for tag, indicator, code in _STATEMENTS:
        for field in marc.tagged(tag):
            if not indicator or field.second == indicator:
                for part in field.subfields:
                    if part.code == code:
                        yield part.text


@lru_cache(maxsize=4096)
def _as_edtf(coded: CodedDates) -> str | None:
    kind, first, second, written = coded
    if kind == _DETAILED and first:
        forms = [f"{first}-{written[:2]}-{written[2:]}", f"{first}-{written[:2]}"]
        return next((form for form in forms if "X" not in form and is_edtf(form)), first)
    if kind not in RANGES or not (first or second):
        return first
    if kind == "q":
        if not first:
            return interval("..", second or "")
        return (first != second and second and interval(first, second)) or marked(first, "?")
    if written == "9999" or (kind == "c" and not second):
        return interval(first or "", "..")
    if not second and kind in "ikm" and "u" not in written:
        return first
    return interval(first or "", second or "") or first  # an empty end is an unknown one


@lru_cache(maxsize=4096)
def _agrees(stated: str, coded: CodedDates, edtf: str) -> bool:
    start, end = year_range(stated)
    if coded.kind == "q":  # a plain year would hide the doubt
        return overlaps(stated, edtf) and (start != end or stated.endswith(("?", "~", "%")))
    if "/" in edtf:
        if (coded.written == "9999" or edtf.endswith("..")) and not stated.endswith(".."):
            return False  # it is still being published
        return "/" in stated and _is_within(start, coded.first) and _is_within(end, coded.second)
    if coded.kind == _DETAILED and len(edtf) > len("YYYY"):
        return False
    if start is not None and end is not None and end - start > 100:  # likelier one year in two calendars
        return False
    # The imprint of a microfilm or a scan is that of the original.
    original = coded.second if coded.kind == "r" else None
    return overlaps(stated, edtf) or bool(original and overlaps(stated, original))


def _is_within(year: int | None, coded: str | None) -> bool:
    if not coded:
        return True
    first, last = year_range(coded)
    return year is not None and first is not None and last is not None and first <= year <= last


@lru_cache(maxsize=4096)
def _year(text: str) -> str | None:
    if len(text) != 4 or not _YEAR(text):
        return None
    year = re.sub(r"\D", "X", text)
    return year if year != "0000" and int(year.replace("X", "0")) <= LAST_YEAR else None


def _era_year(before: str, common: str) -> str | None:
    return to_edtf(f"{before} BC") if before else _year(common.zfill(4))
