"""A day with its time: ISO 8601, RFC 822 and its successors, RFC 850, asctime, and the 12-hour clock."""

import re

from haywain.metadata.dates import words
from haywain.metadata.dates.periods import read_period

_TIMESTAMP = re.compile(
    r"(?P<day>.+?)(?:t|,? (?:[-–|@] )?)(?P<hour>\d\d?)[:h](?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d|60)(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?|uhr)? ?(?P<zone>[a-z]{1,4})? ?"
    r"(?:(?P<sign>[+-])(?P<hours>0?\d|1[0-4]):?(?P<minutes>[0-5]\d)?)?"
    r"(?: \(.*\)| [a-z]{3,4}| ?\[?[a-z]+/[a-z_]+\]?)?(?: (?P<year>\d{4}))?"
).fullmatch


def read_timestamp(text: str) -> str | None:
    """EDTF has seconds always, and no fractions of them. A zone that we do not know is left out."""
    text = re.sub(r"^(\d{8}t\d\d)(\d\d)(\d\d)", r"\1:\2:\3", text)  # ISO 8601's basic format
    if not (time := _TIMESTAMP(text)):
        return None
    day = read_period(_with_century(f"{time['day']} {time['year']}" if time["year"] else time["day"]))
    hour = int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    if not day or not re.fullmatch(r"\d{4}-\d\d-\d\d", day):
        return None
    if time["second"] == "60" or (hour, time["minute"]) == (24, "00"):  # valid, but not in EDTF
        return day
    return f"{day}T{hour:02}:{time['minute']}:{time['second'] or '00'}{_zone(time)}"


def _with_century(day: str) -> str:
    """RFC 5322, section 4.3: a year of two digits is from 1950 to 2049."""
    short = re.fullmatch(r"(.*\d[ -][a-z]{3}[ -])(\d\d)", day)
    return f"{short[1]}{20 if short[2] < '50' else 19}{short[2]}" if short else day


def _zone(time: re.Match[str]) -> str:
    if not time["sign"]:
        return words.ZONES.get(time["zone"], "")
    offset = f"{int(time['hours']):02}:{time['minutes'] or '00'}"
    return "Z" if offset == "00:00" else time["sign"] + offset
