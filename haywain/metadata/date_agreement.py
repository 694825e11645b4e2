"""One date from several that have equal rank, such as repeated dc:date or one value in two languages."""

import re
from collections.abc import Callable
from itertools import combinations
from math import inf

from haywain.metadata.date_kinds import Reading, is_miscoded, spanning
from haywain.metadata.dates import to_edtf, with_copyright_sign
from haywain.metadata.dates.calendars import is_calendar_pair, may_be_hijri, with_plain_eras
from haywain.metadata.dates.spelling import fold
from haywain.metadata.edtf import overlaps, year_range
from haywain.record import Fields

MAX_DATES = 300  # each is compared with each, and more of them are an index and no date
# Languages in which a bare year such as 1234 is likely to be of the Hijri or Persian calendar.
_HIJRI_LANGUAGE = re.compile(r"@(?:ar|ara|fa|fas|per|ota|ps|pus|ur|urd)(?:-|$)").search
_HIJRI_CALENDAR = re.compile(r"hi[jg]r|hegir|islam|persian|jalali|shamsi|هجر|^a\.?h\b", re.IGNORECASE).search


def reader_for(fields: Fields) -> Callable[[str], str | None]:
    """`to_edtf`, except that an early year in Arabic or Persian, or of a Hijri `calendar`, needs an era.

    In a field for copyright, c1920 is not circa.
    """
    rights = {text for name in fields if "copyright" in name for text in fields[name]}
    tagged = {name for name in fields if "@" in name and _HIJRI_LANGUAGE(name)}
    if any(map(_HIJRI_CALENDAR, fields.get("calendar", ()))):
        tagged = set(fields)
    if not (tagged or rights):
        return to_edtf
    doubtful = {text for name in tagged for text in fields[name]}

    def read(text: str) -> str | None:
        edtf = to_edtf(with_copyright_sign(text) if text in rights else text)
        if not edtf or text not in doubtful:
            return edtf
        return None if may_be_hijri(edtf, with_plain_eras(fold(text)), is_arabic_script=True) else edtf

    return read


def agreed(texts: list[str], read: Callable[[str], str | None] = to_edtf) -> list[Reading]:
    """The readings of dates that have equal rank, for `best_reading`. Those that can be read become one."""
    texts = list(dict.fromkeys(texts))
    readings = [(text, read(text)) for text in texts]
    if len(readings) < 2:
        return readings
    if len(readings) > MAX_DATES:
        return [(" ".join(texts), None)]
    dates = {text: edtf for text, edtf in readings if edtf}
    # The same date in another calendar adds nothing, and hides nothing.
    others = {text for text in texts if _is_other_calendar(text, dates.get(text), texts)}
    dates = {text: edtf for text, edtf in dates.items() if text not in others}
    if not dates:
        return [(text, None) for text in texts]
    # Beside 1905-1906, the text 1905-06 is that range.
    spelt = (
        imprint if (imprint := to_edtf(text, c_is_copyright=True)) and imprint in dates.values() else edtf
        for text, edtf in dates.items()
    )
    first = min(map(texts.index, dates))
    unread = [(text, None) for text in texts[:first] if text not in others]
    return [*unread, (" ".join(dates), common_date(list(dict.fromkeys(spelt))))]


def _is_other_calendar(text: str, edtf: str | None, texts: list[str]) -> bool:
    if not edtf:
        return bool(to_edtf(text))  # only its language kept it from being read
    return any(is_miscoded(edtf, other) for other in texts if other != text)


def common_date(dates: list[str]) -> str | None:
    """What several dates of one work come to, or None where they contradict each other."""
    firsts = {date: str(max(year_range(date)[0] or 0, 0)) for date in dates}
    dates = [one for one in dates if not any(is_calendar_pair(firsts[one], year) for year in firsts.values())]
    years = {date: (year_range(date)[0] or -inf, year_range(date)[1] or inf) for date in dates}
    is_day = re.compile(r"\d{4}-\d\d-\d\d(?:T.*)?").fullmatch
    # An exact day after a vaguer date is that of a later event, such as a scan or a deposit.
    ended = min((years[date][1] for date in dates if not is_day(date)), default=inf)
    dates = [date for date in dates if not (is_day(date) and years[date][0] > ended)]
    # Centuries beside a closer date are index terms, unless that date is only the start of one.
    centuries = [date for date in dates if date.endswith("XX")]
    closer = [date for date in dates if not re.fullmatch(r".*XX|\d\d0[01]", date)]
    if any(overlaps(date, century) for date in closer for century in centuries):
        dates = [date for date in dates if date not in centuries]
    span = (min(years[date][0] for date in dates), max(years[date][1] for date in dates))
    if all(overlaps(one, other) for one, other in combinations(dates, 2)):
        return next((date for date in dates if years[date] == span), None) or spanning(dates)
    if span[0] == span[1]:
        return f"{span[0]:04}" if span[0] > 0 else None
    # Providers list each year or century of a range, so that a search finds it.
    is_unbroken = span[1] - span[0] + 1 == len(dates) * (100 if dates == centuries else 1)
    is_run = dates == centuries or (len(dates) > 2 and all(map(str.isdecimal, dates)))
    return spanning(dates) if is_run and is_unbroken else None
