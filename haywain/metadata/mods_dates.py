"""The date of the work among those in a MODS record. Source: the MODS User Guidelines for originInfo."""

import re
from collections.abc import Iterator
from itertools import chain

from haywain.metadata.date_agreement import MAX_DATES, common_date
from haywain.metadata.date_kinds import (
    best_reading,
    copy_dates,
    deposit_dates,
    is_miscoded,
    joined,
    made_after_issue,
    names_copying,
    names_other_event,
    qualified,
    spanning,
)
from haywain.metadata.dates import from_coded, is_placeholder, to_edtf
from haywain.metadata.edtf import bounds, is_edtf, overlaps, year_range
from haywain.metadata.values import text_of
from haywain.xml import Element, local_name

DATES = ("dateIssued", "dateCreated", "copyrightDate", "dateOther")  # best first
ISO_ENCODINGS = ("edtf", "iso8601", "w3cdtf")
# The types of dateOther that date the work.
_OF_THE_WORK = re.compile(
    r"^$|issue|creat|publi|produc|manufact|distrib|origin|sort|writ|defen|degree|inclusive", re.IGNORECASE
).search
_DEPOSITS = ("dateAccessioned", "dateAvailable")  # in DSpace's extension
_LESSER_EVENT = re.compile("manufact|distrib|print|copyright", re.IGNORECASE).search
_FIRST_DIGITAL_EDITIONS = 1990


def date_of(mods: Element) -> str | None:
    """The key date, or else the best by kind."""
    dates = work_dates(mods)
    edtf = best_reading((text_of(date), _weighed(date, dates)) for date in dates if text_of(date))
    if not edtf or len(dates) == 1:
        return edtf
    best = next(date for date in dates if _weighed(date, dates) == edtf)
    if best.get("keyDate") == "yes" or best.get("encoding"):
        stated = (_weighed(date, dates) for date in dates[:MAX_DATES] if _may_state(date, best))
        if wider := next((each for each in stated if each and _is_sort_key(edtf, each)), None):
            return wider
    # Dates of equal rank are weighed together, except that MARC's order has a meaning.
    if any(each.get("encoding") == "marc" for each in dates):
        return edtf
    peers = [date for date in dates if _rank(date) == _rank(best)]
    if len(peers) > MAX_DATES:
        return None
    readings = list(dict.fromkeys(filter(None, (_weighed(date, dates) for date in peers))))
    if len(readings) == 1:
        return edtf
    are_parts = local_name(best) == "dateCreated" and all(re.search("[/X]", each) for each in readings)
    return spanning(readings) if are_parts else common_date(readings)


def _may_state(date: Element, key: Element) -> bool:
    """Whether a date may be the full statement of what the key stands for. A dateOther may stand for any."""
    is_same_kind = _kind(date) == _kind(key) or local_name(key) == "dateOther"
    is_other_form = any(date.get(name) != key.get(name) for name in ("keyDate", "encoding"))
    return is_same_kind and is_other_form and _event(date) in ([], _event(key))


def _event(date: Element) -> object:
    return date.xpath("../@eventType")


def _is_sort_key(key: str, stated: str) -> bool:
    """Whether the key is the stated date without its range or its doubt, so that a system can sort by it."""
    inner, outer = bounds(key), bounds(stated)
    if not inner or not outer or not overlaps(key, stated):
        return False
    if inner == outer:
        return bool(re.search("[?~%]", stated)) and not re.search("[?~%]", key)
    if "/" in key:
        return False
    # A range sorts by its start or its middle year. A real day in it, or a year in a century, says more.
    is_year = re.fullmatch(r"\d{4}[?~%]?|\d{4}-01-01(?:T.*)?", key)
    if inner[1] and outer[1] and outer[1] <= inner[1] and inner[0] and outer[0] and inner[0] <= outer[0]:
        return False
    return inner[0] == outer[0] or bool(is_year and not stated.endswith("XX"))


def _rank(date: Element) -> tuple[object, ...]:
    return _kind(date), date.get("keyDate"), date.xpath("../@eventType | ../@displayLabel | ../@script")


def _weighed(date: Element, dates: list[Element]) -> str | None:
    """A coded date outweighs free text of the same kind, unless that agrees with it: it may add "ca."."""
    edtf = _reading(date)
    # Another originInfo may be about another edition, but MARC's codes often have one of their own.
    twins = [
        each
        for each in dates
        if _kind(each) == _kind(date)
        and (each.getparent() is date.getparent() or "marc" in (each.get("encoding"), date.get("encoding")))
    ]
    statements = [text_of(each) for each in twins if not each.get("encoding")]
    if date.get("encoding"):
        # Beside words alone, such as "undated", the first of January is there only to sort by.
        is_filler = (
            edtf and edtf.endswith("-01-01") and statements and not re.search(r"\d", "".join(statements))
        )
        return None if is_filler or (edtf and any(is_miscoded(edtf, text) for text in statements)) else edtf
    coded = [code for each in twins if each.get("encoding") and (code := _weighed(each, dates))]
    if not coded:
        return edtf
    is_bare = edtf and edtf.isdecimal()  # a year alone would hide the range or the doubt in the codes
    agrees = edtf and any(
        overlaps(edtf, code) and not (is_bare and re.search("[/?~%]", code)) for code in coded
    )
    return edtf if agrees else coded[0]


def _reading(date: Element) -> str | None:
    if date.get("point") in ("start", "end"):
        return range_of(date)
    after = date.getnext()
    if after is None or after.get("point") != "end" or _kind(after) != _kind(date):
        return _single(date)
    return (date.find("../*[@point='start']") is None and range_of(after)) or _single(date)


def work_dates(mods: Element) -> list[Element]:
    """The date elements that may date the work, best first."""
    dates = [
        date
        for origin in mods.iterchildren("{*}originInfo")
        if not names_other_event(f"{origin.get('eventType', '')} {origin.get('displayLabel', '')}")
        and "lectronic" not in origin.findtext("{*}edition", "")  # German libraries mark a scan so
        for date in origin.iterchildren("*")
        if local_name(date) in DATES
        and date.get("calendar", "gregorian").lower() == "gregorian"
        and not names_other_event(kind := date.get("type", ""))
        and not names_other_event(date.get("displayLabel", ""))
        and (date.get("keyDate") == "yes" or _OF_THE_WORK(kind))
    ]
    if events := [text_of(each) for each in mods.iterfind("{*}extension/*") if local_name(each) in _DEPOSITS]:
        deposits = deposit_dates([*map(text_of, dates)], events)
        dates = [date for date in dates if text_of(date) not in deposits]
    if len(dates) > 1 and (copies := copy_dates([*map(text_of, dates)], chain(events, _copy_events(mods)))):
        dates = [date for date in dates if text_of(date) not in copies]
    if 1 < len(dates) <= MAX_DATES and (
        made := [date for date in dates if local_name(date) == "dateCreated"]
    ):
        issued = [_weighed(date, dates) for date in dates if local_name(date) == "dateIssued"]
        late = [date for date in made if issued and made_after_issue(_reading(date), issued)]
        dates = [date for date in dates if date not in late]
    return sorted(_without_digital_edition(mods, dates), key=_order)


def _without_digital_edition(mods: Element, dates: list[Element]) -> list[Element]:
    """In the record of a copy, a recent date is the copy's where another shows the work to be years older."""
    originals = mods.findall("{*}relatedItem[@type='original']/{*}originInfo/*")
    origin = mods.findtext("{*}physicalDescription/{*}digitalOrigin", "")
    if not originals and not names_copying(origin):
        return dates
    stated = [
        _reading(date)
        for date in (*dates[:MAX_DATES], *originals[:MAX_DATES])
        if local_name(date) in DATES[:2]
    ]

    def is_copys(date: Element) -> bool:
        year = year_range(_reading(date) or "")[0] or 0
        return year >= _FIRST_DIGITAL_EDITIONS and made_after_issue(str(year - 1), stated)

    return [date for date in dates[:MAX_DATES] if not is_copys(date)] + dates[MAX_DATES:]


def _copy_events(mods: Element) -> Iterator[str]:
    for origin in mods.iterchildren("{*}originInfo"):
        is_scan = "lectronic" in origin.findtext("{*}edition", "")
        for date in origin.iterchildren(*(f"{{*}}{name}" for name in (*DATES, "dateCaptured"))):
            if is_scan or any(map(names_copying, (local_name(date), *origin.values(), *date.values()))):
                yield text_of(date)


def _order(date: Element) -> tuple[bool, bool, int]:
    """As in MARC, a printing or distribution dates the work only where nothing else does."""
    is_lesser = bool(_LESSER_EVENT(date.xpath("string(../@eventType)")))
    return date.get("keyDate") != "yes", is_lesser, DATES.index(local_name(date))


def range_of(date: Element) -> str | None:
    """The range of which this date is one end. Ends pair up in the order in which they are written."""
    siblings = [each for each in date.xpath("../*") if _kind(each) == _kind(date)]
    starts, ends = ([each for each in siblings if each.get("point") == point] for point in ("start", "end"))
    if not starts:  # providers often mark only the end
        starts = [each for each in siblings[: siblings.index(ends[0])] if not each.get("point")][-1:]
    at = (starts if date in starts else ends).index(date)
    first, last = (_single(side[at]) if at < len(side) else None for side in (starts, ends))
    # A form that offers a range leaves the end blank for a single date.
    if at < len(ends) and not text_of(ends[at]):
        return first
    return joined(first, last, text_of(ends[at]) if at < len(ends) else "")


def _kind(date: Element) -> tuple[object, str | None, str]:
    return date.tag, date.get("type"), date.get("calendar", "gregorian").lower()


def _single(date: Element) -> str | None:
    text, encoding = text_of(date), date.get("encoding")
    if encoding == "marc":
        text = re.sub(r"(?<=\d)u+$", lambda digits: "X" * len(digits[0]), text)
    if encoding in ("edtf", "marc") and is_edtf(text) and text not in ("0000", "9999"):
        edtf = to_edtf(text) if is_placeholder(text) else text
    elif encoding in ISO_ENCODINGS and (coded := from_coded(text)) != to_edtf(text):
        edtf = coded
    else:
        is_from_marc = date.find("../*[@encoding='marc']") is not None
        edtf = to_edtf(text, c_is_copyright=is_from_marc or local_name(date) == "copyrightDate")
    return qualified(edtf, date.get("qualifier", ""))
