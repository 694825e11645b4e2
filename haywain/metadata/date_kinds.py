"""Telling the date of a work from the other dates in its description."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import inf

from haywain.metadata.dates import is_placeholder, to_edtf, words
from haywain.metadata.dates.calendars import (
    FIRST_CERTAIN_YEAR,
    LEAST_ERA_OFFSET,
    is_calendar_pair,
    names_other_calendar,
    with_plain_eras,
)
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import bounds, ends, interval, is_edtf, marked, year_range
from haywain.metadata.yes_no import YES
from haywain.record import Fields

Reading = tuple[str, str | None]  # a text and its EDTF

# The events by which a copy of the work came to be online.
_COPYING = (
    r"digiti[sz]|digitalis|^\s*(?:date )?digital\s*$|num[ée]ris|\bscan|captur|deposit|accession|ingest"
    r"|(?:digital|electronic|online) (?:version|edition|copy|reproduction|surrogate|object|file|publi)"
    r"|upload|reformat|microf[io]|availab"
)
names_copying = re.compile(_COPYING, re.IGNORECASE).search
# Searches a date's label, type or own words for an event that is not the making or issuing of the work.
names_other_event = re.compile(
    rf"{_COPYING}|embargo|modif|updat|harvest|acqui|\bbirth|\bborn\b|\bdeath|\bdied\b|\blife\b|^related\b",
    re.IGNORECASE,
).search
# Of South Asia, Ethiopia and Thailand. Their years are as high as Gregorian ones.
_NAMES_AN_ERA = re.compile(r"\b(?:sh?aka|samvat|vikram|bikram)|\b(?:[bv]\.? ?s|e\.? ?c|b\.? ?e)\b").search
# A field that gives a date's era or calendar, or flags it as BCE. It may start with the name of that date.
_ERA_FIELD = re.compile(
    r"(?:(.+?)[._]?)??(?:(?<![a-z])|(?<=date)|(?<=year))"
    r"(?:(era|bce?_(?:ad|ce)|(?:ad|ce)_bce?)|(calendar)(?:_?(?:type|system))?|(?:is_?)?bce?)(?:@.*)?"
).fullmatch
_QUALIFIER_FIELD = re.compile(
    r"(.+?)[._]?(?:qualifier|certainty|(?:is_?)?(circa|approximate|uncertain))(?:@.*)?"
).fullmatch
_QUALIFIERS = {
    "circa": re.compile(f"{words.CIRCA}|{words.APPROXIMATE}").fullmatch,
    "probably": re.compile(rf"{words.PROBABLY}|{words.UNCERTAIN}|\?").fullmatch,
    "before": re.compile(f"{words.BEFORE}|{words.NOT_AFTER}").fullmatch,
    "after": re.compile(f"{words.AFTER}|{words.NOT_BEFORE}").fullmatch,
}
_GREGORIAN = re.compile(r"ce$|common era|christian|western|.*gregor|iso|.*Q1985727", re.IGNORECASE).match
# AACR2 1.4F1: the Gregorian year follows that of another calendar, in square brackets.
_SUPPLIED_YEAR = re.compile(r"(\d{4})[^\d\[,;]{0,12}\[(\d{4})(?:(?:[-/]| or )\d{1,4})?\??\]").search
# A time on the hour is a day in some time zone.
_IS_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:(?!00:00)").match
_MOST_ERROR = 20  # years, of an approximate date
_OPEN_ENDS = ("9999", "..", "open", "present")
# The qualifiers of MODS and EAD. An inferred date has no mark in EDTF.
_MARKS = {"approximate": "~", "circa": "~", "questionable": "?"}


def best_date(texts: Iterable[str]) -> str | None:
    """The date of the first text, or of a later one that may stand in for those that cannot be read."""
    return best_reading((text, to_edtf(text)) for text in texts)


def best_reading(readings: Iterable[Reading]) -> str | None:
    """As `best_date`, for texts that come with their EDTF."""
    unread: list[str] = []
    for text, edtf in readings:
        if not edtf:
            unread += filter(None, [text])
        elif not unread or all(_may_stand_in(edtf, each) for each in unread):
            return edtf
    return None


def deposit_dates(texts: list[str], deposits: Iterable[str]) -> set[str]:
    """The texts that only repeat a date of deposit, as DSpace does for a work that has no date of issue.

    The bare day may be the work's too, so it stays where there is no other date.
    """
    days = {deposit[:10] for deposit in deposits if len(deposit) >= 10}
    repeats = {text for text in texts if text[:10] in days and text[10:11] in ("", "T", " ")}
    return repeats if set(texts) - {"", *repeats} else {text for text in repeats if text not in days}


def copy_events(fields: Fields) -> Iterator[str]:
    """The values of the fields that date a scan or a deposit."""
    return (text for name in fields if _dates_copying(name) for text in fields[name])


@lru_cache(maxsize=4096)
def _dates_copying(name: str) -> bool:
    label = re.sub(r"[._]", " ", name.partition("@")[0])
    return bool(names_copying(label)) and not re.search(r"number|\b(?:no|id)\b|^accession$", label)


def copy_dates(texts: list[str], events: Iterable[str]) -> set[str]:
    """The texts that give the date of a scan or a deposit, where another text shows the work to be older."""
    readings = (to_edtf(text) or to_edtf(re.sub(r"^\D+", "", text)) for text in events)
    if not (known := {edtf[:10] for edtf in readings if edtf}):
        return late_stamps(texts)
    dates = {text: (to_edtf(text) or "").partition("T")[0] for text in texts if text}
    repeats = {
        text
        for text, edtf in dates.items()
        if edtf and "/" not in edtf and any(edtf.startswith(one) or one.startswith(edtf) for one in known)
    }
    others = (edtf for text, edtf in dates.items() if text not in repeats and (edtf or not _numbers(text)))
    years = [year_range(edtf)[0] for edtf in others]  # None for words alone, such as "undated"

    def gives_way(edtf: str) -> bool:
        # A new work is often made in one year, and both issued and deposited in the next.
        is_exact, year = edtf in known, year_range(edtf)[0] or 0
        return any(is_exact if other is None else other < year - (not is_exact) for other in years)

    return {text for text in repeats if gives_way(dates[text])} | late_stamps(texts)


def late_stamps(texts: list[str]) -> set[str]:
    """The texts with a time of day that a machine wrote, where another shows the work to be years older."""
    stamps = {text: edtf for text in texts if ":" in text and _IS_STAMP(edtf := to_edtf(text) or "")}
    others = [to_edtf(text) for text in texts if text not in stamps] if stamps else []
    # A new work is often made in one year and issued in the next.
    return {text for text, edtf in stamps.items() if made_after_issue(f"{int(edtf[:4]) - 1:04}", others)}


def late_makings(made: list[str], stated: list[str]) -> set[str]:
    """The texts in `made` that are after another of the stated dates."""
    others = [to_edtf(text) for text in stated if text not in made] if made else []
    return {text for text in made if others and made_after_issue(to_edtf(text), others)}


def made_after_issue(made: str | None, issued: Iterable[str | None]) -> bool:
    """A work is not made after it was issued, so such a date is that of a copy or of the record.

    An approximate date may be too early, and an earlier year may be the same one in another calendar.
    """
    if not made or not (span := bounds(made)) or not (start := span[0]):
        return False
    limits = ((bounds(edtf), re.search("[?~%]", edtf)) for edtf in issued if edtf)
    return any(
        (start[0] - end[0] > _MOST_ERROR if is_approximate else end < start)
        and not is_calendar_pair(str(end[0]), str(start[0]))
        for limit, is_approximate in limits
        if limit and (end := limit[1])
    )


def qualified(edtf: str | None, qualifier: str) -> str | None:
    """The date, marked as approximate or uncertain if the qualifier says so."""
    if not edtf or not (mark := _MARKS.get(qualifier.lower())):
        return edtf
    return with_mark if is_edtf(with_mark := marked(edtf, mark)) else edtf


def eras_beside(name: str, fields: Fields) -> list[str]:
    """What other fields give as the era or calendar of this date, unless that is the usual one."""
    eras = []
    for field, is_era, is_calendar, is_own in _era_fields(name, tuple(fields)):
        for text in fields[field]:
            plain = with_plain_eras(fold(text))
            if plain == "bce" or not (is_era or is_calendar):
                eras += ["BCE"] if plain == "bce" or plain in YES else []
            elif not _GREGORIAN(plain) and (
                # A column of eras may as well hold periods, such as Victorian.
                is_own or is_calendar or re.search(r"\b(?:bce|ah|b\.?p)\b", plain) or _NAMES_AN_ERA(plain)
            ):
                eras.append(text)
    return eras


@lru_cache(maxsize=4096)
def _era_fields(date: str, names: tuple[str, ...]) -> list[tuple[str, bool, bool, bool]]:
    return [
        (found[0], bool(found[2]), bool(found[3]), bool(found[1]))
        for found in filter(None, map(_ERA_FIELD, names))
        if found[1] in (None, "date", "year") or found[1] in date
    ]


def joined_with_era(name: str, fields: Fields) -> bool:
    """An era that stands beside a date becomes part of it, so that no export has the bare year.

    False if the field gives no Gregorian date, or has several dates, of which any may be meant.
    """
    if not (eras := eras_beside(name, fields)):
        return True
    if is_single := len(fields[name]) == len(set(eras)) == 1:
        fields[name] = [with_era(fields[name][0], eras[0])]
    return is_single and eras[0] == "BCE"


def joined_with_qualifier(name: str, fields: Fields) -> bool:
    """As `joined_with_era`, for a field such as "Date qualifier". One such as "exact" changes nothing."""
    texts = (
        flag or fold(text).strip(" .")
        for field, flag in _qualifier_fields(name, tuple(fields))
        for text in fields[field]
        if not flag or fold(text) in YES
    )
    found = {word for text in texts for word, says in _QUALIFIERS.items() if says(text)}
    if is_single := len(fields[name]) == len(found) == 1:
        word, date = found.pop(), fields[name][0]
        edtf = to_edtf(date)
        if edtf and not re.search(r"[~?%]|\.\.", edtf):  # unless it has one of its own
            fields[name] = [f"{word} {date}"]
    return is_single or not found


@lru_cache(maxsize=4096)
def _qualifier_fields(date: str, names: tuple[str, ...]) -> list[tuple[str, str | None]]:
    """Each with its word, if it is a flag such as `date.circa`."""
    bare = date.partition("@")[0]
    return [(x[0], x[2]) for x in filter(None, map(_QUALIFIER_FIELD, names)) if x[1] in ("date", bare)]


def with_era(text: str, era: str) -> str:
    """Unless it has one of its own."""
    has_era = text.startswith("-") or re.search(r"\b(?:b?ce|ah)\b", with_plain_eras(fold(text)))
    return text if has_era else f"{text} {era}"


def is_miscoded(coded: str, statement: str) -> bool:
    """Whether the statement shows a coded year to be of another calendar, as in 1377 [1998]."""
    if not (year := year_range(coded)[0]):
        return False
    supplied = _SUPPLIED_YEAR(statement) if "[" in statement else None
    if supplied and int(supplied[1]) == year and abs(int(supplied[2]) - year) >= LEAST_ERA_OFFSET:
        return True
    if {*_numbers(statement)} == {year} and _NAMES_AN_ERA(fold(statement)):
        return True
    if year >= FIRST_CERTAIN_YEAR:
        return False
    if stated := year_range(to_edtf(statement, c_is_copyright=True) or "")[0]:
        return is_calendar_pair(str(year), str(stated))
    return year in _numbers(statement) and names_other_calendar(statement)


def joined(first: str | None, last: str | None, written_end: str = "") -> str | None:
    """The range between two dates, each of which may be a range. A missing end is unknown, not open."""
    if first == last:
        return first
    start = _end_of(first, 0)
    end = ".." if written_end.lower() in _OPEN_ENDS else _end_of(last, -1)
    return interval(start, end)


def spanning(periods: list[str]) -> str | None:
    """The range that holds the periods of all parts of a work."""
    if len(periods) < 2:
        return next(iter(periods), None)
    first = min(periods, key=lambda period: year_range(period)[0] or -inf)
    last = max(periods, key=lambda period: year_range(period)[1] or inf)
    return first if first == last else interval(ends(_end_of(first, 0))[0], ends(_end_of(last, -1))[1])


def _end_of(edtf: str | None, side: int) -> str:
    end = re.split(r"/|,|\.\.", (edtf or "").strip("[]{}"))[side].partition("T")[0]
    return "" if end == "XXXX" else end


def _may_stand_in(edtf: str, unread: str) -> bool:
    """It must repeat the numbers of the unread text, or give its year in the Gregorian calendar.

    "Undated" or "Ming dynasty" has none. An estimate may follow it, but an exact day is a later event's.
    """
    numbers = set() if is_placeholder(unread) else _numbers(unread) - {0, 9999}
    day = re.fullmatch(r"\d{4}-\d\d-(\d\d)(?:T.*)?", edtf)
    if not numbers:
        return not day
    years = [year for year in year_range(edtf) if year]
    if any(is_calendar_pair(str(number), str(year)) for number in numbers if number > 99 for year in years):
        return True
    has_year = any(year in numbers or (max(numbers) < 100 and year % 100 in numbers) for year in years)
    return has_year and (not day or int(day[1]) in numbers) and not names_other_calendar(unread)


def _numbers(text: str) -> set[int]:
    return set(map(int, re.findall(r"\d{1,9}", text)))
