"""Tells a table's records from its other rows: further headers, notes, sums, and damage."""

import re

from haywain.field_names import is_name_of
from nodes.sources.table.header import Row, headings_in

# Each stands in place of such a cell.
NO_RESULT = "a formula without a saved result"
STRUCK = "struck-out text"
MAYBE_YEAR = "a day in 1904 or 1905 that may be a year typed into a date cell"
NO_YEAR = "a date whose format shows no year"
REMEDIES = {
    NO_YEAR: "if its year is right, choose a format that shows it, or else type it again as text",
    NO_RESULT: "save the file from a spreadsheet program",
    STRUCK: "remove the text, or the line through it",
    MAYBE_YEAR: "format that cell as text, and type it again",
}
# What a failed formula leaves in its cell, in Excel's commonest languages and in LibreOffice.
ERROR_VALUES = frozenset(
    "#REF! #N/A #VALUE! #NAME? #DIV/0! #NUM! #NULL! #SPILL! #CALC! #ERROR! #GETTING_DATA "  # noqa: SIM905
    "#BEZUG! #NV #WERT! #ZAHL! #VALEUR! #NOM? #NOMBRE! #¡REF! #N/D #¡VALOR! #¿NOMBRE? #¡DIV/0! "
    "#RIF! #VALORE! #NOME? #VALOR! #VERW! #N/B #WAARDE! #NAAM?".split()
    + [f"Err:{number}" for number in range(501, 541)]
    + [*REMEDIES]
)
NULLS = frozenset(("NULL", "\\N"))  # what databases export for no value

_WORDS_FOR_SUM = ("total", "totals", "subtotal", "sum", "summe", "gesamt", "ergebnis", "totale", "totaal")
SUMS = frozenset(word + colon for word in _WORDS_FOR_SUM for colon in ("", ":"))

_MARKUP = re.compile(r'</?[!?a-zA-Z][a-zA-Z0-9]*(?:\s|/?>)|\[?\{\s*"').match
_IS_QUOTED = re.compile(r'\s*"(?![^"]*[^"\s\\]"\s[^"]*\s"[^"]+"\s*$).*"\s*').fullmatch  # unlike "A" and "B"
is_scientific = re.compile(r"\s*[1-9](?:[.,][0-9]+)?[Ee]\+[0-9]{2,3}\s*").fullmatch  # unlike a typed 1e5
_MONTH = (
    "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mrz|mär|mai|okt|dez|janv|févr|mars|avr|juin|juil|août|sept|"
    "déc|ene|abr|ago|dic|gen|mag|giu|lug|set|ott|fev|out|mrt|mei"
)
_SHOWN_MONTH = f"(?:{_MONTH}|{_MONTH.title()})"  # never in capitals, as the id MAR-01 is
# How a spreadsheet saves what it has made of 1-2 or 3/50: 2-Jan, 01. Feb or Mar-50.
is_short_date = re.compile(
    rf"\s*(?:[0-3]?[0-9](?:[-/]|\. ?){_SHOWN_MONTH}\.?(?:-[0-9]{{2}})?|(?:{_MONTH.title()})[- ][0-9]{{2}})\s*"
).fullmatch
has_digit = re.compile("[0-9]").search


def folded(cells: list[str]) -> list[str]:
    """As headings are compared, and without the empty cells at the end."""
    return "\n".join(headings_in(cells)).casefold().rstrip("\n").split("\n")


def is_header(cells: list[str], header: list[str], id: str) -> bool:
    """Whether it has the heading of the id and another, in any order. `header` is `folded`."""
    shared = set(folded(cells)).intersection(header) - {""}
    return id.casefold() in shared and len(shared) >= min(2, len(set(header) - {""}))


def is_second_header(cells: list[str], headings: list[str]) -> bool:
    """As `dc:title` is below `Title`."""
    return sum(map(is_name_of, headings, cells)) > 1


def is_sum(id: str, last_id: str, cells: list[str]) -> bool:
    """As in `Total` and `Box 1 Total`, with nothing but numbers beside it, or amounts such as "2 prints"."""
    if id.rpartition(" ")[2].lower() not in SUMS:
        return id.partition(" ")[0].lower() in SUMS and may_be_footer(id, last_id, cells)
    has_text = any(cell.strip()[:1].isalpha() for cell in cells if cell.strip() != id)
    return not _has_words(id, cells) or bool(has_digit(last_id) and not has_digit(id) and not has_text)


def is_note(id: str, last_id: str, width: int, is_alone: bool) -> bool:
    """A label such as "Exported by:", or words or a rule that are alone in their row."""
    if id.endswith(":") and not last_id.endswith(":") and is_unlike(id, last_id):
        return True
    is_prose = (id.count(" ") > 1 or ": " in id) and " " not in last_id and width > 1
    return is_alone and bool((is_prose and not _MARKUP(id)) or not any(map(str.isalnum, id)))


def is_unlike(id: str, last_id: str) -> bool:
    return (" " in id and " " not in last_id) or bool(has_digit(last_id) and not has_digit(id))


def is_foreign(id: str, last_id: str, is_short: bool) -> bool:
    """Such as the error message of a server that gave up halfway through the table."""
    return bool(_MARKUP(id) or (is_short and is_unlike(id, last_id)))


def may_be_footer(id: str, last_id: str, cells: list[str]) -> bool:
    """For the last rows: the id is of another kind than the one before, and has no word beside it."""
    return is_unlike(id, last_id) and not _has_words(id, cells)


def _has_words(id: str, cells: list[str]) -> bool:
    return any(map(str.isalpha, "".join(cells).replace(id, "", 1)))


def used_width(header: list[str], sample: list[Row]) -> int:
    """Without the last columns that have no heading and are mostly empty, as a final separator makes."""
    for width in range(len(header), 0, -1):
        filled = (bool("".join(cells[width - 1 : width]).strip()) for _, cells in sample)
        if header[width - 1].strip() or 2 * sum(filled) > len(sample):
            return width
    return 0


def misfit(cells: list[str], width: int, usual: int, is_misquoted: bool) -> str | None:
    """Why the cells cannot be matched with the headings. Empty cells at the end may be left out."""
    # Where some cell is in quotation marks, the others' marks cannot be taken for text.
    if is_misquoted and (len(cells) != width or any(map(_IS_QUOTED, cells))):
        return "has a stray quotation mark; put the cell in quotation marks, and double those within it."
    if len(cells) > width and "".join(cells[width if len(cells) == usual else 0 :]).strip():
        remedy = "put quotation marks around any cell that holds the separator"
        return f"has {len(cells):,} cells, but there are {width:,} headings; {remedy}."
    return None
