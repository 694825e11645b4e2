"""Dates as people write them, to EDTF. What could mean two things gives None, never a guess."""

import re
from collections.abc import Iterable
from datetime import date
from functools import lru_cache

from haywain.metadata import date_words as words

LAST_YEAR = 2100  # a higher number is a placeholder, a shelfmark or a year of another calendar
_LONGEST = 120
_DASHES = str.maketrans("‐−‒—", "--––")

# Dates and times that are EDTF already and need no look at the calendar.
_PLAIN = re.compile(
    r"(?:1[0-9]|20)[0-9]{2}(?:-(?:0[1-9]|1[0-2])"
    r"(?:(?:-(?:0[1-9]|1[0-9]|2[0-8])|(?<!02)-(?:29|30)|(?<=0[13578]|1[02])-31)"
    r"(?:T(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:Z|[+-](?!00:00)(?:0[0-9]|1[0-4]):[0-5][0-9])?)?)?)?"
).fullmatch
_MAIL_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
_MAIL = re.compile(
    r"(?:[A-Z][a-z]{2}, )?(\d\d) ([A-Z][a-z]{2}) (\d{4}) ([\d:]{8}) (?:GMT|[+-]0000|([+-]\d\d)(\d\d))"
).fullmatch
_TIME = re.compile(
    r"(?P<day>.+?)(?:t|,? (?:- )?)(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)? ?(?P<zone>[a-z]{1,4})? ?"
    r"(?:(?P<sign>[+-])(?P<hours>0?\d|1[0-4]):?(?P<minutes>[0-5]\d)?)?"
    r"(?: \(.*\)| [a-z]{3,4})?(?: (?P<year>\d{4}))?"
).fullmatch
_OTHER_CALENDAR = re.compile(
    rf"\b\d{{1,4}}(?:[-–/]\d{{1,4}})? ?(?:{words.OTHER_ERA})\b\.?|\ba\.? ?h\.? ?\d{{1,4}}(?:[-–]\d{{1,4}})?\b"
)
_COMMON_ERA = re.compile(rf"(?<![^\W\d])(?:{words.COMMON_ERA})(?![^\W\d])\.?")
_RANGE_SIGN = re.compile(rf" ?[-–/] ?| (?:{words.TO}) ")
_ROMAN = r"(?=[mdclxvi])m{0,2}(?:cm|cd|d?c{0,4})(?:xc|xl|l?x{0,4})(?:ix|iv|v?i{0,4})"
_CENTURY = re.compile(
    rf"(?:(?:{words.CENTURY})\b\.? ?)?(\d\d?|(?=[xvi])x{{0,2}}(?:ix|iv|v?i{{0,3}}))(?:{words.ORDINAL}|\.)?"
    rf"(?:[ -]?(?:{words.CENTURY})\b\.?)?"
).fullmatch
_SAYS_CENTURY = re.compile(
    rf"(?:[\d.]|\d(?:{words.ORDINAL})|[xvi](?:e|eme)?\b)[ -]?(?!s\b(?<=\ds))(?:{words.CENTURY})\.?$"
    rf"|^(?:(?:{words.CENTURY})\b\.? ?(?=[xvi])|sec\.? \d\d?$)"
).search


def first_date(values: Iterable[str], *, c_is_copyright: bool = False) -> str | None:
    """The first of these values that is a date."""
    for value in values:
        if edtf := to_edtf(value, c_is_copyright=c_is_copyright):
            return edtf
    return None


def to_edtf(text: str, *, c_is_copyright: bool = False) -> str | None:
    """With `c_is_copyright`, as in MARC, c1920 is a copyright year and not circa 1920."""
    if _PLAIN(text):
        return text
    if c_is_copyright:
        text = re.sub(r"\bc(?=\d{4})", "©", text)
    # The dates of a feed all differ, so the cache below is no help with them.
    if (mail := _MAIL(text)) and mail[2] in _MAIL_MONTHS:
        month, zone = _MAIL_MONTHS.index(mail[2]) // 3 + 1, f"{mail[5]}:{mail[6]}" if mail[5] else "Z"
        if _PLAIN(edtf := f"{mail[3]}-{month:02}-{mail[1]}T{mail[4]}{zone}"):
            return edtf
    elif text.endswith("+00:00") and _PLAIN(edtf := text[:-6] + "Z"):
        return edtf
    text = " ".join(text.split())
    return _read(text) if len(text) <= _LONGEST else None


@lru_cache(maxsize=8192)
def _read(original: str) -> str | None:
    text = words.fold(original).translate(_DASHES)
    if re.search(r":\S+/\d{4}-", text):  # the ends of an EDTF range have no times
        text = re.sub(r"t\d\d:[^/]+", "", text)
    if time := _TIME(text):
        return _moment(time)
    if "centur" in text:
        text = re.sub(
            r"[a-z]+(?:st|nd|rd|th)\b(?! half| quarter)", lambda word: words.NTH.get(word[0], word[0]), text
        )
    if choice := re.fullmatch(r"\[?(\d{4})(?: or |,(?=\d{4}\]))(\d{4})\]?\.?", text):
        return f"[{choice[1]},{choice[2]}]" if _day(choice[1]) and _day(choice[2]) else None
    text, other_calendars = _OTHER_CALENDAR.subn("", text.rpartition("i.e.")[2])
    text, eras = _COMMON_ERA.subn("", text)
    text = " ".join(re.sub(r"[\[\]()©]|^copyright|^cop\.", "", text).split()).strip(" ,;:=")
    if other_calendars:
        text = text.strip(" /-–")
    text = re.sub(r"(?<!\.)\.$", "", text)
    if eras and re.fullmatch(r"\d\d?", text):
        text = text.zfill(4)
    edtf = _period(text) or _open_range(text) or _range(text)
    # In Arabic or Persian digits, an early year with no era is likelier Hijri than not.
    if edtf and not eras and edtf < "1500" and re.search("[\u0660-\u0669\u06f0-\u06f9]", original):
        return None
    return edtf


def _moment(time: re.Match[str]) -> str | None:
    """A day with its time and zone. EDTF has seconds always, and no fractions of them."""
    text = f"{time['day']} {time['year']}" if time["year"] else time["day"]
    if short := re.fullmatch(r"(.*\d [a-z]{3}) (\d\d)", text):  # RFC 2822, section 4.3
        text = f"{short[1]} {20 if short[2] < '50' else 19}{short[2]}"
    day, hour = _calendar_date(text), int(time["hour"])
    if time["half"] and hour <= 12:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    if not day or len(day) != len("YYYY-MM-DD") or hour > 23:
        return None
    zone = ""
    if time["sign"]:
        zone = f"{time['sign']}{int(time['hours']):02}:{time['minutes'] or '00'}"
    elif time["zone"] in words.ZONES:
        zone = f"{words.ZONES[time['zone']]:+03}:00"
    return f"{day}T{hour:02}:{time['minute']}:{time['second'] or '00'}{'Z' if zone[1:] == '00:00' else zone}"


def _open_range(text: str) -> str | None:
    if before := re.fullmatch(rf"(?:(?:{words.BEFORE}) |\.\./)(.+)", text):
        end = _period(before[1])
        return end and f"../{_ends(end)[1]}"
    if after := re.fullmatch(rf"(?:{words.AFTER}) (.+)|(.+?) ?(?:[-–]|/\.\.|[-–] ?present)", text):
        start = _period(after[1] or after[2])
        return start and f"{_ends(start)[0]}/.."
    return None


def _range(text: str) -> str | None:
    if between := re.fullmatch(rf"(?:{words.FROM}) (.+?) (?:{words.AND}|{words.TO}) (.+)", text):
        text = f"{between[1]}–{between[2]}"
    for sign in _RANGE_SIGN.finditer(text):
        first, last = _complete(text[: sign.start()], text[sign.end() :])
        if not (start := _period(first)) or not (end := _period(last)):
            continue
        start, end = _ends(start)[0], _ends(end)[1]
        if sign[0] == "/" and _is_hijri_pair(start, end):
            return None
        if _numbers(start)[: len(_numbers(end))] <= _numbers(end):
            return start if start == end else f"{start}/{end}"
    return None


def _complete(first: str, last: str) -> tuple[str, str]:
    """The two ends of a range, each with what it leaves to the other to say."""
    if (year := re.search(r"(?<![\d./-])\d{4}$", first)) and re.fullmatch(r"\d\d\??", last):
        last = year[0][:2] + last  # 1914-18
        return first, last if first[-4:] < last and not re.search("[a-z]{3} ", first) else ""
    if era := re.search(rf" ?(?:{words.BEFORE_COMMON_ERA})$", last):  # 500-400 BC
        return first + era[0] if first[-1:].isdigit() else first, last
    if _SAYS_CENTURY(last) and not _SAYS_CENTURY(first):  # 15th-16th century
        return f"{first} century", last
    if _SAYS_CENTURY(first) and _CENTURY(last) and not _SAYS_CENTURY(last):  # siglos XV-XVI
        return first, f"{last} century"
    if shared := re.fullmatch(r"(?:\d\d?\.? )?([^\W\d]+\.?)(?: \d\d?)?,? (\d{4})", last):
        if re.fullmatch(r"\d\d?\.?", first):  # 12-15 March 1900
            return f"{first} {shared[1]} {shared[2]}", last
        if not re.search(r"\d{3}", first) and first:  # March-April 1900
            return f"{first} {shared[2]}", last
    if (month := re.fullmatch(r"([^\W\d]+\.?) \d\d?", first)) and (
        end := re.fullmatch(r"\d\d?, (\d{4})", last)
    ):
        return f"{first} {end[1]}", f"{month[1]} {last}"  # March 12-15, 1900
    return first, last


def _is_hijri_pair(start: str, end: str) -> bool:
    """Whether the two are one year in two calendars, as in 1234/1819."""
    return start.isdigit() and end.isdigit() and abs(int(start) * 0.9702 + 622 - int(end)) < 1.5


def _numbers(edtf: str) -> list[int]:
    return [int(number) for number in re.findall(r"^-\d+|\d+", edtf)]


def _ends(period: str) -> tuple[str, str]:
    """Where a period starts and ends: 192X is 1920 to 1929."""
    start, _, end = period.partition("/")
    return start.replace("X", "0"), (end or start).replace("X", "9")


def _period(text: str) -> str | None:
    """One day, month, year, decade or century, marked if it is approximate or uncertain."""
    text, circa = re.subn(
        rf"^(?:(?:{words.CIRCA})(?:\. ?| |(?=\d))|~)| (?:ca|circa)$|(?<=\d)[~%]$", "", source := text
    )
    text, doubt = re.subn(r" ?\?$|^probably ", "", text) if not text.endswith("??") else (text, 0)
    mark = "%" if source.endswith("%") or (circa and doubt) else "~" if circa else "?" if doubt else ""
    text = re.sub(rf"^(?:the )?(?:{words.PART})(?: of the| des| du|,)?[ -]", "", text)
    if edtf := _calendar_date(text):
        return edtf + mark
    if edtf := _decade_or_century(text):
        return "{}{mark}/{}{mark}".format(*_ends(edtf), mark=mark) if mark else edtf
    return None


def _decade_or_century(text: str) -> str | None:
    digits = None
    if decade := re.fullmatch(r"(?:the |annees )?(\d{3})0(?:['’]?s|er(?: jahre)?)|annees (\d{3})0", text):
        digits = (decade[1] or decade[2]).removesuffix("0")  # the 1900s may be the century, which holds both
    elif unknown := re.fullmatch(r"(\d{3})[-xu?]|(\d\d)(?:--|xx|uu|\?\?)", text):
        digits = unknown[1] or unknown[2]
    elif _SAYS_CENTURY(text) and (century := _CENTURY(text)) and (number := _number(century[1])):
        digits = f"{number - 1:02}"
    return digits.ljust(4, "X") if digits and int(digits.ljust(4, "0")) < LAST_YEAR else None


def _calendar_date(text: str) -> str | None:
    if iso := re.fullmatch(r"(\d{4})(?:-(\d\d)|(?:-00|-xx){1,2}|-(\d\d)-(?:00|xx))?|(\d{3})", text):
        return _day(iso[1] or iso[4], iso[2] or iso[3])
    if parts := re.fullmatch(r"(\d{4})([-/.:]|(?=\d{4}$))(\d\d?)\2(\d\d?)z?", text):
        return _day(parts[1], parts[3], parts[4])
    if parts := re.fullmatch(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})", text):
        day_first, month_first = _day(parts[4], parts[3], parts[1]), _day(parts[4], parts[1], parts[3])
        ambiguous = day_first and month_first and day_first != month_first and parts[2] != "."
        return None if ambiguous else day_first or month_first
    if parts := re.fullmatch(r"(\d\d?)[/.](\d{4})", text):
        return _day(parts[2], parts[1])
    if parts := re.fullmatch(r"(\d{4})/(0[1-9]|1[0-2])", text):  # but 2010/11 may be two years
        return _day(parts[1], parts[2]) if int(parts[2]) != int(parts[1]) % 100 + 1 else None
    if parts := re.fullmatch(r"(\d{4})年(?:(\d\d?)月(?:(\d\d?)日)?)?", text):
        return _day(*parts.groups())
    if re.fullmatch(r"-(?!0000)0\d{3}", text):
        return text
    if parts := re.fullmatch(rf"([1-9]\d{{0,3}}) ?(?:{words.BEFORE_COMMON_ERA})\.?", text):
        return f"-{int(parts[1]) - 1:04}" if parts[1] != "1" else "0000"  # EDTF has a year 0
    if re.fullmatch(rf"(?=m[dc]..){_ROMAN}", numeral := re.sub("[. ]", "", text)):
        return _day(str(_number(numeral)))
    return _date_in_words(text)


def _date_in_words(text: str) -> str | None:
    if re.search(r"[^\w\s.,/'’-]|[-/]$|[a-z] ?- ?[a-z]{3}(?<!fei)", text):
        return None
    tokens = [token for token in re.findall(r"\d+|[^\W\d]+", text) if token not in words.FILLER]
    # The day of the week comes first, in any language, and may look like a month: "mar, 15 nov 2022".
    if len(tokens) == 4 and (tokens[0] in words.WEEKDAYS or re.match(r"[^\W\d]+\.?,", text)):
        del tokens[0]
    years = [token for token in tokens if token.isdigit() and len(token) == 4]
    days = [token for token in tokens if token.isdigit() and len(token) <= 2]
    months = [words.MONTHS[token] for token in tokens if token in words.MONTHS]
    if len(years) == len(months) == 1 and len(days) == len(tokens) - 2 <= 1:
        return _day(years[0], str(months[0]), *days)
    return None


def _day(year: str, month: str | None = None, day: str | None = None) -> str | None:
    """A year, month or day, if the calendar has it."""
    try:
        real = date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        return None
    # 0001-01-01 is what many systems write for no date at all.
    if real.year > LAST_YEAR or (real == date.min and day):
        return None
    return real.isoformat()[: 10 if day else 7 if month else 4]


def _number(numeral: str) -> int:
    """The value of Arabic or Roman numerals."""
    if numeral.isdigit():
        return int(numeral)
    values = [{"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}[letter] for letter in numeral]
    return sum(
        -value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=False)
    )
