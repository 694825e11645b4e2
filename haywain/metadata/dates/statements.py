"""Finds the work's date in a statement that says more: a correction, a second date, a place or a phrase."""

import re
from collections.abc import Iterator

from haywain.metadata.dates import words
from haywain.metadata.dates.calendars import FIRST_CERTAIN_YEAR, may_be_hijri, read_gregorian, with_plain_eras
from haywain.metadata.dates.periods import is_century
from haywain.metadata.dates.spelling import fold, without_roman_years
from haywain.metadata.dates.words import whole
from haywain.metadata.edtf import year_range

_MADE, _COPYRIGHT = whole(words.MADE), rf"(?:[©℗]|\([cp]\)|{whole(words.COPYRIGHT)})"
_NTH = whole(f"({'|'.join(sorted(words.NTH, key=len, reverse=True))})")
# Without an era, 191. and [193 ] are likelier decades than years of the second century.
_LACKS_A_DIGIT = re.compile(r"0(?:1\d|20)\d[?~%]?(?:/(?:\.\.|1\d{3}.*)?)?").fullmatch

# What to take out, or to write otherwise, in this order.
_REWRITES = [
    # The ends of an EDTF range have no times.
    (r"t\d\d:[^/ ]+(?=/\d{4}-)|(?<=/\d{4}-\d\d-\d\d)t\d\d:[^/ ]+$", ""),
    # The DCMI Period Encoding Scheme.
    (r"^(?:name=[^;]*; ?)?start=([^;]+); ?end=([^;]+)(?:; ?(?:scheme=w3c-?dtf|name=[^;]*))*;?$", r"\1 to \2"),
    (r"^(?:name=[^;]*; ?)?start=([^;]+);?$", r"\1-?"),
    (r"^(?:name=[^;]*; ?)?end=([^;]+);?$", r"?-\1"),
    # Listopad is October in Croatian, which puts a full stop after the day, and November in Polish.
    (r"(?<=\d )listopada|listopada?(?= \d{4} ?r)", "november"),
    # September to December, as scribes shorten them.
    *(
        (rf"\b{number}bre\b", month)
        for number, month in (("7", "sep"), ("8", "oct"), ("9", "nov"), ("x", "dec"))
    ),
    # ISBD punctuation, but not the dots of 18.. or 1900/..
    (r"(?<!\.)\.$|[ ,;:]+$|[\"“”«»]", ""),
    (r" ?[\[(](?:sic!?|!)[\])]", ""),
    # AACR2 1.4F7: the hyphens of [191-]-1925 and 19---1925 are digits first, and a range second.
    (r"(?<!\d)(1\d\d|20\d)-(?=[]?]*-)", r"\1x"),
    (r"(?<!\d)(1\d|20)--(?=[]?]*-)", r"\1xx"),
    # RDA 2.8.2.6 and 2.8.4.7: an imprint that lacks a place or a publisher.
    (r"(place of publication|publisher) not identified", "unknown"),
    # A note on one volume of a set.
    (r"(?<=\d) [\[(](?:v|vol)\. ?\d+,? \d{4}[\])]$", ""),
    # DACS 2.4: inclusive dates come first, then bulk dates and a note of undated items.
    (rf"(?<=[\ds])[,;]? [\[(]?{whole(words.MOSTLY)}.*|^\(?{whole(words.MOSTLY)}(?: dates)?:?", ""),
    (rf"(?<=[\ds])(?:[,;]| and) {whole(words.UNDATED)}$|^\[?{whole(words.UNDATED)}\]?[ ,:]*", ""),
    # Beside a date of printing, c1985 is one of copyright.
    (rf"^\[?c ?(?=\d{{4}}\]?,? [\[(]?(?:\d{{4}} {_MADE}|{_MADE} \d{{4}}))", ""),
    # AACR2 1.4F5 and 1.4G: the date of publication comes before those of copyright and printing.
    (rf"(?<=[\d\]?])(?:[,;] ?\[?| [\[(]?)(?:{_COPYRIGHT} ?|c)\d{{4}}[\])]?$(?<!-c\d{{4}})", ""),
    (rf"(?<=[\d\]?])(?:, | [\[(])(?:\d{{4}} {_MADE}|(?:reprint(?:ed)?|{_MADE}) \d{{4}})[\])]?$", ""),
    # AACR2 1.4F6: failing that, the date of copyright or printing stands for it.
    (rf"{_COPYRIGHT} ?", ""),
    (rf"^([\[(]?)(?:{_MADE}[: ]*)+|[, ]*[\[(]?{_MADE}[\])]?$", r"\1"),
    (rf"(?<=\d) ?{whole(words.YEAR_AFTER)}", ""),
    # Qualifiers as notes, in the words of MODS and of archival software.
    (rf"(?<=[\ds]) ?\((?:\?|{words.UNCERTAIN})\)", "?"),
    (rf" \({words.APPROXIMATE}\.?\)", "~"),
    (rf" \({words.INFERRED}\)", ""),
    # A year of the French Republic, beside the Gregorian one.
    (r"(?<=\d) \(an (?:[ivx]+|\d\d?)\)$", ""),
    (r"^(?:l')?an (?:[ivx]+|\d\d?)(?: de la republique)?(?: \(|, | ?[=/-] ?)(?=1[78]\d\d)", ""),
]
# Words before a date, up to a preposition. They may as well say "until" or "perhaps", in any language.
_PHRASES = [
    rf"(\D*?)(?:{whole(words.YEAR)}|{_MADE}:?) ?(.+)",
    rf"(\D*?){whole(words.IN)} (.+)",
    rf"(\D*){whole(words.IN)} (.+)",
]
_LINKING = whole(f"{words.IN}|{words.ARTICLE}|this|l|nell|sometime")
# Words before a date that has a qualifier of its own, or that explains the name of a period.
_LEAD_INS = [
    r"(\D+ )((?:circa|ca\.|between|zwischen|entre) .*\d{4}.*)",
    rf"(\D*{whole(words.NAMED_PERIOD)}[^\d(]*)[,(] ?([^(),;]+)\)?",
]
# A place or a publisher, up to a comma (ISBD area 4).
_IMPRINT = r"((?:[^\d:]+ ?: |[^\d,]+, (?=chez|apud|bey|printed|typis))?[^\d,:]+), (.*(?:\d{4}|century).*)"


def read_statement(written: str) -> str | None:
    # A capital R marks the Ottoman Rumi calendar, and a small one is Polish for "year".
    text = re.sub(r"(?<=\b1[23]\d\d) ?R\b\.?", " Rumi", written)
    text = fold(re.sub(r"\b[Dd]ès\b", "depuis", text))  # without its accent, it is short for December
    # In Lithuanian, m. and d. are "year" and "day", and no era or death.
    text = re.sub(r"^(\d{4}) m\. ([a-z]{4,})(?: men\.)?( \d\d?)?(?: d\.?)?$", r"\1 \2\3", text)
    if re.search(r"://|\b10\.\d{4,}/", text):  # an address or a DOI
        return None
    text = with_plain_eras(without_roman_years(_with_short_range(text)))
    if is_century(text):
        text = re.sub(_NTH, lambda word: f"{words.NTH[word[1]]}th", text)
    for corrected in _corrections(text):
        for pattern, replacement in _REWRITES:
            corrected = re.sub(pattern, replacement, corrected).strip()
        if edtf := read_gregorian(corrected) or _supplied(corrected) or _in_phrase(corrected, written):
            if _LACKS_A_DIGIT(edtf) and not re.search(r"\bce\b|\b0[12]\d\d", text):
                return None
            is_arabic_script = bool(re.search("[\u0600-\u06ff]", written))
            return None if may_be_hijri(edtf, text, is_arabic_script=is_arabic_script) else edtf
    return None


def _with_short_range(text: str) -> str:
    """In a cataloguer's brackets or sentence, 1905-06 is two years and no month."""
    found = list(re.finditer(r"(?<!\d)(\d\d)(\d\d)-(\d\d)(?!\d)(-\d)?", text))
    if len(found) != 1 or found[0][4]:  # two of them are the ends of a range, and 1905-06-07 is a day
        return text
    century, start, end, _ = found[0].groups()
    is_range = int(end) == int(start) + 1 or (end > start and century < "20")
    return text.replace(found[0][0], f"{century}{start}–{end}") if is_range else text


def _corrections(text: str) -> Iterator[str]:
    """AACR2 1.4F2: 1697 [i.e. 1967]. It corrects the last number, or else all that goes before it."""
    if not (parts := re.fullmatch(rf"(.*?)[ ,.]*[\[(]?{whole(words.THAT_IS)},? ?(.+)", text)):
        yield text
        return
    if text.startswith("i. e."):  # with nothing to correct, it may be Hungarian for BCE
        return
    wrong, right = parts[1], re.sub(r"[\])]", "", parts[2], count=1)
    if (last := re.search(r"\d+$", wrong)) and (first := re.match(r"\d+", right)):
        if len(first[0]) < len(last[0]):
            if re.fullmatch(r"\d\d?(?:[-–/]\d+)?\??[].]*", right):  # 1978 [i.e. 79]
                yield wrong[: -len(first[0])] + right
        elif not re.fullmatch(r"\d{4}|\[.*", read_gregorian(wrong) or ""):  # a pair, or alternatives
            yield wrong[: last.start()] + right
    if re.search(r"\d{4}|\d{3}-|\d\d--", right):
        yield right


def _supplied(text: str) -> str | None:
    """AACR2 1.4F1: a date of another calendar is followed by the Gregorian one in square brackets."""
    if not (parts := re.fullmatch(r"(.+) [\[(]([^][]*\d{4}[^][]*)[\])]", text)) or _is_about_something_else(
        parts[1]
    ):
        return None
    written, supplied = read_gregorian(parts[1]), read_gregorian(parts[2])
    if written == supplied:
        return supplied
    if not text.endswith("]") or _may_be_life_dates(parts[1], supplied):
        return None
    # Two different dates that could both be Gregorian leave us no wiser.
    return supplied if not written or _is_early(written) > _is_early(supplied) else None


def _is_early(edtf: str | None) -> bool:
    return (year_range(edtf or "")[0] or FIRST_CERTAIN_YEAR) < FIRST_CERTAIN_YEAR


def _in_phrase(text: str, written: str) -> str | None:
    names = {fold(word) for word in re.findall(r"[^\W\d]+", written) if not word.islower()}
    place = re.search(r"(?<=\d{4}),? (?:in|at|a|zu|en|te) (\D+)$", text)
    is_place = place and _ends_in_name(place[1], names) and _is_neutral(place[1])
    if place and is_place and (edtf := read_gregorian(text := text[: place.start()])):
        return edtf
    for pattern in _PHRASES + _LEAD_INS:
        parts = re.fullmatch(pattern, text)
        if parts and pattern in _PHRASES and not _tells_of_making(parts[1], text, names):
            continue
        if parts and _is_neutral(parts[1]) and (edtf := read_gregorian(parts[2])):
            is_after_name = parts[2].startswith(("circa", "ca.")) and not re.search(_MADE, text)
            return None if is_after_name and _may_be_life_dates(parts[1], edtf) else edtf
    if (parts := re.fullmatch(_IMPRINT, text)) and _is_neutral(parts[1]):
        if _is_part_of_year(parts[1].rpartition(" ")[2]) and _is_part_of_year(parts[2].partition(" ")[0]):
            return None  # "January, March 1920" names no place
        if re.fullmatch(rf"\W*{words.NAMED_ERA}(?: era)?\W*", parts[1]):
            return None
        edtf = read_gregorian(parts[2]) or _supplied(parts[2])
        return None if _may_be_life_dates(parts[1], edtf) else edtf
    return None


def _tells_of_making(phrase: str, text: str, names: set[str]) -> bool:
    """Whether the words before a date are only those of an imprint, as in "Printed at Leeds in the year"."""
    if re.match(_MADE, text[len(phrase) :]):  # the verb stands next to the date
        return True
    phrase = re.sub(rf"(?:{_LINKING}[ ']*)+$", "", phrase).strip(" [(")
    if not phrase or re.search(rf"(?:{_MADE}|[,:.])$", phrase):
        return True
    # A first word has a capital whatever it is.
    return _ends_in_name(phrase, names) and " " in phrase


def _ends_in_name(phrase: str, names: set[str]) -> bool:
    return any(word in names for word in re.findall(r"[^\W\d]+", phrase)[-1:])


def _is_part_of_year(word: str) -> bool:
    return word.strip("[].") in words.MONTHS or bool(re.fullmatch(words.PART, word.strip("[].")))


def _is_neutral(phrase: str) -> bool:
    """Whether these words can be left out without changing what the date means."""
    limits = f"{words.NOT_AFTER}|{words.BEFORE}|{words.NOT_BEFORE}|{words.AFTER}"
    qualifiers = f"(?:{words.PROBABLY}|{limits}|{words.CIRCA}|or|ah|bce)"
    plain = re.sub(r"\b(?:by|from|na|po|um|c)\b", "", phrase)  # mostly prepositions and initials here
    return not (_is_about_something_else(phrase) or re.search(whole(qualifiers), plain))


def _is_about_something_else(phrase: str) -> bool:
    return bool(re.search(whole(words.NOT_OF_THE_WORK), phrase))


def _may_be_life_dates(before: str, edtf: str | None) -> bool:
    """Years after a name, which has no number as a regnal year has, and no colon as an imprint has."""
    return bool(edtf and re.fullmatch(r"[\d~?]+/[\d~?.]*", edtf) and not re.search(r"[\d:]|^an ", before))
