"""One spelling for the letters, digits and numerals of a date."""

import re
import unicodedata

# Dashes, quotation marks, and the letters that Persian and Turkish write otherwise.
_VARIANTS = str.maketrans("‐−‒—―’ʼیکىı،", "--–––''يكيi,", "\u0640ʻʿʾ")
_ROMAN = re.compile(r"m{0,2}(?:cm|cd|d?c{0,4})(?:xc|xl|l?x{0,4})(?:ix|iv|v?i{0,4})").fullmatch
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100, "d": 500, "m": 1000}
_ROMAN_YEAR = re.compile(r"(?<!\w)m[., ]{0,2}[dcm](?:[., ]{0,2}[mdclxvij])+(?!\w)")


def fold(text: str) -> str:
    """Lower case, without accents, and with the digits of any script as 0 to 9."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).lower()
    return "".join(
        str(unicodedata.decimal(c, c)) for c in letters if unicodedata.category(c) not in ("Mn", "Cf")
    ).translate(_VARIANTS)


def number(numeral: str) -> int | None:
    """The value of Arabic or Roman numerals."""
    if numeral.isdecimal():
        return int(numeral)
    if not numeral or not _ROMAN(numeral):
        return None
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-one if one < after else one for one, after in zip(values, [*values[1:], 0], strict=True))


def without_roman_years(text: str) -> str:
    """M.DC.XLV as 1645, with the printers' CIↃ for M, IↃ for D and a last j for i (DCRM(B), 4D2)."""
    return _ROMAN_YEAR.sub(_roman_year, text.replace("ɔ", "ↄ").replace("ciↄ", "m").replace("iↄ", "d"))


def _roman_year(match: re.Match[str]) -> str:
    numeral = re.sub("[., ]", "", match[0]).replace("j", "i")
    year = number(numeral)
    is_year = year and (len(numeral) > 3 or year >= 1500)  # MCC is likelier an abbreviation
    return str(year) if is_year else match[0]
